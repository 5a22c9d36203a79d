#include "runtime/release/renamed.h"

#include <stdlib.h>
#include <string.h>

#include "plan/tag_shape.h"
#include "runtime/release/released.h"

enum {
    NAMES_READ_OF_A_HINT = 3,
    HINTS_READ_LIMIT = 16
};

/* Hints */

/* Where the most numbers stand in a row, as in py3.12-1.0.0. */
static const char *find_numbers(const char *tag)
{
    const char *best = NULL;
    size_t most = 0;
    for (const char *at = tag; *(at += strcspn(at, TEXT_DIGITS));) {
        const char *start = at;
        size_t count = 1;
        for (; *(at += strspn(at, TEXT_DIGITS)) == '.' && char_is_digit(at[1]); at++)
            count++;
        if (count > most) {
            best = start;
            most = count;
        }
    }
    return best;
}

/* The longest version that starts there and is not likely to have a variant or a date in it. */
static const Version *guess_version(Arena *arena, VersionScheme scheme, const char *tag)
{
    const char *start = find_numbers(tag);
    if (!start)
        return NULL;
    Error ignored;
    char *text = arena_strdup(arena, start);
    for (char *end = text + strlen(text); end; end = strrchr(text, '-')) {
        *end = '\0';
        const Version *version = version_parse(arena, scheme, text, &ignored);
        if (version && text_equal(version->text, text) && !version_has_odd_ending(version))
            return version;
    }
    text[strspn(text, TEXT_DIGITS ".")] = '\0';
    return version_parse(arena, SCHEME_PLAIN, text, &ignored);
}

static bool is_between(const Version *version, const ReleaseQuery *query)
{
    return (!query->above || version_compare(version, query->above) > 0) &&
           (!query->below || version_compare(version, query->below) < 0);
}

static const Version *bound_of(const ReleaseQuery *query)
{
    return query->below ? query->below : query->above;
}

/* A project that releases 1.0.0+b3 may have released 1.0.0+b2, whose name hints at 1.0.0. */
static bool may_be_sibling(const Version *guess, const Version *bound)
{
    return bound && (bound->local || version_has_odd_ending(bound)) &&
           version_has_same_numbers(guess, bound);
}

/* A single number is a date or a hash, unless the project's versions are such. */
static bool is_plausible(const Version *guess, const ReleaseQuery *query)
{
    const Version *bound = bound_of(query);
    if (guess->release.count == 1 && !(bound && bound->release.count == 1))
        return false;
    return is_between(guess, query) || may_be_sibling(guess, query->above) ||
           may_be_sibling(guess, query->below);
}

/* Whether today's rules take the name for a release that it can only be, or for a series tag. Where
 * releases are as short as that, `short_releases`, it may once have been one. */
static bool is_plain(const Catalog *catalog, Arena *scratch, const char *tag, bool short_releases)
{
    Reference reference = reference_with_tag(&catalog->name, tag);
    TagReadings readings = tag_reader_read(catalog->reader, scratch, &reference);
    FOR_EACH_REF (const TagReading *reading, readings) {
        const Version *version = reading->facts.version;
        if (reading->rule->kind == TAG_MOVING ? !tag_reading_is_open(reading) && !short_releases
                                              : version && !version_has_odd_ending(version))
            return true;
    }
    return false;
}

static bool is_short(const Version *version)
{
    return version && version->release.count < 3;
}

static bool is_stray(const Catalog *catalog, const char *tag)
{
    return strings_contain_sorted(&catalog->strays, tag);
}

/* A dotted date that a rule explains is no release of a project whose versions are unlike it. */
static bool is_unlike_dated_build(const Catalog *catalog, const char *tag, const Version *guess,
                                  const ReleaseQuery *query)
{
    const Version *bound = bound_of(query);
    const char *format;
    return bound && strlen(bound->major) < strlen(guess->major) && !is_stray(catalog, tag) &&
           tag_date_at(guess->text, guess->text, &format);
}

