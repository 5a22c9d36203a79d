/* A rollback chooses what each moving tag is to hold, marks the higher versions (withdrawals.c) or
 * just its own as withdrawn, and then moves the tags. */
#include "common/clock.h"
#include "runtime/commands/publish/publish.h"
#include "runtime/commands/publish/rollout.h"
#include "runtime/image/signatures.h"
#include "runtime/image/whole.h"
#include "runtime/release/renamed.h"
#include "runtime/run/pipeline.h"

/* What one moving tag is rolled back to. */
typedef struct {
    ReleasedPart part;
    ReleasedPart fallback; /* for an optional variant that the release lacks */
    bool stays;
    const char *doubt; /* why it falls to no other release, or NULL */
    VEC(const Wholeness *) contents;
} Aim;

typedef struct {
    Rollout rollout;
    Snapshot *snapshot;
    Arena *arena;
    const Version *version;
    RollbackKind kind;
    Aim *aims; /* by TagState.position */
} Rollback;

/* Pinned tags are never written, but their repositories get the marks. */
static bool add_variant(Rollback *rollback, const Variant *variant, bool *moves, Error *error)
{
    Targets all =
        version_targets(rollback->arena, rollback->snapshot->facts, variant, rollback->version);
    Targets *kept = ARENA_NEW(rollback->arena, Targets);
    FOR_EACH_REF (const Target *target, all) {
        bool moving = target->kind == TAG_MOVING && target_follows_version(target);
        *moves |= moving;
        if (moving || target_is_versioned(target))
            VEC_PUSH(rollback->arena, kept, *target);
    }
    return snapshot_add_variant(rollback->snapshot, kept, false, error);
}

static bool add_states(Rollback *rollback, Error *error)
{
    const Run *run = rollback->rollout.run;
    bool moves = false;
    FOR_EACH_REF (const Variant *variant, run->lane->variants)
        if (run_selects_variant(run, variant) && !add_variant(rollback, variant, &moves, error))
            return false;
    rollback->aims = arena_array(rollback->arena, rollback->snapshot->states.count, sizeof(Aim));
    return moves || (rollback->kind == ROLLBACK_WITHDRAW && rollback->snapshot->states.count) ||
           FAIL(error, "lane %s has no moving tag for %s, so there is none to roll back",
                run->lane->name, rollback->version->text);
}

static bool is_left_out(const TagState *state, const ReleasedPart *part)
{
    const Released *released = part->released;
    return released && released->absent &&
           (state->target->variant->optional || released->variant->optional);
}

/* Only pinned tags of its own tell which releases a promotion lane has promoted. NULL without them,
 * and for any other lane. */
static Catalog *record_of_promotions(const Rollback *rollback, const Target *target)
{
    Error ignored;
    return lane_follows_releases(target->variant->lane)
               ? origin_find(rollback->snapshot->history, target->variant, &target->reference,
                             rollback->version, &ignored)
               : NULL;
}

static Heir find_heir_in(const Rollback *rollback, Catalog *origin, const Variant *pinned_by,
                         const TagState *state, bool above)
{
    const Target *target = state->target;
    MovingTag tag = state_moving_tag(state);
    bool own_claim = (origin == tag.catalog && pinned_by == target->variant) ||
                     ((pinned_by == target->variant || target->variant->lane->rebuild) &&
                      catalog_gives(origin, pinned_by, rollback->version, tag.name));
    ReleaseQuery query = {.lane = pinned_by->lane,
                          .variant = pinned_by,
                          .above = above ? rollback->version : NULL,
                          .below = above ? NULL : rollback->version,
                          .claiming = own_claim ? tag.name : NULL,
                          .giving = &tag,
                          .least = above ? PROOF_STAMPED : PROOF_FOREIGN};
    return history_has_listing(origin) ? heir_find(origin, query, target) : (Heir){0};
}

static const Version *higher_of(const Version *one, const Version *other)
{
    return !one || (other && version_compare(other, one) > 0) ? other : one;
}

