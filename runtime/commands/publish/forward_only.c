/* Tags only move forward. An index and its per-arch tags are judged together, as a family: first by
 * the images that they hold, and then by the higher releases that they do not hold yet. */
#include "runtime/commands/publish/decide.h"

#include "common/clock.h"

typedef struct {
    const Snapshot *snapshot;
    bool overwrite;
    TagStates states; /* the index first */
    const TagState *first;
    const Variant *variant;
    const Version *version; /* the run's, where that is what orders this tag */
} Family;

static Ruling held(const char *reason, const Version *by)
{
    return (Ruling){VERDICT_HELD, reason, by, NULL, 0};
}

static BuildOrder order_of(const Snapshot *snapshot, const Stamps *left, const Stamps *right)
{
    const char *doubt = NULL;
    BuildOrder order = build_order(snapshot->history, left, right, &doubt);
    if (doubt)
        strings_add_once(snapshot->arena, &snapshot->history->doubts, doubt);
    return order;
}

/* The latest of the whole variant's, so that all its tags are judged alike. An image that was
 * reused says nothing about this run. */
static Stamps stamps_of_content(const Snapshot *snapshot, const StagedVariant *images)
{
    Stamps latest = {0};
    for (size_t i = 0; images && i < images->images.count; i++) {
        const StagedImage *image = &images->images.items[i];
        if (image->image && image->image->stamps.lane && !cell_is_reusable(image->cell) &&
            image->image->stamps.created >= latest.created)
            latest = image->image->stamps;
    }
    if (!latest.revision)
        latest.revision = snapshot->facts->commit;
    if (!latest.commit_time && text_equal(latest.revision, snapshot->facts->commit))
        latest.commit_time = snapshot->facts->commit_time;
    return latest;
}

/* What the tags hold */

static bool is_inside_index(const Family *family, const TagState *state)
{
    const TagState *first = family->first;
    if (state == first || !first->manifest || !text_equal(first->manifest->digest, first->digest))
        return false;
    FOR_EACH_REF (const Descriptor *child, first->manifest->children)
        if (text_equal(child->digest, state->digest))
            return true;
    return false;
}

static bool is_withdrawn(const Family *family, const Version *version)
{
    const Catalog *here = family->first->destination->catalog;
    Catalog *origin = state_origin(family->snapshot, family->first);
    return history_is_withdrawn(here, version) ||
           (origin && origin != here && history_has_listing(origin) &&
            history_is_withdrawn(origin, version));
}

static bool is_further(const Family *family, const Holding *holding, const Holding *than)
{
    int order = (holding->version != NULL) - (than->version != NULL);
    if (family->version && holding->version && than->version)
        order = version_compare(holding->version, than->version);
    if (family->version && order)
        return order > 0;
    return holding->stamps.lane &&
           (!than->stamps.lane ||
            order_of(family->snapshot, &holding->stamps, &than->stamps) == BUILD_LATER);
}

/* The furthest of the images that are not this run's. `placed` says whether any tag is known to
 * hold some version. A withdrawn one is known, and holds nothing back. */
static Holding furthest_holding(const Family *family, bool search, bool *placed)
{
    Holding furthest = {0};
    FOR_EACH (const TagState *state, family->states) {
        *placed |= state_is_current(state);
        if (state_is_current(state) || is_inside_index(family, state))
            continue;
        Holding holding = state_holding(family->snapshot, state, search);
        *placed |= holding.version != NULL;
        bool withdrawn = family->version && holding.version &&
                         version_compare(holding.version, family->version) > 0 &&
                         is_withdrawn(family, holding.version);
        if (!withdrawn && is_further(family, &holding, &furthest))
            furthest = holding;
    }
    return furthest;
}

