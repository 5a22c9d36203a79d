/* The moving tags that a rollback leaves on withdrawn versions. Today's spec may not have them. */
#include <string.h>

#include "runtime/commands/publish/decide.h"
#include "runtime/release/renamed.h"

enum {
    PLANS_READ_LIMIT = 20,
    STRAYS_READ_LIMIT = 40
};

typedef struct {
    const Snapshot *snapshot;
    Catalog *catalog;
    Table seen;
    Table series; /* of the withdrawn versions */
    Strings left;
} Leftovers;

/* Placing an image takes a pass over all releases, so the likeliest one is tried first. */
static bool may_be_left(Catalog *catalog, MovingTag tag, const Inspection *sample,
                        const Version *version)
{
    const Lane *lane = tag.variant->lane;
    size_t unanswered = catalog->history->unanswered;
    const Release *release =
        inspection_stamps(sample).lane ? NULL : release_latest_build(catalog, tag.variant, version);
    const Inspection *pinned = release ? release_sample(catalog, release) : NULL;
    if (catalog->history->unanswered != unanswered)
        return false;
    if (pinned && samples_share_image(sample, pinned))
        return catalog_says_withdrawn(catalog, lane, version);
    Holding holding = holding_of(tag, sample, catalog, version);
    return holding.version ? catalog_says_withdrawn(catalog, lane, holding.version)
                           : lane_may_release(lane, version);
}

static void look_for_leftovers(Leftovers *leftovers, const Lane *lane, const Version *version,
                               const Facts *facts)
{
    const Snapshot *snapshot = leftovers->snapshot;
    Catalog *catalog = leftovers->catalog;
    Arena scratch = {0};
    FOR_EACH_REF (const Variant *variant, lane->variants) {
        Targets targets = version_targets(&scratch, facts, variant, version);
        FOR_EACH_REF (const Target *target, targets) {
            if (target->kind != TAG_MOVING || !target_follows_version(target) ||
                !reference_same_repository(&target->reference, &catalog->name) ||
                table_get(&leftovers->seen, target->reference.tag))
                continue;
            const char *tag = arena_strdup(snapshot->arena, target->reference.tag);
            table_add(snapshot->arena, &leftovers->seen, tag);
            const Inspection *sample = history_look(catalog, tag, INSPECT_SAMPLE);
            if (sample && inspection_holds_image(sample) &&
                may_be_left(catalog, (MovingTag){catalog, variant, tag}, sample, version))
                strings_push(snapshot->arena, &leftovers->left, tag);
        }
    }
    arena_free(&scratch);
}

static void look_for_other_answers(Leftovers *leftovers, const Version *version)
{
    const Catalog *catalog = leftovers->catalog;
    Arena scratch = {0};
    const char *spelled = tag_spelling(&scratch, version->text);
    FOR_EACH (const char *tag, catalog->tags) {
        if (!tag_names_version(tag, spelled))
            continue;
        Reference reference = reference_with_tag(&catalog->name, tag);
        TagReadings readings = tag_reader_read(catalog->reader, &scratch, &reference);
        FOR_EACH_REF (const TagReading *reading, readings) {
            Facts facts = *leftovers->snapshot->facts;
            facts.answers = reading->facts.answers;
            if (facts.answers.count && text_equal(reading->version_text, spelled))
                look_for_leftovers(leftovers, reading->variant->lane, version, &facts);
        }
    }
    arena_free(&scratch);
}

/* A mark holds for every lane of its product, and every answer. */
static void look_in_plan(Leftovers *leftovers, const Plan *plan, const Version *version)
{
    FOR_EACH_REF (const Lane *lane, plan->lanes)
        if (lane_has_version(lane))
            look_for_leftovers(leftovers, lane, version, leftovers->snapshot->facts);
}

static void look_in_own_plan(Leftovers *leftovers, const Version *version)
{
    const Snapshot *snapshot = leftovers->snapshot;
    FOR_EACH_REF (const Lane *lane, snapshot->plan->lanes) {
        bool releases = lane_has_version(lane) && !lane_follows_releases(lane) &&
                        lane_may_release(lane, version);
        const OwnPlan *own = releases ? own_plan_of(snapshot->history, lane, version) : NULL;
        if (own)
            look_in_plan(leftovers, own->plan, version);
    }
}