/* The highest release that claims the tag, below the run's version or above it. An unproven name
 * above it did not keep the tag from that version, and does not get it now. A repository that was
 * added later lacks the earlier releases, so the variant's others count too. */
static ReleasedPart find_claimant(Rollback *rollback, const TagState *state, bool above,
                                  const char **doubt)
{
    const Snapshot *snapshot = rollback->snapshot;
    const Target *target = state->target;
    Catalog *record = record_of_promotions(rollback, target);
    const Variant *pinned_by =
        record ? target->variant : variant_pinned_by(snapshot->plan, target->variant);
    Catalog *origin = record ? record : state_origin(snapshot, state);
    if (!origin)
        return (ReleasedPart){0};
    Heir heir = find_heir_in(rollback, origin, pinned_by, state, above);
    Table searched = {0};
    table_add(rollback->arena, &searched, origin->repository->name);
    FOR_EACH (const TagState *other, snapshot->states) {
        if (other->target->variant != pinned_by || !target_is_versioned(other->target) ||
            !table_add(rollback->arena, &searched, other->destination->repository->name))
            continue;
        Heir theirs = find_heir_in(rollback, other->destination->catalog, pinned_by, state, above);
        if (theirs.version && !marks_say_withdrawn(origin->marks, theirs.version))
            heir.version = higher_of(heir.version, theirs.version);
    }
    *doubt = heir.doubt;
    return heir.version && !heir.doubt ? released_part(snapshot->history, target, heir.version)
                                       : (ReleasedPart){0};
}

static const ReleasedPart *aimed_part(const Aim *aim)
{
    return aim->fallback.released ? &aim->fallback : &aim->part;
}

static bool shares_own_image(const Rollback *rollback, const TagState *state)
{
    const Inspection *sample = state_sample(state);
    Catalog *origin = state_origin(rollback->snapshot, state);
    if (!sample || !origin || !history_has_listing(origin))
        return false;
    const Release *own = release_latest_build(
        origin, variant_pinned_by(rollback->snapshot->plan, state->target->variant),
        rollback->version);
    const Inspection *pinned =
        own ? history_look(origin, release_broadest_tag(own), INSPECT_SAMPLE) : NULL;
    return pinned && samples_share_image(sample, pinned);
}

/* Several releases may be one image. It counts as this one, unless a higher one that stands gives
 * the tag too. */
static bool holds_own_version(const Rollback *rollback, const TagState *state)
{
    const Version *held = state_holding(rollback->snapshot, state, true).version;
    if (!held || text_equal(held->text, rollback->version->text))
        return held != NULL;
    const Catalog *here = state->destination->catalog;
    bool outranks =
        catalog_gives(here, state->target->variant, held, state->target->reference.tag) &&
        version_compare(held, rollback->version) > 0 && !marks_say_withdrawn(here->marks, held);
    return !outranks && shares_own_image(rollback, state);
}

/* A promotion lane has not given its tags to anything higher. */
static Aim aim_past_own_version(Rollback *rollback, const TagState *state)
{
    Aim aim = {0};
    if (holds_own_version(rollback, state)) {
        if (!state->target->variant->lane->from)
            aim.part = find_claimant(rollback, state, true, &aim.doubt);
        if (!aim.part.released && !aim.part.error && !aim.doubt)
            aim.part = find_claimant(rollback, state, false, &aim.doubt);
    }
    aim.stays = !aim.part.released && !aim.part.error;
    return aim;
}

/* So that a slip of the finger withdraws no release that is yet to come. */
static bool is_out(const Rollback *rollback)
{
    FOR_EACH (const TagState *state, rollback->snapshot->states) {
        Catalog *origin = state_origin(rollback->snapshot, state);
        if ((origin && history_has_listing(origin) &&
             catalog_named(origin, rollback->version).count) ||
            (state->target->kind == TAG_MOVING ? holds_own_version(rollback, state)
                                               : state->digest != NULL))
            return true;
    }
    FOR_EACH (const TagState *state, rollback->snapshot->states) {
        const Catalog *origin = state_origin(rollback->snapshot, state);
        if (origin && origin->is_listed &&
            renamed_is_out(origin, variant_pinned_by(origin->plan, state->target->variant)->lane,
                           rollback->version))
            return true;
    }
    return false;
}