static Ruling hold_by_build(const Family *family, const Stamps *theirs)
{
    const Snapshot *snapshot = family->snapshot;
    Arena *arena = snapshot->arena;
    if (!theirs->lane)
        return (Ruling){0};
    Stamps ours = stamps_of_content(snapshot, family->first->wanted.images);
    const char *doubt = NULL;
    build_order(snapshot->history, theirs, &ours, &doubt);
    if (doubt && theirs->commit_time && !ours.commit_time && !family->overwrite)
        return held(arena_format(arena, "%s; to move it all the same, give --overwrite", doubt),
                    NULL);
    if (order_of(snapshot, theirs, &ours) != BUILD_LATER)
        return (Ruling){0};

    const char *commit =
        theirs->revision ? text_printable(arena, theirs->revision, COMMIT_DIGITS) : "?";
    if (doubt || text_equal(theirs->revision, ours.revision))
        return held(arena_format(arena, "its image is from a later build of commit %s, at %s",
                                 commit, clock_format_time(arena, theirs->created)),
                    NULL);
    return held(
        arena_format(arena, "its image is from a later commit, %s%s%s", commit,
                     theirs->commit_time ? " of " : "",
                     theirs->commit_time ? clock_format_time(arena, theirs->commit_time) : ""),
        NULL);
}

static const char *rollback_command(const Family *family)
{
    Arena *arena = family->snapshot->arena;
    return arena_format(
        arena, "`%s --to %s`",
        run_advise(family->snapshot->history->run, "rollback", family->variant->lane),
        text_shell_word(arena, family->version->text));
}

static Ruling hold_at(const Family *family, const Holding *holding)
{
    const Snapshot *snapshot = family->snapshot;
    const char *reason = arena_format(snapshot->arena, "%s is higher, and the tag points at it",
                                      holding->version->text);
    if (!holding_is_of_line(holding, snapshot->plan, family->variant))
        reason = arena_format(snapshot->arena, "%s; if it should not, run %s", reason,
                              rollback_command(family));
    return held(reason, holding->version);
}

/* Versions that a command gives between two releases often end in a hash, which has no order. */
static bool versions_decide(const Family *family, const Version *theirs, bool has_pinned_tags)
{
    const Version *ours = family->version;
    if (!ours || !theirs || version_compare(theirs, ours) == 0)
        return false;
    bool between = theirs->stage == VERSION_PRERELEASE || ours->stage == VERSION_PRERELEASE ||
                   theirs->local || ours->local;
    return has_pinned_tags || !family->variant->lane->version_command || !between ||
           !version_has_same_numbers(theirs, ours);
}

static Ruling hold_by_image(const Family *family, const Holding *holding, bool has_pinned_tags)
{
    if (versions_decide(family, holding->version, has_pinned_tags))
        return version_compare(holding->version, family->version) > 0 ? hold_at(family, holding)
                                                                      : (Ruling){0};
    /* A release takes its tags from an image without a version, and from the build it replaces. */
    if (family->version && has_pinned_tags && (!holding->version || family->overwrite))
        return (Ruling){0};
    return hold_by_build(family, &holding->stamps);
}

/* The variant's pinned tag beside these, if it was there before this run. */
static const char *pinned_earlier(const Family *family)
{
    FOR_EACH (const TagState *state, family->first->destination->states)
        if (state->target->variant == family->variant && target_is_versioned(state->target) &&
            state->old_digest)
            return state->target->reference.tag;
    return NULL;
}

static bool holds_release(const Family *family, const Release *release)
{
    FOR_EACH (const TagState *state, family->states) {
        if (state_is_current(state))
            continue;
        const Inspection *sample = state_sample(state);
        const Inspection *pinned = history_look(state->destination->catalog,
                                                release_broadest_tag(release), INSPECT_SAMPLE);
        if (sample && pinned && samples_share_image(sample, pinned))
            return true;
    }
    return false;
}

static bool tells_build_times_apart(const Family *family, const Holding *holding)
{
    int64_t ours = stamps_of_content(family->snapshot, family->first->wanted.images).created;
    return ours && holding->stamps.created && ours != holding->stamps.created;
}

/* A reproducible or reused image does not tell when it was built. So a run that is repeated goes by
 * the names of the rebuilds, lest it bring back the base that they replaced. */
static Ruling hold_by_rebuild(const Family *family)
{
    const Catalog *catalog = family->first->destination->catalog;
    const Variant *released = variant_pinned_by(catalog->plan, family->variant);
    const char *own = family->version && !family->overwrite ? pinned_earlier(family) : NULL;
    Releases builds = own ? catalog_named(catalog, family->version) : (Releases){0};
    FOR_EACH (const Release *build, builds) {
        if (!build->variant->lane->rebuild || lane_follows_releases(family->variant->lane) ||
            variant_pinned_by(catalog->plan, build->variant) != released)
            continue;
        if (release_has_tag(build, own))
            break;
        if (holds_release(family, build))
            return held(arena_format(catalog->arena, "its image is from a later rebuild, %s",
                                     release_broadest_tag(build)),
                        NULL);
    }
    return (Ruling){0};
}

