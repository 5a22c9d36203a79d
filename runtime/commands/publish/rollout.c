/* Each action that is done is written back into the snapshot, so a later decision needs no reading
 * of our own writes. A registry has no lock, so a higher release may be published while we write:
 * rollout_settle looks again afterwards, and points such tags at that release. */
#include "runtime/commands/publish/rollout.h"

enum {
    SETTLE_ROUND_LIMIT = 10
};

void rollout_init(Rollout *rollout, const Run *run, Store *store, PublishReport *report)
{
    *rollout = (Rollout){.run = run, .store = store, .report = report};
    snapshot_init(&rollout->snapshot, run, store);
}

bool rollout_is_sound(const Rollout *rollout)
{
    return rollout->report->errors.count == 0;
}

bool rollout_look(Rollout *rollout, Look look)
{
    snapshot_start_look(&rollout->snapshot, look);
    store_wait(rollout->store);
    Strings faults = snapshot_faults(&rollout->snapshot);
    report_fail_all(rollout->report, &faults);
    return rollout_is_sound(rollout);
}

bool rollout_learns(Rollout *rollout)
{
    History *history = rollout->snapshot.history;
    if (history_answer(history))
        return true;
    report_fail_all(rollout->report, &history->faults);
    FOR_EACH (const char *doubt, history->doubts)
        report_warn(rollout->report, "%s", doubt);
    return false;
}

bool rollout_adopt(Rollout *rollout, Decision decision)
{
    rollout->decision = decision;
    report_fail_all(rollout->report, &decision.faults);
    rollout->report->is_refused |= decision.faults.count > 0;
    return rollout_is_sound(rollout);
}

bool rollout_has_actions(const Rollout *rollout, Phase first, Phase last)
{
    const Actions *actions = &rollout->decision.actions;
    FOR_EACH_REF (const Action *action, *actions)
        if (!action->done && action->phase >= first && action->phase <= last)
            return true;
    return false;
}

static void assume_inspected(Copier *copier, const Inspection *seen)
{
    if (!seen || seen->outcome != REPLY_OK)
        return;
    FOR_EACH_REF (const Leaf *leaf, seen->leaves)
        if (leaf->manifest)
            copier_assume(copier, seen->repository, leaf->manifest);
}

Copier *rollout_copier(Rollout *rollout)
{
    if (rollout->copier)
        return rollout->copier;
    const Snapshot *snapshot = &rollout->snapshot;
    Copier *copier = rollout->copier = copier_new(rollout->store);
    FOR_EACH (const Inspection *neighbour, snapshot->neighbours)
        assume_inspected(copier, neighbour);
    FOR_EACH (const TagState *state, snapshot->states) {
        if (state->manifest && !state->manifest->is_index)
            copier_assume(copier, state->destination->repository, state->manifest);
        if (state_is_current(state))
            copier_assume(copier, state->destination->repository, state->wanted.manifest);
    }
    return copier;
}

static void record_action(Rollout *rollout, const Action *action)
{
    Snapshot *snapshot = &rollout->snapshot;
    Arena *arena = snapshot->arena;
    const Copy *copy = &action->copy;
    if (action->phase == PHASE_CONTENT)
        table_add(arena, &snapshot->placed, content_key(arena, copy));
    if (action->phase != PHASE_MARKS)
        return;
    const char *mark = arena_format(arena, "%s:%s", copy->to->name, copy->tag);
    if (table_add(arena, &snapshot->placed, mark))
        strings_push(arena, &rollout->report->marks, mark);
    FOR_EACH (const Destination *destination, snapshot->destinations)
        if (destination->repository == copy->to)
            marks_add(arena, destination->catalog->marks, copy->tag);
}

static void record(Rollout *rollout, const Decision *decision)
{
    const Actions *actions = &decision->actions;
    FOR_EACH_REF (const Action *action, *actions)
        if (action->done)
            record_action(rollout, action);
    for (size_t i = 0; i < rollout->snapshot.states.count; i++) {
        TagState *state = rollout->snapshot.states.items[i];
        const Ruling *ruling = &decision->rulings[i];
        if (ruling->verdict != VERDICT_WRITE)
            continue;
        const Action *action = &actions->items[ruling->action];
        state->error = action->error;
        if (action->done) {
            state->written = true;
            state->digest = ruling->manifest->digest;
        }
    }
    Strings errors = {0};
    actions_add_errors(rollout->snapshot.arena, actions, &errors);
    report_fail_all(rollout->report, &errors);
}

static bool apply(Rollout *rollout, Decision *decision, Phase last)
{
    Actions *actions = &decision->actions;
    bool fits = actions_check(rollout->store, actions);
    if (fits && rollout->run->options.dry_run) {
        FOR_EACH_REF (Action *action, *actions)
            action->done = action->phase <= last;
    } else if (fits && actions->count) {
        actions_apply(rollout->store, rollout_copier(rollout), actions, PHASE_CONTENT, last);
    }
    record(rollout, decision);
    return rollout_is_sound(rollout);
}

bool rollout_apply(Rollout *rollout, Phase last)
{
    return apply(rollout, &rollout->decision, last);
}