static int shortest_first(const void *left_item, const void *right_item)
{
    const char *left = *(const char *const *)left_item;
    const char *right = *(const char *const *)right_item;
    int order = (int)strlen(left) - (int)strlen(right);
    return order ? order : tag_compare_naturally(right, left);
}

static void sort_names(Strings *tags)
{
    if (tags->count > 1)
        qsort(tags->items, tags->count, sizeof(const char *), shortest_first);
}

static int highest_first(const void *left, const void *right)
{
    return version_compare(((const Hint *)right)->version, ((const Hint *)left)->version);
}

static Hints find_hints(const Catalog *catalog, const ReleaseQuery *query)
{
    Arena *arena = catalog->arena;
    Hints hints = {0};
    Table places = {0};
    FOR_EACH (const char *tag, catalog->tags) {
        if (tag_is_bookkeeping(tag) ||
            (query->only_new && strings_contain_sorted(&catalog->first_tags, tag)))
            continue;
        Arena scratch = {0};
        const Version *guess = guess_version(&scratch, catalog->plan->versions, tag);
        if (guess && is_plausible(guess, query) &&
            !is_unlike_dated_build(catalog, tag, guess, query) &&
            !is_plain(catalog, &scratch, tag, is_short(bound_of(query)))) {
            size_t *place = table_get(&places, guess->text);
            if (!place) {
                guess = guess_version(arena, catalog->plan->versions, tag);
                place = ARENA_NEW(arena, size_t);
                *place = hints.count;
                table_put(arena, &places, guess->text, place);
                VEC_PUSH(arena, &hints, (Hint){.version = guess});
            }
            strings_push(arena, &hints.items[*place].tags, tag);
        }
        arena_free(&scratch);
    }
    FOR_EACH_REF (Hint *hint, hints)
        sort_names(&hint->tags);
    if (hints.count > 1)
        qsort(hints.items, hints.count, sizeof(Hint), highest_first);
    return hints;
}

Hints renamed_hints(const Catalog *catalog, const ReleaseQuery *query)
{
    History *history = catalog->history;
    const char *key = arena_format(catalog->arena, "hints in %p %s %s %d", (const void *)catalog,
                                   query->above ? query->above->text : "",
                                   query->below ? query->below->text : "", query->only_new);
    Hints *known = table_get(&history->conclusions, key);
    if (!known) {
        known = ARENA_NEW(catalog->arena, Hints);
        *known = find_hints(catalog, query);
        table_put(catalog->arena, &history->conclusions, key, known);
    }
    return *known;
}

/* Evidence */

/* A release from before a lane had an input stands for its default. */
static bool lacks_an_answer(const Catalog *catalog, const Lane *today, const Lane *then)
{
    FOR_EACH (TextPair answer, catalog->run->facts.answers) {
        const LaneInput *input = lane_input(today, answer.key);
        if (input && !lane_input(then, answer.key) && !text_equal(answer.text, input->fallback))
            return true;
    }
    return false;
}

static const Version *version_by_plan(const Catalog *catalog, const OwnPlan *own, const char *tag)
{
    Catalog then = *catalog;
    then.plan = own->plan;
    then.reader = own->reader;
    then.releases = (Releases){0};
    then.by_spelling = (Table){0};
    then.tags = (Strings){0};
    Releases proposed = catalog_read_name(&then, tag);
    FOR_EACH (const Release *release, proposed)
        if (release->variant->lane == own->lane && release_proof(&then, release) == PROOF_STAMPED)
            return release_version(&then, release);
    return NULL;
}

const Version *renamed_version(const Catalog *catalog, const Lane *lane, const char *tag)
{
    const Plan *plan = catalog->run->plan;
    Stamps stamps = inspection_stamps(history_look(catalog, tag, INSPECT_SAMPLE));
    Owner owner = stamps_owner(&stamps, plan, lane->variants.items);
    if (!stamps.lane || owner == OWNER_OTHER_PROJECT || stamps_name_other_spec(&stamps, plan))
        return NULL;
    const OwnPlan *own = own_plan_as_lane(catalog->history, &stamps, lane);
    if (own)
        return lacks_an_answer(catalog, lane, own->lane) ? NULL
                                                         : version_by_plan(catalog, own, tag);
    /* A stamp does not say that the image was promoted. */
    return owner == OWNER_THIS_LANE && !lane->from ? stamps_named_by(catalog, &stamps, tag) : NULL;
}

