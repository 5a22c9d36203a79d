#include "plan/ownership.h"

#include <string.h>

/* Only a template with many open-ended parts comes near it. */
enum {
    STEP_LIMIT = 20000
};

typedef struct {
    Arena *arena;
    const Template *template;
    const TemplateMatcher *matcher;
    size_t steps;
} Match;

static const Version *version_spelled(Arena *arena, VersionScheme scheme, const char *text)
{
    Error ignored;
    const Version *version = version_parse(arena, scheme, text, &ignored);
    return version && text_equal(version->text, text) ? version : NULL;
}

static void consider_labelled(Match *match, const char *text, TagReading *reading)
{
    const Version *version = version_spelled(match->arena, match->matcher->scheme, text);
    if (version && (!reading->if_labelled || version_compare(version, reading->if_labelled) > 0))
        reading->if_labelled = version;
}

/* A dash may stand for the "+" of a local version, and the first for PEP 440's "!". */
static bool read_version(Match *match, const char *text, TagReading *reading)
{
    reading->version_text = text;
    reading->facts.version = version_spelled(match->arena, match->matcher->scheme, text);
    char *trial = arena_strdup(match->arena, text);
    for (char *dash = trial; (dash = strchr(dash, '-')); *dash++ = '-') {
        *dash = '+';
        consider_labelled(match, trial, reading);
    }
    char *epoch_end = trial + strspn(trial, TEXT_DIGITS);
    if (*epoch_end == '-') {
        *epoch_end = '!';
        char *dash = strchr(trial, '-');
        if (dash)
            *dash = '+';
        consider_labelled(match, trial, reading);
    }
    return reading->facts.version || reading->if_labelled;
}

void tag_reading_take_git_tag(Arena *arena, VersionScheme scheme, const char *text,
                              TagReading *reading)
{
    Error ignored;
    TemplateMatcher matcher = {.scheme = scheme};
    read_version(&(Match){.arena = arena, .matcher = &matcher},
                 text + (*text == 'v' || *text == 'V'), reading);
    /* Unlike {version}, a git tag need not be in normal form. */
    if (!reading->facts.version && !reading->if_labelled) {
        const Version *version = version_parse(arena, scheme, text, &ignored);
        reading->facts.version = version;
        reading->version_text = version ? tag_spelling(arena, version->text) : NULL;
    }
}

typedef struct {
    char letter;
    size_t width;
    unsigned lowest;
    unsigned highest;
} DateField;

static const char *skip_date_field(const char *at, char letter)
{
    static const DateField fields[] = {{'Y', 4, 1970, 9999}, {'G', 4, 1970, 9999}, {'y', 2, 0, 99},
                                       {'m', 2, 1, 12},      {'d', 2, 1, 31},      {'H', 2, 0, 23},
                                       {'M', 2, 0, 59},      {'S', 2, 0, 60},      {'j', 3, 1, 366},
                                       {'V', 2, 1, 53},      {'U', 2, 0, 53},      {'W', 2, 0, 53},
                                       {'u', 1, 1, 7}};
    for (const DateField *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (field->letter != letter || strspn(at, TEXT_DIGITS) < field->width)
            continue;
        unsigned value = 0;
        for (size_t i = 0; i < field->width; i++)
            value = value * 10 + (unsigned)(at[i] - '0');
        return value >= field->lowest && value <= field->highest ? at + field->width : NULL;
    }
    return NULL;
}

/* Where the text ends in the tag, as a tag spells it; or NULL. */
static const char *skip_text(const char *at, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        bool kept = tag_can_hold(text[i]);
        if (!kept && i && !tag_can_hold(text[i - 1]))
            continue;
        if (*at++ != (kept ? text[i] : '-'))
            return NULL;
    }
    return at;
}

static const char *skip_date(const char *at, const char *format)
{
    while (at && *format) {
        size_t length = strcspn(format, "%");
        if (length)
            at = skip_text(at, format, length);
        else if (format[1] == 'F' || format[1] == 'T')
            at = skip_date(at, format[1] == 'F' ? "%Y-%m-%d" : "%H:%M:%S");
        else
            at = skip_date_field(at, format[1]);
        format += length ? length : 2;
    }
    return at;
}