static bool hand_over(Rollout *rollout, TagState *state, const Version *version,
                      const ReleasedPart *part)
{
    Arena *arena = rollout->snapshot.arena;
    const Released *released = part->released;
    Content ours = state->wanted;
    Error error;
    if (!released || released->faults.count) {
        error_set(&error, "%s", released ? released->faults.items[0] : part->error);
    } else if (state_want(arena, state, &released->images, part->cells, version, &error)) {
        state->note =
            arena_format(arena, "%s%s has overtaken this run, so it points there",
                         version == ours.version ? "a later build of " : "", version->text);
        return true;
    }
    state->wanted = ours;
    report_fail(rollout->report, "%s cannot be handed on to %s: %s",
                reference_text(arena, &state->target->reference), version->text, error.message);
    return false;
}

static TagStates hand_over_all(Rollout *rollout)
{
    Snapshot *snapshot = &rollout->snapshot;
    const Version **versions =
        arena_array(snapshot->arena, snapshot->states.count, sizeof(*versions));
    ReleasedPart *parts = arena_array(snapshot->arena, snapshot->states.count, sizeof(*parts));
    do {
        FOR_EACH (const TagState *state, snapshot->states) {
            const Version *version = versions[state->position] =
                state_overtaken_by(snapshot, state);
            if (version)
                parts[state->position] = released_part(snapshot->history, state->target, version);
        }
    } while (rollout_learns(rollout));

    TagStates handed = {0};
    if (!rollout_is_sound(rollout))
        return handed;
    FOR_EACH (TagState *state, snapshot->states)
        if (versions[state->position] &&
            hand_over(rollout, state, versions[state->position], &parts[state->position]))
            VEC_PUSH(snapshot->arena, &handed, state);
    return handed;
}

/* Only a stamped release gets its tags back unasked, and only in a lane that builds. The rollback
 * may have moved some since they were written. */
static const char *describe_tags_left(const Rollout *rollout, const Destination *destination)
{
    Arena *arena = rollout->snapshot.arena;
    const Version *version = rollout->snapshot.facts->version;
    const Inspection **now = arena_array(arena, rollout->snapshot.states.count, sizeof(*now));
    FOR_EACH (const TagState *state, destination->states)
        if (state->written && state->target->kind == TAG_MOVING && state->wanted.version == version)
            now[state->position] = inspect(destination->repository, state->target->reference.tag,
                                           INSPECT_DIGEST, NULL, NULL);
    store_wait(rollout->store);
    Strings left = {0};
    FOR_EACH (const TagState *state, destination->states) {
        const Inspection *found = now[state->position];
        if (found && (found->outcome != REPLY_OK || text_equal(found->digest, state->digest)))
            strings_push(arena, &left, state->target->reference.tag);
    }
    if (!left.count)
        return "";
    return arena_format(
        arena, ", which has left %s on it; run that rollback again, or `%s --withdraw %s`",
        strings_join(arena, &left, ", "), run_advise(rollout->run, "rollback", rollout->run->lane),
        text_shell_word(arena, version->text));
}

static void check_not_withdrawn(Rollout *rollout)
{
    const Snapshot *snapshot = &rollout->snapshot;
    const Version *version = snapshot->facts->version;
    if (!version || strings_contain(&rollout->report->withdrawn, version->text))
        return;
    FOR_EACH (const Destination *destination, snapshot->destinations) {
        if (destination_is_wanted(destination) &&
            marks_say_withdrawn(destination->catalog->marks, version)) {
            report_fail(rollout->report, "%s was withdrawn from %s during this run%s",
                        version->text, destination->repository->name,
                        describe_tags_left(rollout, destination));
            rollout->report->is_refused = true;
        }
    }
}

bool rollout_settle(Rollout *rollout, bool stale)
{
    for (int round = 0; round < SETTLE_ROUND_LIMIT; round++) {
        if (stale && !rollout->run->options.dry_run && !rollout_look(rollout, LOOK_AFTER))
            return false;
        TagStates handed = hand_over_all(rollout);
        Decision repair = decide_repair(&rollout->snapshot, &handed);
        if (!apply(rollout, &repair, PHASE_MOVING))
            return false;
        stale = repair.actions.count > 0;
        if (!stale) {
            check_not_withdrawn(rollout);
            return rollout_is_sound(rollout);
        }
    }
    report_fail(rollout->report, "higher releases have kept appearing, %d times over",
                SETTLE_ROUND_LIMIT);
    return false;
}

static ReportedTag describe_state(const TagState *state, const Ruling *ruling)
{
    ReportedTag tag = {state->target, OUTCOME_PENDING, state->old_digest, state->digest,
                       .reason = state->note};
    if (state->error) {
        tag.outcome = OUTCOME_FAILED;
        tag.reason = state->error;
    } else if (state->written) {
        tag.outcome = state->old_digest ? OUTCOME_MOVED : OUTCOME_CREATED;
    } else if (ruling->verdict == VERDICT_UNCHANGED) {
        tag.outcome = OUTCOME_UNCHANGED;
    } else if (ruling->verdict == VERDICT_HELD || ruling->verdict == VERDICT_REFUSED) {
        tag.outcome = ruling->verdict == VERDICT_HELD ? OUTCOME_HELD : OUTCOME_REFUSED;
        tag.reason = ruling->reason;
    }
    return tag;
}

void rollout_report(Rollout *rollout)
{
    const Ruling *rulings = rollout->decision.rulings;
    if (rulings)
        for (size_t i = 0; i < rollout->snapshot.states.count; i++)
            if (rollout->snapshot.states.items[i]->wanted.manifest)
                report_add_tag(rollout->report,
                               describe_state(rollout->snapshot.states.items[i], &rulings[i]));
    report_sort_tags(rollout->report);
    if (rollout->copier)
        rollout->report->totals = copier_totals(rollout->copier);
}
