/* Releases under an earlier template. Today's rules read their pinned tags as nothing, or as
 * something else: 1.0.0-20260107 as a prerelease, and 2026.10.15 as a date. So a name only hints at
 * a version, and the plan at its image's commit decides, or else its stamp. Everything here asks
 * through history.h. */
#ifndef VSPEC_RUNTIME_RELEASE_RENAMED_H
#define VSPEC_RUNTIME_RELEASE_RENAMED_H

#include "runtime/release/evidence.h"

/* The listed names that hint at one version, the shortest first. */
typedef struct {
    const Version *version;
    Strings tags;
} Hint;

typedef VEC(Hint) Hints;

/* The highest first. Of the query, only `above`, `below` and `only_new` count. */
Hints renamed_hints(const Catalog *catalog, const ReleaseQuery *query);
/* The release of that lane whose pinned tag it is, or NULL. */
const Version *renamed_version(const Catalog *catalog, const Lane *lane, const char *tag);
/* The releases behind a hint's first few names that the query admits, unless today's rules find
 * that version. The query needs a variant; its `least` and `whole` do not count. */
Versions renamed_confirm(const Catalog *catalog, const ReleaseQuery *query, const Hint *hint);
/* As release_find, for such a query. It reads a bounded number of images. */
const Version *renamed_find(const Catalog *catalog, const ReleaseQuery *query);

/* The few listed names that may be those of other builds of the version, under such a template. */
Strings renamed_builds(const Catalog *catalog, const Version *version);
/* Whether one of those is that release of the lane. */
bool renamed_is_out(const Catalog *catalog, const Lane *lane, const Version *version);

#endif
