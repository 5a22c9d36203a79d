/* Which releases a repository's listing holds, and which of them each moving tag belongs to.
 * Everything lives in the scope's arena, and points into the plan and the listing. */
#ifndef VSPEC_RUNTIME_RELEASE_CATALOG_H
#define VSPEC_RUNTIME_RELEASE_CATALOG_H

#include "plan/ownership.h"
#include "runtime/store/store.h"

typedef struct {
    const char *tag;
    const TagRule *rule;
    const char *arch; /* the one that the tag names, or NULL */
} PinnedTag;

/* One version of one variant, of which the repository has at least one pinned tag. */
typedef struct {
    const Version *version;
    const Variant *variant;
    VEC(PinnedTag) tags;
    bool withdrawn;
    struct ReleaseCache *cache; /* the catalog's own */
} Release;

typedef struct {
    Arena *arena;
    const TagReader *reader;
    const Facts *facts;
    /* Some tags are a version only if their image's label says so. Below this version, which may
     * be NULL, no label is asked for, and a tag is what its spelling says. */
    const Version *floor;
} CatalogScope;

typedef struct {
    CatalogScope scope;
    Reference repository;
    Strings tags;
    Strings marks;
    VEC(Release) releases; /* of every lane; the highest version first */
    /* Versions, as tags spell them, that are left out for want of a label; each with one tag. */
    TextPairs unlabelled;
    Table labels;
    const char *error; /* from catalog_fetch: why all of this is unknown */
} Catalog;

/* No input or output. `labels` maps versions, as tags spell them, to the version label of their
 * images ("" for none), and may be NULL. */
Catalog catalog_build(const CatalogScope *scope, const Reference *repository, const Strings *tags,
                      const Table *labels);

typedef void (*CatalogDone)(Catalog *catalog, void *context);

/* Lists the repository, reads the labels that matter, and fills `catalog`, inside store_wait.
 * `catalog` is zeroed, or an earlier one whose labels need not be read again. `done` may be NULL.
 * A repository that does not exist has no tags. */
void catalog_fetch(const CatalogScope *scope, Repository *repository, Catalog *catalog,
                   CatalogDone done, void *context);

/* Counts a mark that was just written, which a listing may be slow to show. */
void catalog_add_mark(Catalog *catalog, const char *mark);

/* Whether the listing, which is sorted, has the tag. */
bool catalog_has_tag(const Catalog *catalog, const char *tag);
/* NULL when the repository has no pinned tag of that version of the variant. */
const Release *catalog_release(const Catalog *catalog, const Variant *variant,
                               const Version *version);
/* What a variant publishes at a version. Facts that are not known are made up, so find a pinned
 * tag with release_pinned_tag. */
Targets version_targets(Arena *arena, const Facts *known, const Variant *variant,
                        const Version *version);
/* Those of them that are in this repository. */
Targets catalog_targets(const Catalog *catalog, const Variant *variant, const Version *version);
/* The release that a moving tag should point at: the highest that claims it and is not withdrawn,
 * or NULL. With `whole`, only one that has all its pinned tags. */
const Release *catalog_claimant(const Catalog *catalog, const char *tag, bool whole);

/* catalog_targets for a release, computed once. */
const Targets *release_targets(const Catalog *catalog, const Release *release);
/* The moving target by which it claims the tag, or NULL. A promotion lane claims nothing, and no
 * version claims a tag that names a branch. */
const Target *release_claim(const Catalog *catalog, const Release *release, const char *tag);
/* The listed tag that stands for one of its pinned targets, or NULL when that is missing. */
const char *release_pinned_tag(const Catalog *catalog, const Release *release,
                               const Target *target);
bool release_is_whole(const Catalog *catalog, const Release *release);

/* Whether it is pinned and names the whole version. */
bool target_is_versioned(const Target *target);
/* Whether its name depends on no fact of the run but the version. */
bool target_follows_version(const Target *target);

#endif