static void take_aim(Rollback *rollback)
{
    FOR_EACH (const TagState *state, rollback->snapshot->states) {
        if (state->target->kind != TAG_MOVING)
            continue;
        Aim *aim = &rollback->aims[state->position];
        if (rollback->kind == ROLLBACK_WITHDRAW) {
            *aim = aim_past_own_version(rollback, state);
            continue;
        }
        aim->part = released_part(rollback->snapshot->history, state->target, rollback->version);
        aim->fallback = is_left_out(state, &aim->part)
                            ? find_claimant(rollback, state, false, &aim->doubt)
                            : (ReleasedPart){0};
    }
}

static void check_contents(Rollback *rollback)
{
    Table asked = {0};
    FOR_EACH (const TagState *state, rollback->snapshot->states) {
        Aim *aim = &rollback->aims[state->position];
        const Released *released = aimed_part(aim)->released;
        if (!released || released->faults.count)
            continue;
        FOR_EACH_REF (const PinnedRead *read, released->reads)
            VEC_PUSH(rollback->arena, &aim->contents, image_check_whole(read->found, &asked));
    }
    store_wait(rollback->snapshot->store);
}

static void add_faults(Rollback *rollback, const Aim *aim, Strings *faults)
{
    Arena *arena = rollback->arena;
    const Released *released = aimed_part(aim)->released;
    FOR_EACH (const char *fault, released->faults)
        strings_add_once(arena, faults, fault);
    for (size_t i = 0; i < aim->contents.count; i++) {
        const Wholeness *content = aim->contents.items[i];
        if (content->failure)
            report_fail(rollback->rollout.report, "%s", content->failure);
        FOR_EACH (const char *lost, content->lost)
            strings_add_once(arena, faults,
                             arena_format(arena, "%s:%s is not whole: %s is gone",
                                          released->catalog->repository->name,
                                          released->reads.items[i].tag, lost));
    }
}

static void want(Rollback *rollback, TagState *state, const Aim *aim)
{
    const ReleasedPart *part = aimed_part(aim);
    const Released *released = part->released;
    Error error;
    if (!state_want(rollback->arena, state, &released->images, part->cells, released->version,
                    &error))
        report_fail(rollback->rollout.report, "%s", error.message);
    else if (part == &aim->fallback)
        state->note = arena_format(
            rollback->arena, "%s has no %s, so it points at %s", rollback->version->text,
            variant_title(rollback->arena, state->target->variant), released->version->text);
    else if (rollback->kind == ROLLBACK_WITHDRAW &&
             lane_follows_releases(state->target->variant->lane) &&
             !record_of_promotions(rollback, state->target))
        state->note = arena_format(rollback->arena,
                                   "%s is the next lower release, and may never have been promoted",
                                   released->version->text);
    state->wanted.released = released;
}

/* A variant's tags go back together or not at all. One that the release's own plan promised must be
 * whole. Without that plan it may have been added later, so it stays, and its faults go to
 * `unmoved`. */
