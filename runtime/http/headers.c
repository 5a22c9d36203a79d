#include "runtime/http/headers.h"

#include <string.h>
#include <strings.h>

#include "common/buffer.h"
#include "runtime/http/libcurl.h"

#define BLANKS " \t"
#define TOKEN_CHARACTERS TEXT_ALNUM "!#$%&'*+-.^_`|~"

static void skip(const char **cursor, const char *characters)
{
    *cursor += strspn(*cursor, characters);
}

/* In lower case; empty where there is none. */
static const char *read_name(Arena *arena, const char **cursor)
{
    size_t length = strspn(*cursor, TOKEN_CHARACTERS);
    const char *name = text_lower(arena, arena_strndup(arena, *cursor, length));
    *cursor += length;
    skip(cursor, BLANKS);
    return name;
}

/* What follows an "=": quoted, or bare up to one of `ends`. NULL for an unclosed quote. */
static const char *read_value(Arena *arena, const char **cursor, const char *ends)
{
    skip(cursor, BLANKS);
    const char *at = *cursor;
    if (*at != '"') {
        *cursor += strcspn(at, ends);
        return arena_strndup(arena, at, (size_t)(*cursor - at));
    }
    Buffer value = {0};
    for (at++; *at && *at != '"'; at++) {
        if (*at == '\\' && at[1])
            at++;
        buffer_add_char(&value, *at);
    }
    *cursor = *at ? at + 1 : at;
    const char *text = buffer_finish(&value, arena);
    return *at ? text : NULL;
}

static void set_parameter(Challenge *challenge, const char *name, const char *value)
{
    if (text_equal(name, "realm"))
        challenge->realm = value;
    else if (text_equal(name, "service"))
        challenge->service = value;
    else if (text_equal(name, "scope"))
        challenge->scope = value;
    else if (text_equal(name, "error"))
        challenge->error = value;
}

static Challenge better_challenge(Challenge best, Challenge other)
{
    if (other.scheme == CHALLENGE_BEARER && text_is_empty(other.realm))
        return best;
    return other.scheme > best.scheme ? other : best;
}

Challenge challenge_parse(Arena *arena, const char *value)
{
    Challenge best = {0};
    Challenge current = {0};
    for (skip(&value, BLANKS ","); *value; skip(&value, BLANKS ",")) {
        const char *name = read_name(arena, &value);
        if (*value == '=') {
            value++;
            set_parameter(&current, name, read_value(arena, &value, BLANKS ","));
        } else if (*name) {
            best = better_challenge(best, current);
            current = (Challenge){.scheme = text_equal(name, "bearer")  ? CHALLENGE_BEARER
                                            : text_equal(name, "basic") ? CHALLENGE_BASIC
                                                                        : CHALLENGE_NONE};
        } else {
            value++;
        }
    }
    return better_challenge(best, current);
}

/* The parameters of one link, up to the comma before the next. */
static bool read_link_parameters(Arena *arena, const char **cursor, bool *is_next)
{
    for (skip(cursor, BLANKS); **cursor == ';'; skip(cursor, BLANKS)) {
        skip(cursor, BLANKS ";");
        const char *name = read_name(arena, cursor);
        if (**cursor != '=')
            continue;
        ++*cursor;
        const char *value = read_value(arena, cursor, BLANKS ";,");
        if (!value)
            return false;
        Strings relations = text_split(arena, text_lower(arena, value), ' ');
        if (text_equal(name, "rel") && strings_contain(&relations, "next"))
            *is_next = true;
    }
    return **cursor == ',' || !**cursor;
}

bool link_parse_next(Arena *arena, const char *value, const char **target)
{
    *target = NULL;
    for (skip(&value, BLANKS ","); *value; skip(&value, BLANKS ",")) {
        const char *start = value + 1;
        const char *end = strchr(value, '>');
        if (*value != '<' || !end)
            return false;
        value = end + 1;
        bool is_next = false;
        if (!read_link_parameters(arena, &value, &is_next))
            return false;
        if (is_next) {
            *target = arena_strndup(arena, start, (size_t)(end - start));
            return true;
        }
    }
    return true;
}

bool retry_after_parse(const char *value, int64_t now, int64_t *seconds)
{
    if (text_is_made_of(value, TEXT_DIGITS)) {
        uint64_t number;
        *seconds = text_to_number(value, INT32_MAX, &number) ? (int64_t)number : INT32_MAX;
        return true;
    }
    time_t moment = libcurl()->getdate(value, NULL);
    if (moment < 0)
        return false;
    *seconds = moment > now ? moment - now : 0;
    return true;
}
