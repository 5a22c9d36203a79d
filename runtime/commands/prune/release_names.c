/* A release may be named like one of the lane's builds, as 2026.10.14 is. Today's rules tell so
 * only until its template changes, and a CI checkout has no earlier ones. So a name counts as a
 * release's if it is a version, with no word beside it that releases lack. No input or output. */
#include "runtime/commands/prune/snapshot.h"

#include <string.h>

#include "runtime/release/catalog.h"

static void add_words(Arena *arena, const char *text, Strings *words)
{
    while (*(text += strspn(text, TAG_SEPARATORS))) {
        size_t length = strcspn(text, TAG_SEPARATORS);
        strings_push(arena, words, arena_strndup(arena, text, length));
        text += length;
    }
}

static void add_fixed_words(Arena *arena, const Template *tag, Strings *words)
{
    for (size_t i = 0; i < tag->count; i++)
        if (tag->parts[i].kind == PART_TEXT)
            add_words(arena, tag_spelling(arena, tag->parts[i].text), words);
}

static void add_lane_words(Arena *arena, const Lane *lane, Strings *words)
{
    bool releases = lane_has_version(lane);
    FOR_EACH_REF (const Variant *variant, lane->variants) {
        add_words(arena, variant->name, words);
        FOR_EACH_REF (const Cell *cell, variant->cells)
            add_words(arena, cell->arch, words);
        FOR_EACH_REF (const TagRule *rule, variant->cells.items->tags)
            if (releases && rule->kind == TAG_PINNED)
                add_fixed_words(arena, &rule->tag, words);
    }
}

Table release_words(Arena *arena, const Plan *plan)
{
    Arena scratch = {0};
    Strings words = {0};
    strings_push(&scratch, &words, "v");
    FOR_EACH_REF (const Lane *lane, plan->lanes)
        add_lane_words(&scratch, lane, &words);
    Table known = {0};
    FOR_EACH (const char *word, words)
        if (!table_get(&known, word))
            table_add(arena, &known, arena_strdup(arena, word));
    arena_free(&scratch);
    return known;
}

/* Whether the tag has only the words of releases around that part of it. */
static bool stands_alone(const ClaimJudge *judge, Arena *scratch, const char *tag, const char *part,
                         size_t length)
{
    Strings words = {0};
    add_words(scratch, arena_strndup(scratch, tag, (size_t)(part - tag)), &words);
    add_words(scratch, part + length, &words);
    FOR_EACH (const char *word, words)
        if (!table_get(&judge->release_words, word))
            return false;
    return true;
}

static bool has_releases(const Plan *plan)
{
    FOR_EACH_REF (const Lane *lane, plan->lanes)
        if (lane_has_version(lane))
            return true;
    return false;
}

bool tag_is_like_release(const ClaimJudge *judge, Arena *scratch, const char *tag)
{
    if (!has_releases(judge->true_plan ? judge->true_plan : judge->plan))
        return false;
    for (const char *at = tag; *(at += strcspn(at, TEXT_DIGITS));) {
        size_t length = strspn(at, TEXT_DIGITS ".");
        if (memchr(at, '.', length - 1) && stands_alone(judge, scratch, tag, at, length))
            return true;
        at += length;
    }
    return false;
}

static bool spells_only(const ClaimJudge *judge, Arena *scratch, const char *tag,
                        const char *spelled)
{
    for (const char *at = tag; (at = strstr(at, spelled)); at++)
        if (stands_alone(judge, scratch, tag, at, strlen(spelled)))
            return true;
    return false;
}

/* Some tools label an image with its tag, whatever that is. */
static bool repeats_build_name(const ClaimJudge *judge, Arena *scratch, const TagClaim *claim,
                               const char *label)
{
    Strings words = {0};
    add_fixed_words(scratch, &claim->rule->tag, &words);
    FOR_EACH (const char *word, words)
        if (!text_is_made_of(word, TEXT_DIGITS) && !table_get(&judge->release_words, word) &&
            strstr(label, word))
            return true;
    return claim->commit && strstr(label, claim->commit);
}

/* Where no lane of today's spec has stamped the image, a mere label may be a release's too. */
static const Version *labelled_version(const Plan *plan, Arena *scratch, const Stamps *stamps,
                                       const Lane *builder)
{
    const Version *version = stamps_version(scratch, stamps, plan);
    Error ignored;
    if (!version && !builder && has_releases(plan))
        version = version_parse(scratch, plan->versions, stamps->version, &ignored);
    return version;
}

static const Version *labelled_release(const ClaimJudge *judge, Arena *scratch, const char *tag,
                                       const TagClaim *claim, const Stamps *stamps)
{
    if (!stamps->version)
        return NULL;
    const Plan *plan = judge->plan;
    const Lane *builder = stamps->lane ? plan_lane(plan, stamps->lane) : NULL;
    const char *spelled = tag_spelling(scratch, stamps->version + (*stamps->version == 'v'));
    /* A rule with {version} gives the lane's own builds such names. */
    bool is_own = builder && stamps_owner(stamps, plan, claim->variant) == OWNER_THIS_LANE;
    if (!*spelled || !strstr(tag, spelled) || (claim->version && (is_own || !stamps->lane)) ||
        (!stamps->lane && repeats_build_name(judge, scratch, claim, spelled)))
        return NULL;
    const Version *version = labelled_version(plan, scratch, stamps, builder);
    if (!version || spells_only(judge, scratch, tag, spelled))
        return version;
    /* An earlier template may have had more, as {version}-{commit:7} has. */
    bool begins = text_starts_with(tag + (*tag == 'v'), spelled) && tag_names_version(tag, spelled);
    return begins && version->release.count > 1 && !builder && !lane_has_version(judge->lane)
               ? version
               : NULL;
}

const char *claim_doubt_of_release(const ClaimJudge *judge, Arena *scratch, const char *tag,
                                   const TagClaim *claim, const Stamps *stamps)
{
    const Version *version = labelled_release(judge, scratch, tag, claim, stamps);
    if (version)
        return arena_format(judge->arena, "its image is labelled as release %s", version->text);
    if (claim->like_release && !stamps->lane)
        return "its image has no stamp, and a release might have such a name";
    return NULL;
}
