#include "compiler/emit/changes.h"

#include <stdio.h>
#include <string.h>

#include "common/files.h"
#include "common/process.h"
#include "compiler/compiler.h"
#include "plan/plan_file.h"

/* The spec that a file's first line names, or NULL. */
static const char *owner_of(Arena *arena, const char *text)
{
    const char *mark = "# " GENERATED_MARK;
    if (!text_starts_with(text, mark))
        return NULL;
    text += strlen(mark);
    return arena_strndup(arena, text, strcspn(text, "\n"));
}

static bool is_own(Arena *arena, const Generated *generated, const char *text)
{
    return text_equal(owner_of(arena, text), text_printable(arena, generated->spec, SIZE_MAX));
}

/* The files of a spec that is gone, as after a renaming, are free to take. */
static const char *why_foreign(Arena *arena, const Generated *generated, const char *text)
{
    const char *owner = owner_of(arena, text);
    if (!owner)
        return "vspec did not generate it";
    if (is_own(arena, generated, text) || !file_exists(path_join(arena, generated->root, owner)))
        return NULL;
    return arena_format(arena, "it was generated from %s", owner);
}

static bool compare_file(Arena *arena, const Generated *generated, const GeneratedFile *file,
                         FileChanges *changes, Error *error)
{
    FileChange change = {.path = path_join(arena, generated->root, file->path),
                         .new_text = file->text};
    if (folder_exists(change.path))
        return FAIL(error, "cannot write %s: it is a folder", change.path);
    if (file_exists(change.path)) {
        Bytes old;
        if (!file_read_text(arena, change.path, PLAN_SIZE_LIMIT, &old, error))
            return false;
        if (old.length == strlen(file->text) && text_equal(old.data, file->text))
            return true;
        change.old_text = old.data;
        change.foreign = why_foreign(arena, generated, old.data);
    }
    VEC_PUSH(arena, changes, change);
    return true;
}

/* Where pipelines may have been left: the usual folders, and those that the plan on the disk
 * names. The plan is read only when it differs. */
static Strings former_paths(Arena *arena, const FileChange *plan_change)
{
    Strings paths = {0};
    Error unused;
    const char *text = plan_change ? plan_change->old_text : NULL;
    const Plan *plan = text ? plan_read(arena, text, strlen(text), &unused) : NULL;
    if (plan)
        paths = emit_pipeline_paths(arena, plan);
    const char *const folders[] = {".github/workflows", ".buildkite"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        strings_push(arena, &paths, folders[i]);
    return paths;
}

static bool is_current(Arena *arena, const Generated *generated, const char *path)
{
    for (size_t i = 0; i < generated->files.count; i++)
        if (text_equal(path, path_join(arena, generated->root, generated->files.items[i].path)))
            return true;
    return false;
}

static Strings candidate_files(Arena *arena, const Generated *generated, const Strings *places)
{
    Strings files = {0};
    Error unused;
    for (size_t i = 0; i < places->count; i++) {
        const char *place = path_join(arena, generated->root, places->items[i]);
        Strings names = {0};
        if (!folder_exists(place))
            strings_add_once(arena, &files, place);
        else if (folder_list(arena, place, &names, &unused))
            for (size_t n = 0; n < names.count; n++)
                if (text_ends_with(names.items[n], ".yml") ||
                    text_ends_with(names.items[n], ".yaml"))
                    strings_add_once(arena, &files, path_join(arena, place, names.items[n]));
    }
    return files;
}

/* A file that cannot be read is not known to be ours, and stays. */
static void find_leftovers(Arena *arena, const Generated *generated, const Strings *places,
                           FileChanges *changes)
{
    Strings files = candidate_files(arena, generated, places);
    for (size_t i = 0; i < files.count; i++) {
        Bytes old;
        Error unused;
        if (!is_current(arena, generated, files.items[i]) &&
            file_read_text(arena, files.items[i], PLAN_SIZE_LIMIT, &old, &unused) &&
            is_own(arena, generated, old.data))
            VEC_PUSH(arena, changes, (FileChange){.path = files.items[i], .old_text = old.data});
    }
}

bool changes_find(Arena *arena, const Generated *generated, FileChanges *changes, Error *error)
{
    FileChanges writes = {0};
    if (!compare_file(arena, generated, &generated->files.items[0], &writes, error))
        return false;
    Strings places = former_paths(arena, writes.count > 0 ? writes.items : NULL);
    for (size_t i = 1; i < generated->files.count; i++)
        if (!compare_file(arena, generated, &generated->files.items[i], &writes, error))
            return false;
    /* Removals go first: where case does not count, a renamed lane's two paths are one file. */
    find_leftovers(arena, generated, &places, changes);
    for (size_t i = 0; i < writes.count; i++)
        VEC_PUSH(arena, changes, writes.items[i]);
    return true;
}

bool change_apply(const FileChange *change, Error *error)
{
    if (change->new_text)
        return file_write(change->path, change->new_text, strlen(change->new_text), error);
    return remove(change->path) == 0 || FAIL_ERRNO(error, "cannot remove %s", change->path);
}

char *change_diff(Arena *arena, const FileChange *change, Error *error)
{
    const char *folder = folder_make_private(arena, error);
    if (!folder)
        return NULL;
    const char *old_path = path_join(arena, folder, "old");
    Buffer output = {0};
    Process diff = {.argv =
                        ARGV("diff", "-u", "-L", change->path, "-L", change->path, old_path, "-"),
                    .input = change->new_text,
                    .output = &output};
    int status = 0;
    bool ok = file_write(old_path, change->old_text, strlen(change->old_text), error) &&
              process_run(&diff, &status, error) &&
              (status <= 1 || FAIL(error, "diff ended with status %d", status));
    folder_remove(folder);
    char *text = buffer_finish(&output, arena);
    return ok ? text : NULL;
}

bool changes_stale_paths(Arena *arena, const char *spec_path, Strings *paths, Error *error)
{
    const Source *source = source_read(arena, spec_path, error);
    if (!source)
        return false;
    Diagnostics *diagnostics = diagnostics_new(arena, source);
    const Plan *plan = compile_source(arena, diagnostics);
    Generated generated;
    if (!plan || !emit_files(arena, plan, diagnostics, &generated))
        return FAIL(error, "%s does not compile; `vspec check` says why", spec_path);
    FileChanges changes = {0};
    if (!changes_find(arena, &generated, &changes, error))
        return false;
    for (size_t i = 0; i < changes.count; i++)
        strings_push(arena, paths, changes.items[i].path);
    return true;
}
