/* Which versions a rollback withdraws. A name above the target
 * is withdrawn only on its image's word, since it may be a date or another lane's release. */
#include <stdlib.h>

#include "runtime/commands/publish/decide.h"
#include "runtime/release/renamed.h"

typedef struct {
    const Snapshot *snapshot;
    Arena *arena;
    const Version *target;
    const Version *reached; /* the highest version that a moving tag holds, or NULL */
    Versions chosen;
    Table texts;
} Withdrawals;

static void withdraw(Withdrawals *withdrawals, const Version *version)
{
    if (table_add(withdrawals->arena, &withdrawals->texts, version->text))
        VEC_PUSH(withdrawals->arena, &withdrawals->chosen, version);
}

/* Several releases may share an {inputs} image, so it tells which one was reached only where
 * nothing else does. */
static bool has_a_say(const Snapshot *snapshot, const TagState *state)
{
    if (state->target->kind != TAG_MOVING)
        return false;
    const Variant *own = variant_pinned_by(snapshot->plan, state->target->variant);
    if (own && !variant_is_reusable(own))
        return true;
    FOR_EACH (const TagState *other, snapshot->states) {
        const Variant *variant = variant_pinned_by(snapshot->plan, other->target->variant);
        if (other->target->kind == TAG_MOVING && variant && !variant_is_reusable(variant))
            return false;
    }
    return true;
}

/* A tag that the other lane does not give was merely mis-pointed. */
static bool is_shared_with_holder(const Snapshot *snapshot, const TagState *state,
                                  const Holding *holding)
{
    const Lane *lane = plan_lane(snapshot->plan, holding->stamps.lane);
    FOR_EACH_REF (const Variant *variant, lane->variants)
        if (catalog_gives(state->destination->catalog, variant, holding->version,
                          state->target->reference.tag))
            return true;
    return false;
}

static void withdraw_what_is_held(Withdrawals *withdrawals, const TagState *state)
{
    const Snapshot *snapshot = withdrawals->snapshot;
    Holding holding = state_holding(snapshot, state, true);
    if (!holding.version)
        return;
    Owner owner = stamps_owner(&holding.stamps, snapshot->plan, state->target->variant);
    if (!holding.beside && owner != OWNER_THIS_LANE &&
        !(owner == OWNER_OTHER_LANE && is_shared_with_holder(snapshot, state, &holding)))
        return;
    if (!withdrawals->reached || version_compare(holding.version, withdrawals->reached) > 0)
        withdrawals->reached = holding.version;
    if (version_compare(holding.version, withdrawals->target) > 0)
        withdraw(withdrawals, holding.version);
}

static bool is_reached(const Withdrawals *withdrawals, const Version *version)
{
    return withdrawals->reached && version_compare(version, withdrawals->reached) <= 0;
}

/* A promotion lane never gave its tags to the releases above the one that it last promoted. */
static bool claims(const Withdrawals *withdrawals, const Catalog *origin, Release *release,
                   const TagState *state)
{
    const Variant *variant = state->target->variant;
    const Catalog *here = state->destination->catalog;
    const char *tag = state->target->reference.tag;
    if (lane_follows_releases(variant->lane)
            ? !is_reached(withdrawals, release->version)
            : !is_reached(withdrawals, release->version) &&
                  !lane_may_release(release->variant->lane, release->version))
        return false;
    if (release->variant == variant_pinned_by(withdrawals->snapshot->plan, variant))
        return catalog_gives(here, variant, release->version, tag);
    return origin == here && !lane_follows_releases(release->variant->lane) &&
           release_claims(origin, release, tag);
}

