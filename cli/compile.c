#include <stdio.h>

#include "cli/load.h"
#include "common/files.h"
#include "common/log.h"
#include "compiler/compiler.h"
#include "compiler/emit/changes.h"
#include "grammar/render.h"

typedef struct {
    const Invocation *call;
    Table makers;  /* from the absolute path of a spec or generated file to its spec */
    Strings files; /* all that the specs generate */
    FileChanges changes;
} Compilation;

static bool claim_files(Compilation *compilation, const char *spec, const Generated *generated,
                        Error *error)
{
    Arena *arena = compilation->call->arena;
    for (size_t i = 0; i < generated->files.count; i++) {
        const char *path = path_join(arena, generated->root, generated->files.items[i].path);
        const char *other = table_get(&compilation->makers, path_absolute(arena, path));
        if (other)
            return FAIL(error, "%s and %s both generate %s; give each its own `path`", other, spec,
                        path);
        table_put(arena, &compilation->makers, path_absolute(arena, path), spec);
        strings_push(arena, &compilation->files, path);
    }
    return true;
}

static bool compile_spec(Compilation *compilation, const char *spec)
{
    Arena *arena = compilation->call->arena;
    if (!table_add(arena, &compilation->makers, path_absolute(arena, spec)))
        return true;
    if (text_ends_with(spec, ".yaml") || text_ends_with(spec, ".yml")) {
        log_error("%s is not a spec; give the .vspec file that it was generated from", spec);
        return false;
    }
    Error error;
    const Source *source = source_read(arena, spec, &error);
    if (source) {
        Diagnostics *diagnostics = diagnostics_new(arena, source);
        const Plan *plan = compile_source(arena, diagnostics);
        Generated generated;
        bool compiled = plan && emit_files(arena, plan, diagnostics, &generated);
        render_to_stderr(diagnostics);
        if (!compiled)
            return false;
        if (claim_files(compilation, spec, &generated, &error) &&
            changes_find(arena, &generated, &compilation->changes, &error))
            return true;
    }
    log_error("%s", error.message);
    return false;
}

/* A file may pass from one spec to another in one compilation: its removal, which the old spec
 * asks for, then only frees it. */
static FileChanges settle_handovers(const Compilation *compilation)
{
    Arena *arena = compilation->call->arena;
    Table freed = {0};
    FileChanges settled = {0};
    for (size_t i = 0; i < compilation->changes.count; i++)
        if (!compilation->changes.items[i].new_text)
            table_add(arena, &freed, path_absolute(arena, compilation->changes.items[i].path));
    for (size_t i = 0; i < compilation->changes.count; i++) {
        FileChange change = compilation->changes.items[i];
        const char *path = path_absolute(arena, change.path);
        if (table_get(&freed, path))
            change.foreign = NULL;
        if (change.new_text || !table_get(&compilation->makers, path))
            VEC_PUSH(arena, &settled, change);
    }
    return settled;
}

static Status report_stale(const Invocation *call, const FileChanges *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        const FileChange *change = &changes->items[i];
        Error error;
        const char *diff =
            change->old_text && change->new_text ? change_diff(call->arena, change, &error) : "";
        if (diff)
            fputs(diff, stdout);
        else
            log_warning("%s", error.message);
        fflush(stdout);
        log_error("%s %s", change->path,
                  !change->old_text  ? "is missing"
                  : change->new_text ? "is stale"
                                     : "is no longer generated");
    }
    if (changes->count == 0)
        return STATUS_DONE;
    log_info("run `vspec compile`, and commit the result");
    return STATUS_FAILED;
}

static Status apply(const Invocation *call, const FileChanges *changes)
{
    bool refused = false;
    for (size_t i = 0; !option_given(call, "force") && i < changes->count; i++) {
        if (!changes->items[i].foreign)
            continue;
        log_error("not replacing %s, since %s; choose another `path`, or pass --force",
                  changes->items[i].path, changes->items[i].foreign);
        refused = true;
    }
    if (refused)
        return STATUS_FAILED;
    for (size_t i = 0; i < changes->count; i++) {
        Error error;
        if (!change_apply(&changes->items[i], &error))
            return command_failed(call, &error);
        log_info("%s %s", changes->items[i].new_text ? "wrote" : "removed", changes->items[i].path);
    }
    return STATUS_DONE;
}

static Status run_compile(const Invocation *call)
{
    if (option_given(call, "check") + option_given(call, "force") + option_given(call, "list") > 1)
        return command_misused(call, "give only one of --check, --force and --list");
    Strings specs = {0};
    Status status = load_paths(call, &specs);
    if (status != STATUS_DONE)
        return status;
    Compilation compilation = {.call = call};
    for (size_t i = 0; i < specs.count; i++)
        if (!compile_spec(&compilation, specs.items[i]))
            status = STATUS_FAILED;
    if (status != STATUS_DONE)
        return status;
    if (option_given(call, "list")) {
        for (size_t i = 0; i < compilation.files.count; i++)
            puts(compilation.files.items[i]);
        return STATUS_DONE;
    }
    FileChanges changes = settle_handovers(&compilation);
    return option_given(call, "check") ? report_stale(call, &changes) : apply(call, &changes);
}

const Command compile_command = {
    .name = "compile",
    .arguments = "[FILE...]",
    .summary = "write the plan, the Buildkite pipeline and the GitHub workflows",
    .details = "The plan, NAME.plan.yaml, goes beside NAME.vspec, and the pipelines go where the "
               "`buildkite` and `github` blocks say. Commit them all. A pipeline that the spec no "
               "longer generates is removed. If any spec has an error, nothing is written.",
    .example = "vspec compile\nvspec compile --check app.vspec tools/tools.vspec",
    .options =
        (const Option[]){
            {"check", NULL, "write nothing, and fail with a diff if a file is stale"},
            {"force", NULL, "replace files that this spec did not generate"},
            {"list", NULL, "write nothing, and print the path of each generated file"},
            {0},
        },
    .run = run_compile,
};
