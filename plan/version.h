/* Versions under each scheme: parsing, normal form and order. A Version lives in the arena
 * that parsed it. */
#ifndef VSPEC_PLAN_VERSION_H
#define VSPEC_PLAN_VERSION_H

#include "common/error.h"
#include "common/text.h"

enum {
    VERSION_LENGTH_LIMIT = 128
};

typedef enum {
    SCHEME_SEMVER,
    SCHEME_PEP440,
    SCHEME_PLAIN,
    SCHEME_CALENDAR,
} VersionScheme;

typedef enum {
    VERSION_FINAL,
    VERSION_POST,
    VERSION_PRERELEASE, /* dev releases too */
} VersionStage;

typedef struct {
    VersionScheme scheme;
    VersionStage stage;
    const char *text; /* normalised, never with a leading v */
    const char *major;
    const char *minor; /* "0" where the version has none, and so is patch */
    const char *patch;
    const char *core;       /* without an epoch, and without what follows the release */
    const char *pre;        /* a prerelease's leading letters, else "" */
    const char *pre_number; /* the digits after those, else "" */
    const char *local;      /* after the "+", or NULL */
    bool declared;          /* a prerelease by its release's word, and not by its spelling */

    /* For ordering. Numbers stay digits, so none overflows. */
    const char *epoch;
    Strings release;
    Strings pre_parts;
    const char *post;
    const char *dev;
} Version;

/* Takes surrounding space and a leading v or V. NULL on failure. */
const Version *version_parse(Arena *arena, VersionScheme scheme, const char *text, Error *error);
/* It counts as a prerelease, and keeps its spelling and its place in the order. */
const Version *version_as_prerelease(Arena *arena, const Version *version);
/* What projects call their prereleases: beta or rc, and not cuda. */
extern const Strings version_prerelease_words;
/* Whether a prerelease has one of them, or its scheme allows no others. */
bool version_is_usual_prerelease(const Version *version);
/* Negative, zero or positive. 1.2.3+x ranks just above 1.2.3. Between two schemes, only the numbers
 * and the stage count, and for two prereleases the order that pep440 gives them. */
int version_compare(const Version *left, const Version *right);
/* As 1.2.3 and 1.2.3-rc.1 have. */
bool version_has_same_numbers(const Version *left, const Version *right);

const char *version_scheme_name(VersionScheme scheme);

#endif