static void roll_variant_back(Rollback *rollback, const Variant *variant, Strings *unmoved)
{
    PublishReport *report = rollback->rollout.report;
    Strings faults = {0};
    Strings stuck = {0};
    TagStates moving = {0};
    bool promised = false;
    FOR_EACH (TagState *state, rollback->snapshot->states) {
        const Aim *aim = &rollback->aims[state->position];
        const ReleasedPart *part = aimed_part(aim);
        if (state->target->variant == variant && aim->doubt)
            report_warn(report, "%s", aim->doubt);
        if (state->target->variant != variant || state->target->kind != TAG_MOVING || aim->stays)
            continue;
        if (!part->released) {
            report_fail(report, "%s", part->error);
        } else if (is_left_out(state, part)) {
            if (state->digest)
                strings_push(rollback->arena, &stuck,
                             reference_text(rollback->arena, &state->target->reference));
        } else if (part->cells.count) {
            promised |= part->released->planned;
            add_faults(rollback, aim, &faults);
            VEC_PUSH(rollback->arena, &moving, state);
        }
    }
    if (stuck.count)
        report_skip(report, variant,
                    arena_format(rollback->arena,
                                 "it is in neither %s nor an earlier release, so nothing moves %s",
                                 rollback->version->text,
                                 strings_join(rollback->arena, &stuck, ", ")));
    if (!faults.count) {
        FOR_EACH (TagState *state, moving)
            want(rollback, state, &rollback->aims[state->position]);
        return;
    }
    if (promised) {
        report_fail_all(report, &faults);
        return;
    }
    report_skip(report, variant, strings_join(rollback->arena, &faults, "; "));
    FOR_EACH (const char *fault, faults)
        strings_push(rollback->arena, unmoved, fault);
}

/* A way back that is unsigned is better than none, but clusters that demand signatures refuse it.
 */
static void warn_of_unsigned(Rollback *rollback)
{
    typedef struct {
        const TagState *state;
        const Signatures *signatures;
    } Search;
    VEC(Search) searches = {0};
    AttachmentFinder finder = {0};
    FOR_EACH (const TagState *state, rollback->snapshot->states) {
        Repository *repository = state->destination->repository;
        if (state->wanted.manifest && cells_signing(&state->wanted.cells) &&
            !repository->route.folder)
            VEC_PUSH(rollback->arena, &searches,
                     (Search){state, signatures_find(&finder, repository, state->wanted.manifest)});
    }
    store_wait(rollback->snapshot->store);
    FOR_EACH (Search search, searches) {
        const TagState *state = search.state;
        if (search.signatures->reply.outcome == REPLY_OK &&
            !signatures_cover(search.signatures, state->wanted.manifest->digest))
            report_warn(rollback->rollout.report,
                        "%s has no signature in %s; publish it again to sign it",
                        state->wanted.version->text, state->destination->repository->name);
    }
}

static bool has_own_images(const Rollback *rollback)
{
    FOR_EACH (const TagState *state, rollback->snapshot->states)
        if (state->wanted.manifest && state->wanted.version == rollback->version)
            return true;
    return false;
}

static bool observe(Rollback *rollback)
{
    Rollout *rollout = &rollback->rollout;
    if (!rollout_look(rollout, LOOK_FIRST))
        return false;
    bool exists;
    do {
        take_aim(rollback);
        exists = rollback->kind != ROLLBACK_WITHDRAW || is_out(rollback);
    } while (rollout_learns(rollout));
    if (!exists && rollout_is_sound(rollout))
        report_fail(rollout->report, "lane %s has no release %s to withdraw",
                    rollout->run->lane->name, rollback->version->text);
    if (!rollout_is_sound(rollout))
        return false;
    check_contents(rollback);

    Strings unmoved = {0};
    FOR_EACH_REF (const Variant *variant, rollout->run->lane->variants)
        roll_variant_back(rollback, variant, &unmoved);
    if (unmoved.count && !has_own_images(rollback)) {
        rollout->report->skipped.count = 0;
        report_fail_all(rollout->report, &unmoved);
    }
    Strings faults = snapshot_faults(rollback->snapshot);
    report_fail_all(rollout->report, &faults);
    return rollout_is_sound(rollout);
}

static bool decide(Rollback *rollback, const Versions *withdrawn, RollbackKind kind)
{
    Decision decision;
    do
        decision = decide_rollback(rollback->snapshot, withdrawn, kind,
                                   rollback->kind == ROLLBACK_RESTORE);
    while (rollout_learns(&rollback->rollout));
    return rollout_adopt(&rollback->rollout, decision);
}

/* A release may have moved tags since they were read. Once it is marked it can move no more, so
 * they are read again then. */
