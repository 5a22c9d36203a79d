#include "runtime/commands/build/build.h"

#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/process.h"
#include "common/sha256.h"
#include "runtime/commands/build/cell.h"
#include "runtime/image/base.h"
#include "runtime/release/marks.h"
#include "runtime/run/artifacts.h"
#include "runtime/run/job.h"
#include "runtime/run/pipeline.h"
#include "runtime/run/skips.h"
#include "runtime/staging/staging.h"
#include "runtime/store/vendor.h"

/* What a dry run shows for an image that it did not build. */
#define UNBUILT_DIGEST "sha256:0000000000000000000000000000000000000000000000000000000000000000"

enum {
    UNIQUE_DIGITS = 12,
    TITLE_LIMIT = 100 /* with those digits, within the length of a tag */
};

typedef struct {
    Run *run;
    const BuildOptions *options;
    BuildResults *results;
    Store *store;
    Outputs outputs;
    VEC(const Build *) order;
    CellList local_bases; /* not pushed, and another in the order is built from them */
} Building;

static void enqueue(Building *building, const Cell *cell, Table *seen)
{
    const Run *run = building->run;
    if (!table_add(run->arena, seen, cell_title(run->arena, cell)))
        return;
    CellList dependencies = cell_dependencies(run->arena, cell);
    FOR_EACH (const Cell *dependency, dependencies) {
        bool local = why_not_pushed(run, dependency) != NULL;
        if (local)
            VEC_PUSH(run->arena, &building->local_bases, dependency);
        if (local || run_selects_cell(run, dependency))
            enqueue(building, dependency, seen);
    }
    VEC_PUSH(run->arena, &building->order, outputs_build(&building->outputs, cell));
}

static void enqueue_selection(Building *building)
{
    const Run *run = building->run;
    Table seen = {0};
    FOR_EACH_REF (const Build *build, building->outputs.builds) {
        if (!run_selects_cell(run, build->cell))
            continue;
        const char *reason = why_not_built(run, build->cell);
        if (reason)
            log_info("skipping %s: %s", cell_title(run->arena, build->cell), reason);
        else
            enqueue(building, build->cell, &seen);
    }
}

static const Strings *needs_of_job(const Building *building)
{
    const Build *last = building->order.items[building->order.count - 1];
    return building->options->needs ? building->options->needs : &last->cell->needs;
}

/* A pipeline brings a job the artifacts of the cells that no run pushes, and else only its own. */
static bool check_artifacts(const Building *building, const Cell *cell, Error *error)
{
    const Run *run = building->run;
    if (!run->is_generated || run->job_folder || !cell_stage_host(run->arena, cell))
        return true;
    FOR_EACH_REF (const Task *task, run->lane->tasks)
        if (task->artifacts.count && strings_contain(&cell->needs, task->name) &&
            !strings_contain(needs_of_job(building), task->name))
            return FAIL(error,
                        "it is not pushed in this run, so this job must build it, and lacks the "
                        "artifacts of %s; add that step to this job's `needs`",
                        task->name);
    return true;
}

/* Adds the repositories that the build will write. */
static bool check_ahead(const Building *building, const Build *build, ImageAddresses *written,
                        Error *error)
{
    const Run *run = building->run;
    const char *unmet = run->in_pipeline ? why_needs_unmet(run, &build->cell->needs) : NULL;
    if (unmet && cell_may_be_published(run, build->cell))
        return FAIL(error, "it is not published without its steps, and one was skipped: %s", unmet);
    Recipe recipe = {0};
    if (!recipe_locate(run, build, &recipe, error) ||
        (!build->cell->job.before && !contexts_check_files(run, &recipe, error)))
        return false;
    if (build->cell->cache == CACHE_REGISTRY &&
        !recipe_find_cache(run, building->store, &building->outputs, build, &recipe, error))
        return false;
    if (recipe.cache_destination)
        VEC_PUSH(run->arena, written, *recipe.cache_destination);
    if (why_not_pushed(run, build->cell))
        return true;
    ImageAddress stage;
    if (!address_find(building->store, &build->stage, &stage, error))
        return false;
    VEC_PUSH(run->arena, written, stage);
    return true;
}

