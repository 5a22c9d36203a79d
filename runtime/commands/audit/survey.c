#include "runtime/commands/audit/survey.h"

#include "runtime/release/renamed.h"

typedef struct {
    const Run *run;
    Arena *arena;
    History *history;
    Survey *survey;
    Table moving; /* the moving tags that are expected already, for another version */
} Surveyor;

/* One version, as it is being surveyed. */
typedef struct {
    SurveyedRelease release;
    const OwnPlan *own;
    bool vouched; /* by the user or by a moving tag, where its images have no stamp */
} Subject;

static bool list_all(History *history, Error *error)
{
    const Run *run = history->run;
    FOR_EACH_REF (const Variant *variant, run->lane->variants)
        if (run_selects_variant(run, variant))
            history_open_variant(history, variant);
    return history_list_all(history, error) &&
           (history->catalogs.count || FAIL(error, "lane %s publishes nothing", run->lane->name));
}

/* Pinned tags */

static SurveyedVariant survey_pinned(Surveyor *surveyor, const OwnPlan *own, const Variant *variant,
                                     const Version *version)
{
    SurveyedVariant surveyed = {.variant = variant};
    Targets targets =
        version ? version_targets(surveyor->arena, &surveyor->run->facts, variant, version)
                : (Targets){0};
    Table repositories = {0};
    bool present = false;
    FOR_EACH_REF (const Target *target, targets) {
        Error ignored;
        Catalog *catalog = target_is_versioned(target)
                               ? history_catalog(surveyor->history, &target->reference, &ignored)
                               : NULL;
        if (!catalog || !table_add(surveyor->arena, &repositories, catalog->repository->name))
            continue;
        const Released *released = released_read(catalog, own, variant, version);
        if (!released)
            continue;
        present |= !released->absent;
        FOR_EACH_REF (const PinnedRead *read, released->reads)
            VEC_PUSH(surveyor->arena, &surveyed.tags,
                     (ExpectedTag){catalog, read->target, read->tag, read->target->cells,
                                   .found = read->found, .refutation = read->refutation});
    }
    surveyed.absent = surveyed.tags.count && !present;
    FOR_EACH_REF (ExpectedTag *tag, surveyed.tags)
        tag->required = present || !variant->optional;
    return surveyed;
}

/* By the release's own plan; or by today's, for a variant that was added to it afterwards. */
static SurveyedVariant survey_as_released(Surveyor *surveyor, const Subject *subject,
                                          const Variant *variant, Table *done)
{
    const Version *version = subject->release.version;
    const Variant *then = subject->own && version
                              ? own_plan_variant(surveyor->history, subject->own, variant, version)
                              : NULL;
    if (then && !table_add(surveyor->arena, done, variant_title(surveyor->arena, then)))
        return (SurveyedVariant){.variant = variant};
    SurveyedVariant planned = then ? survey_pinned(surveyor, subject->own, then, version)
                                   : (SurveyedVariant){.variant = variant};
    if (then && !planned.absent)
        return planned;
    SurveyedVariant today = survey_pinned(surveyor, NULL, variant, version);
    return subject->own && today.absent ? planned : today;
}

/* Moving tags */

static const Target *planned_target(Surveyor *surveyor, const OwnPlan *own, const Target *target,
                                    const Version *version)
{
    FOR_EACH_REF (const Variant *variant, own->lane->variants) {
        Targets targets = version_targets(surveyor->arena, &surveyor->run->facts, variant, version);
        const Target *found = targets_find(&targets, &target->reference);
        if (found)
            return found;
    }
    return NULL;
}

static bool is_whole(const ReleasedPart *part)
{
    if (!part->released || !part->cells.count)
        return false;
    FOR_EACH_REF (const PinnedRead *read, part->released->reads)
        if (!read->found)
            return false;
    return true;
}

static bool claims_as_built(const ExpectedTag *tag, const Released *released)
{
    Stamps stamps = inspection_stamps(released->reads.items[0].found);
    const Version *version = stamps_stage(tag->catalog->arena, &stamps, released->version);
    return !version->declared ||
           catalog_surely_gives(tag->catalog, tag->target->variant, version, tag->name);
}

