/* What the names in a repository's listing propose: which releases it may have, and which moving
 * tags each would claim. Whether a name tells the truth is for evidence.h. No input or output;
 * everything lives in the run's arena, and points into the plan and the listing. */
#ifndef VSPEC_RUNTIME_RELEASE_CATALOG_H
#define VSPEC_RUNTIME_RELEASE_CATALOG_H

#include "plan/ownership.h"
#include "runtime/release/marks.h"
#include "runtime/run/run.h"

typedef struct {
    const char *tag;
    const TagRule *rule;
    const char *arch; /* the one that the tag names, or NULL */
} PinnedTag;

/* One build of one version of one variant, by the names of its pinned tags. */
typedef struct {
    const Version *version;
    const char *spelled; /* the version, as the tags have it */
    const char *build;   /* what else they tell, such as a date; "" for nothing */
    const Variant *variant;
    VEC(PinnedTag) tags;
    bool by_label;         /* a "-" was read as a "+", which only the image can confirm */
    bool ambiguous;        /* a moving or stamped rule of its own lane spells that name too */
    bool contested;        /* a rule of another lane does */
    bool rivalled;         /* one that neither pins nor is free text, such as {date} */
    bool is_new;           /* one of its tags was not in the first listing */
    const Strings *claims; /* the catalog's own */
} Release;

typedef VEC(Release *) Releases;
typedef VEC(const Version *) Versions;

typedef struct History History;

typedef struct {
    Arena *arena;
    const Run *run;
    const Plan *plan; /* whose rules read the names */
    const TagReader *reader;
    Reference name;

    /* For history.h. */
    History *history;
    Repository *repository;
    bool is_listing;
    bool is_listed;
    const char *error; /* why the listing is unknown */

    Strings tags; /* sorted */
    Strings first_tags;
    Marks *marks; /* those that were listed, written or found by name; the run's lane reads */
    MarkScope *products; /* for each lane of the run's plan */
    Releases releases;   /* of every lane; the highest version first */
    Table by_spelling;   /* to Releases */
    Strings strays;      /* tags that no rule spells, or only as free text; sorted */
    /* What strays would propose with a leading "v" more or less. They only place an image. */
    Releases respelled;
} Catalog;

/* Replaces what an earlier listing proposed. */
void catalog_fill(Catalog *catalog, const Strings *tags);
bool catalog_has_tag(const Catalog *catalog, const char *tag);
/* Of every lane and variant, by_label or not; the later build by name first. */
Releases catalog_named(const Catalog *catalog, const Version *version);
/* The releases that this name proposes, whether or not it is listed. */
Releases catalog_read_name(const Catalog *catalog, const char *tag);

/* What a variant publishes at a version. Facts that are not known are made up, so find a pinned
 * tag with release_pinned_tag. */
Targets version_targets(Arena *arena, const Facts *known, const Variant *variant,
                        const Version *version);
/* Those of them that are in this repository, with the run's other facts. */
Targets catalog_targets(const Catalog *catalog, const Variant *variant, const Version *version);
/* Whether that moving tag is among them. */
bool catalog_gives(const Catalog *catalog, const Variant *variant, const Version *version,
                   const char *tag);

/* Whether any run of the version would give it, whatever its branch and the inputs that its
 * pinned tags do not spell. */
bool catalog_surely_gives(const Catalog *catalog, const Variant *variant, const Version *version,
                          const char *tag);
/* Whether a release above the version is named. */
bool catalog_has_higher(const Catalog *catalog, const Version *version);
/* Whether one that another lane names, and that is not withdrawn, claims the moving tag. */
bool catalog_has_other_claimant(const Catalog *catalog, const Lane *lane, const Version *version,
                                const char *tag);

/* Of two that are spelled alike, whether it is this one. */
bool release_is_of(const Release *release, const Version *version);
/* catalog_surely_gives, remembered. No version claims a tag that names a branch. */
bool release_claims(const Catalog *catalog, Release *release, const char *tag);
bool release_has_tag(const Release *release, const char *tag);
/* Its index, or else one arch's tag. */
const char *release_broadest_tag(const Release *release);
/* Its tag that stands for the target, or NULL. */
const char *release_pinned_tag(const Catalog *catalog, const Release *release,
                               const Target *target);
/* Whether every pinned tag that its rules give is listed. */
bool release_is_listed_whole(const Catalog *catalog, const Release *release);

/* False where the lane's git tags fix other leading numbers, as `v1.*` does for 2.0.0. */
bool lane_may_release(const Lane *lane, const Version *version);
/* Whether it may as well be a shorter version with a variant or a date after it, as 1.0.0-slim and
 * 1.0.0-20260107 may, and 1.0.0-rc.1 may not. */
bool version_has_odd_ending(const Version *version);
/* Whether the version stands in the tag as a whole, and not as part of a longer one. */
bool tag_names_version(const char *tag, const char *spelled);
/* A tag that begins with dotted numbers, with a leading "v" more or less; NULL for another. */
const char *tag_respelled(Arena *arena, const char *tag);
/* NULL when none has that repository and tag. */
const Target *targets_find(const Targets *targets, const Reference *reference);
/* Whether it is pinned and names the whole version, or the git tag. */
bool target_is_versioned(const Target *target);
/* Whether it is a moving tag such as 2.0. */
bool target_is_series(const Target *target);
/* Whether its name depends on no fact of the run but the version. A moving tag may also spell an
 * answer, which gives a line of releases of its own. */
bool target_follows_version(const Target *target);

/* products.c */

/* Tells the catalog's marks whose they are. */
void catalog_find_products(Catalog *catalog);
/* By the marks of that lane's product; for NULL, of the run's. */
bool catalog_says_withdrawn(const Catalog *catalog, const Lane *lane, const Version *version);

#endif
