#include "plan/version.h"

#include <string.h>

#include "common/buffer.h"

static const char *const scheme_names[] = {[SCHEME_SEMVER] = "semver",
                                           [SCHEME_PEP440] = "pep440",
                                           [SCHEME_PLAIN] = "plain",
                                           [SCHEME_CALENDAR] = "calendar"};

const char *version_scheme_name(VersionScheme scheme)
{
    return scheme_names[scheme];
}

static bool is_number(const char *text)
{
    return text_is_made_of(text, TEXT_DIGITS);
}

static const char *without_zeros(const char *digits)
{
    while (digits[0] == '0' && char_is_digit(digits[1]))
        digits++;
    return digits;
}

/* NULL when no digit stands at the cursor. */
static const char *take_number(Arena *arena, const char **cursor)
{
    size_t length = strspn(*cursor, TEXT_DIGITS);
    const char *digits = length ? without_zeros(arena_strndup(arena, *cursor, length)) : NULL;
    *cursor += length;
    return digits;
}

static bool is_pep440_separator(char character)
{
    return character == '.' || character == '-' || character == '_';
}

typedef struct {
    const char *spelling;
    const char *normal;
} Word;

/* [sep] WORD [sep] [NUMBER]: gives the word's normal form, or NULL. */
static const char *take_segment(Arena *arena, const char **cursor, const Word *words,
                                const char **number)
{
    const char *at = *cursor + is_pep440_separator(**cursor);
    for (; words->spelling; words++) {
        if (!text_starts_with(at, words->spelling))
            continue;
        at += strlen(words->spelling);
        at += is_pep440_separator(*at) && char_is_digit(at[1]);
        *number = char_is_digit(*at) ? take_number(arena, &at) : "0";
        *cursor = at;
        return words->normal;
    }
    return NULL;
}

static void take_pep440_suffixes(Arena *arena, const char **cursor, Version *version)
{
    static const Word pre_words[] = {{"alpha", "a"},    {"a", "a"},    {"beta", "b"},
                                     {"b", "b"},        {"rc", "rc"},  {"c", "rc"},
                                     {"preview", "rc"}, {"pre", "rc"}, {0}};
    static const Word post_words[] = {{"post", "post"}, {"rev", "post"}, {"r", "post"}, {0}};
    static const Word dev_words[] = {{"dev", "dev"}, {0}};
    const char *number = NULL;
    const char *letters = take_segment(arena, cursor, pre_words, &number);
    if (letters) {
        strings_push(arena, &version->pre_parts, letters);
        strings_push(arena, &version->pre_parts, number);
    }
    if (**cursor == '-' && char_is_digit((*cursor)[1])) {
        ++*cursor;
        version->post = take_number(arena, cursor);
    } else {
        take_segment(arena, cursor, post_words, &version->post);
    }
    take_segment(arena, cursor, dev_words, &version->dev);
    version->pre = letters ? letters : version->dev ? "dev" : "";
    version->pre_number = letters ? number : version->dev ? version->dev : "";
    version->stage = *version->pre   ? VERSION_PRERELEASE
                     : version->post ? VERSION_POST
                                     : VERSION_FINAL;
}

static const char *normal_pep440_local(Arena *arena, const char *text)
{
    text = text_replace(arena, text_replace(arena, text, "-", "."), "_", ".");
    Strings parts = text_split(arena, text, '.');
    for (size_t i = 0; i < parts.count; i++) {
        if (!text_is_made_of(parts.items[i], TEXT_ALNUM))
            return NULL;
        if (is_number(parts.items[i]))
            parts.items[i] = without_zeros(parts.items[i]);
    }
    return strings_join(arena, &parts, ".");
}

static const char *spell_pep440(Arena *arena, const Version *version)
{
    Buffer text = {0};
    if (!text_equal(version->epoch, "0"))
        buffer_format(&text, "%s!", version->epoch);
    buffer_add_text(&text, strings_join(arena, &version->release, "."));
    buffer_add_text(&text, strings_join(arena, &version->pre_parts, ""));
    if (version->post)
        buffer_format(&text, ".post%s", version->post);
    if (version->dev)
        buffer_format(&text, ".dev%s", version->dev);
    if (version->local)
        buffer_format(&text, "+%s", version->local);
    return buffer_finish(&text, arena);
}

static bool parse_pep440(Arena *arena, const char *text, Version *version)
{
    const char *at = text_lower(arena, text);
    if (at[strspn(at, TEXT_DIGITS)] == '!') {
        version->epoch = take_number(arena, &at);
        at++;
    }
    while (char_is_digit(*at)) {
        strings_push(arena, &version->release, take_number(arena, &at));
        if (*at != '.' || !char_is_digit(at[1]))
            break;
        at++;
    }
    take_pep440_suffixes(arena, &at, version);
    if (*at == '+')
        version->local = normal_pep440_local(arena, at + 1);
    if (!version->release.count || (*at && !version->local))
        return false;
    version->text = spell_pep440(arena, version);
    version->core = strings_join(arena, &version->release, ".");
    return true;
}

static bool are_identifiers(const Strings *parts, bool zeros_allowed)
{
    FOR_EACH (const char *part, *parts)
        if (!text_is_made_of(part, TEXT_ALNUM "-") ||
            (!zeros_allowed && is_number(part) && without_zeros(part) != part))
            return false;
    return true;
}

