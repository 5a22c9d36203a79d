#include "runtime/release/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "common/pattern.h"

/* What was released with another answer is another product, as another variant's images are. */
static bool proposes_release(Arena *arena, const Catalog *catalog, const TagReading *reading)
{
    FOR_EACH (TextPair answer, reading->facts.answers) {
        const char *own = facts_answer(&catalog->run->facts, answer.key);
        own = own ? own : lane_input(reading->variant->lane, answer.key)->fallback;
        if (own && !text_equal(tag_spelling(arena, own), answer.text))
            return false;
    }
    return reading->rule->kind == TAG_PINNED && reading->version_text;
}

static const char *build_of(Arena *arena, const TagReading *reading)
{
    Strings told = {0};
    if (reading->date)
        strings_push(arena, &told, reading->date);
    FOR_EACH_FACT (row)
        if (row->member && !(row->traits & TRAIT_PINS) && fact_text(&reading->facts, row))
            strings_push(arena, &told, fact_text(&reading->facts, row));
    FOR_EACH (TextPair answer, reading->facts.answers)
        if (*answer.text)
            strings_push(arena, &told, answer.text);
    return told.count ? strings_join(arena, &told, " ") : "";
}

static Releases *spelled_alike(Arena *arena, Table *by_spelling, const char *spelled)
{
    Releases *named = table_get(by_spelling, spelled);
    if (!named) {
        named = ARENA_NEW(arena, Releases);
        table_put(arena, by_spelling, arena_strdup(arena, spelled), named);
    }
    return named;
}

static Release *release_for(Arena *arena, Table *known, const TagReading *reading,
                            const Version *version, const char *build)
{
    bool by_label = version != reading->facts.version;
    const char *key =
        arena_format(arena, "%p %s %s", (const void *)reading->variant, version->text, build);
    Release *release = table_get(known, key);
    if (release)
        return release;

    Error ignored;
    release = ARENA_NEW(arena, Release);
    *release = (Release){.version = version_parse(arena, version->scheme, version->text, &ignored),
                         .spelled = arena_strdup(arena, reading->version_text),
                         .build = arena_strdup(arena, build),
                         .variant = reading->variant,
                         .by_label = by_label};
    table_put(arena, known, key, release);
    return release;
}

static void note_other_readings(Release *release, const TagReadings *readings)
{
    FOR_EACH_REF (const TagReading *other, *readings) {
        /* A rebuild's moving tags are those of the lane that it rebuilds. */
        const Lane *lane = other->variant->lane;
        if (lane != release->variant->lane &&
            !(other->rule->kind == TAG_MOVING && !tag_reading_is_open(other) &&
              text_equal(lane->rebuild, release->variant->lane->name))) {
            release->contested = true;
            release->rivalled |= other->rule->kind != TAG_PINNED && !tag_reading_is_open(other);
        } else if (other->rule->kind != TAG_PINNED) {
            release->ambiguous = true;
        }
    }
}

/* A rule such as {branch} matches nearly anything, so it does not explain a name. */
static bool any_explains(const TagReadings *readings)
{
    FOR_EACH_REF (const TagReading *reading, *readings)
        if (!tag_reading_is_open(reading))
            return true;
    return false;
}

/* Any one dash may stand for a "+": 1.0.0-rc.1-b7 is also 1.0.0+rc.1-b7, and 1.0.0-rc.1+b7. */
static Versions versions_read(Arena *arena, const TagReading *reading)
{
    Versions versions = {0};
    if (reading->facts.version)
        VEC_PUSH(arena, &versions, reading->facts.version);
    const Version *highest = reading->if_labelled;
    if (!highest)
        return versions;
    VEC_PUSH(arena, &versions, highest);
    char *trial = arena_strdup(arena, reading->version_text);
    for (char *dash = trial; (dash = strchr(dash, '-')); *dash++ = '-') {
        *dash = '+';
        Error ignored;
        const Version *other = text_equal(trial, highest->text)
                                   ? NULL
                                   : version_parse(arena, highest->scheme, trial, &ignored);
        if (other && text_equal(other->text, trial))
            VEC_PUSH(arena, &versions, other);
    }
    return versions;
}