/* An hour's build should not end on a wrong password, or on the next cell's missing file. */
static bool check_all_ahead(const Building *building, Error *error)
{
    Arena *arena = building->run->arena;
    ImageAddresses written = {0};
    FOR_EACH (const Build *build, building->order)
        if (!check_artifacts(building, build->cell, error) ||
            !check_ahead(building, build, &written, error))
            return FAIL_IN(error, "%s", cell_title(arena, build->cell));

    Table probed = {0};
    FOR_EACH_REF (const ImageAddress *address, written) {
        Repository *repository = address->repository;
        repository_will_write(repository);
        if (building->run->options.dry_run || !table_add(arena, &probed, repository->name))
            continue;
        Reply reply;
        store_probe_push(repository, store_keep, &reply);
        store_wait(building->store);
        if (reply.outcome != REPLY_OK)
            return FAIL(error, "nothing was built, as it could not be pushed: %s", reply.error);
    }
    return true;
}

static BuildRecord record_of(Arena *arena, const Build *build, const char *digest)
{
    return (BuildRecord){.image = build->cell->variant->image,
                         .variant = build->cell->variant->name,
                         .arch = build->cell->arch,
                         .repository = reference_name(arena, &build->stage),
                         .digest = arena_strdup(arena, digest),
                         .inputs = build->inputs};
}

/* For the cells that are built from it. */
static void remember(Run *run, const Cell *cell, BuildRecord record)
{
    const BuildRecord *earlier = builds_find(&run->handed, cell);
    if (earlier)
        run->handed.items[earlier - run->handed.items] = record;
    else
        VEC_PUSH(run->arena, &run->handed, record);
}

static void finish(Building *building, const Build *build, BuildRecord record, const char *verb)
{
    Run *run = building->run;
    Reference staged = build->stage;
    staged.digest = record.digest;
    log_info("%s: %s %s", cell_title(run->arena, build->cell), verb,
             reference_text(run->arena, &staged));
    remember(run, build->cell, record);
    VEC_PUSH(run->arena, &building->results->records, record);
}

/* By hand, an image that this command does not build is looked for under its staging tag. */
static bool find_dependency(Building *building, const Cell *cell, Error *error)
{
    Run *run = building->run;
    const Build *build = outputs_build(&building->outputs, cell);
    const char *title = cell_title(run->arena, cell);
    if (builds_find(&run->handed, cell) || local_image(&building->results->kept, cell))
        return true;
    if (run->in_pipeline)
        return FAIL(error, "it is built from %s, whose job handed on no digest", title);
    EarlierImage found;
    if (!earlier_image_find(run, building->store, build, NULL, &found, error))
        return false;
    if (!found.digest)
        return FAIL(error,
                    "it is built from %s, which is not staged%s%s; build that too, or give "
                    "--digests",
                    title, found.unfit ? " for this run: " : "", found.unfit ? found.unfit : "");
    remember(run, cell, record_of(run->arena, build, found.digest));
    return true;
}

static const char *unique_digits(Arena *arena, const Cell *cell)
{
    const char *unique = arena_format(arena, "%s %ld %lld", cell_title(arena, cell), (long)getpid(),
                                      (long long)clock_monotonic_ms());
    return arena_strndup(arena, sha256_hex(arena, unique, strlen(unique)), UNIQUE_DIGITS);
}

/* Where only a tag keeps an image. The time in the name tells publish which are stale. */
static const char *holding_tag(Arena *arena, const Build *build)
{
    return arena_format(arena, HOLD_TAG_PREFIX "%s-%s",
                        clock_format(arena, "%Y%m%d%H%M%S", clock_now()),
                        unique_digits(arena, build->cell));
}

/* `local` comes out NULL where nothing will use the image. No engine looks for a name under
 * localhost on a public registry. */
