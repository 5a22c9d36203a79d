#include "runtime/release/renamed.h"

#include <stdlib.h>
#include <string.h>

#include "plan/tag_shape.h"

enum {
    ODD_NAMES_READ_LIMIT = 24
};

/* The first numbers in a tag, if there are at least two. */
static const Version *numbers_in(Arena *arena, const char *tag)
{
    const char *start = tag + strcspn(tag, TEXT_DIGITS);
    size_t length = strspn(start, TEXT_DIGITS ".");
    Error ignored;
    const Version *numbers =
        version_parse(arena, SCHEME_PLAIN, arena_strndup(arena, start, length), &ignored);
    return numbers && numbers->release.count > 1 ? numbers : NULL;
}

static bool is_between(const Version *version, const Version *above, const Version *below)
{
    return (!above || version_compare(version, above) > 0) &&
           (!below || version_compare(version, below) < 0);
}

/* Its prereleases lie just below the numbers. */
static bool may_be_between(const Version *numbers, const Version *above, const Version *below)
{
    return is_between(numbers, above,
                      below && version_has_same_numbers(numbers, below) ? NULL : below);
}

/* Whether today's rules take the name for a series tag, or for a release that it can only be. */
static bool is_plain(const Catalog *catalog, Arena *scratch, const char *tag)
{
    Reference reference = reference_with_tag(&catalog->name, tag);
    TagReadings readings = tag_reader_read(catalog->reader, scratch, &reference);
    FOR_EACH_REF (const TagReading *reading, readings) {
        const Version *version = reading->facts.version;
        if (reading->rule->kind == TAG_MOVING ? !tag_reading_is_open(reading)
                                              : version && !version_has_odd_ending(version))
            return true;
    }
    return false;
}

/* Among names with the same numbers, the shortest is the likeliest to be the release itself. */
static int highest_first(const void *left_item, const void *right_item)
{
    const OddName *left = left_item;
    const OddName *right = right_item;
    int order = version_compare(right->numbers, left->numbers);
    if (!order)
        order = (int)strlen(left->tag) - (int)strlen(right->tag);
    return order ? order : tag_compare_naturally(right->tag, left->tag);
}

static OddNames odd_among(const Catalog *catalog, const Strings *tags, const ReleaseQuery *query)
{
    OddNames names = {0};
    FOR_EACH (const char *tag, *tags) {
        if (tag_is_bookkeeping(tag) ||
            (query->only_new && strings_contain_sorted(&catalog->first_tags, tag)))
            continue;
        Arena scratch = {0};
        const Version *numbers = numbers_in(&scratch, tag);
        if (numbers && may_be_between(numbers, query->above, query->below) &&
            !is_plain(catalog, &scratch, tag))
            VEC_PUSH(catalog->arena, &names, (OddName){tag, numbers_in(catalog->arena, tag)});
        arena_free(&scratch);
    }
    if (names.count > 1)
        qsort(names.items, names.count, sizeof(OddName), highest_first);
    return names;
}

OddNames odd_names(const Catalog *catalog, const ReleaseQuery *query)
{
    History *history = catalog->history;
    const char *key = arena_format(catalog->arena, "odd names in %p %s %s %d",
                                   (const void *)catalog, query->above ? query->above->text : "",
                                   query->below ? query->below->text : "", query->only_new);
    OddNames *known = table_get(&history->conclusions, key);
    if (!known) {
        known = ARENA_NEW(catalog->arena, OddNames);
        *known = odd_among(catalog, &catalog->tags, query);
        table_put(catalog->arena, &history->conclusions, key, known);
    }
    return *known;
}

const Version *odd_name_version(const Catalog *catalog, const ReleaseQuery *query, OddName name)
{
    const Plan *plan = catalog->plan;
    Stamps stamps = inspection_stamps(history_look(catalog, name.tag, INSPECT_SAMPLE));
    const Version *version = stamps_version(catalog->arena, &stamps, plan);
    return version && !stamps.inputs && version_has_same_numbers(version, name.numbers) &&
                   stamps_owner(&stamps, plan, query->variant) == OWNER_THIS_LANE &&
                   !stamps_name_other_spec(&stamps, plan) &&
                   is_between(version, query->above, query->below)
               ? version
               : NULL;
}

const Version *renamed_find(const Catalog *catalog, const ReleaseQuery *query)
{
    const History *history = catalog->history;
    OddNames names = odd_names(catalog, query);
    size_t unanswered = history->unanswered;
    const Version *highest = NULL;
    for (size_t i = 0; i < names.count && i < ODD_NAMES_READ_LIMIT; i++) {
        OddName name = names.items[i];
        bool is_lower = i > 0 && version_compare(name.numbers, names.items[i - 1].numbers) < 0;
        if (is_lower && (highest || history->unanswered != unanswered))
            break;
        const Version *version = odd_name_version(catalog, query, name);
        if (version && (!highest || version_compare(version, highest) > 0) &&
            (!query->claiming ||
             catalog_surely_gives(catalog, query->variant, version, query->claiming)) &&
            !history_is_withdrawn(catalog, version))
            highest = version;
    }
    return history->unanswered == unanswered ? highest : NULL;
}

Strings renamed_builds(const Catalog *catalog, const Version *version)
{
    Arena *arena = catalog->arena;
    const char *spelled = tag_spelling(arena, version->text);
    Strings naming = {0};
    FOR_EACH (const char *tag, catalog->tags)
        if (tag_names_version(tag, spelled))
            strings_push(arena, &naming, tag);
    OddNames names = odd_among(catalog, &naming, &(ReleaseQuery){0});
    Strings tags = {0};
    for (size_t i = 0; i < names.count && i < MISLEADING_NAME_LIMIT; i++)
        strings_push(arena, &tags, names.items[i].tag);
    return tags;
}

bool renamed_is_out(const Catalog *catalog, const Variant *variant, const Version *version)
{
    Strings tags = renamed_builds(catalog, version);
    bool is_out = false;
    FOR_EACH (const char *tag, tags) {
        const Version *stamped =
            odd_name_version(catalog, &(ReleaseQuery){.variant = variant}, (OddName){tag, version});
        is_out |= stamped && text_equal(stamped->text, version->text);
    }
    return is_out;
}
