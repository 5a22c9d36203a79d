/* Which release a moving tag falls to, after a withdrawal or a race. */
#include "runtime/release/released.h"
#include "runtime/release/renamed.h"

/* An unproven name that may be a series tag is passed over. One that may be another lane's build
 * settles nothing. */
static const Release *find_credible(const Catalog *origin, ReleaseQuery query)
{
    for (size_t misled = 0; misled < MISLEADING_NAME_LIMIT; misled++) {
        const Release *release = release_find(origin, &query);
        if (!release || release_proof(origin, release) == PROOF_STAMPED)
            return release;
        Stamps stamps = release_stamps(origin, release);
        bool is_other_lanes =
            stamps_owner(&stamps, origin->plan, release->variant) != OWNER_OTHER_PROJECT &&
            release_proof(origin, release) == PROOF_FOREIGN;
        if (!is_other_lanes && release_may_be_a_date(origin, release))
            return NULL;
        if (!is_other_lanes && !(release->ambiguous && release_heads_series(origin, release)) &&
            !release_is_series_tag(origin, release))
            return release;
        query.below = release->version;
    }
    return NULL;
}

static const Version *find_renamed_above(const Catalog *origin, ReleaseQuery query,
                                         const Release *named, const Target *target)
{
    query.above = named ? named->version : query.above;
    if (!query.variant)
        query.variant = variant_pinned_by(origin->plan, target->variant);
    return query.variant ? renamed_find(origin, &query) : NULL;
}

/* Such a release is not passed over for a fault, which somebody should hear of. */
static bool is_promised(const Catalog *origin, const Release *release)
{
    return release_is_listed_whole(origin, release) &&
           release_proof(origin, release) == PROOF_STAMPED;
}

static bool is_lost(const Catalog *origin, const ReleasedPart *part, const Version *version)
{
    return part->released && part->released->absent && !part->released->planned &&
           !part->unplanned && !catalog_named(origin, version).count;
}

/* A release from before vspec has no plan to be found by. */
static const Version *find_respelled(const Catalog *origin, ReleaseQuery query,
                                     const Version *above)
{
    Catalog respelled = *origin;
    respelled.releases = origin->respelled;
    query.above = above ? above : query.above;
    query.whole = false;
    const Release *release = query.least < PROOF_STAMPED ? find_credible(&respelled, query) : NULL;
    return release && !release_stamps(origin, release).lane &&
                   !catalog_named(origin, release->version).count
               ? release->version
               : NULL;
}

/* What lacks a tag by today's rules may be whole by its own plan, so the first few such are read.
 * A release that is just coming out is not. */
Heir heir_find(const Catalog *origin, ReleaseQuery query, const Target *target)
{
    History *history = origin->history;
    size_t unanswered = history->unanswered;
    Heir heir = {0};
    ReleaseQuery first = query;
    for (size_t misled = 0; misled <= MISLEADING_NAME_LIMIT && !heir.version; misled++) {
        query.whole = query.only_new || misled == MISLEADING_NAME_LIMIT;
        const Release *named = find_credible(origin, query);
        const Version *renamed = history->unanswered == unanswered
                                     ? find_renamed_above(origin, query, named, target)
                                     : NULL;
        const Version *version = renamed ? renamed : named ? named->version : NULL;
        if (!version || history->unanswered != unanswered)
            break;
        ReleasedPart part = released_part(history, target, version);
        if ((!renamed && is_promised(origin, named)) ||
            (part.released && part.cells.count && !part.released->faults.count))
            heir.version = version;
        else if (!heir.lost && is_lost(origin, &part, version))
            heir.lost = version;
        query.below = version;
    }
    if (!heir.lost && history->unanswered == unanswered)
        heir.lost = find_respelled(origin, first, heir.version);
    return history->unanswered == unanswered ? heir : (Heir){0};
}