/* The highest whole release that claims the tag, as publish would see it. */
static ReleasedPart find_due(Surveyor *surveyor, const Subject *subject, const ExpectedTag *tag)
{
    const Target *target = tag->target;
    const Version *version = subject->release.version;
    const Version *best = tag->holds_withdrawn ? NULL : tag->holding.version;
    if (lane_follows_releases(target->variant->lane))
        return best ? released_part(surveyor->history, target, best) : (ReleasedPart){0};

    size_t unanswered = surveyor->history->unanswered;
    /* Publish does not know of a release from before the repository was added. */
    bool is_here = !subject->own || planned_target(surveyor, subject->own, target, version) ||
                   catalog_named(tag->catalog, version).count;
    if (is_here && !subject->release.withdrawn && (!best || version_compare(version, best) > 0) &&
        catalog_surely_gives(tag->catalog, target->variant, version, tag->name)) {
        ReleasedPart own = released_part(surveyor->history, target, version);
        if (is_whole(&own) && (own.released->is_stamped || subject->vouched) &&
            claims_as_built(tag, own.released))
            best = version;
    }
    if (surveyor->history->unanswered != unanswered)
        return (ReleasedPart){0};
    const Release *higher = release_find(
        tag->catalog,
        &(ReleaseQuery){lane_of_releases(tag->catalog->plan, target->variant->lane), .above = best,
                        .claiming = tag->name, .whole = true, .at_a_glance = !best,
                        .least = best && tag->holding.version ? PROOF_STAMPED : PROOF_UNPROVEN});
    if (higher)
        best = higher->version;
    return best ? released_part(surveyor->history, target, best) : (ReleasedPart){0};
}

static bool holds_later_build(History *history, const ExpectedTag *tag)
{
    const Released *due = tag->due.released;
    const Holding *holding = &tag->holding;
    if (!holding->stamps.lane || !holding->version ||
        version_compare(holding->version, due->version) != 0)
        return false;
    return !holding_is_of_line(holding, history->run->plan, tag->target->variant) ||
           released_is_superseded(&tag->due, holding);
}

/* A rollback withdraws what the tags hold, and below that the releases of an earlier template. */
static bool may_outrank(const Catalog *origin, const Version *newest, const ExpectedTag *tag)
{
    const Version *held = tag->holding.version;
    if (!newest || !held || version_compare(held, newest) <= 0)
        return false;
    if (!tag->holds_withdrawn)
        return true;
    Hints hints = origin ? renamed_hints(origin, &(ReleaseQuery){.above = newest, .below = held})
                         : (Hints){0};
    FOR_EACH (Hint hint, hints)
        if (!marks_say_withdrawn(origin->marks, hint.version))
            return true;
    return false;
}

static void survey_versioned(Surveyor *surveyor, const Subject *subject, ExpectedTag *tag)
{
    History *history = surveyor->history;
    const Target *target = tag->target;
    const Version *version = subject->release.version;
    const Variant *pinned_by = variant_pinned_by(history->run->plan, target->variant);
    Error ignored;
    Catalog *origin =
        pinned_by ? origin_find(history, pinned_by, &target->reference, version, &ignored) : NULL;
    size_t unanswered = history->unanswered;
    tag->holding = holding_of((MovingTag){tag->catalog, target->variant, tag->name}, tag->found,
                              origin, version);
    tag->holds_withdrawn =
        tag->holding.version && history_is_withdrawn(tag->catalog, tag->holding.version);
    if (history->unanswered != unanswered)
        return;

    const OwnPlan *held_plan = own_plan_at(history, &tag->holding.stamps);
    const Target *as_held = held_plan && tag->holding.version
                                ? planned_target(surveyor, held_plan, target, tag->holding.version)
                                : NULL;
    if (as_held)
        tag->cells = as_held->cells;
    if (may_outrank(origin, surveyor->survey->newest, tag))
        surveyor->survey->newest = NULL;
    ReleasedPart due = find_due(surveyor, subject, tag);
    if (is_whole(&due)) {
        tag->due = due;
        tag->cells = due.cells;
        tag->holds_later_build = holds_later_build(history, tag);
    }
    bool planned = !subject->own || planned_target(surveyor, subject->own, target, version);
    tag->required =
        planned && (tag->due.released ||
                    (tag->required && !subject->release.withdrawn &&
                     catalog_surely_gives(tag->catalog, target->variant, version, tag->name)));
}

/* A series tag may be the pinned tag of a release, such as 2.0, and publish then leaves it. */
static bool is_pinned_namesake(const ExpectedTag *tag)
{
    Releases proposed = tag->found ? catalog_read_name(tag->catalog, tag->name) : (Releases){0};
    FOR_EACH (const Release *release, proposed) {
        Proof proof = release_proof(tag->catalog, release);
        if (proof == PROOF_STAMPED ||
            (proof > PROOF_REFUTED &&
             !release_is_alias(tag->catalog, release, tag->holding.beside)))
            return true;
    }
    return stamps_were_pinned_as(tag->catalog, &tag->holding.stamps, tag->name);
}

