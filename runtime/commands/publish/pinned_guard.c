/* Names collide: 2026.10.15 is a date and a version, and 2.0 a series and a release. So a stamped
 * or moving tag may turn out to be some lane's pinned tag, which only its image can tell. */
#include "runtime/commands/publish/decide.h"

/* Before vspec, a series tag shared its image with a release of that series. */
static bool is_alias(const Snapshot *snapshot, const TagState *state, const Release *release)
{
    const Catalog *catalog = state->destination->catalog;
    return state->target->kind == TAG_MOVING &&
           (release_is_alias(catalog, release, NULL) ||
            release_is_alias(catalog, release, state_holding(snapshot, state, true).beside));
}

static const char *pinned_by_version(const Snapshot *snapshot, const TagState *state,
                                     bool overwrite)
{
    const Catalog *catalog = state->destination->catalog;
    const Version *own = snapshot->facts->version;
    Releases proposed = catalog_read_name(catalog, state->target->reference.tag);
    const Release *unproven = NULL;
    FOR_EACH (Release *release, proposed) {
        /* By digest, since another run may have moved the tag after it was first read. */
        release->tags.items[0].tag = state->digest;
        if (own && release_is_of(release, own) &&
            release->variant->lane == state->target->variant->lane)
            continue;
        Proof proof = release_proof(catalog, release);
        if (proof == PROOF_STAMPED)
            return arena_format(snapshot->arena, "it is the pinned tag of %s, in lane %s",
                                release->version->text, release->variant->lane->name);
        if (proof > PROOF_REFUTED && !overwrite && !is_alias(snapshot, state, release))
            unproven = release;
    }
    if (!unproven)
        return NULL;
    return arena_format(snapshot->arena,
                        "it may be the pinned tag of %s, and its image does not say; if it is not, "
                        "give --overwrite",
                        unproven->version->text);
}

/* A rule may pin a tag that names no version. */
static bool is_pinned_in_lane(const Snapshot *snapshot, const TagState *state, const char *lane)
{
    TagReadings readings =
        tag_reader_read(snapshot->history->reader, snapshot->arena, &state->target->reference);
    bool pinned = false;
    FOR_EACH_REF (const TagReading *reading, readings) {
        if (!text_equal(reading->variant->lane->name, lane))
            continue;
        if (reading->rule->kind != TAG_PINNED)
            return false;
        pinned |= !reading->version_text;
    }
    return pinned;
}

/* Whatever today's templates say, another lane's image under the name of its own version is that
 * release. */
static const char *pinned_by_stamp(const Snapshot *snapshot, const TagState *state)
{
    Arena *arena = snapshot->arena;
    const Target *target = state->target;
    Holding holding = state_holding(snapshot, state, false);
    const char *lane = holding.stamps.lane;
    if (!lane || text_equal(lane, target->variant->lane->name) || holding.stamps.inputs)
        return NULL;
    const Version *own = snapshot->facts->version;
    bool named =
        holding.version && template_facts(&target->rule->tag) &&
        !(own && version_compare(own, holding.version) == 0) &&
        tag_names_version(target->reference.tag, tag_spelling(arena, holding.version->text));
    if (!named && !is_pinned_in_lane(snapshot, state, lane))
        return NULL;
    return arena_format(arena, "it is a pinned tag of lane %s",
                        text_printable(arena, lane, TAG_LENGTH_LIMIT));
}

static const char *pinned_by_earlier_rule(const Snapshot *snapshot, const TagState *state,
                                          bool overwrite)
{
    Holding holding = state_holding(snapshot, state, false);
    const Version *own = snapshot->facts->version;
    if (!holding_was_pinned_as(state->destination->catalog, &holding,
                               state->target->reference.tag) ||
        (overwrite && own && version_compare(own, holding.version) == 0))
        return NULL;
    return arena_format(snapshot->arena, "it is the pinned tag of %s, by an earlier rule",
                        holding.version->text);
}

static bool lane_takes_images_of(const Plan *plan, const Lane *lane, const char *builder)
{
    for (size_t hops = 0; lane && hops <= plan->lanes.count; hops++) {
        if (text_equal(lane->name, builder))
            return true;
        lane = plan_lane(plan, lane->from);
    }
    return false;
}

/* A reused image has the stamps of whichever run built it. */
static bool may_hold(const Snapshot *snapshot, const TagState *state, const Holding *holding,
                     const TagReading *reading)
{
    if (holding->stamps.inputs)
        return variant_is_reusable(reading->variant) &&
               !(reading->version_text && template_has(&state->target->rule->tag, PART_MAJOR));
    return lane_takes_images_of(snapshot->plan, reading->variant->lane, holding->stamps.lane) &&
           (!reading->version_text ||
            (holding->version && text_equal(tag_spelling(snapshot->arena, holding->version->text),
                                            reading->version_text)));
}

/* The catalog has only the releases of this run's answers. */
static const char *pinned_by_answer(const Snapshot *snapshot, const TagState *state)
{
    TagReadings readings =
        tag_reader_read(snapshot->history->reader, snapshot->arena, &state->target->reference);
    FOR_EACH_REF (const TagReading *reading, readings) {
        if (reading->rule->kind != TAG_PINNED || !reading->facts.answers.count ||
            tag_reading_rival(&readings, reading))
            continue;
        Holding holding = state_holding(snapshot, state, false);
        TextPair answer = reading->facts.answers.items[0];
        if (may_hold(snapshot, state, &holding, reading))
            return arena_format(snapshot->arena, "it is a pinned tag of lane %s, for %s=%s",
                                reading->variant->lane->name, answer.key, answer.text);
    }
    return NULL;
}

static bool has_pinned_reading(const Snapshot *snapshot, const TagState *state)
{
    TagReadings readings =
        tag_reader_read(snapshot->history->reader, snapshot->arena, &state->target->reference);
    FOR_EACH_REF (const TagReading *reading, readings)
        if (reading->rule->kind == TAG_PINNED)
            return true;
    return false;
}

const char *state_is_pinned_elsewhere(const Snapshot *snapshot, const TagState *state,
                                      bool overwrite)
{
    if (!state->digest || state_is_current(state) ||
        !(template_facts(&state->target->rule->tag) || has_pinned_reading(snapshot, state)))
        return NULL;
    const char *reason = pinned_by_version(snapshot, state, overwrite);
    if (!reason)
        reason = pinned_by_stamp(snapshot, state);
    if (!reason)
        reason = pinned_by_answer(snapshot, state);
    return reason ? reason : pinned_by_earlier_rule(snapshot, state, overwrite);
}
