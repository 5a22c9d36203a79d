/* The way back from text_decode, so that formatting leaves a file saved as its editor saved it. */
#include <iconv.h>
#include <string.h>

#include "grammar/format.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* By the first line. In UTF-16 a NUL may stand between the two bytes. */
static bool uses_crlf(Bytes file)
{
    const char *end = memchr(file.data, '\n', file.length);
    if (end && end > file.data && !end[-1])
        end--;
    return end && end > file.data && end[-1] == '\r';
}

static bool convert(Arena *arena, const char *encoding, Bytes *text, Error *error)
{
    iconv_t converter = iconv_open(encoding, "UTF-8");
    if ((intptr_t)converter == -1)
        return FAIL(error, "this system cannot write UTF-16; save the file as UTF-8");
    size_t room = text->length * 2;
    char *converted = arena_alloc(arena, room + 1);
    char *end = converted;
    bool ok = iconv(converter, &text->data, &text->length, &end, &room) != (size_t)-1 ||
              FAIL_ERRNO(error, "cannot write UTF-16");
    iconv_close(converter);
    *text = (Bytes){converted, (size_t)(end - converted)};
    return ok;
}

bool format_encode_like(Arena *arena, Bytes original, const char *text, Bytes *encoded,
                        Error *error)
{
    const char *utf16 = text_starts_with(original.data, "\xFF\xFE")   ? "UTF-16LE"
                        : text_starts_with(original.data, "\xFE\xFF") ? "UTF-16BE"
                                                                      : NULL;
    bool marked = utf16 || text_starts_with(original.data, BYTE_ORDER_MARK);
    if (uses_crlf(original))
        text = text_replace(arena, text, "\n", "\r\n");
    encoded->data = arena_format(arena, "%s%s", marked ? BYTE_ORDER_MARK : "", text);
    encoded->length = strlen(encoded->data);
    return !utf16 || convert(arena, utf16, encoded, error);
}