static bool is_confirmed(const Withdrawals *withdrawals, const Catalog *origin,
                         const Release *release, const TagState *state)
{
    const Version *version = release_version(origin, release);
    if (version->declared && !catalog_gives(state->destination->catalog, state->target->variant,
                                            version, state->target->reference.tag))
        return false;
    Proof proof = release_proof(origin, release);
    if (proof == PROOF_STAMPED)
        return true;
    if (release->variant !=
            variant_pinned_by(withdrawals->snapshot->plan, state->target->variant) ||
        release_is_strangers(origin, release))
        return false;
    return withdrawals->reached ? proof > PROOF_REFUTED && is_reached(withdrawals, release->version)
                                : proof == PROOF_UNPROVEN;
}

/* From the target upwards. Up to what the tags hold, every name is at stake. Beyond that a release
 * is rare, so the walk ends once names keep misleading. */
static void withdraw_claimants(Withdrawals *withdrawals, const TagState *state,
                               const Catalog *origin, bool by_label)
{
    bool labels_are_usual =
        withdrawals->target->local || (withdrawals->reached && withdrawals->reached->local);
    size_t limit = by_label && !labels_are_usual ? 1 : MISLEADING_NAME_LIMIT;
    size_t counts[2] = {0}; /* an earlier template's names do not crowd out the rest */
    for (size_t i = origin->releases.count; i > 0 && counts[0] < limit; i--) {
        Release *release = origin->releases.items[i - 1];
        const Version *version = release->version;
        size_t *misled = &counts[!by_label && version_has_odd_ending(version)];
        if (release->by_label != by_label || *misled == limit ||
            version_compare(version, withdrawals->target) <= 0 ||
            table_get(&withdrawals->texts, version->text) ||
            !claims(withdrawals, origin, release, state))
            continue;
        if (marks_say_withdrawn(origin->marks, version) ||
            is_confirmed(withdrawals, origin, release, state)) {
            withdraw(withdrawals, version);
            *misled = 0;
        } else if (limit == 1 || !is_reached(withdrawals, version)) {
            ++*misled;
        }
    }
}

static void withdraw_renamed(Withdrawals *withdrawals, const TagState *state, const Catalog *origin)
{
    MovingTag tag = state_moving_tag(state);
    ReleaseQuery query = {.variant = variant_pinned_by(origin->plan, tag.variant),
                          .above = withdrawals->target,
                          .below = withdrawals->reached,
                          .giving = &tag};
    Hints hints = withdrawals->reached ? renamed_hints(origin, &query) : (Hints){0};
    FOR_EACH_REF (const Hint *hint, hints) {
        if (marks_say_withdrawn(origin->marks, hint->version) &&
            version_compare(hint->version, withdrawals->target) > 0)
            withdraw(withdrawals, hint->version);
        Versions versions = renamed_confirm(origin, &query, hint);
        FOR_EACH (const Version *version, versions)
            withdraw(withdrawals, version);
    }
}

static int highest_first(const void *left, const void *right)
{
    return version_compare(*(const Version *const *)right, *(const Version *const *)left);
}

Versions withdrawals_choose(const Snapshot *snapshot)
{
    Withdrawals withdrawals = {snapshot, snapshot->arena, .target = snapshot->facts->version};
    size_t unanswered = snapshot->history->unanswered;
    FOR_EACH (const TagState *state, snapshot->states)
        if (has_a_say(snapshot, state))
            withdraw_what_is_held(&withdrawals, state);

    Table families = {0};
    FOR_EACH (const TagState *state, snapshot->states) {
        if (snapshot->history->unanswered != unanswered || !has_a_say(snapshot, state) ||
            !table_add(snapshot->arena, &families, state->family))
            continue;
        Catalog *origin = state_origin(snapshot, state);
        if (!origin || !history_has_listing(origin))
            continue;
        withdraw_claimants(&withdrawals, state, origin, false);
        withdraw_claimants(&withdrawals, state, origin, true);
        withdraw_renamed(&withdrawals, state, origin);
    }
    if (withdrawals.chosen.count > 1)
        qsort(withdrawals.chosen.items, withdrawals.chosen.count, sizeof(const Version *),
              highest_first);
    return withdrawals.chosen;
}
