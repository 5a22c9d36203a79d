/* Finds the highest release that a query admits, reading few images. */
#include "runtime/release/evidence.h"

enum {
    FOREIGN_NAME_LIMIT = 16 /* even where a search has no other */
};

typedef struct {
    const Catalog *catalog;
    const ReleaseQuery *query;
    bool by_label;
    size_t limit; /* of names that mislead */
    bool waits;
} ReleaseSearch;

bool release_query_gives(const ReleaseQuery *query, const Version *version)
{
    const MovingTag *tag = query->giving;
    return !tag || catalog_gives(tag->catalog, tag->variant, version, tag->name);
}

static bool is_candidate(const ReleaseSearch *search, Release *release)
{
    const ReleaseQuery *query = search->query;
    const Catalog *catalog = search->catalog;
    const Version *version = release->version;
    return release->by_label == search->by_label && release->variant->lane == query->lane &&
           (!query->variant || release->variant == query->variant) &&
           (!query->above || version_compare(version, query->above) > 0) &&
           (!query->below || version_compare(version, query->below) < 0) &&
           (!query->no_prerelease || version->stage != VERSION_PRERELEASE) &&
           (!query->only_new || release->is_new) &&
           !catalog_says_withdrawn(catalog, query->lane, version) &&
           (!query->claiming || release_claims(catalog, release, query->claiming)) &&
           release_query_gives(query, version) &&
           (!query->whole || release_is_listed_whole(catalog, release));
}

/* A lane that is run by hand outside its own line is not held to it. */
static bool is_in_line(const ReleaseSearch *search, const Release *release)
{
    const Lane *lane = search->query->lane;
    const Version *own = search->query->above;
    return lane_may_release(lane, release->version) || (own && !lane_may_release(lane, own));
}

static bool stage_rules_out(const ReleaseSearch *search, const Release *release)
{
    const ReleaseQuery *query = search->query;
    const Version *version = release_version(search->catalog, release);
    return version->declared &&
           (query->no_prerelease ||
            (query->claiming &&
             !catalog_surely_gives(search->catalog, release->variant, version, query->claiming)));
}

static bool is_confirmed(ReleaseSearch *search, const Release *release)
{
    Proof proof = release_proof(search->catalog, release);
    search->waits |= proof == PROOF_UNREAD;
    return proof >= search->query->least && !release_is_strangers(search->catalog, release) &&
           !stage_rules_out(search, release) &&
           !release_likelier_version(search->catalog, release) &&
           !history_is_withdrawn(search->catalog, release->version);
}

/* Each round asks for as many names again as have misled, so that rounds stay few. Names that may
 * be another lane's builds are counted apart, so that they do not crowd out the rest. */
static const Release *find_from_top(ReleaseSearch *search, bool *gave_up)
{
    size_t tried[2] = {0};
    size_t misled = 0;
    size_t asked = 0;
    size_t foreign = 0;
    FOR_EACH (Release *release, search->catalog->releases) {
        if (tried[release->rivalled] == search->limit && release->rivalled) {
            *gave_up = true;
            continue;
        }
        if (!is_candidate(search, release) || !is_in_line(search, release))
            continue;
        if (tried[release->rivalled]++ == search->limit || foreign + asked == FOREIGN_NAME_LIMIT) {
            *gave_up = true;
            break;
        }
        if (is_confirmed(search, release))
            return release;
        if (!search->waits) {
            misled++;
            foreign += release_proof(search->catalog, release) == PROOF_FOREIGN;
        } else if (++asked > misled) {
            break;
        }
    }
    return NULL;
}

static const Release *find_among_nearest(ReleaseSearch *search)
{
    const Releases *releases = &search->catalog->releases;
    const Release *highest = NULL;
    size_t tried = 0;
    for (size_t i = releases->count; i > 0 && tried < search->limit; i--) {
        Release *release = releases->items[i - 1];
        if (!is_candidate(search, release) || !is_in_line(search, release))
            continue;
        tried++;
        if (is_confirmed(search, release))
            highest = release;
    }
    return highest;
}

static const Release *find(ReleaseSearch search)
{
    bool gave_up = false;
    const Release *found = find_from_top(&search, &gave_up);
    const Release *near =
        gave_up && !search.waits && !search.query->at_a_glance && search.query->above
            ? find_among_nearest(&search)
            : NULL;
    return !found || (near && version_compare(near->version, found->version) > 0) ? near : found;
}

/* Every prerelease could also be a build with a "+", and nearly none is. So those readings get a
 * search of their own, which is short unless the project is seen to release such versions. */
const Release *release_find(const Catalog *catalog, const ReleaseQuery *query)
{
    const Release *plain = find((ReleaseSearch){
        catalog, query,
        .limit = query->above || query->at_a_glance ? MISLEADING_NAME_LIMIT : SIZE_MAX});
    ReleaseQuery higher = *query;
    if (plain)
        higher.above = plain->version;
    bool usual = higher.above && higher.above->local;
    const Release *labelled =
        find((ReleaseSearch){catalog, &higher, true, .limit = usual ? MISLEADING_NAME_LIMIT : 1});
    return labelled ? labelled : plain;
}