/* False when no rule explains the tag. */
static bool propose(const Catalog *catalog, const char *tag, Table *known, Releases *releases)
{
    Arena *arena = catalog->arena;
    Arena scratch = {0};
    Reference reference = reference_with_tag(&catalog->name, tag);
    TagReadings readings = tag_reader_read(catalog->reader, &scratch, &reference);
    FOR_EACH_REF (const TagReading *reading, readings) {
        Versions versions = proposes_release(&scratch, catalog, reading)
                                ? versions_read(&scratch, reading)
                                : (Versions){0};
        FOR_EACH (const Version *version, versions) {
            Release *release =
                release_for(arena, known, reading, version, build_of(&scratch, reading));
            if (!release->tags.count)
                VEC_PUSH(arena, releases, release);
            VEC_PUSH(arena, &release->tags,
                     (PinnedTag){tag, reading->rule, arena_strdup(arena, reading->arch)});
            release->is_new |= !strings_contain_sorted(&catalog->first_tags, tag);
            note_other_readings(release, &readings);
        }
    }
    bool explained = any_explains(&readings);
    arena_free(&scratch);
    return explained;
}

/* 2.0.0 comes before 2.0, which is then its series tag. Builds go by their names here, the longer
 * number first. Their stamps have the last word. */
static int highest_first(const void *left_item, const void *right_item)
{
    const Release *left = *(Release *const *)left_item;
    const Release *right = *(Release *const *)right_item;
    int order = version_compare(right->version, left->version);
    if (!order)
        order = (int)right->version->release.count - (int)left->version->release.count;
    if (!order)
        order = (int)strlen(right->build) - (int)strlen(left->build);
    if (!order)
        order = strcmp(right->build, left->build);
    if (!order)
        order = strcmp(left->tags.items[0].tag, right->tags.items[0].tag);
    return order ? order : strcmp(left->variant->lane->name, right->variant->lane->name);
}

static void sort_releases(Releases *releases)
{
    if (releases->count > 1)
        qsort(releases->items, releases->count, sizeof(Release *), highest_first);
}

const char *tag_respelled(Arena *arena, const char *tag)
{
    bool has_v = *tag == 'v';
    if (!char_is_digit(tag[has_v]) || !strchr(tag, '.'))
        return NULL;
    return has_v ? tag + 1 : arena_format(arena, "v%s", tag);
}

static void propose_respelled(Catalog *catalog, const char *stray)
{
    const char *other = tag_respelled(catalog->arena, stray);
    Releases proposed = other ? catalog_read_name(catalog, other) : (Releases){0};
    FOR_EACH (Release *release, proposed) {
        FOR_EACH_REF (PinnedTag *pinned, release->tags)
            pinned->tag = stray;
        VEC_PUSH(catalog->arena, &catalog->respelled, release);
    }
}

void catalog_fill(Catalog *catalog, const Strings *tags)
{
    if (!catalog->is_listed)
        catalog->first_tags = *tags;
    catalog->is_listed = true;
    catalog->tags = *tags;
    catalog->releases = (Releases){0};
    catalog->strays = (Strings){0};
    Table known = {0};
    FOR_EACH (const char *tag, *tags) {
        if (marks_add(catalog->arena, catalog->marks, tag) ||
            text_starts_with(tag, HOLD_TAG_PREFIX))
            continue;
        if (!propose(catalog, tag, &known, &catalog->releases))
            strings_push(catalog->arena, &catalog->strays, tag);
    }
    catalog->respelled = (Releases){0};
    FOR_EACH (const char *stray, catalog->strays)
        propose_respelled(catalog, stray);
    sort_releases(&catalog->releases);
    sort_releases(&catalog->respelled);
    catalog->by_spelling = (Table){0};
    FOR_EACH (Release *release, catalog->releases) {
        Releases *named = spelled_alike(catalog->arena, &catalog->by_spelling, release->spelled);
        VEC_PUSH(catalog->arena, named, release);
    }
}

bool catalog_has_tag(const Catalog *catalog, const char *tag)
{
    return strings_contain_sorted(&catalog->tags, tag);
}

Releases catalog_named(const Catalog *catalog, const Version *version)
{
    const Releases *named =
        table_get(&catalog->by_spelling, tag_spelling(catalog->arena, version->text));
    return named ? *named : (Releases){0};
}

Releases catalog_read_name(const Catalog *catalog, const char *tag)
{
    Releases releases = {0};
    propose(catalog, tag, &(Table){0}, &releases);
    return releases;
}

static Targets targets_at(Arena *arena, Facts facts, const Variant *variant, const Version *version)
{
    if (version &&
        !(facts.git_tag && facts.version && text_equal(facts.version->text, version->text)))
        facts.git_tag = lane_git_tag_for(arena, variant->lane, version->text);
    facts.version = version;
    facts.absent &= ~(FactSet)FACT_VERSION;
    if (!facts.commit)
        facts.commit = "0000000000000000000000000000000000000000";
    if (!facts.build_number)
        facts.build_number = "0";
    if (!facts.date)
        facts.date = 1;

    /* A rule that is at fault for this version gives no target, and so claims nothing. */
    Outputs outputs = {0};
    outputs_of_variant(arena, variant, &(OutputScope){.facts = &facts}, &outputs);
    return outputs.published;
}

