#include "cli/load.h"

#include "compiler/compiler.h"
#include "grammar/render.h"
#include "plan/plan_file.h"
#include "runtime/report/report.h"

static bool list_specs_here(Arena *arena, Strings *specs, Error *error)
{
    Strings names;
    if (!folder_list(arena, ".", &names, error))
        return false;
    FOR_EACH (const char *name, names)
        if (text_ends_with(name, ".vspec") && name[0] != '.' && file_exists(name))
            strings_push(arena, specs, name);
    return true;
}

static bool is_only_spec_here(Arena *arena, const char *path)
{
    Strings specs = {0};
    Error ignored;
    return list_specs_here(arena, &specs, &ignored) && specs.count == 1 &&
           text_equal(path_absolute(arena, specs.items[0]), path_absolute(arena, path));
}

Status load_paths(const Invocation *call, Strings *paths)
{
    *paths = call->arguments;
    if (paths->count)
        return STATUS_DONE;
    Error error;
    if (!list_specs_here(call->arena, paths, &error))
        return command_failed(call, &error);
    if (!paths->count)
        return command_misused(
            call,
            "there is no *.vspec in this folder: name a file, or start one with `vspec init`");
    if (paths->count > 1)
        return command_misused(call, "there are several specs in this folder, so name one: %s",
                               strings_join(call->arena, paths, ", "));
    return STATUS_DONE;
}

static Status load_spec(const Invocation *call, const Source *source, Loaded *loaded)
{
    Diagnostics *diagnostics = diagnostics_new(call->arena, source);
    loaded->plan = compile_source(call->arena, diagnostics);
    loaded->source = source;
    if (loaded->plan)
        return STATUS_DONE;
    render_to_stderr(diagnostics);
    if (option_given(call, "json")) {
        json_t *list = json_array();
        render_json(diagnostics, list);
        report_print(json_pack("{so}", "diagnostics", list), "the spec has errors");
    }
    return STATUS_FAILED;
}

Status load_plan_text(const Invocation *call, const char *path, const char *text, size_t length,
                      Loaded *loaded)
{
    Error error;
    *loaded = (Loaded){.path = path};
    if (!path_is_yaml(path)) {
        const Source *source = source_from_bytes(call->arena, path, text, length, &error);
        return source ? load_spec(call, source, loaded) : command_failed(call, &error);
    }
    loaded->plan = plan_read(call->arena, text, length, &error);
    loaded->plan_id = plan_id(call->arena, text, length);
    if (loaded->plan)
        return STATUS_DONE;
    error_prefix(&error, "%s", path);
    return command_failed(call, &error);
}

Status load_plan(const Invocation *call, const char *path, Loaded *loaded)
{
    Error error;
    *loaded = (Loaded){.path = path};
    if (!path_is_yaml(path)) {
        const Source *source = source_read(call->arena, path, &error);
        return source ? load_spec(call, source, loaded) : command_failed(call, &error);
    }
    Bytes text;
    if (!file_read_text(call->arena, path, PLAN_SIZE_LIMIT, &text, &error))
        return command_failed(call, &error);
    return load_plan_text(call, path, text.data, text.length, loaded);
}

static const Plan *compile_quietly(Arena *arena, const char *path, Bytes text)
{
    Error ignored;
    const Source *source = source_from_bytes(arena, path, text.data, text.length, &ignored);
    return source ? compile_source(arena, diagnostics_new(arena, source)) : NULL;
}

Status load_file(const Invocation *call, Loaded *loaded)
{
    Strings paths;
    Status status = load_paths(call, &paths);
    return status == STATUS_DONE ? load_plan(call, paths.items[0], loaded) : status;
}

static Run run_of(const Invocation *call, const Loaded *loaded)
{
    Run run = {
        .arena = call->arena,
        .plan = loaded->plan,
        .plan_id = loaded->plan_id,
        .compile = compile_quietly,
        .path = loaded->path,
        .is_default_path = is_only_spec_here,
        .command = call->command->name,
        .root = path_join(call->arena, path_folder(call->arena, loaded->path), loaded->plan->root),
        .options = {.lane = option_value(call, "lane"),
                    .answers = option_values(call, "input"),
                    .images = option_values(call, "image"),
                    .variants = option_values(call, "variant"),
                    .group = option_value(call, "group"),
                    .arches = option_values(call, "arch"),
                    .redirects = option_values(call, "redirect"),
                    .digest_files = option_values(call, "digests"),
                    .dry_run = option_given(call, "dry-run"),
                    .json = option_given(call, "json")},
    };
    FOR_EACH_FACT (row)
        run.options.facts[row - fact_table] = option_value(call, row->option.name);
    return run;
}

Status load_run_options(const Invocation *call, Run *run)
{
    Loaded loaded;
    Status status = load_file(call, &loaded);
    if (status == STATUS_DONE)
        *run = run_of(call, &loaded);
    return status;
}

Status load_run(const Invocation *call, Run *run)
{
    Error error;
    Status status = load_run_options(call, run);
    return status != STATUS_DONE || run_open(run, &error) ? status : run_failed(call, run, &error);
}

Status load_run_without_builds(const Invocation *call, Run *run)
{
    Error error;
    Status status = load_run_options(call, run);
    run->needs_no_builds = true;
    return status != STATUS_DONE || run_open(run, &error) ? status : run_failed(call, run, &error);
}

Status run_failed(const Invocation *call, const Run *run, const Error *error)
{
    return run->wrong_usage ? command_misused(call, "%s", error->message)
                            : command_failed(call, error);
}
