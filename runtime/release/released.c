#include "runtime/release/released.h"

#include <string.h>

#include "plan/tag_shape.h"
#include "runtime/image/fit.h"
#include "runtime/release/renamed.h"

const Variant *variant_pinned_by(const Plan *plan, const Variant *variant)
{
    const Lane *followed = variant->lane->rebuild ? lane_of_releases(plan, variant->lane)
                                                  : lane_followed(plan, variant->lane);
    return followed ? lane_variant(followed, variant->image, variant->name) : variant;
}

bool variant_is_built_on_request(const Variant *variant)
{
    return variant->optional && variant->cells.items->build_gate;
}

Catalog *origin_find(History *history, const Variant *variant, const Reference *near,
                     const Version *version, Error *error)
{
    Targets targets = version_targets(history->arena, &history->run->facts, variant, version);
    const Reference *chosen = NULL;
    FOR_EACH_REF (const Target *target, targets) {
        const Reference *reference = &target->reference;
        if (target_is_versioned(target) && (!chosen || reference_same_repository(reference, near)))
            chosen = reference;
    }
    if (chosen)
        return history_catalog(history, chosen, error);
    error_set(error, "%s has no tag with {version} in lane %s, so its releases cannot be found",
              variant_title(history->arena, variant), variant->lane->name);
    return NULL;
}

/* Reading */

/* The tags of one version, as an earlier plan reads them. */
static const Catalog *catalog_as_of(const Catalog *today, const OwnPlan *own,
                                    const Version *version)
{
    Arena *arena = today->arena;
    const char *spelled = tag_spelling(arena, version->text);
    Strings tags = {0};
    FOR_EACH (const char *tag, today->tags)
        if (strstr(tag, spelled))
            strings_push(arena, &tags, tag);
    Catalog *then = ARENA_NEW(arena, Catalog);
    *then = *today;
    then->plan = own->plan;
    then->reader = own->reader;
    catalog_fill(then, &tags);
    return then;
}

/* Rules that name other facts give other builds, so a rule that the latest lacks is looked up among
 * the rest, where one with the same images comes first. */
static const char *choose_tag(const Released *released, const Release *latest, const Target *target)
{
    const Catalog *catalog = released->catalog;
    const char *tag = latest ? release_pinned_tag(catalog, latest, target) : NULL;
    if (tag || !latest || target_follows_version(target))
        return tag ? tag : target->reference.tag;
    Releases named = catalog_named(catalog, released->version);
    FOR_EACH (const Release *other, named) {
        const char *found =
            other->variant == released->variant && release_is_of(other, latest->version)
                ? release_pinned_tag(catalog, other, target)
                : NULL;
        if (found && release_shares_build(catalog, other, latest))
            return found;
    }
    return target->reference.tag;
}

static const char *describe_stranger(Arena *arena, const Inspection *found)
{
    Stamps stamps = inspection_stamps(found);
    if (!inspection_holds_image(found))
        return "it holds no image";
    if (!stamps.lane && stamps.source)
        return arena_format(
            arena,
            "its image has no stamp, and is labelled with the source %s; if that is "
            "only its base's, give the release a git tag",
            text_printable(arena, stamps.source, 200));
    const char *said =
        arena_format(arena, "its image is stamped with lane %s, version %s and source %s",
                     stamps.lane ? stamps.lane : "none", stamps.version ? stamps.version : "none",
                     stamps.source ? stamps.source : "none");
    return text_printable(arena, said, 400);
}

/* A name of that version which is more than the tag with a variant after it. */
static const char *find_other_spelling(const Catalog *catalog, const Version *version,
                                       const char *tag)
{
    const char *spelled = tag_spelling(catalog->arena, version->text);
    Strings others = renamed_builds(catalog, version);
    FOR_EACH (const char *other, others) {
        const char *at = strstr(other, spelled);
        const char *rest = at + strlen(spelled);
        const char *format;
        if (strncmp(other, tag, (size_t)(rest - other)) != 0 ||
            (*rest && tag_date_at(other, rest + 1, &format)))
            return other;
    }
    return NULL;
}

/* Why the tag is not this release, or NULL. */
static const char *refute(const Released *released, const char *tag, const Inspection *found)
{
    const Catalog *catalog = released->catalog;
    Releases proposed = catalog_read_name(catalog, tag);
    const Release *own = NULL;
    FOR_EACH (const Release *release, proposed)
        if (release->variant == released->variant && release_is_of(release, released->version))
            own = release;
    if (!own || release_proof(catalog, own) == PROOF_REFUTED || release_is_strangers(catalog, own))
        return describe_stranger(catalog->arena, found);
    const char *other = own->rivalled && !inspection_stamps(found).lane
                            ? find_other_spelling(catalog, released->version, tag)
                            : NULL;
    if (other)
        return arena_format(catalog->arena,
                            "its image has no stamp, another lane writes such names, and %s may be "
                            "that release under an earlier template",
                            other);
    /* Releases of their own may share a reused image. */
    return !inspection_stamps(found).inputs && release_is_series_tag(catalog, own)
               ? "it holds a later release of that series"
               : NULL;
}