Targets version_targets(Arena *arena, const Facts *known, const Variant *variant,
                        const Version *version)
{
    return targets_at(arena, lane_complete_facts(arena, variant->lane, known), variant, version);
}

static Targets targets_here(Arena *arena, const Catalog *catalog, Targets all)
{
    Targets here = {0};
    FOR_EACH_REF (const Target *target, all)
        if (reference_same_repository(&target->reference, &catalog->name))
            VEC_PUSH(arena, &here, *target);
    return here;
}

Targets catalog_targets(const Catalog *catalog, const Variant *variant, const Version *version)
{
    return targets_here(catalog->arena, catalog,
                        version_targets(catalog->arena, &catalog->run->facts, variant, version));
}

bool catalog_gives(const Catalog *catalog, const Variant *variant, const Version *version,
                   const char *tag)
{
    Arena scratch = {0};
    Targets targets = targets_here(
        &scratch, catalog, version_targets(&scratch, &catalog->run->facts, variant, version));
    bool given = false;
    FOR_EACH_REF (const Target *target, targets)
        given |= target->kind == TAG_MOVING && text_equal(target->reference.tag, tag);
    arena_free(&scratch);
    return given;
}

static void keep_answers_in(Arena *arena, const Template *name, const Facts *facts, Facts *kept)
{
    for (size_t i = 0; i < name->count; i++) {
        const TemplatePart *part = &name->parts[i];
        if (part->kind == PART_ANSWER && facts_answer(facts, part->text))
            facts_set_answer(arena, kept, part->text, facts_answer(facts, part->text));
    }
}

/* A release is known to have had the answers that its repository and its pinned tags spell. Without
 * `release`, it is one that has all those tags. */
static TextPairs certain_answers(Arena *arena, const Facts *facts, const Variant *variant,
                                 const Release *release)
{
    Facts kept = {0};
    FOR_EACH_REF (const Cell *cell, variant->cells) {
        FOR_EACH_REF (const Template *repository, cell->publish)
            keep_answers_in(arena, repository, facts, &kept);
        FOR_EACH_REF (const TagRule *rule, cell->tags)
            if (!release && rule->kind == TAG_PINNED)
                keep_answers_in(arena, &rule->tag, facts, &kept);
    }
    for (size_t i = 0; release && i < release->tags.count; i++)
        keep_answers_in(arena, &release->tags.items[i].rule->tag, facts, &kept);
    return kept.answers;
}

/* A backport asks this of every higher release, so only the names are kept. */
static const Strings *claims_of(const Catalog *catalog, const Variant *variant,
                                const Version *version, const Release *release)
{
    Arena *arena = catalog->arena;
    Arena scratch = {0};
    Facts any_run = lane_complete_facts(&scratch, variant->lane, &catalog->run->facts);
    any_run.branch = NULL;
    any_run.answers = certain_answers(&scratch, &any_run, variant, release);
    Targets targets =
        targets_here(&scratch, catalog, targets_at(&scratch, any_run, variant, version));
    Strings *claims = ARENA_NEW(arena, Strings);
    FOR_EACH_REF (const Target *target, targets)
        if (target->kind == TAG_MOVING && target_follows_version(target))
            strings_push(arena, claims, arena_strdup(arena, target->reference.tag));
    arena_free(&scratch);
    return claims;
}

bool catalog_surely_gives(const Catalog *catalog, const Variant *variant, const Version *version,
                          const char *tag)
{
    return strings_contain(claims_of(catalog, variant, version, NULL), tag);
}

static bool begins_above(const Releases *releases, const Version *version)
{
    return releases->count && version_compare(releases->items[0]->version, version) > 0;
}

bool catalog_has_higher(const Catalog *catalog, const Version *version)
{
    return begins_above(&catalog->releases, version) || begins_above(&catalog->respelled, version);
}

bool catalog_has_other_claimant(const Catalog *catalog, const Lane *lane, const Version *version,
                                const char *tag)
{
    FOR_EACH (Release *release, catalog->releases) {
        if (version_compare(release->version, version) <= 0)
            break;
        if (release->variant->lane != lane &&
            !marks_say_withdrawn(catalog->marks, release->version) &&
            release_claims(catalog, release, tag))
            return true;
    }
    return false;
}

bool release_is_of(const Release *release, const Version *version)
{
    return text_equal(release->version->text, version->text);
}

bool release_claims(const Catalog *catalog, Release *release, const char *tag)
{
    if (!release->claims)
        release->claims = claims_of(catalog, release->variant, release->version, release);
    return strings_contain(release->claims, tag);
}

