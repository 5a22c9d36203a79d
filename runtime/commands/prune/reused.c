/* An image that is staged by {inputs} keeps the stamps of the run that built it, so they may not
 * tell whose tag is on it. The other variants of its build can. No input or output. */
#include "runtime/commands/prune/snapshot.h"

/* By the run in their names. */
typedef struct {
    Table own;    /* tags that this lane has built an image for */
    Table others; /* tags that are in doubt for all their stamps */
} Witnesses;

/* Whether its stamps are of the run that its name tells of. */
static bool was_built_for(const PruneTag *tag)
{
    return !tag->claim.reusable || claim_names_revision(&tag->claim, tag->image->stamps);
}

static bool is_stamped_build(const PruneTag *tag)
{
    return tag->claim.run && tag->image && tag->image->stamps && tag->image->stamps->lane;
}

static bool is_stamped_as(const Plan *plan, const PruneTag *tag, Owner owner)
{
    return stamps_owner(tag->image->stamps, plan, tag->claim.variant) == owner;
}

/* A name of that run may be a release's. A branch's image is there to be reused by the nightly. */
static bool points_to_other_lane(const Plan *plan, const PruneTag *tag)
{
    return is_stamped_as(plan, tag, OWNER_OTHER_LANE) &&
           lane_has_version(plan_lane(plan, tag->image->stamps->lane)) &&
           (was_built_for(tag) || tag->claim.like_release);
}

static void note_witness(Arena *arena, const Plan *plan, const PruneTag *tag, Witnesses *witnesses)
{
    if (tag->doubt || points_to_other_lane(plan, tag))
        table_put(arena, &witnesses->others, tag->claim.run, tag);
    else if (was_built_for(tag) && is_stamped_as(plan, tag, OWNER_THIS_LANE))
        table_put(arena, &witnesses->own, tag->claim.run, tag);
}

static void weigh(Arena *arena, const Witnesses *witnesses, PruneTag *tag)
{
    const PruneTag *other = table_get(&witnesses->others, tag->claim.run);
    if (other && !tag->doubt && !table_get(&witnesses->own, tag->claim.run))
        tag->doubt =
            arena_format(arena, "its build is stamped by lane %s, and may be that lane's",
                         text_printable(arena, other->image->stamps->lane, TAG_LENGTH_LIMIT));
}

void reused_mark_doubts(Arena *arena, const Plan *plan, PruneSnapshot *snapshot)
{
    Arena scratch = {0};
    Witnesses witnesses = {0};
    VEC(PruneTag *) reused = {0};
    FOR_EACH_REF (const RepositorySnapshot *repository, *snapshot) {
        FOR_EACH_REF (PruneTag *tag, repository->tags) {
            if (!is_stamped_build(tag))
                continue;
            note_witness(&scratch, plan, tag, &witnesses);
            if (tag->claim.reusable)
                VEC_PUSH(&scratch, &reused, tag);
        }
    }
    FOR_EACH (PruneTag *tag, reused)
        weigh(arena, &witnesses, tag);
    arena_free(&scratch);
}
