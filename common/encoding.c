/* Text as editors save it: UTF-8 or UTF-16, with or without a mark, with any line ends. */
#include <iconv.h>
#include <string.h>

#include "common/files.h"

#define UTF8_MARK "\xEF\xBB\xBF"

static bool begins_with(Bytes bytes, const char *mark)
{
    return bytes.length >= strlen(mark) && memcmp(bytes.data, mark, strlen(mark)) == 0;
}

/* NULL unless the bytes begin with a mark of UTF-16. */
static const char *utf16_kind(Bytes bytes)
{
    return begins_with(bytes, "\xFF\xFE")   ? "UTF-16LE"
           : begins_with(bytes, "\xFE\xFF") ? "UTF-16BE"
                                            : NULL;
}

/* Between UTF-8 and UTF-16, where neither takes more than twice the bytes of the other. */
static bool convert(Arena *arena, const char *from, const char *to, Bytes *text, Error *error)
{
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1)
        return FAIL(error, "this system cannot convert UTF-16; save the file as UTF-8");
    size_t room = text->length * 2;
    char *converted = arena_alloc(arena, room + 1);
    char *end = converted;
    bool ok = iconv(converter, &text->data, &text->length, &end, &room) != (size_t)-1;
    iconv_close(converter);
    *text = (Bytes){converted, (size_t)(end - converted)};
    return ok || FAIL(error, "the text begins like UTF-16, but is broken; save it as UTF-8");
}

bool text_decode(Arena *arena, Bytes raw, Bytes *text, Error *error)
{
    const char *utf16 = utf16_kind(raw);
    if (utf16 && !convert(arena, utf16, "UTF-8", &raw, error))
        return false;
    size_t at = begins_with(raw, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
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

/* By the first line. In UTF-16 a NUL may stand between the two bytes. */
static bool uses_crlf(Bytes file)
{
    const char *end = memchr(file.data, '\n', file.length);
    if (end && end > file.data && !end[-1])
        end--;
    return end && end > file.data && end[-1] == '\r';
}

bool text_encode_like(Arena *arena, Bytes original, const char *text, Bytes *encoded, Error *error)
{
    const char *utf16 = utf16_kind(original);
    bool marked = utf16 || begins_with(original, UTF8_MARK);
    if (uses_crlf(original))
        text = text_replace(arena, text, "\n", "\r\n");
    encoded->data = arena_format(arena, "%s%s", marked ? UTF8_MARK : "", text);
    encoded->length = strlen(encoded->data);
    return !utf16 || convert(arena, "UTF-8", utf16, encoded, error);
}