static bool prepare_to_keep(const Building *building, const Cell *cell, LocalImage **local,
                            Error *error)
{
    const Run *run = building->run;
    Arena *arena = run->arena;
    bool is_base = cells_contain(&building->local_bases, cell);
    *local = NULL;
    if (!is_base && !building->options->for_tests)
        return true;
    *local = ARENA_NEW(arena, LocalImage);
    (*local)->cell = cell;
    (*local)->name = arena_format(arena, "localhost/vspec:%s-%.*s", unique_digits(arena, cell),
                                  TITLE_LIMIT, tag_spelling(arena, cell_title(arena, cell)));
    VEC_PUSH(arena, &building->results->kept, *local);
    if (is_base)
        (*local)->layout = job_make_workspace(arena, run->root, error);
    return !is_base || (*local)->layout;
}

void build_discard(const Run *run, const BuildResults *results)
{
    for (size_t i = results->kept.count; i-- > 0;) {
        const LocalImage *image = results->kept.items[i];
        Error left;
        if (image->layout)
            folder_remove(image->layout);
        if (image->builder && !image->digest &&
            !image->builder->discard(run->arena, image->name, &left))
            log_warning("the image %s is left behind: %s", image->name, left.message);
    }
}

typedef struct {
    ImageAddress address;
    const char *hold_tag;
} PushTarget;

static bool find_destination(const Building *building, const Build *build, PushTarget *destination,
                             Error *error)
{
    ImageAddress *address = &destination->address;
    if (!address_find(building->store, &build->stage, address, error))
        return false;
    if (!address->reference.tag && address->repository->route.vendor->drops_untagged)
        address->reference.tag = destination->hold_tag = holding_tag(building->run->arena, build);
    return true;
}

/* A job that is run again after it passed must not change the digest under its tests and its
 * approver. */
static bool keep_first_attempt(Building *building, const Build *build, bool *kept, Error *error)
{
    Run *run = building->run;
    const CiSystem *system = pipeline_system(run);
    const BuildRecord *first =
        system && system->remembers_attempts ? builds_find(&run->handed, build->cell) : NULL;
    *kept = first != NULL;
    if (!first)
        return true;
    EarlierImage found;
    if (!earlier_image_find(run, building->store, build, first->digest, &found, error))
        return false;
    if (!found.digest)
        return FAIL(error,
                    "this run built %s@%s, but %s; start a new run, as a second image would be "
                    "neither tested nor approved",
                    first->repository, first->digest, found.unfit ? found.unfit : "it is gone");
    finish(building, build, *first, "this run has already built");
    return true;
}

static bool base_has_moved(const Building *building, const Build *build, const Leaf *image)
{
    Table asked = {0};
    const BaseCheck *base = image_check_base(building->store, image, &asked);
    store_wait(building->store);
    if (base->state == BASE_MOVED)
        log_info("%s: its inputs are unchanged, but its base %s has moved on",
                 cell_title(building->run->arena, build->cell), image->stamps.base_name);
    return base->state == BASE_MOVED;
}

static bool reuse(Building *building, const Build *build, bool *reused, Error *error)
{
    Run *run = building->run;
    EarlierImage found = {0};
    if (cell_is_reusable(build->cell) && !building->options->rebuild &&
        !earlier_image_find(run, building->store, build, NULL, &found, error))
        return false;
    if (found.unfit)
        log_warning("%s: not reusing what is staged: %s", cell_title(run->arena, build->cell),
                    found.unfit);
    *reused = found.digest && !base_has_moved(building, build, found.image);
    if (*reused)
        finish(building, build, record_of(run->arena, build, found.digest),
               "its inputs are unchanged; reusing");
    return true;
}

static bool show_command(Building *building, const CellBuild *work, Error *error)
{
    Run *run = building->run;
    BuildCommand command = {.cell = work->build->cell};
    if (!cell_command(work, &command.argv, error))
        return false;
    VEC_PUSH(run->arena, &building->results->commands, command);
    if (work->destination)
        remember(run, command.cell, record_of(run->arena, work->build, UNBUILT_DIGEST));
    return true;
}