static void survey_moving(Surveyor *surveyor, const Subject *subject, const Variant *variant,
                          SurveyedVariant *surveyed)
{
    History *history = surveyor->history;
    const Version *version = subject->release.version;
    Targets targets = version_targets(surveyor->arena, &surveyor->run->facts, variant, version);
    FOR_EACH_REF (const Target *target, targets) {
        FactSet known = version ? FACT_VERSION | FACT_ANSWERS : FACT_BRANCH;
        if (target->kind != TAG_MOVING || (template_facts(&target->rule->tag) & ~known) ||
            !table_add(surveyor->arena, &surveyor->moving,
                       reference_text(surveyor->arena, &target->reference)))
            continue;
        Error ignored;
        const Catalog *catalog = history_catalog(history, &target->reference, &ignored);
        const Inspection *found =
            catalog ? history_look(catalog, target->reference.tag, INSPECT_CONFIGS) : NULL;
        if (!found)
            continue;
        bool left_out = variant->optional && (surveyed->absent || !version);
        ExpectedTag tag = {catalog,
                           target,
                           target->reference.tag,
                           target->cells,
                           .found = found->outcome == REPLY_ABSENT ? NULL : found,
                           .required = !left_out && !lane_follows_releases(variant->lane)};
        Stamps stamps = inspection_stamps(found);
        const OwnPlan *own = version ? NULL : own_plan_at(history, &stamps);
        const Target *then = own ? planned_target(surveyor, own, target, NULL) : NULL;
        if (then)
            tag.cells = then->cells;
        if (version)
            survey_versioned(surveyor, subject, &tag);
        if (!version || !is_pinned_namesake(&tag))
            VEC_PUSH(surveyor->arena, &surveyed->tags, tag);
    }
}

/* Releases */

static void add_variant(Surveyor *surveyor, SurveyedRelease *release, SurveyedVariant variant)
{
    surveyor->survey->tag_count += variant.tags.count;
    if (variant.tags.count)
        VEC_PUSH(surveyor->arena, &release->variants, variant);
}

static bool has_strays_of(const History *history, const Version *version)
{
    const char *spelled = tag_spelling(history->arena, version->text);
    bool found = false;
    FOR_EACH (const Catalog *catalog, history->catalogs) {
        if (catalog_named(catalog, version).count)
            return false;
        FOR_EACH (const char *tag, catalog->strays)
            found |= tag_names_version(tag, spelled);
    }
    return found;
}

/* A release whose base has not moved has no rebuild to miss. */
static bool was_never_rebuilt(const History *history, const Version *version)
{
    const Lane *lane = history->run->lane;
    FOR_EACH (const Catalog *catalog, history->catalogs) {
        Releases named = catalog_named(catalog, version);
        FOR_EACH (const Release *release, named)
            if (release->variant->lane == lane)
                return false;
    }
    return lane->rebuild != NULL;
}

/* Stamped tags are left out: they expire, and the version does not tell their names. */
static void survey_release(Surveyor *surveyor, const Version *version, bool vouched)
{
    const Run *run = surveyor->run;
    History *history = surveyor->history;
    Subject subject = {.release.version = version, .vouched = vouched};
    size_t unanswered = history->unanswered;
    if (version) {
        subject.own =
            lane_follows_releases(run->lane) ? NULL : own_plan_of(history, run->lane, version);
        FOR_EACH (const Catalog *catalog, history->catalogs)
            subject.release.withdrawn |= history_is_withdrawn(catalog, version);
    }
    if (history->unanswered != unanswered)
        return;
    bool renamed =
        version && !subject.own && !run->facts.version && has_strays_of(history, version);
    if (renamed)
        strings_push(surveyor->arena, &surveyor->survey->notes,
                     arena_format(surveyor->arena,
                                  "the pinned tags of %s were not checked: they follow other rules "
                                  "than today's, and git does not have its plan here",
                                  version->text));

    bool unpinned =
        renamed || (version && !run->facts.version && was_never_rebuilt(history, version));
    Table done = {0};
    FOR_EACH_REF (const Variant *variant, run->lane->variants) {
        if (!run_selects_variant(run, variant))
            continue;
        SurveyedVariant surveyed = unpinned
                                       ? (SurveyedVariant){.variant = variant}
                                       : survey_as_released(surveyor, &subject, variant, &done);
        survey_moving(surveyor, &subject, variant, &surveyed);
        add_variant(surveyor, &subject.release, surveyed);
    }
    for (size_t i = 0; subject.own && !unpinned && i < subject.own->lane->variants.count; i++) {
        const Variant *dropped = &subject.own->lane->variants.items[i];
        if (run_selects_variant(run, dropped) &&
            !table_get(&done, variant_title(surveyor->arena, dropped)))
            add_variant(surveyor, &subject.release,
                        survey_pinned(surveyor, subject.own, dropped, version));
    }
    VEC_PUSH(surveyor->arena, &surveyor->survey->releases, subject.release);
}

