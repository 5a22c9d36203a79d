/* The tags that an audit expects, and what each holds. It lives in the run's arena, and points into
 * the store. */
#ifndef VSPEC_RUNTIME_COMMANDS_AUDIT_SURVEY_H
#define VSPEC_RUNTIME_COMMANDS_AUDIT_SURVEY_H

#include "runtime/image/signatures.h"
#include "runtime/image/whole.h"
#include "runtime/release/released.h"

typedef struct {
    const Catalog *catalog;
    const Target *target;
    const char *name;
    CellList cells;               /* that it should have images for */
    const Inspection *found;      /* NULL when it is missing */
    const char *refutation;       /* why what is there counts as missing, or NULL */
    const Wholeness *content;     /* where it was found, and read to the end */
    const Signatures *signatures; /* then, if it should be signed */
    bool required;                /* it may not be missing */

    /* For a moving tag. */
    Holding holding;
    bool holds_withdrawn;
    bool holds_later_build; /* of the version that is due, so publish would leave it */
    ReleasedPart due;       /* the release that it should hold, where one is known */
} ExpectedTag;

/* One variant of one version, over all its repositories. */
typedef struct {
    const Variant *variant;
    bool absent; /* it has pinned tags, and none of them is there */
    VEC(ExpectedTag) tags;
} SurveyedVariant;

typedef struct {
    const Version *version; /* NULL in a lane without versions */
    bool withdrawn;
    VEC(SurveyedVariant) variants;
} SurveyedRelease;

typedef struct {
    VEC(SurveyedRelease) releases;
    /* The highest version that is not withdrawn; NULL when narrowed, or a higher name is in doubt.
     */
    const Version *newest;
    Strings notes;
    size_t tag_count;
} Survey;

/* The run's version or else the newest release, and a prerelease beyond that too. */
bool survey_take(const Run *run, Store *store, Survey *survey, Error *error);

/* newest.c */

typedef struct {
    const Version *stable; /* any of these may be NULL */
    const Version *highest;
    const Version *doubted; /* a higher name, whose image has no stamp and is in no moving tag */
} Newest;

/* Of the run's lane, in the history's repositories, which are listed. It asks as history.h says. */
Newest newest_releases(History *history);

#endif