/* What they do not hold yet */

static bool is_later_build(const Snapshot *snapshot, const TagState *state, const Release *build)
{
    const Catalog *catalog = state->destination->catalog;
    if (!*build->build || build->variant != state->target->variant ||
        variant_is_reusable(build->variant) || !release_is_listed_whole(catalog, build) ||
        release_proof(catalog, build) != PROOF_STAMPED)
        return false;
    Stamps ours = stamps_of_content(snapshot, state->wanted.images);
    Stamps theirs = release_stamps(catalog, build);
    return order_of(snapshot, &theirs, &ours) == BUILD_LATER;
}

/* A promotion lane gives its tags only to the releases that it is asked to. */
static Ruling hold_by_release(const Family *family, bool placed)
{
    Arena *arena = family->snapshot->arena;
    const Catalog *catalog = family->first->destination->catalog;
    if (!family->version || lane_follows_releases(family->variant->lane))
        return (Ruling){0};
    const Release *higher = release_find(
        catalog, &(ReleaseQuery){.lane = lane_of_releases(catalog->plan, family->variant->lane),
                                 .above = family->version,
                                 .claiming = family->first->target->reference.tag,
                                 .least = placed ? PROOF_STAMPED : PROOF_UNPROVEN});
    if (!higher)
        return (Ruling){0};
    const char *advice =
        release_proof(catalog, higher) == PROOF_STAMPED
            ? "its own publish moves the tag, so run that again if it was interrupted"
            : arena_format(arena, "its image has no stamp, so if it is no release, run %s",
                           rollback_command(family));
    return held(arena_format(arena, "%s is higher, and is already published; %s",
                             higher->version->text, advice),
                higher->version);
}

/* Of the version's other builds, only the last by name is read. */
static Ruling hold_by_other_build(const Family *family)
{
    const Catalog *catalog = family->first->destination->catalog;
    const char *own = family->version && !family->overwrite ? pinned_earlier(family) : NULL;
    Releases builds = own ? catalog_named(catalog, family->version) : (Releases){0};
    FOR_EACH (const Release *build, builds) {
        if (build->variant != family->variant || !release_is_of(build, family->version) ||
            release_has_tag(build, own))
            continue;
        if (!is_later_build(family->snapshot, family->first, build))
            break;
        return held(arena_format(catalog->arena,
                                 "%s is a later build, and its own publish moves the tag",
                                 release_broadest_tag(build)),
                    NULL);
    }
    return (Ruling){0};
}

/* Whether the release went out with the sibling, and without this optional variant. */
static bool was_left_out(const Family *family, const Variant *sibling, const Version *version)
{
    Catalog *origin =
        family->variant->optional ? state_origin(family->snapshot, family->first) : NULL;
    if (!origin || !history_has_listing(origin))
        return false;
    bool has_sibling = false;
    Releases named = catalog_named(origin, version);
    FOR_EACH (const Release *release, named) {
        if (release->variant == variant_pinned_by(origin->plan, family->variant))
            return false;
        has_sibling |= release->variant == variant_pinned_by(origin->plan, sibling);
    }
    return has_sibling;
}

/* An {inputs} image may be older than the run that published it, so its image's other variants
 * speak for it. False when there are none. */
static bool follow_siblings(const Family *family, const Ruling *rulings, Ruling *ruling)
{
    const TagState *first = family->first;
    bool any = false;
    FOR_EACH (const TagState *sibling, family->snapshot->states) {
        const Variant *variant = sibling->target->variant;
        if (!state_is_in_play(sibling) || variant_is_reusable(variant) ||
            !text_equal(variant->image, family->variant->image))
            continue;
        any = true;
        const Ruling *theirs = &rulings[sibling->position];
        bool applies =
            !theirs->held_by ||
            (first->digest && catalog_gives(first->destination->catalog, family->variant,
                                            theirs->held_by, first->target->reference.tag));
        if (theirs->verdict == VERDICT_HELD && applies && ruling->verdict == VERDICT_NONE &&
            !(theirs->held_by && was_left_out(family, variant, theirs->held_by)))
            *ruling = held(arena_format(family->snapshot->arena, "it goes with %s, and %s",
                                        sibling->target->reference.tag, theirs->reason),
                           theirs->held_by);
    }
    return any;
}

