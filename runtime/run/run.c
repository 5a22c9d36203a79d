/* Choosing the lane and its cells, and evaluating them. The facts are in facts.c. */
#include "runtime/run/run.h"

#include "common/files.h"
#include "common/log.h"
#include "common/table.h"
#include "plan/ownership.h"
#include "plan/plan_file.h"
#include "plan/protocol.h"
#include "runtime/run/git.h"
#include "runtime/run/job.h"
#include "runtime/run/job_folder.h"
#include "runtime/run/pipeline.h"

enum {
    DIGEST_FILE_LIMIT = 16 << 20,
    MOST_NAMES_SHOWN = 12
};

bool run_refuse_name(Run *run, const char *what, const char *name, const Strings *known,
                     Error *error)
{
    const char *owner =
        run->lane ? arena_format(run->arena, "lane %s", run->lane->name) : "the spec";
    const char *closest = text_closest(name, known);
    run->wrong_usage = true;
    if (closest)
        return FAIL(error, "%s has no %s `%s`; did you mean `%s`?", owner, what, name, closest);
    if (!known->count || known->count > MOST_NAMES_SHOWN)
        return FAIL(error, "%s has no %s `%s`", owner, what, name);
    return FAIL(error, "%s has no %s `%s`; it has %s", owner, what, name,
                strings_join(run->arena, known, ", "));
}

static bool choose_lane(Run *run, Error *error)
{
    const Plan *plan = run->plan;
    const char *name = run->options.lane;
    if (!name && plan->lanes.count == 1)
        name = plan->lanes.items[0].name;
    run->lane = plan_lane(plan, name);
    if (run->lane)
        return true;
    Strings names = {0};
    FOR_EACH_REF (const Lane *lane, plan->lanes)
        strings_push(run->arena, &names, lane->name);
    if (name)
        return run_refuse_name(run, "lane", name, &names, error);
    run->wrong_usage = true;
    return FAIL(error, "give --lane: one of %s", strings_join(run->arena, &names, ", "));
}

static bool check_names(Run *run, const char *what, const Strings *given, const Strings *all,
                        Error *error)
{
    FOR_EACH (const char *name, *given) {
        if (strings_contain(all, name))
            continue;
        Table seen = {0};
        Strings known = {0};
        FOR_EACH (const char *other, *all)
            if (!text_is_empty(other) && table_add(run->arena, &seen, other))
                strings_push(run->arena, &known, other);
        return run_refuse_name(run, what, name, &known, error);
    }
    return true;
}

static const char *group_of(const Variant *variant)
{
    return variant->publish_group ? variant->publish_group : "";
}

static bool selects_image(const Run *run, const char *image)
{
    return !run->options.images.count || strings_contain(&run->options.images, image);
}

/* `a-b` is a whole name and `a` one of its parts; but where a variant is called just `a`, it is the
 * one that is meant. */
static void find_variant_parts(Run *run)
{
    FOR_EACH (const char *name, run->options.variants) {
        bool whole = false;
        FOR_EACH_REF (const Variant *variant, run->lane->variants)
            whole |= selects_image(run, variant->image) && text_equal(variant->name, name);
        if (!whole)
            strings_push(run->arena, &run->variant_parts, name);
    }
}

static bool check_selection(Run *run, Error *error)
{
    const RunOptions *options = &run->options;
    if (!options->images.count && !options->variants.count && !options->arches.count &&
        !options->group)
        return true;
    find_variant_parts(run);
    Strings images = {0};
    Strings variants = {0};
    Strings arches = {0};
    Strings groups = {0};
    bool any = false;
    FOR_EACH_REF (const Variant *variant, run->lane->variants) {
        strings_push(run->arena, &images, variant->image);
        strings_push(run->arena, &variants, variant->name);
        strings_push(run->arena, &groups, group_of(variant));
        FOR_EACH (const char *part, variant->parts)
            strings_push(run->arena, &variants, part);
        FOR_EACH_REF (const Cell *cell, variant->cells) {
            strings_push(run->arena, &arches, cell->arch);
            any = any || run_selects_cell(run, cell);
        }
    }
    const char *group = options->group;
    if (!check_names(run, "publish group", &(Strings){&group, group != NULL, 1}, &groups, error) ||
        !check_names(run, "image", &options->images, &images, error) ||
        !check_names(run, "variant", &options->variants, &variants, error) ||
        !check_names(run, "arch", &options->arches, &arches, error))
        return false;
    run->wrong_usage = !any;
    return any || FAIL(error, "no cell of lane %s has that %simage, variant and arch together",
                       run->lane->name, group ? "group, " : "");
}

bool git_tag_names(const Run *run, const Lane *lane, const char *git_tag, const Version *wanted)
{
    Error ignored;
    const Version *version =
        version_parse(run->arena, run->plan->versions, lane_version_in(lane, git_tag), &ignored);
    return version && text_equal(version->text, wanted->text) &&
           (!lane_has_git_tags(lane) || lane_trigger_for(lane, git_tag));
}