/* `destination` is NULL when nothing is pushed. */
static bool build_afresh(Building *building, const Build *build, const PushTarget *destination,
                         Error *error)
{
    Run *run = building->run;
    CellList dependencies = cell_dependencies(run->arena, build->cell);
    FOR_EACH (const Cell *dependency, dependencies)
        if (!find_dependency(building, dependency, error))
            return false;
    BuilderKind builder = building->options->builder;
    CellBuild work = {.run = run,
                      .store = building->store,
                      .outputs = &building->outputs,
                      .build = build,
                      .builder = builder == BUILDER_ANY ? build->cell->builder : builder,
                      .destination = destination ? &destination->address : NULL,
                      .kept = &building->results->kept};
    if (!destination && !prepare_to_keep(building, build->cell, &work.local, error))
        return false;
    if (run->options.dry_run)
        return show_command(building, &work, error);
    const char *digest;
    if (!cell_build(&work, &digest, error))
        return false;
    if (destination) {
        BuildRecord record = record_of(run->arena, build, digest);
        record.hold_tag = destination->hold_tag;
        finish(building, build, record, "pushed");
    }
    return true;
}

static bool build_one(Building *building, const Build *build, Error *error)
{
    const Run *run = building->run;
    const char *reason = why_not_pushed(run, build->cell);
    if (reason) {
        log_info("%s will not be pushed: %s", cell_title(run->arena, build->cell), reason);
        return build_afresh(building, build, NULL, error);
    }
    PushTarget destination = {0};
    bool done = false;
    return find_destination(building, build, &destination, error) &&
           keep_first_attempt(building, build, &done, error) &&
           (done || reuse(building, build, &done, error)) &&
           (done || build_afresh(building, build, &destination, error));
}

static bool all_arches_known(const Run *run, const Variant *variant)
{
    FOR_EACH_REF (const Cell *cell, variant->cells)
        if (cell->push && !builds_find(&run->handed, cell))
            return false;
    return true;
}

/* A pipeline has a job for each of these. */
static bool write_indexes(const Building *building, Error *error)
{
    const Run *run = building->run;
    StagingScope scope = {.run = run, .store = building->store, .outputs = &building->outputs};
    if (run->in_pipeline || run->no_push || run->options.dry_run)
        return true;
    FOR_EACH_REF (const Variant *variant, run->lane->variants) {
        if (!run_selects_variant(run, variant) || !variant_has_staging_index(variant))
            continue;
        if (!all_arches_known(run, variant))
            log_info("%s: `vspec index` writes its staging index, once every arch is built",
                     variant_title(run->arena, variant));
        else if (!staging_write_indexes(&scope, variant, NULL, error))
            return false;
    }
    return true;
}

/* By hand nothing ties the files to the commit that the stamp names. */
static void warn_of_other_files(const Run *run)
{
    Error failure;
    const char *changes =
        process_output(run->arena, run->root,
                       ARGV("git", "diff", "--shortstat", run->facts.commit, "--"), &failure);
    if (!text_is_empty(changes))
        log_warning("the images are stamped with commit %s, from which the checkout differs: %s",
                    run->facts.commit, changes);
}

static bool build_all(Building *building, Error *error)
{
    Run *run = building->run;
    enqueue_selection(building);
    if (!check_all_ahead(building, error))
        return false;
    if (!run->is_generated)
        warn_of_other_files(run);
    FOR_EACH (const Build *build, building->order)
        if (!build_one(building, build, error))
            return FAIL_IN(error, "%s", cell_title(run->arena, build->cell));
    return write_indexes(building, error) &&
           ci_hand_on_builds(run, &building->results->records, error);
}

bool build_run(Run *run, const BuildOptions *options, BuildResults *results, Error *error)
{
    if (run->lane->from)
        return FAIL(error, "lane %s builds nothing; it promotes the images of lane %s",
                    run->lane->name, run->lane->from);
    if (run->lane->rebuild && !run->in_pipeline && !run->options.dry_run)
        return FAIL(error, "lane %s builds a release's commit, not this checkout; use `%s`",
                    run->lane->name, run_advise(run, "run", run->lane));
    if (!run->facts.commit)
        return FAIL(error, "every image is stamped with its commit, which is not known: build in a "
                           "git checkout, or give --commit");
    Building building = {.run = run, .options = options, .results = results};
    if (!run_check_checkout(run, error) || !artifacts_unpack(run, error) ||
        !run_outputs(run, MISSING_INPUTS_FAIL, &building.outputs, error))
        return false;
    building.store = session_open(run, NULL, error);
    bool ok = building.store && build_all(&building, error);
    store_close(building.store);
    return ok;
}
