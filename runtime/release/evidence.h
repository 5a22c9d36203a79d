/* What images prove of the releases that names propose. Everything here asks through history.h, so
 * a result counts only once nothing had to wait. */
#ifndef VSPEC_RUNTIME_RELEASE_EVIDENCE_H
#define VSPEC_RUNTIME_RELEASE_EVIDENCE_H

#include "runtime/release/history.h"

enum {
    /* How many names in a row may turn out to be something else before a search gives up on one
     * end of the listing. */
    MISLEADING_NAME_LIMIT = 5
};

/* From the least to the most. */
typedef enum {
    PROOF_UNREAD,
    PROOF_REFUTED,  /* another lane's, another version's, gone, or no image */
    PROOF_FOREIGN,  /* its labels speak against it, but may be its base's or out of date */
    PROOF_UNPROVEN, /* nothing speaks for it or against it */
    PROOF_STAMPED,
} Proof;

Proof release_proof(const Catalog *catalog, const Release *release);
/* One of its images; NULL while it waits. */
const Inspection *release_sample(const Catalog *catalog, const Release *release);
/* The stamps of one of its images; zeroed where there is none. */
Stamps release_stamps(const Catalog *catalog, const Release *release);
/* Its version, which only its image can show to be a declared prerelease. */
const Version *release_version(const Catalog *catalog, const Release *release);
/* Whether it is another project's, by its source label. A project that has moved stamped its own
 * earlier releases with another source too, but git has their commits. */
bool release_is_strangers(const Catalog *catalog, const Release *release);
/* The withdrawn or listed release that an unproven name such as 2.0.0-slim begins with, or NULL. It
 * is likelier to be a tag of that release, under an earlier rule, than a release of its own. */
const Version *release_likelier_version(const Catalog *catalog, const Release *release);
/* A lane that builds today may once have promoted another lane's commits. Their images are that
 * lane's by their stamps, and yet its rules would not have written such a name. */
bool release_was_promoted_commit(const Catalog *catalog, const Release *release);
/* Whether an unproven name may be another lane's build, by today's rules, or as a date that git
 * has no tag for, in a spec with stamped tags. */
bool release_may_be_a_date(const Catalog *catalog, const Release *release);
/* Whether an unproven name such as 2.0 is just the series tag of another release. `beside`, which
 * may be NULL, is the release that shares its image. */
bool release_is_alias(const Catalog *catalog, const Release *release, const Release *beside);
/* Whether such a name is seen to hold the image of a longer one of its series, such as 2.0.3. The
 * spec need not have series tags any more. */
bool release_is_series_tag(const Catalog *catalog, const Release *release);
/* Whether a name such as 2.0 has a longer version, such as 2.0.3, listed in its series. */
bool release_heads_series(const Catalog *catalog, const Release *release);
/* Whether two that were proposed under different rules hold the same images. */
bool release_shares_build(const Catalog *catalog, const Release *left, const Release *right);

/* search.c */

typedef struct {
    const Catalog *catalog;
    const Variant *variant;
    const char *name;
} MovingTag;

typedef struct {
    const Lane *lane;
    const Variant *variant; /* NULL for any of the lane */
    const Version *above;   /* both may be NULL, and neither counts itself */
    const Version *below;
    const char *claiming; /* a moving tag, or NULL */
    const MovingTag
        *giving; /* one that another variant or repository gives at its version, or NULL */
    bool no_prerelease;
    bool whole;
    bool only_new;
    bool at_a_glance; /* among the highest few names alone */
    Proof least;
} ReleaseQuery;

bool release_query_gives(const ReleaseQuery *query, const Version *version);
/* The highest such release that is not withdrawn, or NULL. With `above` it reads a bounded number
 * of images: the highest names, and the nearest. */
const Release *release_find(const Catalog *catalog, const ReleaseQuery *query);

/* holding.c */

/* What a moving tag holds. */
typedef struct {
    const Version *version; /* NULL where it cannot be placed */
    Stamps stamps;          /* zeroed unless it is stamped */
    const Release *beside;  /* the release that shares its image, where that gave the version */
} Holding;

/* By the image's stamps, or else by the pinned tag that shares it. `origin` has the pinned tags of
 * the variant's releases, and is NULL for no search. `near`, if given, is where to look besides the
 * top. */
Holding holding_of(MovingTag tag, const Inspection *sample, Catalog *origin, const Version *near);
/* Whether it is stamped as the variant's lane's. A lane and its rebuilds make one line. */
bool holding_is_of_line(const Holding *holding, const Plan *plan, const Variant *variant);

/* order.c */

typedef enum {
    BUILD_EARLIER = -1,
    BUILD_LEVEL,
    BUILD_LATER,
} BuildOrder;

/* Of `left` against `right`: by commit time, within one second by ancestry, and within one commit
 * by build time. Where the commits cannot be ordered, `doubt` gets the cause, and build time
 * decides. */
BuildOrder build_order(History *history, const Stamps *left, const Stamps *right,
                       const char **doubt);
/* Of the variant's builds of that version, the latest that is listed whole, else the latest; NULL
 * where none is listed. */
const Release *release_latest_build(const Catalog *catalog, const Variant *variant,
                                    const Version *version);

/* inherited.c */

/* Whether an unstamped release has that source label from its base: a moving tag's image or the
 * next release has it too, or git has the release's tag. */
bool release_inherited_source(const Catalog *catalog, const Release *release, const char *source);

/* git_tags.c */

bool release_has_git_tag(History *history, const Release *release);
/* In a lane that promotes commits, the versions that git tags give to the image's commit. */
Versions versions_of_promoted_commit(History *history, const Lane *lane, const Stamps *stamps);

#endif