static bool is_named_today(const Catalog *catalog, const Lane *lane, const Version *version)
{
    Releases named = catalog_named(catalog, version);
    FOR_EACH (const Release *release, named)
        if (release->variant->lane == lane && !release->ambiguous && !release->rivalled)
            return true;
    return false;
}

static bool may_claim(const Catalog *catalog, const ReleaseQuery *query, const Version *version)
{
    return lane_may_release(query->variant->lane, version) && release_query_gives(query, version) &&
           (!query->claiming ||
            catalog_surely_gives(catalog, query->variant, version, query->claiming));
}

static bool is_worth_reading(const Catalog *catalog, const ReleaseQuery *query, const Hint *hint)
{
    const Version *guess = hint->version;
    return may_be_sibling(guess, query->above) || may_be_sibling(guess, query->below) ||
           (may_claim(catalog, query, guess) &&
            !catalog_says_withdrawn(catalog, query->variant->lane, guess) &&
            !is_named_today(catalog, query->variant->lane, guess));
}

Versions renamed_confirm(const Catalog *catalog, const ReleaseQuery *query, const Hint *hint)
{
    Versions versions = {0};
    size_t count = is_worth_reading(catalog, query, hint) ? hint->tags.count : 0;
    for (size_t i = 0; i < count && i < NAMES_READ_OF_A_HINT; i++) {
        const Version *version =
            renamed_version(catalog, query->variant->lane, hint->tags.items[i]);
        if (version && is_between(version, query) && may_claim(catalog, query, version))
            VEC_PUSH(catalog->arena, &versions, version);
    }
    return versions;
}

const Version *renamed_find(const Catalog *catalog, const ReleaseQuery *query)
{
    History *history = catalog->history;
    Hints hints = renamed_hints(catalog, query);
    size_t unanswered = history->unanswered;
    size_t read[2] = {0}; /* so that what a rule explains does not crowd out the rest */
    const Version *highest = NULL;
    for (size_t i = 0; i < hints.count && !highest && history->unanswered == unanswered; i++) {
        const Hint *hint = &hints.items[i];
        bool stray = is_stray(catalog, hint->tags.items[0]);
        if (read[stray] == HINTS_READ_LIMIT || !is_worth_reading(catalog, query, hint))
            continue;
        read[stray]++;
        Versions versions = renamed_confirm(catalog, query, hint);
        FOR_EACH (const Version *version, versions)
            if ((!highest || version_compare(version, highest) > 0) &&
                !history_is_withdrawn(catalog, version))
                highest = version;
    }
    return history->unanswered == unanswered ? highest : NULL;
}

Strings renamed_builds(const Catalog *catalog, const Version *version)
{
    Arena scratch = {0};
    const char *spelled = tag_spelling(&scratch, version->text);
    Strings tags = {0};
    FOR_EACH (const char *tag, catalog->tags)
        if (tag_names_version(tag, spelled) && !tag_is_bookkeeping(tag) &&
            !is_plain(catalog, &scratch, tag, false))
            strings_push(catalog->arena, &tags, tag);
    arena_free(&scratch);
    sort_names(&tags);
    tags.count = tags.count < MISLEADING_NAME_LIMIT ? tags.count : MISLEADING_NAME_LIMIT;
    return tags;
}

bool renamed_is_out(const Catalog *catalog, const Lane *lane, const Version *version)
{
    Strings tags = renamed_builds(catalog, version);
    bool is_out = false;
    FOR_EACH (const char *tag, tags) {
        const Version *found = renamed_version(catalog, lane, tag);
        is_out |= found && text_equal(found->text, version->text);
    }
    return is_out;
}