static const char *name_of(const Released *released, const char *tag)
{
    return arena_format(released->catalog->arena, "%s:%s", released->catalog->repository->name,
                        tag);
}

static void read_tag(Released *released, const Target *target, const char *tag)
{
    Arena *arena = released->catalog->arena;
    bool can_ask = target_follows_version(target) || catalog_has_tag(released->catalog, tag);
    const Inspection *found =
        can_ask ? history_look(released->catalog, tag, INSPECT_CONFIGS) : NULL;
    const char *fault = NULL;
    const char *refutation = NULL;
    if (!found || found->outcome == REPLY_ABSENT) {
        fault = "is missing";
    } else {
        Stamps stamps = inspection_stamps(found);
        const char *reason = refute(released, tag, found);
        if (reason)
            fault = refutation =
                arena_format(arena, "is not release %s of lane %s: %s", released->version->text,
                             released->variant->lane->name, reason);
        else
            released->is_stamped &= stamps.lane != NULL;
    }
    if (fault)
        strings_push(arena, &released->faults,
                     arena_format(arena, "%s %s", name_of(released, tag), fault));
    released->absent &= fault != NULL;
    VEC_PUSH(arena, &released->reads, (PinnedRead){target, tag, fault ? NULL : found, refutation});
}

static bool take_image(Released *released, const PinnedRead *read, const Cell *cell, Error *error)
{
    Arena *arena = released->catalog->arena;
    StagedImage image = {.cell = cell, .origin = name_of(released, read->tag)};
    if (read->target->cells.count == 1 ? !staged_take_whole(arena, &image, read->found, error)
                                       : !staged_take_part(arena, &image, read->found, error))
        return false;
    Strings faults = image_check_fit(arena, image.image, &(Fitting){cell, .rehearsal = true});
    if (faults.count)
        return FAIL(error, "%s %s", image.origin, faults.items[0]);

    const StagedImage *earlier = staged_image(&released->images, cell);
    if (!earlier)
        VEC_PUSH(arena, &released->images.images, image);
    return !earlier || image_same(earlier->image, image.image) ||
           FAIL(error, "%s and %s hold different images for %s", earlier->origin, image.origin,
                cell->platform);
}

static bool take_tag(Released *released, const PinnedRead *read, Error *error)
{
    const Inspection *found = read->found;
    if (found->outcome == REPLY_FAILED)
        return FAIL(error, "%s is not whole: %s", name_of(released, read->tag), found->error);
    const CellList *cells = &read->target->cells;
    FOR_EACH (const Cell *cell, *cells)
        if (!take_image(released, read, cell, error))
            return false;
    if (cells->count > 1)
        VEC_PUSH(released->catalog->arena, &released->images.indexes,
                 (StagedIndex){*cells, found->repository, found->manifest});
    return true;
}

/* An arch's own tag says best what that arch is, so those come first. */
void released_take_tags(Released *released)
{
    Arena *arena = released->catalog->arena;
    for (int indexes = 0; indexes < 2; indexes++) {
        FOR_EACH_REF (const PinnedRead *read, released->reads) {
            Error error;
            if (read->found && (read->target->cells.count > 1) == indexes &&
                !take_tag(released, read, &error))
                strings_push(arena, &released->faults, arena_strdup(arena, error.message));
        }
    }
}

const Released *released_read(Catalog *catalog, const OwnPlan *own, const Variant *variant,
                              const Version *version)
{
    History *history = catalog->history;
    Arena *arena = history->arena;
    if (!history_has_listing(catalog))
        return NULL;
    const char *key = arena_format(arena, "%p %s %s", (const void *)variant,
                                   catalog->repository->name, version->text);
    Released *released = table_get(&history->conclusions, key);
    if (released)
        return released;

    size_t unanswered = history->unanswered;
    released = ARENA_NEW(arena, Released);
    *released = (Released){variant,
                           own ? catalog_as_of(catalog, own, version) : catalog,
                           version,
                           .planned = own != NULL,
                           .absent = true,
                           .is_stamped = true,
                           .images.variant = variant};
    const Release *latest = release_latest_build(released->catalog, variant, version);
    if (history->unanswered != unanswered)
        return NULL;
    Targets targets = catalog_targets(catalog, variant, version);
    FOR_EACH_REF (const Target *target, targets)
        if (target_is_versioned(target))
            read_tag(released, target, choose_tag(released, latest, target));
    if (history->unanswered != unanswered)
        return NULL;
    released_take_tags(released);
    table_put(arena, &history->conclusions, key, released);
    return released;
}

