/* A release may be named like one of the lane's builds, as 2026.10.14 is. Today's rules tell so
 * only until its template changes, and a CI checkout has no earlier ones. No input or output. */
#include "runtime/commands/prune/snapshot.h"

#include <string.h>

#include "runtime/release/catalog.h"

static Strings fixed_words(Arena *arena, const Template *tag)
{
    Strings words = {0};
    for (size_t i = 0; i < tag->count; i++) {
        const char *text = tag->parts[i].kind == PART_TEXT ? tag->parts[i].text : "";
        while (*(text += strspn(text, TAG_SEPARATORS))) {
            size_t length = strcspn(text, TAG_SEPARATORS);
            strings_push(arena, &words, arena_strndup(arena, text, length));
            text += length;
        }
    }
    return words;
}

/* A "v" before the version comes and goes. */
static bool has_all_words(Arena *arena, const TagRule *rule, const Strings *wanted)
{
    Strings words = fixed_words(arena, &rule->tag);
    FOR_EACH (const char *word, *wanted)
        if (!text_equal(word, "v") && !strings_contain(&words, word))
            return false;
    return true;
}

static bool lane_pins_with(Arena *arena, const Lane *lane, const Strings *words)
{
    FOR_EACH_REF (const Variant *variant, lane->variants)
        FOR_EACH_REF (const TagRule *rule, variant->cells.items->tags)
            if (rule->kind == TAG_PINNED && has_all_words(arena, rule, words))
                return true;
    return false;
}

bool reading_is_like_release(const ClaimJudge *judge, const TagReading *reading)
{
    if (!reading->date || !strchr(reading->date, '.') ||
        !text_is_made_of(reading->date, TEXT_DIGITS ".") || reading->facts.commit ||
        reading->inputs || reading->version_text || tag_reading_is_open(reading))
        return false;
    Arena scratch = {0};
    Strings words = fixed_words(&scratch, &reading->rule->tag);
    bool alike = false;
    FOR_EACH_REF (const Lane *lane, judge->plan->lanes)
        alike = alike || (lane_has_version(lane) && lane_pins_with(&scratch, lane, &words));
    arena_free(&scratch);
    return alike;
}

/* Unless a lane of today's spec has stamped the image, its version label tells. */
static const Version *labelled_release(const ClaimJudge *judge, Arena *scratch, const char *tag,
                                       const Stamps *stamps)
{
    const Plan *plan = judge->plan;
    if (lane_has_version(judge->lane) || (stamps->lane && plan_lane(plan, stamps->lane)))
        return NULL;
    bool has_releases = false;
    FOR_EACH_REF (const Lane *lane, plan->lanes)
        has_releases |= lane_has_version(lane);
    const Version *version = stamps_version(scratch, stamps, plan);
    Error ignored;
    if (!version && has_releases && stamps->version)
        version = version_parse(scratch, plan->versions, stamps->version, &ignored);
    if (!version || version->release.count < 2)
        return NULL;
    const char *spelled = tag_spelling(scratch, stamps->version + (*stamps->version == 'v'));
    return text_starts_with(tag + (*tag == 'v'), spelled) && tag_names_version(tag, spelled)
               ? version
               : NULL;
}

const char *claim_doubt_of_release(const ClaimJudge *judge, const char *tag, const TagClaim *claim,
                                   const Stamps *stamps)
{
    Arena scratch = {0};
    const Version *version = labelled_release(judge, &scratch, tag, stamps);
    const char *doubt = NULL;
    if (version)
        doubt = arena_format(judge->arena, "its image is labelled as release %s", version->text);
    else if (claim->like_release && !stamps->lane)
        doubt = "its image has no stamp, and a release might have such a name";
    arena_free(&scratch);
    return doubt;
}