const Plan *run_plan_at(const Run *run, const char *commit)
{
    Arena *arena = run->arena;
    const char *folder = path_folder(arena, run->path);
    const char *spec = run->plan->spec_name ? path_join(arena, folder, run->plan->spec_name) : NULL;
    const char *path = path_is_yaml(run->path) ? run->path : plan_path_of(arena, run->path);
    Error error;
    Bytes text;
    const Plan *plan = NULL;
    if (git_file_at(arena, commit, path, &text, &error))
        plan = plan_read(arena, text.data, text.length, &error);
    else if (spec && run->compile && git_file_at(arena, commit, spec, &text, &error))
        return run->compile(arena, spec, text);
    if (!plan)
        log_detail("no plan at %s: %s", commit, error.message);
    return plan;
}

bool run_selects_variant(const Run *run, const Variant *variant)
{
    if (!selects_image(run, variant->image) ||
        (run->options.group && !text_equal(run->options.group, group_of(variant))))
        return false;
    bool selected =
        !run->options.variants.count || strings_contain(&run->options.variants, variant->name);
    FOR_EACH (const char *part, variant->parts)
        selected = selected || strings_contain(&run->variant_parts, part);
    return selected;
}

bool run_selects_cell(const Run *run, const Cell *cell)
{
    return run_selects_variant(run, cell->variant) &&
           (!run->options.arches.count || strings_contain(&run->options.arches, cell->arch));
}

void run_select_only(Run *run, const Cell *cell)
{
    RunOptions *options = &run->options;
    options->images = options->variants = options->arches = (Strings){0};
    strings_push(run->arena, &options->images, cell->variant->image);
    strings_push(run->arena, &options->variants, cell->variant->name);
    strings_push(run->arena, &options->arches, cell->arch);
}

static bool check_plan_id(Run *run, Error *error)
{
    const char *expected = text_from_env(ENV_PLAN_ID);
    run->is_generated = expected && run->plan_id;
    run->job_folder = text_from_env(ENV_JOB_FOLDER);
    run->in_pipeline = run->is_generated || (run->job_folder && !run->is_first_job);
    return !run->is_generated || text_equal(expected, run->plan_id) ||
           FAIL(error,
                "the plan (%s) is not the one that this pipeline was generated with (%s): run "
                "`vspec compile`, and commit all that it writes; in a pull request, first merge "
                "the base branch",
                run->plan_id, expected);
}

static bool read_digest_files(Run *run, Error *error)
{
    FOR_EACH (const char *path, run->options.digest_files) {
        Bytes text;
        if (!file_read_text(run->arena, path, DIGEST_FILE_LIMIT, &text, error))
            return false;
        if (!builds_parse(run->arena, text.data, &run->handed, error))
            return FAIL_IN(error, "%s", path);
    }
    return true;
}

bool run_open(Run *run, Error *error)
{
    return check_plan_id(run, error) && choose_lane(run, error) &&
           (run->narrows_tasks || check_selection(run, error)) && run_gather_facts(run, error) &&
           read_digest_files(run, error) && (run->needs_no_builds || ci_read_builds(run, error)) &&
           job_prepare_own(run, error);
}

typedef struct {
    const Run *run;
    MissingInputs missing;
    bool failed;
    Error *error;
} InputsSearch;

static const char *find_inputs(void *context, const Cell *cell)
{
    InputsSearch *search = context;
    const Run *run = search->run;
    const BuildRecord *record = builds_find(&run->handed, cell);
    if (record && record->inputs)
        return record->inputs;
    Error error;
    InputsScope scope = {run->root, &run->facts, search->missing == MISSING_INPUTS_EMPTY};
    const char *hash = inputs_hash(run->arena, cell, &scope, &error);
    if (!hash && search->missing == MISSING_INPUTS_FAIL && !search->failed &&
        run_selects_cell(run, cell)) {
        search->failed = true;
        *search->error = error;
    }
    return hash;
}

bool run_outputs(Run *run, MissingInputs missing, Outputs *outputs, Error *error)
{
    if (!run_need_version(run, error))
        return false;
    InputsSearch search = {run, missing, false, error};
    OutputScope scope = {.facts = &run->facts, .inputs = find_inputs, .context = &search};
    if (outputs_of_lane(run->arena, run->lane, &scope, outputs))
        return !search.failed && ownership_check(run->plan, &run->facts, outputs, error);
    for (size_t i = 1; i < outputs->faults.count; i++)
        log_error("%s", outputs->faults.items[i].message);
    run->wrong_usage = !run->in_pipeline && outputs->faults.items[0].kind == FAULT_UNKNOWN_FACT;
    return FAIL(error, "%s", outputs->faults.items[0].message);
}