static bool carry_out(Rollback *rollback)
{
    Rollout *rollout = &rollback->rollout;
    if (!rollout->run->options.dry_run && rollout_has_actions(rollout, PHASE_MARKS, PHASE_MARKS) &&
        !(rollout_apply(rollout, PHASE_MARKS) && rollout_look(rollout, LOOK_BEFORE_MOVING) &&
          decide(rollback, &(Versions){0},
                 rollback->kind == ROLLBACK_WITHDRAW ? ROLLBACK_WITHDRAW : ROLLBACK_TO)))
        return false;
    bool moves = rollout_has_actions(rollout, PHASE_MOVING, PHASE_MOVING);
    return rollout_apply(rollout, PHASE_MOVING) && rollout_settle(rollout, moves);
}

static void warn_of_what_is_left(Rollback *rollback, const Versions *withdrawn)
{
    const Run *run = rollback->rollout.run;
    PublishReport *report = rollback->rollout.report;
    FOR_EACH (const Destination *destination, rollback->snapshot->destinations) {
        Strings left;
        do
            left = tags_left_on(rollback->snapshot, destination, withdrawn);
        while (rollout_learns(&rollback->rollout));
        if (left.count)
            report_warn(report,
                        "in %s, this rollback does not move %s, which may still point at a "
                        "withdrawn version",
                        destination->repository->name, strings_join(rollback->arena, &left, ", "));
    }
    FOR_EACH_REF (const Lane *lane, run->plan->lanes)
        if (withdrawn->count && text_equal(lane->from, run->lane->name) && lane_can_roll_back(lane))
            report_warn(report, "the tags of lane %s were not moved; roll them back with --lane %s",
                        lane->name, lane->name);
}

static Versions choose_withdrawn(Rollback *rollback)
{
    if (rollback->kind == ROLLBACK_WITHDRAW)
        return (Versions){&rollback->version, 1, 1};
    Versions withdrawn;
    do
        withdrawn = withdrawals_choose(rollback->snapshot);
    while (rollout_learns(&rollback->rollout));
    return withdrawn;
}

static void warn_of_other_lines(Rollback *rollback, const Versions *withdrawn)
{
    Strings others = {0};
    FOR_EACH (const Version *version, *withdrawn)
        if (!text_equal(version->major, rollback->version->major))
            strings_add_once(rollback->arena, &others,
                             arena_format(rollback->arena, "%s.x", version->major));
    if (others.count)
        report_warn(rollback->rollout.report,
                    "going back to %s withdraws releases of %s too; --withdraw VERSION takes back "
                    "one release alone",
                    rollback->version->text, strings_join(rollback->arena, &others, ", "));
}

PublishReport rollback_run(const Run *run, Store *store, RollbackKind kind, const char *reason)
{
    PublishReport report = {.run = run, .command = "rollback", .goes_back = true};
    Rollback rollback = {.arena = run->arena, .version = run->facts.version, .kind = kind};
    Rollout *rollout = &rollback.rollout;
    rollout_init(rollout, run, store, &report);
    Snapshot *snapshot = rollback.snapshot = &rollout->snapshot;
    snapshot->story = (MarkStory){ci_starter(run), reason, clock_now()};
    Error error;
    if (!add_states(&rollback, &error)) {
        report_fail(&report, "%s", error.message);
        return report;
    }
    if (!observe(&rollback))
        return report;

    FOR_EACH (TagState *state, snapshot->states)
        state->first_digest = state->digest;
    Versions withdrawn = choose_withdrawn(&rollback);
    if (decide(&rollback, &withdrawn, kind)) {
        FOR_EACH (const Version *version, withdrawn)
            strings_push(run->arena, &report.withdrawn, version->text);
        if (carry_out(&rollback))
            warn_of_what_is_left(&rollback, &withdrawn);
        warn_of_other_lines(&rollback, &withdrawn);
        warn_of_unsigned(&rollback);
    }
    rollout_report(rollout);
    return report;
}