/* Cuts the text at the mark, and gives what came after it or NULL. */
static const char *cut_at(char *text, char mark)
{
    char *found = strchr(text, mark);
    if (!found)
        return NULL;
    *found = '\0';
    return found + 1;
}

/* NUMBERS[-PRE][+BUILD] */
static bool parse_dashed(Arena *arena, const char *text, Version *version, bool zeros_allowed)
{
    char *core = arena_strdup(arena, text);
    version->local = cut_at(core, '+');
    const char *pre = cut_at(core, '-');
    version->release = text_split(arena, core, '.');
    if (pre) {
        version->pre_parts = text_split(arena, pre, '.');
        version->pre = arena_strndup(arena, pre, strspn(pre, TEXT_LOWER TEXT_UPPER));
        const char *number = pre + strlen(version->pre);
        number += *number == '.' || *number == '-';
        version->pre_number = arena_strndup(arena, number, strspn(number, TEXT_DIGITS));
        version->stage = VERSION_PRERELEASE;
    }
    Strings build = version->local ? text_split(arena, version->local, '.') : (Strings){0};
    return text_is_made_of(core, TEXT_DIGITS ".") &&
           are_identifiers(&version->release, zeros_allowed) &&
           are_identifiers(&version->pre_parts, zeros_allowed) && are_identifiers(&build, true);
}

static bool parse_semver(Arena *arena, const char *text, Version *version)
{
    return parse_dashed(arena, text, version, false) && version->release.count == 3;
}

static bool parse_calendar(Arena *arena, const char *text, Version *version)
{
    return parse_dashed(arena, text, version, true);
}

static bool parse_plain(Arena *arena, const char *text, Version *version)
{
    const char *plus = strchr(text, '+');
    version->local = plus ? plus + 1 : NULL;
    for (const char *at = text; char_is_digit(*at); at++) {
        size_t length = strspn(at, TEXT_DIGITS);
        strings_push(arena, &version->release, arena_strndup(arena, at, length));
        at += length;
        if (*at != '.')
            break;
    }
    return text_is_made_of(text, TEXT_ALNUM "._-+") &&
           (!plus || text_is_made_of(plus + 1, TEXT_ALNUM "._-"));
}

static const char *release_part(const Version *version, size_t index)
{
    return index < version->release.count ? version->release.items[index] : "0";
}

static bool is_short_enough(const char *text, Error *error)
{
    return strlen(text) <= VERSION_LENGTH_LIMIT ||
           FAIL(error, "the version is longer than the limit of %d characters",
                VERSION_LENGTH_LIMIT);
}

const Version *version_parse(Arena *arena, VersionScheme scheme, const char *text, Error *error)
{
    static const struct {
        bool (*parse)(Arena *arena, const char *text, Version *version);
        const char *expected;
    } schemes[] = {
        [SCHEME_SEMVER] = {parse_semver, "a semver version, such as 1.2.3 or 1.2.3-rc.1"},
        [SCHEME_PEP440] = {parse_pep440, "a PEP 440 version, such as 1.2.3 or 1.2.3rc1"},
        [SCHEME_PLAIN] = {parse_plain,
                          "a plain version: a digit, and then letters, digits, `.`, `_` and `-`"},
        [SCHEME_CALENDAR] = {parse_calendar,
                             "a calendar version, such as 2026.04.0 or 2026.04-rc.1"},
    };
    const char *trimmed = text_trim(arena, text);
    if (!is_short_enough(trimmed, error))
        return NULL;
    Version *version = ARENA_NEW(arena, Version);
    *version = (Version){.scheme = scheme, .pre = "", .pre_number = "", .epoch = "0"};
    version->text = trimmed + (*trimmed == 'v' || *trimmed == 'V');
    if (!char_is_digit(*version->text) || !schemes[scheme].parse(arena, version->text, version)) {
        error_set(error, "`%s` is not %s", text_printable(arena, trimmed, VERSION_LENGTH_LIMIT),
                  schemes[scheme].expected);
        return NULL;
    }
    /* The normal form can be the longer one, and later jobs must be able to read it. */
    if (!is_short_enough(version->text, error))
        return NULL;
    if (!version->core)
        version->core = arena_strndup(arena, version->text, strcspn(version->text, "-+"));
    version->major = release_part(version, 0);
    version->minor = release_part(version, 1);
    version->patch = release_part(version, 2);
    return version;
}

static const char *usual_words[] = {"alpha", "beta", "dev", "pre", "preview", "rc"};
const Strings version_prerelease_words = {usual_words, COUNT_OF(usual_words), 0};

bool version_is_usual_prerelease(const Version *version)
{
    return version->scheme == SCHEME_PEP440 ||
           strings_contain(&version_prerelease_words, version->pre);
}

const Version *version_as_prerelease(Arena *arena, const Version *version)
{
    if (version->stage == VERSION_PRERELEASE)
        return version;
    Version *declared = ARENA_NEW(arena, Version);
    *declared = *version;
    declared->stage = VERSION_PRERELEASE;
    declared->declared = true;
    return declared;
}
