/* The images that a lane without versions has published for one commit. */
#include "runtime/release/released.h"

Targets commit_targets(Arena *arena, const Facts *facts, const Variant *variant)
{
    Facts known = {.commit = facts->commit, .owner = facts->owner};
    Outputs outputs;
    outputs_of_variant(arena, variant, &(OutputScope){.facts = &known, .sketch = true}, &outputs);
    Targets targets = {0};
    FOR_EACH (Target target, outputs.published) {
        Error ignored;
        if (rule_names_commit(target.rule) &&
            reference_parse(arena, reference_text(arena, &target.reference), &target.reference,
                            &ignored))
            VEC_PUSH(arena, &targets, target);
    }
    return targets;
}

/* A tag with an `if` may rightly be missing, so only a cell that no tag holds is a fault. */
static void report_missing(Released *released)
{
    Arena *arena = released->catalog->arena;
    FOR_EACH_REF (const PinnedRead *read, released->reads) {
        bool covered = true;
        FOR_EACH (const Cell *cell, read->target->cells)
            covered = covered && staged_image(&released->images, cell);
        if (!covered && !read->found)
            strings_add_once(arena, &released->faults,
                             arena_format(arena,
                                          "%s is missing: lane %s has not published this commit, "
                                          "or its tags have expired",
                                          reference_text(arena, &read->target->reference),
                                          released->variant->lane->name));
    }
}

/* NULL while it waits. */
static const Released *read_commit(Catalog *catalog, const Variant *variant, const Targets *targets)
{
    History *history = catalog->history;
    Arena *arena = history->arena;
    const char *key =
        arena_format(arena, "commit %p %s", (const void *)variant, catalog->repository->name);
    Released *released = table_get(&history->conclusions, key);
    if (released)
        return released;

    size_t unanswered = history->unanswered;
    released = ARENA_NEW(arena, Released);
    *released = (Released){variant, catalog, .absent = true, .images.variant = variant};
    FOR_EACH_REF (const Target *target, *targets) {
        if (!reference_same_repository(&target->reference, &catalog->name))
            continue;
        const Inspection *found = history_look(catalog, target->reference.tag, INSPECT_CONFIGS);
        bool present = found && found->outcome != REPLY_ABSENT;
        released->absent &= !present;
        VEC_PUSH(arena, &released->reads,
                 (PinnedRead){target, target->reference.tag, present ? found : NULL, NULL});
    }
    if (history->unanswered != unanswered)
        return NULL;
    released_take_tags(released);
    report_missing(released);
    table_put(arena, &history->conclusions, key, released);
    return released;
}

ReleasedPart commit_part(History *history, const Target *target)
{
    Arena *arena = history->arena;
    const Run *run = history->run;
    const Variant *own = target->variant;
    const Variant *built =
        lane_variant(plan_lane(run->plan, own->lane->from), own->image, own->name);
    Targets targets = built ? commit_targets(arena, &run->facts, built) : (Targets){0};
    if (!targets.count)
        return (ReleasedPart){
            .error = arena_format(arena, "lane %s gives %s no tag that the commit alone names",
                                  own->lane->from, variant_title(arena, own))};
    const Reference *origin = &targets.items[0].reference;
    FOR_EACH_REF (const Target *other, targets)
        if (reference_same_repository(&other->reference, &target->reference))
            origin = &other->reference;
    Error error;
    Catalog *catalog = history_catalog(history, origin, &error);
    if (!catalog)
        return (ReleasedPart){.error = arena_strdup(arena, error.message)};

    ReleasedPart part = {.released = read_commit(catalog, built, &targets)};
    FOR_EACH (const Cell *wanted, target->cells) {
        const Cell *cell = variant_cell_like(built, wanted);
        if (cell)
            VEC_PUSH(arena, &part.cells, cell);
    }
    return part;
}
