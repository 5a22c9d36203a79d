#include "common/files.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <iconv.h>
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

static bool convert_utf16(Arena *arena, const char *encoding, Bytes *text, Error *error)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FAIL(error, "this system cannot read UTF-16; save the file as UTF-8");
    size_t room = text->length * 2;
    char *converted = arena_alloc(arena, room + 1);
    char *end = converted;
    bool ok = iconv(converter, &text->data, &text->length, &end, &room) != (size_t)-1;
    iconv_close(converter);
    *text = (Bytes){converted, (size_t)(end - converted)};
    return ok || FAIL(error, "the text begins like UTF-16, but is broken; save it as UTF-8");
}

static bool begins_with(Bytes bytes, const char *mark)
{
    return bytes.length >= strlen(mark) && memcmp(bytes.data, mark, strlen(mark)) == 0;
}

bool text_decode(Arena *arena, Bytes raw, Bytes *text, Error *error)
{
    bool little = begins_with(raw, "\xFF\xFE");
    if ((little || begins_with(raw, "\xFE\xFF")) &&
        !convert_utf16(arena, little ? "UTF-16LE" : "UTF-16BE", &raw, error))
        return false;
    size_t at = begins_with(raw, "\xEF\xBB\xBF") ? 3 : 0;
    *text = (Bytes){arena_alloc(arena, raw.length + 1), 0};
    for (; at < raw.length; at++) {
        char character = raw.data[at];
        if (character == '\r' && at + 1 < raw.length && raw.data[at + 1] == '\n')
            continue;
        if (character == '\r')
            character = '\n';
        text->data[text->length++] = character;
    }
    return true;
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

static Strings path_parts(Arena *arena, const char *path, bool fold_parents)
{
    Strings all = text_split(arena, path, '/');
    Strings parts = {0};
    for (size_t i = 0; i < all.count; i++) {
        const char *part = all.items[i];
        bool up = fold_parents && text_equal(part, "..");
        if (up && parts.count && !text_equal(parts.items[parts.count - 1], ".."))
            parts.count--;
        else if (*part && !text_equal(part, ".") && !(up && *path == '/'))
            strings_push(arena, &parts, part);
    }
    return parts;
}

static char *path_from_parts(Arena *arena, bool absolute, const Strings *parts)
{
    const char *start = absolute ? "/" : parts->count ? "" : ".";
    return arena_format(arena, "%s%s", start, strings_join(arena, parts, "/"));
}

char *path_join(Arena *arena, const char *folder, const char *path)
{
    if (*path != '/' && *folder)
        path = arena_format(arena, "%s/%s", folder, path);
    Strings parts = path_parts(arena, path, false);
    return path_from_parts(arena, *path == '/', &parts);
}

char *path_clean(Arena *arena, const char *path)
{
    Strings parts = path_parts(arena, path, true);
    return path_from_parts(arena, *path == '/', &parts);
}

char *path_folder(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_strdup(arena, ".");
    return arena_strndup(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_absolute(Arena *arena, const char *path)
{
    char *here = realpath(".", NULL);
    char *absolute = path_clean(arena, path_join(arena, here ? here : ".", path));
    free(here);
    return absolute;
}

char *path_relative(Arena *arena, const char *folder, const char *path)
{
    Strings from = path_parts(arena, path_absolute(arena, folder), true);
    Strings to = path_parts(arena, path_absolute(arena, path), true);
    size_t shared = 0;
    while (shared < from.count && shared < to.count &&
           text_equal(from.items[shared], to.items[shared]))
        shared++;
    Strings way = {0};
    for (size_t i = shared; i < from.count; i++)
        strings_push(arena, &way, "..");
    for (size_t i = shared; i < to.count; i++)
        strings_push(arena, &way, to.items[i]);
    return path_from_parts(arena, false, &way);
}
