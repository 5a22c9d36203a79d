/* Names collide: 2026.10.15 is a date and a version, and 2.0 a series and a release. So a stamped
 * or moving tag may turn out to be some lane's pinned tag, which only its image can tell. */
#include "runtime/commands/publish/decide.h"

/* Before vspec, a series tag shared its image with a release of that series. */
static bool is_alias(const Snapshot *snapshot, const TagState *state, const Release *release)
{
    const Catalog *catalog = state->destination->catalog;
    return state->target->kind == TAG_MOVING &&
           (release_is_alias(catalog, release, NULL) ||
            release_is_alias(catalog, release, state_holding(snapshot, state, true).beside) ||
            (!release_stamps(catalog, release).lane && release_is_series_tag(catalog, release)));
}

static const char *describe_unproven(const Snapshot *snapshot, const Release *release)
{
    return arena_format(snapshot->arena,
                        "it may be the pinned tag of %s, and its image does not say; if it is not, "
                        "give --overwrite",
                        release->version->text);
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
    return unproven ? describe_unproven(snapshot, unproven) : NULL;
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

/* A release may have gone out with its candidate's images. */
static bool names_version_of(const TagState *state, const Holding *holding)
{
    const Catalog *catalog = state->destination->catalog;
    const char *tag = state->target->reference.tag;
    const Version *version = holding->version;
    return version && (stamps_named_by(catalog, &holding->stamps, tag) ||
                       (!target_is_series(state->target) && tag_names_version(tag, version->core)));
}

/* Whatever today's templates say, another lane's image under the name of its own version is that
 * release. A series tag on the image of a lane that is gone is this lane's, under an earlier name.
 */
static const char *pinned_by_stamp(const Snapshot *snapshot, const TagState *state)
{
    Arena *arena = snapshot->arena;
    const Target *target = state->target;
    Holding holding = state_holding(snapshot, state, false);
    const char *lane = holding.stamps.lane;
    if (!lane || text_equal(lane, target->variant->lane->name) ||
        (target_is_series(target) && (holding.stamps.inputs || !plan_lane(snapshot->plan, lane))))
        return NULL;
    const Version *own = snapshot->facts->version;
    bool named = template_facts(&target->rule->tag) && names_version_of(state, &holding) &&
                 !(own && version_has_same_numbers(own, holding.version));
    if (!named && (holding.stamps.inputs || !is_pinned_in_lane(snapshot, state, lane)))
        return NULL;
    return arena_format(arena, "it is a pinned tag of lane %s",
                        text_printable(arena, lane, TAG_LENGTH_LIMIT));
}

/* `overwrite` gives up the tags of the run's own version, as it does under today's rules. */
static const char *pinned_by_earlier_rule(const Snapshot *snapshot, const TagState *state,
                                          bool overwrite)
{
    const Catalog *catalog = state->destination->catalog;
    const Target *target = state->target;
    Stamps stamps = inspection_stamps(state_sample(state));
    const Version *version = stamps_named_by(catalog, &stamps, target->reference.tag);
    const Version *own = snapshot->facts->version;
    bool is_own = own && version && version_compare(own, version) == 0;
    if (!version || (is_own && (overwrite || !target_is_series(target))) ||
        !stamps_were_pinned_as(catalog, &stamps, target->reference.tag))
        return NULL;
    return arena_format(snapshot->arena, "it is the pinned tag of %s, by an earlier rule",
                        version->text);
}

/* A leading "v" comes and goes. So a name without a stamp may be a release that today's rule would
 * spell otherwise, unless that spelling is there too. */
static const char *pinned_when_respelled(const Snapshot *snapshot, const TagState *state)
{
    const Catalog *catalog = state->destination->catalog;
    const char *other = tag_respelled(snapshot->arena, state->target->reference.tag);
    if (!other || target_is_series(state->target) || catalog_has_tag(catalog, other))
        return NULL;
    Releases proposed = catalog_read_name(catalog, other);
    FOR_EACH (Release *release, proposed) {
        release->tags.items[0].tag = state->digest;
        if (release->version->release.count > 2 &&
            release_proof(catalog, release) > PROOF_REFUTED &&
            !release_stamps(catalog, release).lane)
            return describe_unproven(snapshot, release);
    }
    return NULL;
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
               !(reading->version_text && target_is_series(state->target));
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
    if (!reason && !overwrite)
        reason = pinned_when_respelled(snapshot, state);
    return reason ? reason : pinned_by_earlier_rule(snapshot, state, overwrite);
}