/* Each build of a version may have had a plan of its own. */
static void look_in_plans_of_builds(Leftovers *leftovers, const Version *version)
{
    const Catalog *catalog = leftovers->catalog;
    Strings tags = renamed_builds(catalog, version);
    Releases named = catalog_named(catalog, version);
    Table builds = {0};
    FOR_EACH (const Release *release, named)
        if (builds.count < PLANS_READ_LIMIT && table_add(catalog->arena, &builds, release->build))
            strings_push(catalog->arena, &tags, release_broadest_tag(release));
    for (size_t i = 0; tags.count > 1 && i < tags.count; i++) {
        Stamps stamps = inspection_stamps(history_look(catalog, tags.items[i], INSPECT_SAMPLE));
        const OwnPlan *own = own_plan_at(catalog->history, &stamps);
        if (own)
            look_in_plan(leftovers, own->plan, version);
    }
}

static bool is_stem(const Leftovers *leftovers, const char *name)
{
    return table_get(&leftovers->seen, name) ||
           table_get(&leftovers->series, name + (*name == 'v'));
}

static bool has_known_stem(const Leftovers *leftovers, Arena *scratch, const char *tag)
{
    for (const char *end = tag; (end = strchr(end + 1, '-')) != NULL;)
        if (is_stem(leftovers, arena_strndup(scratch, tag, (size_t)(end - tag))))
            return true;
    return is_stem(leftovers, tag);
}

/* Such as latest-slim or 2.1, which a rollback may have moved before their rule was dropped. */
static void look_among_strays(Leftovers *leftovers, const Versions *withdrawn)
{
    const Catalog *catalog = leftovers->catalog;
    FOR_EACH (const Version *version, *withdrawn)
        table_add(catalog->arena, &leftovers->series,
                  arena_format(catalog->arena, "%s.%s", version->major, version->minor));
    Arena scratch = {0};
    size_t read = 0;
    FOR_EACH (const char *tag, catalog->strays) {
        if (table_get(&leftovers->seen, tag) || !has_known_stem(leftovers, &scratch, tag))
            continue;
        if (read++ == STRAYS_READ_LIMIT)
            break;
        Stamps stamps = inspection_stamps(history_look(catalog, tag, INSPECT_SAMPLE));
        const Version *version = stamps_version(&scratch, &stamps, catalog->plan);
        if (version && !stamps.inputs && !stamps_named_by(catalog, &stamps, tag) &&
            catalog_says_withdrawn(catalog, NULL, version))
            strings_push(catalog->arena, &leftovers->left, tag);
    }
    arena_free(&scratch);
}

Strings tags_left_on(const Snapshot *snapshot, const Destination *destination,
                     const Versions *withdrawn)
{
    Leftovers leftovers = {snapshot, .catalog = destination->catalog};
    FOR_EACH (const TagState *state, destination->states)
        if (state->wanted.manifest)
            table_add(snapshot->arena, &leftovers.seen, state->target->reference.tag);
    FOR_EACH (const Version *version, *withdrawn)
        look_in_plan(&leftovers, snapshot->plan, version);

    /* The spec may have lost a variant or a tag since. Those that an earlier rollback withdrew had
     * their tags named then, apart from the highest, in case it was interrupted. */
    Marks earlier = {.product = destination->catalog->marks->product};
    FOR_EACH (const char *tag, destination->catalog->first_tags)
        marks_add(snapshot->arena, &earlier, tag);
    size_t plans_read = 0;
    FOR_EACH (const Version *version, *withdrawn) {
        if (plans_read == PLANS_READ_LIMIT ||
            (plans_read && marks_say_withdrawn(&earlier, version)))
            continue;
        plans_read++;
        look_in_own_plan(&leftovers, version);
        look_in_plans_of_builds(&leftovers, version);
        look_for_other_answers(&leftovers, version);
    }
    if (withdrawn->count)
        look_among_strays(&leftovers, withdrawn);
    return leftovers.left;
}
