#include "common/files.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/buffer.h"

bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool refuse_size(const char *path, size_t limit, Error *error)
{
    size_t mebibyte = (size_t)1 << 20;
    if (limit % mebibyte == 0)
        return FAIL(error, "%s is larger than the limit of %zu MiB", path, limit / mebibyte);
    return FAIL(error, "%s is larger than the limit of %zu bytes", path, limit);
}

bool file_read(Arena *arena, const char *path, size_t limit, Bytes *content, Error *error)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return FAIL_ERRNO(error, "cannot read %s", path);
    struct stat status;
    bool too_large = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) &&
                     (uint64_t)status.st_size > limit;
    Buffer bytes = {0};
    char block[32 * 1024];
    for (size_t length; !too_large && (length = fread(block, 1, sizeof block, file)) > 0;) {
        buffer_add(&bytes, block, length);
        too_large = bytes.length > limit;
    }
    bool ok = too_large ? refuse_size(path, limit, error)
                        : !ferror(file) || FAIL_ERRNO(error, "cannot read %s", path);
    fclose(file);
    if (ok) {
        content->length = bytes.length;
        content->data = buffer_finish(&bytes, arena);
    }
    buffer_free(&bytes);
    return ok;
}

bool file_read_text(Arena *arena, const char *path, size_t limit, Bytes *content, Error *error)
{
    Arena scratch = {0};
    Bytes raw;
    bool ok = file_read(&scratch, path, limit, &raw, error) &&
              (text_decode(arena, raw, content, error) || FAIL_IN(error, "%s", path));
    arena_free(&scratch);
    return ok;
}

static mode_t mode_for(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return status.st_mode & 0777;
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool write_all(int descriptor, const char *bytes, size_t length)
{
    while (length) {
        ssize_t written = write(descriptor, bytes, length);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        bytes += written;
        length -= (size_t)written;
    }
    return true;
}

static bool replace_file(Arena *arena, const char *path, const void *bytes, size_t length)
{
    char *temporary = arena_format(arena, "%s/.vspec-XXXXXX", path_folder(arena, path));
    int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return false;
    bool ok = write_all(descriptor, bytes, length) && fchmod(descriptor, mode_for(path)) == 0;
    ok = close(descriptor) == 0 && ok && rename(temporary, path) == 0;
    if (!ok) {
        int cause = errno;
        unlink(temporary);
        errno = cause;
    }
    return ok;
}

bool file_write(const char *path, const void *bytes, size_t length, Error *error)
{
    Arena arena = {0};
    /* Through a link, so that the link stays one. */
    char *target = realpath(path, NULL);
    bool ok = folder_make(path_folder(&arena, path), error) &&
              (replace_file(&arena, target ? target : path, bytes, length) ||
               FAIL_ERRNO(error, "cannot write %s", path));
    free(target);
    arena_free(&arena);
    return ok;
}

bool file_append(const char *path, const char *text, Error *error)
{
    FILE *file = fopen(path, "ab");
    if (!file)
        return FAIL_ERRNO(error, "cannot write %s", path);
    bool ok = fputs(text, file) >= 0;
    return (fclose(file) == 0 && ok) || FAIL_ERRNO(error, "cannot write %s", path);
}

bool folder_make(const char *path, Error *error)
{
    if (folder_exists(path))
        return true;
    Arena arena = {0};
    const char *parent = path_folder(&arena, path);
    bool ok = text_equal(parent, path) || folder_make(parent, error);
    arena_free(&arena);
    if (!ok || mkdir(path, 0777) == 0)
        return ok;
    int cause = errno;
    if (folder_exists(path))
        return true;
    return FAIL(error, "cannot make the folder %s: %s", path, strerror(cause));
}

char *folder_make_private(Arena *arena, Error *error)
{
    const char *parent = text_from_env("TMPDIR");
    char *path =
        arena_format(arena, "%s/vspec-XXXXXX", path_absolute(arena, parent ? parent : "/tmp"));
    if (mkdtemp(path))
        return path;
    error_set_errno(error, "cannot make a temporary folder in %s", parent ? parent : "/tmp");
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

bool folder_list(Arena *arena, const char *path, Strings *names, Error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return FAIL_ERRNO(error, "cannot list %s", path);
    *names = (Strings){0};
    for (const struct dirent *entry; (errno = 0, entry = readdir(folder));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            strings_push(arena, names, arena_strdup(arena, entry->d_name));
    bool ok = errno == 0 || FAIL_ERRNO(error, "cannot list %s", path);
    closedir(folder);
    strings_sort(names);
    return ok;
}