static bool same_rule(Arena *arena, const TagRule *left, const TagRule *right)
{
    return text_equal(template_source(arena, &left->tag), template_source(arena, &right->tag));
}

static bool same_arch(const PinnedTag *pinned, const Target *target)
{
    if (target->cells.count == 1 && pinned->arch)
        return text_equal(pinned->arch, target->cells.items[0]->arch);
    return !pinned->arch && !target->per_arch;
}

bool release_has_tag(const Release *release, const char *tag)
{
    FOR_EACH_REF (const PinnedTag *pinned, release->tags)
        if (text_equal(pinned->tag, tag))
            return true;
    return false;
}

const char *release_broadest_tag(const Release *release)
{
    FOR_EACH_REF (const PinnedTag *pinned, release->tags)
        if (!pinned->arch)
            return pinned->tag;
    return release->tags.items[0].tag;
}

const char *release_pinned_tag(const Catalog *catalog, const Release *release, const Target *target)
{
    /* With a commit or a date in it, the tag's name cannot be worked out from the version. */
    bool by_name = target_follows_version(target);
    FOR_EACH_REF (const PinnedTag *pinned, release->tags)
        if (by_name ? text_equal(pinned->tag, target->reference.tag)
                    : same_arch(pinned, target) &&
                          same_rule(catalog->arena, pinned->rule, target->rule))
            return pinned->tag;
    return NULL;
}

bool release_is_listed_whole(const Catalog *catalog, const Release *release)
{
    Targets targets = catalog_targets(catalog, release->variant, release->version);
    FOR_EACH_REF (const Target *target, targets) {
        if (!target_is_versioned(target) || release_pinned_tag(catalog, release, target))
            continue;
        FOR_EACH_REF (const PinnedTag *pinned, release->tags)
            if (same_rule(catalog->arena, pinned->rule, target->rule))
                return false;
    }
    return true;
}

/* The digits and dots just before the pattern's first star, where they begin a version. */
static bool pattern_admits(const char *pattern, const Version *version)
{
    const char *end = pattern + strcspn(pattern, "*");
    const char *start = end;
    while (start > pattern && strchr(TEXT_DIGITS ".", start[-1]))
        start--;
    bool begins_version =
        char_is_digit(*start) && strcspn(pattern, TEXT_DIGITS) == (size_t)(start - pattern);
    return !begins_version || strncmp(version->text, start, (size_t)(end - start)) == 0;
}

static bool is_excepted(const Lane *lane, const Trigger *trigger, const Version *version)
{
    Arena scratch = {0};
    bool excepted =
        trigger->except.count &&
        patterns_match(&trigger->except, lane_git_tag_for(&scratch, lane, version->text));
    arena_free(&scratch);
    return excepted;
}

bool lane_may_release(const Lane *lane, const Version *version)
{
    bool restricted = false;
    FOR_EACH_REF (const Trigger *trigger, lane->triggers) {
        if (!trigger_has_git_tag(trigger))
            continue;
        restricted = true;
        if (is_excepted(lane, trigger, version))
            continue;
        if (!trigger->patterns.count)
            return true;
        FOR_EACH (const char *pattern, trigger->patterns)
            if (pattern_admits(without_prefix(pattern, trigger->prefix), version))
                return true;
    }
    return !restricted;
}

bool version_has_odd_ending(const Version *version)
{
    const char *ending = strchr(version->text, '-');
    return ending && (!version_is_usual_prerelease(version) || strchr(ending + 1, '-'));
}

bool tag_names_version(const char *tag, const char *spelled)
{
    for (const char *at = tag; (at = strstr(at, spelled)) != NULL; at++) {
        const char *end = at + strlen(spelled);
        bool starts = at == tag || !(char_is_digit(at[-1]) || at[-1] == '.');
        if (starts && !char_is_alnum(*end) && *end != '.')
            return true;
    }
    return false;
}

const Target *targets_find(const Targets *targets, const Reference *reference)
{
    FOR_EACH_REF (const Target *target, *targets)
        if (text_equal(target->reference.tag, reference->tag) &&
            reference_same_repository(&target->reference, reference))
            return target;
    return NULL;
}

bool target_is_versioned(const Target *target)
{
    return target->kind == TAG_PINNED && tag_kind_of(&target->rule->tag) == TAG_PINNED;
}

bool target_is_series(const Target *target)
{
    return target->kind == TAG_MOVING && template_has(&target->rule->tag, PART_MAJOR);
}

bool target_follows_version(const Target *target)
{
    FactSet allowed = FACT_VERSION | (target->kind == TAG_MOVING ? FACT_ANSWERS : 0U);
    return (template_facts(&target->rule->tag) & ~allowed) == 0;
}
