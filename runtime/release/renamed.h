/* Releases under an earlier template. Today's rules read their pinned tags as nothing, or as
 * something else: 1.0.0-20260107 as a prerelease, and 2026.10.15 as a date. So the numbers in a
 * name propose a version, and its stamp decides. Everything here asks through history.h. */
#ifndef VSPEC_RUNTIME_RELEASE_RENAMED_H
#define VSPEC_RUNTIME_RELEASE_RENAMED_H

#include "runtime/release/evidence.h"

typedef struct {
    const char *tag;
    const Version *numbers;
} OddName;

typedef VEC(OddName) OddNames;

/* The listed names that may be such a release's, the highest first. Of the query, only `above`,
 * `below` and `only_new` count. */
OddNames odd_names(const Catalog *catalog, const ReleaseQuery *query);
/* The version that the name's image is stamped with, if it has the name's numbers, is of the lane
 * of the query's variant, and lies between its bounds. */
const Version *odd_name_version(const Catalog *catalog, const ReleaseQuery *query, OddName name);

/* As release_find, for a query with a variant, and among stamped releases alone. It reads a bounded
 * number of images, and does not know whether the release is whole. */
const Version *renamed_find(const Catalog *catalog, const ReleaseQuery *query);

/* The few listed names that may be those of other builds of the version, under such a template. */
Strings renamed_builds(const Catalog *catalog, const Version *version);
/* Whether one of those is stamped as that release of the variant's lane. */
bool renamed_is_out(const Catalog *catalog, const Variant *variant, const Version *version);

#endif
