/* From generated files to the disk: what differs, and making it so. A file belongs to the spec
 * that its first line names. Results live in the arena that was passed. */
#ifndef VSPEC_COMPILER_EMIT_CHANGES_H
#define VSPEC_COMPILER_EMIT_CHANGES_H

#include "compiler/emit/emit.h"

typedef struct {
    const char *path;     /* from the working folder */
    const char *old_text; /* decoded; NULL when the file is missing */
    const char *new_text; /* NULL when it is to be removed */
    const char *foreign;  /* why the file is not this spec's to replace, or NULL */
} FileChange;

typedef VEC(FileChange) FileChanges;

/* Adds what is missing, stale or no longer generated. Line ends make no difference. */
bool changes_find(Arena *arena, const Generated *generated, FileChanges *changes, Error *error);
bool change_apply(const FileChange *change, Error *error);
/* A unified diff, by the system's `diff`, of a change that has both texts. */
char *change_diff(Arena *arena, const FileChange *change, Error *error);

/* Compiles the spec, and adds the path of each file that `vspec compile` would change. */
bool changes_stale_paths(Arena *arena, const char *spec_path, Strings *paths, Error *error);

#endif