bool released_is_in_order(const Released *released)
{
    return released &&
           (!released->faults.count || (released->variant->optional && released->absent));
}

/* From today's tags to a release's images */

/* Which variant has a moving tag can differ from version to version. */
static const Target *claim_in(History *history, const Lane *lane, const Target *target,
                              const Version *version)
{
    const char *key = arena_format(history->arena, "%p at %s", (const void *)lane, version->text);
    Table *claims = table_get(&history->conclusions, key);
    if (!claims) {
        claims = ARENA_NEW(history->arena, Table);
        table_put(history->arena, &history->conclusions, key, claims);
        FOR_EACH_REF (const Variant *variant, lane->variants) {
            Targets targets =
                version_targets(history->arena, &history->run->facts, variant, version);
            FOR_EACH_REF (const Target *claim, targets)
                if (claim->kind == TAG_MOVING)
                    table_put(history->arena, claims,
                              reference_text(history->arena, &claim->reference), claim);
        }
    }
    return table_get(claims, reference_text(history->arena, &target->reference));
}

static ReleasedPart part_of(History *history, const OwnPlan *own, const Variant *variant,
                            const Target *target, const Version *version)
{
    Error error;
    Catalog *origin = origin_find(history, variant, &target->reference, version, &error);
    if (!origin)
        return (ReleasedPart){.error = arena_strdup(history->arena, error.message)};
    ReleasedPart part = {.released = released_read(origin, own, variant, version)};
    FOR_EACH (const Cell *wanted, target->cells) {
        const Cell *cell = variant_cell_like(variant, wanted);
        if (cell)
            VEC_PUSH(history->arena, &part.cells, cell);
    }
    return part;
}

static ReleasedPart part_as_planned(History *history, const OwnPlan *own, const Variant *pinned_by,
                                    const Target *target, const Version *version)
{
    const Target *claim =
        pinned_by == target->variant ? claim_in(history, own->lane, target, version) : NULL;
    if (claim)
        return part_of(history, own, claim->variant, claim, version);
    /* An arch's tag that was added since goes with its index. */
    Target index = *target;
    index.reference.tag = target->family;
    claim = pinned_by == target->variant && target->per_arch
                ? claim_in(history, own->lane, &index, version)
                : NULL;
    if (claim)
        return part_of(history, own, claim->variant, target, version);
    const Variant *variant = own_plan_variant(history, own, pinned_by, version);
    return variant ? part_of(history, own, variant, target, version) : (ReleasedPart){0};
}

static ReleasedPart part_as_released(History *history, const Target *target, const Version *version)
{
    const Lane *lane = target->variant->lane;
    const Target *claim =
        lane_follows_releases(lane) ? NULL : claim_in(history, lane, target, version);
    if (claim)
        target = claim;
    const Variant *pinned_by = variant_pinned_by(history->run->plan, target->variant);
    if (!pinned_by)
        return (ReleasedPart){.error =
                                  arena_format(history->arena, "lane %s does not release %s",
                                               lane->from ? lane->from : lane->rebuild,
                                               variant_title(history->arena, target->variant))};
    size_t unanswered = history->unanswered;
    Error ignored;
    Catalog *origin = origin_find(history, pinned_by, &target->reference, version, &ignored);
    const OwnPlan *own = origin && history_has_listing(origin)
                             ? own_plan_of(history, pinned_by->lane, version)
                             : NULL;
    ReleasedPart planned =
        own ? part_as_planned(history, own, pinned_by, target, version) : (ReleasedPart){0};
    if (history->unanswered != unanswered)
        return (ReleasedPart){0};
    if (planned.released && !planned.released->absent)
        return planned;

    /* It may have been added to the release afterwards, by a later plan. */
    ReleasedPart today = part_of(history, NULL, pinned_by, target, version);
    today.unplanned = own && !planned.released;
    return planned.released && today.released && today.released->absent ? planned : today;
}

static bool is_later_build(History *history, const ReleasedPart *part, const ReleasedPart *than)
{
    const Released *released = part->released;
    if (!released || released->absent || released->faults.count)
        return false;
    if (!than->released || !than->released->images.images.count)
        return true;
    const char *doubt = NULL;
    return build_order(history, &released->images.images.items->image->stamps,
                       &than->released->images.images.items->image->stamps,
                       &doubt) != BUILD_EARLIER;
}

