#include "runtime/staging/staging.h"

#include <string.h>

#include "common/log.h"
#include "runtime/image/fit.h"

typedef enum {
    SOUGHT_BY_DIGEST,
    SOUGHT_BY_TAG,
    SOUGHT_IN_INDEX,
    NOT_SOUGHT,
} StagedSearch;

typedef struct {
    const Build *build;
    StagedSearch search;
    Reference reference;
    const Inspection *found;
    const char *error; /* why it could not be sought */
} Lookup;

struct StagingWork {
    StagingScope scope;
    Arena *arena;
    VEC(Lookup) lookups; /* one for each image, in their order */
    Table inspections;   /* by reference */
};

typedef struct StagingWork StagingWork;

static bool choose_reference(StagingWork *work, Lookup *lookup, Error *error)
{
    const Run *run = work->scope.run;
    const Build *build = lookup->build;
    const BuildRecord *record = builds_find(&run->handed, build->cell);
    lookup->search = NOT_SOUGHT;
    lookup->reference = build->stage;
    if (record) {
        lookup->search = SOUGHT_BY_DIGEST;
        return reference_parse(
            work->arena, arena_format(work->arena, "%s@%s", record->repository, record->digest),
            &lookup->reference, error);
    }
    if (!run->in_pipeline && build->stage.tag) {
        lookup->search = SOUGHT_BY_TAG;
    } else if (!run->in_pipeline && build->index) {
        lookup->search = SOUGHT_IN_INDEX;
        lookup->reference = *build->index;
    }
    return true;
}

static bool start_lookup(StagingWork *work, Lookup *lookup, Error *error)
{
    if (!choose_reference(work, lookup, error))
        return false;
    if (lookup->search == NOT_SOUGHT)
        return true;
    const Reference *reference = &lookup->reference;
    const char *key = reference_text(work->arena, reference);
    lookup->found = table_get(&work->inspections, key);
    if (lookup->found)
        return true;
    Repository *repository =
        store_repository(work->scope.store, reference->host, reference->repository, error);
    if (!repository)
        return false;
    lookup->found = inspect(repository, reference->digest ? reference->digest : reference->tag,
                            INSPECT_CONFIGS, NULL, NULL);
    table_put(work->arena, &work->inspections, key, lookup->found);
    return true;
}

void staging_start(const StagingScope *scope, const CellList *cells, Staging *staging)
{
    Arena *arena = scope->run->arena;
    StagingWork *work = ARENA_NEW(arena, StagingWork);
    *work = (StagingWork){.scope = *scope, .arena = arena};
    *staging = (Staging){.work = work};
    StagedVariant *staged = NULL;
    FOR_EACH (const Cell *cell, *cells) {
        Lookup lookup = {.build = outputs_build(scope->outputs, cell)};
        if (!lookup.build || !lookup.build->stage.host)
            continue;
        Error error;
        if (!start_lookup(work, &lookup, &error))
            lookup.error = arena_strdup(arena, error.message);
        VEC_PUSH(arena, &work->lookups, lookup);
        if (!staged || staged->variant != cell->variant) {
            VEC_PUSH(arena, &staging->variants, (StagedVariant){.variant = cell->variant});
            staged = &staging->variants.items[staging->variants.count - 1];
        }
        VEC_PUSH(arena, &staged->images,
                 (StagedImage){.cell = cell, .origin = reference_text(arena, &lookup.reference)});
    }
}

static void add_fault(Staging *staging, const StagedImage *image, const char *format, ...)
    PRINTF_LIKE(3, 4);

static void add_fault(Staging *staging, const StagedImage *image, const char *format, ...)
{
    Arena *arena = staging->work->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    strings_push(arena, &staging->faults,
                 arena_format(arena, "%s: %s", cell_title(arena, image->cell), text));
}

static void check_image(Staging *staging, const StagedImage *image, const Build *build)
{
    const StagingScope *scope = &staging->work->scope;
    Fitting fitting = {image->cell, &scope->run->facts, build->inputs, scope->rehearsal};
    Strings faults = image_check_fit(staging->work->arena, image->image, &fitting);
    FOR_EACH (const char *fault, faults)
        add_fault(staging, image, "%s %s", image->origin, fault);
}

static const char *built_as(Arena *arena, const StagedImage *image)
{
    const char *version = image->image->stamps.version;
    if (!version)
        return "without a version";
    return arena_format(arena, "as version %s",
                        text_printable(arena, version, VERSION_LENGTH_LIMIT));
}

/* A candidate's images may go out as the release, but not one arch of them alone. A reused image
 * has the version of whichever run built it. */
