/* A promotion's images are those behind another lane's pinned tags, or behind its tags for the
 * run's commit. Variants that the run is not narrowed to are read as well, since all of a version
 * must come from one commit. */
#include "runtime/commands/publish/sources.h"

#include "runtime/image/fit.h"

typedef struct {
    Sources *sources;
    const Run *run;
    Table checked;      /* the releases, by address */
    const char *commit; /* of the first image that names one, which is at `origin` */
    const char *origin;
} Promotion;

static void check_image(Promotion *promotion, const StagedImage *image)
{
    Arena *arena = promotion->run->arena;
    PublishReport *report = promotion->sources->report;
    Fitting fitting = {image->cell, .rehearsal = promotion->sources->scope->rehearsal};
    Strings faults = image_check_fit(arena, image->image, &fitting);
    FOR_EACH (const char *fault, faults)
        report_fail(report, "%s %s", image->origin, fault);
    if (variant_is_reusable(image->cell->variant))
        return;

    const Run *run = promotion->run;
    Owner owner = stamps_owner(&image->image->stamps, run->plan, image->cell->variant);
    if (run->lane->by_commit && (owner == OWNER_OTHER_LANE || owner == OWNER_OTHER_PROJECT))
        report_fail(report, "%s was not built by lane %s of this project", image->origin,
                    run->lane->from);

    const char *label = image->image->stamps.revision;
    if (!label) {
        report_warn(report, "%s does not say which commit it is from", image->origin);
        return;
    }
    const char *commit = text_printable(arena, label, 2 * COMMIT_DIGITS);
    if (!promotion->commit) {
        promotion->commit = commit;
        promotion->origin = image->origin;
    } else if (!text_equal(commit, promotion->commit)) {
        report_fail(report, "%s is from commit %s, and %s is from commit %s", promotion->origin,
                    promotion->commit, image->origin, commit);
    }
}

static bool is_destination(const Snapshot *snapshot, const Released *released)
{
    FOR_EACH (const Destination *destination, snapshot->destinations)
        if (destination->repository == released->catalog->repository)
            return true;
    return false;
}

static void check_release(Promotion *promotion, const Released *released, bool selected)
{
    Arena *arena = promotion->run->arena;
    PublishReport *report = promotion->sources->report;
    if (!table_add(arena, &promotion->checked, arena_format(arena, "%p", (const void *)released)))
        return;
    FOR_EACH_REF (const StagedImage *image, released->images.images)
        check_image(promotion, image);
    if (!selected)
        return;
    report_fail_all(report, &released->faults);
    report_add_images(report, &released->images);
    /* Where the lane writes tags itself, the decision sees the mark, and may lift it. */
    if (released->version && !is_destination(promotion->sources->snapshot, released) &&
        marks_say_withdrawn(released->catalog->marks, released->version))
        report_fail(report, "%s was withdrawn from %s by a rollback", released->version->text,
                    released->catalog->repository->name);
}

static bool skip_if_absent(Promotion *promotion, VariantSource *source)
{
    const ReleasedPart *parts = source->promoted;
    for (size_t i = 0; i < source->targets.count; i++)
        if (!parts[i].released || !parts[i].released->absent)
            return false;
    if (!source->targets.count || !(source->variant->optional || parts->unplanned))
        return false;
    source->skipped = true;
    source->promoted = NULL;
    if (source->selected)
        report_skip(promotion->sources->report, source->variant,
                    strings_join(promotion->run->arena, &parts->released->faults, "; "));
    return true;
}

static void check_source(Promotion *promotion, VariantSource *source)
{
    bool whole = true;
    for (size_t i = 0; i < source->targets.count; i++) {
        const ReleasedPart *part = &source->promoted[i];
        whole = whole && part->released && !part->released->faults.count;
        if (part->released)
            check_release(promotion, part->released, source->selected);
        else if (source->selected)
            report_fail(promotion->sources->report, "%s", part->error);
    }
    if (!whole)
        source->promoted = NULL;
}

static bool names_commit(const Sources *sources)
{
    const Targets *targets = &sources->scope->outputs->published;
    FOR_EACH_REF (const Target *target, *targets)
        if (template_has(&target->rule->tag, PART_COMMIT))
            return true;
    return false;
}

static void read_releases(Sources *sources)
{
    const Run *run = sources->scope->run;
    const Version *version = run->facts.version;
    History *history = sources->snapshot->history;
    FOR_EACH_REF (VariantSource *source, sources->variants) {
        ReleasedPart *parts = arena_array(history->arena, source->targets.count, sizeof *parts);
        for (size_t i = 0; i < source->targets.count; i++) {
            const Target *target = &source->targets.items[i];
            parts[i] = run->lane->by_commit ? commit_part(history, target)
                                            : released_source(history, target, version);
            if (parts[i].released && parts[i].released->version && source->selected)
                history_is_withdrawn(parts[i].released->catalog, version);
        }
        source->promoted = parts;
    }
}

void promotion_finish(Sources *sources)
{
    const Run *run = sources->scope->run;
    History *history = sources->snapshot->history;
    if (run->lane->by_commit && !run->facts.commit) {
        report_fail(sources->report,
                    "lane %s promotes a commit, and that is not known; run in a git checkout, or "
                    "give --commit",
                    run->lane->name);
        return;
    }
    if (!run->lane->by_commit && !run->facts.version) {
        report_fail(sources->report, "lane %s promotes a version, and this run has none",
                    run->lane->name);
        return;
    }
    do
        read_releases(sources);
    while (history_answer(history));
    report_fail_all(sources->report, &history->faults);

    Promotion promotion = {.sources = sources, .run = run};
    FOR_EACH_REF (VariantSource *source, sources->variants) {
        if (history->faults.count)
            source->promoted = NULL;
        else if (!skip_if_absent(&promotion, source))
            check_source(&promotion, source);
    }
    if (!promotion.commit || text_equal(promotion.commit, run->facts.commit))
        return;
    if (run->lane->by_commit)
        report_fail(sources->report, "%s is from commit %s, and this run is of commit %s",
                    promotion.origin, promotion.commit, run->facts.commit);
    else if (names_commit(sources))
        report_fail(sources->report, "%s is from commit %s, and this lane's tags would name %s",
                    promotion.origin, promotion.commit, run->facts.commit);
}