static bool is_whole_near(History *history, const OwnPlan *own, const Lane *lane,
                          const Target *target, const Version *version)
{
    bool whole = true;
    FOR_EACH_REF (const Variant *variant, lane->variants) {
        const Released *released = part_of(history, own, variant, target, version).released;
        whole &= released_is_in_order(released);
    }
    return whole;
}

/* A rebuild's stamps name its release's commit, and not that of its own plan. So where today's
 * rules do not find it whole, those of the release's plan are tried. */
static ReleasedPart part_as_rebuilt(History *history, const Lane *lane, const Variant *released,
                                    const Target *target, const Version *version)
{
    const OwnPlan *own = own_plan_of(history, lane_of_releases(history->run->plan, lane), version);
    const Lane *then = own ? plan_lane(own->plan, lane->name) : NULL;
    const Variant *variant = then ? lane_variant(then, released->image, released->name) : NULL;
    if (own && is_whole_near(history, NULL, lane, target, version)) {
        const Target *claim = claim_in(history, lane, target, version);
        released = claim ? claim->variant : released;
    } else if (variant && then->rebuild && is_whole_near(history, own, then, target, version)) {
        return part_of(history, own, variant, target, version);
    }
    variant = lane_variant(lane, released->image, released->name);
    return variant ? part_of(history, NULL, variant, target, version) : (ReleasedPart){0};
}

ReleasedPart released_source(History *history, const Target *target, const Version *version)
{
    const Plan *plan = history->run->plan;
    const Lane *source = lane_of_releases(plan, target->variant->lane);
    size_t unanswered = history->unanswered;
    ReleasedPart latest = part_as_released(history, target, version);
    if (target->kind != TAG_MOVING || lane_follows_releases(source) || !latest.released)
        return latest;
    const Variant *variant = latest.released->variant;
    FOR_EACH_REF (const Lane *lane, plan->lanes) {
        if (!text_equal(lane->rebuild, source->name))
            continue;
        ReleasedPart part = part_as_rebuilt(history, lane, variant, target, version);
        if (history->unanswered != unanswered)
            return (ReleasedPart){0};
        if (part.cells.count >= latest.cells.count && is_later_build(history, &part, &latest))
            latest = part;
    }
    return latest;
}

ReleasedPart released_part(History *history, const Target *target, const Version *version)
{
    size_t unanswered = history->unanswered;
    ReleasedPart promoted = lane_follows_releases(target->variant->lane)
                                ? part_of(history, NULL, target->variant, target, version)
                                : (ReleasedPart){0};
    if (history->unanswered != unanswered)
        return (ReleasedPart){0};
    return promoted.released && !promoted.released->faults.count
               ? promoted
               : released_source(history, target, version);
}

/* Other builds */

static bool would_pin_alike(const Released *released, const Lane *lane)
{
    FOR_EACH_REF (const Variant *variant, lane->variants) {
        Targets targets = catalog_targets(released->catalog, variant, released->version);
        FOR_EACH_REF (const PinnedRead *read, released->reads)
            if (target_follows_version(read->target) &&
                targets_find(&targets, &read->target->reference))
                return true;
    }
    return false;
}

/* Of two builds with one name, the release is the one that the pinned tag holds. */
static bool has_pinned_tags_apart(const Released *released, const Stamps *stamps,
                                  const Stamps *pinned)
{
    const Catalog *catalog = released->catalog;
    const OwnPlan *own = own_plan_at(catalog->history, stamps);
    const Lane *lane = own ? own->lane : plan_lane(catalog->run->plan, stamps->lane);
    if (!would_pin_alike(released, lane ? lane : released->variant->lane))
        return true;
    if (text_equal(stamps->revision, pinned->revision))
        return false;
    Error ignored;
    const Catalog *today = history_catalog(catalog->history, &catalog->name, &ignored);
    Strings others = renamed_builds(today, released->version);
    FOR_EACH (const char *tag, others) {
        Stamps theirs = inspection_stamps(history_look(today, tag, INSPECT_SAMPLE));
        if (theirs.lane && text_equal(theirs.revision, stamps->revision))
            return true;
    }
    return false;
}

bool released_is_superseded(const ReleasedPart *part, const Holding *holding)
{
    const Released *released = part->released;
    const Stamps *stamps = &holding->stamps;
    const StagedImage *image =
        part->cells.count ? staged_image(&released->images, part->cells.items[0]) : NULL;
    const char *doubt = NULL;
    return image && stamps->lane && holding->version &&
           version_compare(holding->version, released->version) == 0 &&
           build_order(released->catalog->history, stamps, &image->image->stamps, &doubt) ==
               BUILD_LATER &&
           has_pinned_tags_apart(released, stamps, &image->image->stamps);
}