/* The fewest and the most characters that the part can take at this place. */
static void measure(const Match *match, const TemplatePart *part, const char *at, size_t *fewest,
                    size_t *most)
{
    VersionScheme scheme = match->matcher->scheme;
    *fewest = 1;
    *most = strlen(at);
    if (part->kind == PART_COMMIT || part->kind == PART_INPUTS) {
        *fewest = part->kind == PART_COMMIT ? part->digits : INPUTS_DIGITS;
        *most = strspn(at, TEXT_HEX) >= *fewest ? *fewest : 0;
    } else if (part->kind == PART_DATE || part->kind == PART_ARCH ||
               (part->kind == PART_OWNER && match->matcher->owner)) {
        const char *name = part->kind == PART_ARCH ? match->matcher->arch : match->matcher->owner;
        const char *end = part->kind == PART_DATE ? skip_date(at, part->text)
                          : name                  ? skip_text(at, name, strlen(name))
                                                  : NULL;
        *most = end ? (size_t)(end - at) : 0;
        *fewest = *most ? *most : 1;
    } else if (part->kind == PART_VERSION) {
        *most = char_is_digit(*at) ? *most : 0;
    } else if (part->kind == PART_CORE) {
        const char *allowed = scheme == SCHEME_PLAIN ? TEXT_ALNUM "._" : TEXT_DIGITS ".";
        *most = char_is_digit(*at) ? strspn(at, allowed) : 0;
    } else if (part->kind == PART_PRE) {
        *most = strspn(at, TEXT_LOWER TEXT_UPPER);
    } else if (fact_table[part->kind].traits & TRAIT_NUMBER) {
        bool number_may_be_padded =
            part->kind == PART_PRE_NUMBER ||
            (part->kind <= PART_PATCH && (scheme == SCHEME_PLAIN || scheme == SCHEME_CALENDAR));
        *most = *at == '0' && !number_may_be_padded ? 1 : strspn(at, TEXT_DIGITS);
    }
}

/* A placeholder that stands twice has one value. */
static bool agree(const char **fact, const char *text)
{
    if (*fact && !text_equal(*fact, text))
        return false;
    *fact = text;
    return true;
}

static bool agree_on_commit(const char **commit, const char *digits)
{
    if (!*commit || text_starts_with(digits, *commit))
        *commit = digits;
    return text_starts_with(*commit, digits);
}

static bool record(Arena *arena, const TemplatePart *part, const char *text, TagReading *reading)
{
    PartKind kind = part->kind;
    switch (kind) {
    case PART_ANSWER:
        if (!facts_answer(&reading->facts, part->text))
            facts_set_answer(arena, &reading->facts, part->text, text);
        return text_equal(facts_answer(&reading->facts, part->text), text);
    case PART_VERSION:
        return agree(&reading->version_text, text);
    case PART_COMMIT:
        return agree_on_commit(&reading->facts.commit, text);
    case PART_INPUTS:
        return agree(&reading->inputs, text);
    case PART_DATE:
        reading->date = reading->date ? arena_format(arena, "%s-%s", reading->date, text) : text;
        return true;
    default:
        return !(fact_table[kind].traits & TRAIT_READ_BACK) ||
               agree(fact_member(&reading->facts, &fact_table[kind]), text);
    }
}

static void match_from(Match *match, size_t index, const char *at, const TagReading *so_far);

/* Spares a copy and a call for each length at which the next text does not follow. */
static bool can_go_on(const Match *match, size_t index, const char *at)
{
    if (index == match->template->count)
        return !*at;
    const TemplatePart *part = &match->template->parts[index];
    return part->kind != PART_TEXT || skip_text(at, part->text, strlen(part->text));
}

static void match_placeholder(Match *match, size_t index, const char *at, const TagReading *so_far)
{
    const TemplatePart *part = &match->template->parts[index];
    if (part->before && *at++ != part->before)
        return;
    size_t fewest;
    size_t most;
    measure(match, part, at, &fewest, &most);
    for (size_t length = fewest; length <= most && match->steps < STEP_LIMIT; length++) {
        const char *next = at + length;
        if ((part->after && *next++ != part->after) || !can_go_on(match, index + 1, next))
            continue;
        TagReading reading = *so_far;
        match->steps++;
        if (record(match->arena, part, arena_strndup(match->arena, at, length), &reading))
            match_from(match, index + 1, next, &reading);
    }
}

static bool may_be_left_out(const Match *match, const TemplatePart *part)
{
    if (fact_table[part->kind].traits & TRAIT_EMPTY)
        return true;
    if (!part_is_optional(part))
        return false;
    if (part->kind == PART_ARCH)
        return !match->matcher->arch;
    return !(fact_table[part->kind].fact & ~match->matcher->may_be_absent);
}

static void match_from(Match *match, size_t index, const char *at, const TagReading *so_far)
{
    if (index == match->template->count) {
        TagReading reading = *so_far;
        if (!*at && (!reading.version_text || read_version(match, reading.version_text, &reading)))
            match->matcher->found(match->matcher->context, &reading);
        return;
    }
    const TemplatePart *part = &match->template->parts[index];
    if (part->kind == PART_TEXT) {
        at = skip_text(at, part->text, strlen(part->text));
        if (at)
            match_from(match, index + 1, at, so_far);
        return;
    }
    match_placeholder(match, index, at, so_far);
    if (!may_be_left_out(match, part) || ++match->steps >= STEP_LIMIT)
        return;
    TagReading reading = *so_far;
    if (part->kind != PART_ANSWER || record(match->arena, part, "", &reading))
        match_from(match, index + 1, at, &reading);
}

bool template_match(Arena *arena, const Template *template, const char *tag,
                    const TemplateMatcher *matcher)
{
    Match match = {.arena = arena, .template = template, .matcher = matcher};
    match_from(&match, 0, tag, &(TagReading){0});
    return match.steps < STEP_LIMIT;
}