/* A rollback to it would withdraw another lane's higher releases, where they share a moving tag. */
static bool is_outranked(const History *history, const Version *version)
{
    const Lane *lane = history->run->lane;
    FOR_EACH (const Catalog *catalog, history->catalogs) {
        FOR_EACH_REF (const Variant *variant, lane->variants) {
            Targets targets = catalog_targets(catalog, variant, version);
            FOR_EACH_REF (const Target *target, targets)
                if (target->kind == TAG_MOVING &&
                    catalog_has_other_claimant(catalog, lane, version, target->reference.tag))
                    return true;
        }
    }
    return false;
}

static void survey_releases(Surveyor *surveyor, const Newest *newest)
{
    const Run *run = surveyor->run;
    Survey *survey = surveyor->survey;
    *survey = (Survey){0};
    surveyor->moving = (Table){0};
    if (!run->options.images.count && !run->options.variants.count && !newest->doubted &&
        newest->highest && !is_outranked(surveyor->history, newest->highest))
        survey->newest = newest->highest;
    if (run->facts.version || !lane_has_version(run->lane)) {
        survey_release(surveyor, run->facts.version, true);
        return;
    }
    if (newest->doubted)
        strings_push(run->arena, &survey->notes,
                     arena_format(run->arena,
                                  "%s is higher, but its image has no stamp and no moving tag "
                                  "holds it; if it is a release, give --version",
                                  newest->doubted->text));
    if (newest->stable)
        survey_release(surveyor, newest->stable, true);
    if (!newest->stable || version_compare(newest->highest, newest->stable) != 0)
        survey_release(surveyor, newest->highest, false);
}

static bool check_contents(Survey *survey, Store *store, Error *error)
{
    Table asked = {0};
    VEC(const ExpectedTag *) checked = {0};
    AttachmentFinder finder = {0};
    FOR_EACH_REF (SurveyedRelease *release, survey->releases) {
        FOR_EACH_REF (SurveyedVariant *variant, release->variants) {
            FOR_EACH_REF (ExpectedTag *tag, variant->tags) {
                if (!tag->found || tag->found->outcome != REPLY_OK)
                    continue;
                tag->content = image_check_whole(tag->found, &asked);
                if (cells_signing(&tag->cells) && !tag->found->repository->route.folder)
                    tag->signatures =
                        signatures_find(&finder, tag->found->repository, tag->found->manifest);
                VEC_PUSH(store_arena(store), &checked, tag);
            }
        }
    }
    store_wait(store);
    FOR_EACH (const ExpectedTag *tag, checked) {
        if (tag->content->failure)
            return FAIL(error, "%s", tag->content->failure);
        if (tag->signatures && tag->signatures->reply.outcome != REPLY_OK &&
            !tag->content->lost.count)
            return FAIL(error, "%s", tag->signatures->reply.error);
    }
    return true;
}

bool survey_take(const Run *run, Store *store, Survey *survey, Error *error)
{
    History *history = ARENA_NEW(run->arena, History);
    history_init(history, run, store);
    if (!list_all(history, error))
        return false;

    Newest newest = {0};
    if (lane_has_version(run->lane)) {
        do
            newest = newest_releases(history);
        while (history_answer(history));
        if (!history->faults.count && !newest.highest && !run->facts.version)
            return FAIL(error,
                        "the repositories of lane %s hold no release; to see what one lacks, give "
                        "--version",
                        run->lane->name);
    }
    Surveyor surveyor = {run, run->arena, history, .survey = survey};
    if (!history->faults.count) {
        do
            survey_releases(&surveyor, &newest);
        while (history_answer(history));
    }
    if (history->faults.count)
        return FAIL(error, "%s", history->faults.items[0]);
    FOR_EACH (const char *doubt, history->doubts)
        strings_push(run->arena, &survey->notes, doubt);
    return check_contents(survey, store, error) &&
           (survey->tag_count ||
            FAIL(error, "lane %s has no pinned or moving tag to check", run->lane->name));
}
