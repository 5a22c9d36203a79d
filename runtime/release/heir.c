/* Which release a moving tag falls to, after a withdrawal or a race. */
#include "runtime/release/released.h"
#include "runtime/release/renamed.h"

static bool is_something_else(const Catalog *origin, const Release *release)
{
    Stamps stamps = release_stamps(origin, release);
    bool is_other_lanes =
        release_proof(origin, release) == PROOF_FOREIGN &&
        stamps_owner(&stamps, origin->plan, release->variant) != OWNER_OTHER_PROJECT;
    return is_other_lanes || (release->ambiguous && release_heads_series(origin, release)) ||
           release_is_series_tag(origin, release);
}

/* An unproven name that may be a series tag is passed over. */
static const Release *find_credible(const Catalog *origin, ReleaseQuery query)
{
    for (size_t misled = 0; misled < MISLEADING_NAME_LIMIT; misled++) {
        const Release *release = release_find(origin, &query);
        if (!release || release_proof(origin, release) == PROOF_STAMPED ||
            !is_something_else(origin, release))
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

static bool lacks_its_plan(const Catalog *origin, const ReleasedPart *part, const Version *version)
{
    return part->released && part->released->absent && !part->released->planned &&
           !part->unplanned && !catalog_named(origin, version).count;
}

/* A release from before vspec has no plan to be found by. */
static const char *doubt_of_respelled(const Catalog *origin, ReleaseQuery query,
                                      const Version *heir)
{
    Catalog respelled = *origin;
    respelled.releases = origin->respelled;
    query.above = heir ? heir : query.above;
    const Release *release = query.least < PROOF_STAMPED ? find_credible(&respelled, query) : NULL;
    if (!release || release_stamps(origin, release).lane ||
        catalog_named(origin, release->version).count)
        return NULL;
    return arena_format(
        origin->arena,
        "%s is next in line, but today's rules do not spell it so; copy it to their "
        "spelling, and run this again",
        release_broadest_tag(release));
}

/* What lacks a tag by today's rules may be whole by its own plan, so the first few such are read. A
 * release that is just coming out is not. One that has all its tags is not passed over for a fault,
 * which somebody should hear of. */
static Heir find_next_in_line(const Catalog *origin, ReleaseQuery query, const Target *target)
{
    History *history = origin->history;
    size_t unanswered = history->unanswered;
    for (size_t misled = 0; misled <= MISLEADING_NAME_LIMIT; misled++) {
        query.whole = query.only_new || misled == MISLEADING_NAME_LIMIT;
        const Release *named = find_credible(origin, query);
        const Version *renamed = history->unanswered == unanswered
                                     ? find_renamed_above(origin, query, named, target)
                                     : NULL;
        if ((!renamed && !named) || history->unanswered != unanswered)
            break;
        const Version *version = renamed ? renamed : named->version;
        if (!renamed && release_proof(origin, named) != PROOF_STAMPED &&
            release_may_be_a_date(origin, named))
            return (Heir){.doubt = arena_format(origin->arena,
                                                "%s is next in line, but has no stamp and may be a "
                                                "dated build; choose a release with --to",
                                                version->text)};
        ReleasedPart part = released_part(history, target, version);
        if ((!renamed && release_is_listed_whole(origin, named)) ||
            (part.released && part.cells.count && !part.released->faults.count))
            return (Heir){.version = version};
        if (lacks_its_plan(origin, &part, version))
            return (Heir){.doubt =
                              arena_format(origin->arena,
                                           "%s is next in line, but its tags follow an earlier "
                                           "template; run this again in a clone that has its plan",
                                           version->text)};
        query.below = version;
    }
    return (Heir){0};
}

Heir heir_find(const Catalog *origin, ReleaseQuery query, const Target *target)
{
    size_t unanswered = origin->history->unanswered;
    Heir heir = find_next_in_line(origin, query, target);
    if (!heir.doubt && origin->history->unanswered == unanswered)
        heir.doubt = doubt_of_respelled(origin, query, heir.version);
    if (origin->history->unanswered != unanswered)
        return (Heir){0};
    return heir.doubt ? (Heir){.doubt = heir.doubt} : heir;
}