static Ruling judge(const Family *family, const Ruling *rulings)
{
    Ruling ruling = {0};
    bool follows =
        variant_is_reusable(family->variant) && follow_siblings(family, rulings, &ruling);
    if (ruling.verdict == VERDICT_HELD)
        return ruling;

    /* Where no higher release is named, it does not matter which one an image belongs to. */
    Catalog *origin = family->version ? state_origin(family->snapshot, family->first) : NULL;
    bool search =
        origin && history_has_listing(origin) && catalog_has_higher(origin, family->version);
    size_t unanswered = family->snapshot->history->unanswered;
    bool placed = false;
    Holding holding = furthest_holding(family, search, &placed);
    /* Unless it is reused from a higher version, which need never have gone out. */
    if (origin && !search && variant_is_reusable(family->variant) && holding.version &&
        version_compare(holding.version, family->version) > 0)
        holding = furthest_holding(family, true, &placed);
    if (family->snapshot->history->unanswered != unanswered)
        return ruling;
    if (!follows || holding.beside)
        ruling = hold_by_image(family, &holding, origin != NULL);
    if (ruling.verdict != VERDICT_HELD && !tells_build_times_apart(family, &holding))
        ruling = hold_by_rebuild(family);
    if (ruling.verdict != VERDICT_HELD && !state_is_current(family->first))
        ruling = hold_by_other_build(family);
    return ruling.verdict == VERDICT_HELD ? ruling : hold_by_release(family, placed);
}

typedef VEC(Family *) Families;

static Families families_of(const Snapshot *snapshot, bool overwrite)
{
    Families families = {0};
    Table known = {0};
    for (int per_arch = 0; per_arch < 2; per_arch++) {
        FOR_EACH (TagState *state, snapshot->states) {
            if (!state_is_in_play(state) || state->target->per_arch != per_arch)
                continue;
            Family *family = table_get(&known, state->family);
            if (!family) {
                family = ARENA_NEW(snapshot->arena, Family);
                *family = (Family){
                    snapshot, overwrite, .first = state, .variant = state->target->variant,
                    .version =
                        target_follows_version(state->target) ? snapshot->facts->version : NULL};
                table_put(snapshot->arena, &known, state->family, family);
                VEC_PUSH(snapshot->arena, &families, family);
            }
            VEC_PUSH(snapshot->arena, &family->states, state);
        }
    }
    return families;
}

void forward_only_decide(const Snapshot *snapshot, bool overwrite, Ruling *rulings)
{
    Families families = families_of(snapshot, overwrite);
    for (int reusable = 0; reusable < 2; reusable++) {
        FOR_EACH (const Family *family, families) {
            if (variant_is_reusable(family->variant) != reusable)
                continue;
            Ruling ruling = judge(family, rulings);
            FOR_EACH (const TagState *state, family->states)
                rulings[state->position] = ruling;
        }
    }
}

/* Races */

static bool later_build_has_appeared(const Snapshot *snapshot, const TagState *state)
{
    Releases builds = catalog_named(state->destination->catalog, state->wanted.version);
    FOR_EACH (const Release *build, builds)
        if (build->is_new && is_later_build(snapshot, state, build))
            return true;
    return false;
}

/* A version that was withdrawn meanwhile gives its tags back to the highest that is left. */
const Version *state_overtaken_by(const Snapshot *snapshot, const TagState *state)
{
    const Target *target = state->target;
    const Version *version = state->wanted.version;
    if (!state->written || !version || target->kind != TAG_MOVING ||
        !target_follows_version(target) || lane_follows_releases(target->variant->lane))
        return NULL;
    const Catalog *catalog = state->destination->catalog;
    bool withdrawn = marks_say_withdrawn(catalog->marks, version);
    ReleaseQuery query = {.lane = lane_of_releases(catalog->plan, target->variant->lane),
                          .above = version,
                          .claiming = target->reference.tag,
                          .only_new = !withdrawn,
                          .at_a_glance = withdrawn,
                          .least = PROOF_STAMPED};
    const Version *heir = heir_find(catalog, query, target).version;
    if (heir)
        return heir;
    if (!withdrawn)
        return later_build_has_appeared(snapshot, state) ? version : NULL;
    query.above = NULL;
    query.below = version;
    return heir_find(catalog, query, target).version;
}