static void check_versions(Staging *staging, const StagedVariant *staged)
{
    Arena *arena = staging->work->arena;
    const Version *wanted = staging->work->scope.run->facts.version;
    const StagedImage *first = NULL;
    FOR_EACH_REF (const StagedImage *image, staged->images) {
        const Stamps *stamps = image->image ? &image->image->stamps : NULL;
        if (!stamps || !stamps->lane || cell_is_reusable(image->cell))
            continue;
        if (wanted && stamps->version && !text_equal(stamps->version, wanted->text))
            strings_push(arena, &staging->warnings,
                         arena_format(arena, "%s: %s is labelled as version %s, not %s",
                                      cell_title(arena, image->cell), image->origin,
                                      text_printable(arena, stamps->version, VERSION_LENGTH_LIMIT),
                                      wanted->text));
        if (!first)
            first = image;
        else if (!text_equal(built_as(arena, image), built_as(arena, first)))
            add_fault(staging, image, "%s was built %s, and %s %s; build all arches as one version",
                      image->origin, built_as(arena, image), first->origin, built_as(arena, first));
    }
}

static bool is_absent(const Lookup *lookup)
{
    if (lookup->error || lookup->search == SOUGHT_BY_DIGEST)
        return false;
    return lookup->search == NOT_SOUGHT || lookup->found->outcome == REPLY_ABSENT;
}

static const char *describe_absence(const StagingWork *work, const Lookup *lookup,
                                    const StagedImage *image)
{
    if (lookup->search != NOT_SOUGHT)
        return arena_format(work->arena, "%s was not found", image->origin);
    if (work->scope.run->in_pipeline)
        return arena_format(work->arena, "no build of this run handed on a digest for %s",
                            image->origin);
    return arena_format(work->arena,
                        "it is pushed to %s by digest, so give --digests with what "
                        "`vspec build --json` printed",
                        image->origin);
}

static void finish_image(Staging *staging, StagedImage *image, const Lookup *lookup)
{
    Arena *arena = staging->work->arena;
    const Inspection *found = lookup->found;
    Error error;
    if (lookup->error)
        add_fault(staging, image, "%s", lookup->error);
    else if (is_absent(lookup))
        add_fault(staging, image, "%s", describe_absence(staging->work, lookup, image));
    else if (found->outcome == REPLY_ABSENT)
        add_fault(staging, image, "%s was built, but is gone", image->origin);
    else if (found->outcome == REPLY_FAILED)
        add_fault(staging, image, "%s", found->error);
    else if (lookup->search == SOUGHT_IN_INDEX ? staged_take_part(arena, image, found, &error)
                                               : staged_take_whole(arena, image, found, &error))
        check_image(staging, image, lookup->build);
    else
        add_fault(staging, image, "%s", error.message);
}

static const char *why_skipped(const StagingWork *work, const StagedVariant *staged,
                               const Lookup *lookups)
{
    Strings reasons = {0};
    if (!staged->variant->optional || work->scope.insist)
        return NULL;
    for (size_t i = 0; i < staged->images.count; i++) {
        if (!is_absent(&lookups[i]))
            return NULL;
        strings_add_once(work->arena, &reasons,
                         describe_absence(work, &lookups[i], &staged->images.items[i]));
    }
    return strings_join(work->arena, &reasons, "; ");
}

/* Our indexes have the same bytes every time, so what was signed in staging is what goes out. */
static void add_staging_indexes(const StagingWork *work, StagedVariant *staged)
{
    const Targets *indexes = &work->scope.outputs->indexes;
    FOR_EACH_REF (const Target *index, *indexes) {
        const StagedImage *first =
            index->variant == staged->variant ? staged_image(staged, index->cells.items[0]) : NULL;
        bool together = first && first->repository;
        for (size_t j = 1; together && j < index->cells.count; j++) {
            const StagedImage *other = staged_image(staged, index->cells.items[j]);
            together = other && other->repository == first->repository;
        }
        if (together)
            VEC_PUSH(work->arena, &staged->indexes,
                     (StagedIndex){index->cells, first->repository, NULL});
    }
}

bool staging_finish(Staging *staging)
{
    const StagingWork *work = staging->work;
    const Lookup *lookups = work->lookups.items;
    FOR_EACH_REF (StagedVariant *staged, staging->variants) {
        staged->skipped = why_skipped(work, staged, lookups);
        for (size_t j = 0; !staged->skipped && j < staged->images.count; j++)
            finish_image(staging, &staged->images.items[j], &lookups[j]);
        check_versions(staging, staged);
        add_staging_indexes(work, staged);
        lookups += staged->images.count;
    }
    return staging->faults.count == 0;
}

bool staging_fail(const Strings *faults, Error *error)
{
    for (size_t i = 1; i < faults->count; i++)
        log_error("%s", faults->items[i]);
    return FAIL(error, "%s", faults->items[0]);
}

const StagedImage *staging_verify_cell(const StagingScope *scope, const Cell *cell, Error *error)
{
    Arena *arena = scope->run->arena;
    StagingScope strict = *scope;
    strict.insist = true;
    CellList cells = {0};
    VEC_PUSH(arena, &cells, cell);
    Staging staging;
    staging_start(&strict, &cells, &staging);
    store_wait(scope->store);
    if (!staging_finish(&staging)) {
        staging_fail(&staging.faults, error);
        return NULL;
    }
    if (staging.variants.count == 0) {
        error_set(error, "%s is pushed nowhere", cell_title(arena, cell));
        return NULL;
    }
    return &staging.variants.items[0].images.items[0];
}
