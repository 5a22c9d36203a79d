/* Finds the plan that a release went out with: an image's stamp names the commit, and git has the
 * file. */
#include <string.h>

#include "runtime/release/released.h"
#include "runtime/release/renamed.h"
#include "runtime/run/git.h"

static const Plan *plan_at(History *history, const char *commit)
{
    const char *key = arena_format(history->arena, "plan at %s", commit);
    const Plan **known = table_get(&history->git_answers, key);
    if (!known) {
        known = ARENA_NEW(history->arena, const Plan *);
        *known = run_plan_at(history->run, commit);
        table_put(history->arena, &history->git_answers, key, known);
    }
    return *known;
}

static const OwnPlan *own_plan_in(History *history, const char *commit, const char *lane_name)
{
    const Plan *plan = commit && lane_name ? plan_at(history, commit) : NULL;
    const Lane *lane = plan ? plan_lane(plan, lane_name) : NULL;
    if (!lane)
        return NULL;
    OwnPlan *own = ARENA_NEW(history->arena, OwnPlan);
    *own =
        (OwnPlan){plan, lane, tag_reader_new(history->arena, plan, &history->run->facts), commit};
    return own;
}

const OwnPlan *own_plan_at(History *history, const Stamps *stamps)
{
    return own_plan_in(history, stamps->revision, stamps->lane);
}

const OwnPlan *own_plan_as_lane(History *history, const Stamps *stamps, const Lane *lane)
{
    const OwnPlan *own = own_plan_in(history, stamps->revision, lane->name);
    bool may_be_renamed =
        stamps->lane && !lane->from && !plan_lane(history->run->plan, stamps->lane);
    return own || !may_be_renamed ? own : own_plan_at(history, stamps);
}

/* A lane that is gone counts as this one, unless they stood side by side. */
static bool is_retired_lanes(History *history, const Stamps *stamps, const Lane *lane)
{
    const OwnPlan *own = plan_lane(history->run->plan, stamps->lane)
                             ? NULL
                             : own_plan_in(history, stamps->revision, lane->name);
    return own && !text_equal(own->lane->from, stamps->lane);
}

/* A tag whose image tells the release's commit. */
typedef struct {
    Catalog *catalog;
    const char *tag;
    Stamps stamps;
} Witness;

static bool witness_by_rules(Catalog *catalog, const Lane *lane, const Version *version,
                             Witness *witness)
{
    FOR_EACH_REF (const Variant *variant, lane->variants) {
        const Release *latest =
            variant_is_reusable(variant) ? NULL : release_latest_build(catalog, variant, version);
        if (latest) {
            *witness =
                (Witness){catalog, latest->tags.items[0].tag, release_stamps(catalog, latest)};
            return true;
        }
    }
    return false;
}

static bool is_witness(Catalog *catalog, const char *tag, const Lane *lane, const Version *version,
                       Witness *witness)
{
    Stamps stamps = inspection_stamps(history_look(catalog, tag, INSPECT_SAMPLE));
    *witness = (Witness){catalog, tag, stamps};
    if (stamps.lane && (stamps.inputs || lane->by_commit)) {
        /* Such an image has no stamp of this release, so the plan at its commit must read the name.
         */
        const Version *read = renamed_version(catalog, lane, tag);
        return read && text_equal(read->text, version->text);
    }
    return text_equal(stamps.version, version->text) &&
           stamps_owner(&stamps, catalog->plan, lane->variants.items) == OWNER_THIS_LANE &&
           !is_retired_lanes(catalog->history, &stamps, lane);
}

static bool witness_among(Catalog *catalog, const Strings *tags, const Lane *lane,
                          const Version *version, Witness *witness)
{
    const char *spelled = tag_spelling(catalog->arena, version->text);
    size_t tried = 0;
    FOR_EACH (const char *tag, *tags)
        if (tag_names_version(tag, spelled) && tried++ < MISLEADING_NAME_LIMIT &&
            is_witness(catalog, tag, lane, version, witness))
            return true;
    return false;
}

static bool witness_by_name(Catalog *catalog, const Lane *lane, const Version *version,
                            Witness *witness)
{
    FOR_EACH_REF (const Variant *variant, lane->variants) {
        Targets targets = catalog_targets(catalog, variant, version);
        FOR_EACH_REF (const Target *target, targets)
            if (target_is_versioned(target) && target_follows_version(target) &&
                !variant_is_reusable(variant))
                return is_witness(catalog, target->reference.tag, lane, version, witness);
    }
    return false;
}

/* A tag of an earlier template, or one that the listing does not show yet. Today's rules may read
 * the former as something else: 1.0.0-20260107 as a prerelease, or 2026.10.15 as a date. */
static bool witness_by_search(Catalog *catalog, const Lane *lane, const Version *version,
                              Witness *witness)
{
    size_t unanswered = catalog->history->unanswered;
    return witness_among(catalog, &catalog->strays, lane, version, witness) ||
           witness_by_name(catalog, lane, version, witness) ||
           (catalog->history->unanswered == unanswered &&
            witness_among(catalog, &catalog->tags, lane, version, witness));
}

static bool find_witness(History *history, const Lane *lane, const Version *version,
                         Witness *witness)
{
    size_t unanswered = history->unanswered;
    FOR_EACH (Catalog *catalog, history->catalogs)
        if (witness_by_rules(catalog, lane, version, witness) || history->unanswered != unanswered)
            return history->unanswered == unanswered;
    FOR_EACH (Catalog *catalog, history->catalogs)
        if (catalog->is_listed && !catalog->error &&
            witness_by_search(catalog, lane, version, witness))
            return true;
    return false;
}

/* A release can be made from a spec that was never committed. */
static bool gives_tag(const OwnPlan *own, const Catalog *catalog, const char *tag)
{
    Reference reference = reference_with_tag(&catalog->name, tag);
    TagReadings readings = tag_reader_read(own->reader, catalog->arena, &reference);
    FOR_EACH_REF (const TagReading *reading, readings)
        if (reading->variant->lane == own->lane && reading->rule->kind == TAG_PINNED)
            return true;
    return false;
}

/* The witness itself may be a series tag, such as 2.1 on the release v2.1. */
static bool gives_a_listed_tag(const OwnPlan *own, const Witness *witness, const Version *version)
{
    const Catalog *catalog = witness->catalog;
    const char *spelled = tag_spelling(catalog->arena, version->text);
    FOR_EACH (const char *tag, catalog->tags)
        if (tag_names_version(tag, spelled) && gives_tag(own, catalog, tag))
            return true;
    return false;
}

static bool has_other_pinned_tag(const Catalog *catalog, const Stamps *stamps,
                                 const Version *version, const char *tag)
{
    Releases named = catalog_named(catalog, version);
    FOR_EACH (const Release *release, named)
        if (!release_has_tag(release, tag) &&
            text_equal(release_stamps(catalog, release).revision, stamps->revision))
            return true;
    return false;
}

static bool pins_version(const Catalog *catalog, const Lane *lane, const Version *version)
{
    FOR_EACH_REF (const Variant *variant, lane->variants) {
        Targets targets = catalog_targets(catalog, variant, version);
        FOR_EACH_REF (const Target *target, targets)
            if (target_is_versioned(target))
                return true;
    }
    return false;
}

const Version *stamps_named_by(const Catalog *catalog, const Stamps *stamps, const char *tag)
{
    Arena *arena = catalog->arena;
    const Run *run = catalog->run;
    const Version *stamped = stamps_version(arena, stamps, run->plan);
    Versions versions = stamped ? (Versions){&stamped, 1, 1}
                                : versions_of_promoted_commit(catalog->history, run->lane, stamps);
    FOR_EACH (const Version *version, versions)
        if (tag_names_version(tag, tag_spelling(arena, version->text)))
            return version;
    return NULL;
}

bool stamps_were_pinned_as(const Catalog *catalog, const Stamps *stamps, const char *tag)
{
    const Version *version = stamps_named_by(catalog, stamps, tag);
    if (!version)
        return false;
    bool is_promoted = !stamps_version(catalog->arena, stamps, catalog->run->plan);
    const OwnPlan *own = own_plan_in(catalog->history, stamps->revision,
                                     is_promoted ? catalog->run->lane->name : stamps->lane);
    if (own)
        return gives_tag(own, catalog, tag);
    /* A lane that pins no version has no other such tag anyway, and one without versions may have a
     * Dockerfile's label. There today's rules must agree. */
    const Lane *lane =
        is_promoted ? catalog->run->lane : plan_lane(catalog->run->plan, stamps->lane);
    if (lane && !pins_version(catalog, lane, version) && !catalog_read_name(catalog, tag).count)
        return false;
    return !has_other_pinned_tag(catalog, stamps, version, tag);
}

/* A promotion's images bear the stamp of the lane that built them. */
static const OwnPlan *plan_of_witness(const Witness *witness, const Lane *lane,
                                      const Version *version)
{
    const Stamps *stamps = &witness->stamps;
    History *history = witness->catalog->history;
    const OwnPlan *own = !stamps->lane                  ? NULL
                         : lane->from || stamps->inputs ? own_plan_as_lane(history, stamps, lane)
                                                        : own_plan_at(history, stamps);
    return own && (gives_tag(own, witness->catalog, witness->tag) ||
                   gives_a_listed_tag(own, witness, version))
               ? own
               : NULL;
}

static bool went_out_whole(Catalog *catalog, const OwnPlan *own, const Version *version)
{
    bool whole = true;
    FOR_EACH_REF (const Variant *variant, own->lane->variants) {
        const Released *released = released_read(catalog, own, variant, version);
        whole &= released_is_in_order(released);
    }
    return whole;
}

/* The version may have been built again under another template. */
static const OwnPlan *plan_of_latest_build(Witness latest, const Lane *lane, const Version *version)
{
    Catalog *catalog = latest.catalog;
    const OwnPlan *own = plan_of_witness(&latest, lane, version);
    Strings others = renamed_builds(catalog, version);
    FOR_EACH (const char *tag, others) {
        Witness other;
        const char *doubt = NULL;
        if (!is_witness(catalog, tag, lane, version, &other) || other.stamps.inputs ||
            (own && !text_equal(other.stamps.lane, latest.stamps.lane) &&
             plan_lane(own->plan, other.stamps.lane)) ||
            (latest.stamps.lane &&
             build_order(catalog->history, &other.stamps, &latest.stamps, &doubt) != BUILD_LATER))
            continue;
        const OwnPlan *theirs = plan_of_witness(&other, lane, version);
        if (theirs && gives_tag(theirs, catalog, tag) && went_out_whole(catalog, theirs, version)) {
            own = theirs;
            latest = other;
        }
    }
    return own;
}

const OwnPlan *own_plan_of(History *history, const Lane *lane, const Version *version)
{
    const char *key = arena_format(history->arena, "plan of %s %s", lane->name, version->text);
    const OwnPlan **known = table_get(&history->conclusions, key);
    if (known)
        return *known;
    size_t unanswered = history->unanswered;
    Witness witness;
    bool found = lane->variants.count && find_witness(history, lane, version, &witness);
    const OwnPlan *own = found && history->unanswered == unanswered
                             ? plan_of_latest_build(witness, lane, version)
                             : NULL;
    if (history->unanswered != unanswered)
        return NULL;
    known = ARENA_NEW(history->arena, const OwnPlan *);
    *known = own;
    table_put(history->arena, &history->conclusions, key, known);
    return own;
}

static bool share_pinned_tag(const Targets *left, const Targets *right)
{
    FOR_EACH_REF (const Target *target, *left)
        if (target_is_versioned(target) && targets_find(right, &target->reference))
            return true;
    return false;
}

const Variant *own_plan_variant(const History *history, const OwnPlan *own, const Variant *variant,
                                const Version *version)
{
    const Variant *named = lane_variant(own->lane, variant->image, variant->name);
    if (named)
        return named;
    const Facts *facts = &history->run->facts;
    Targets today = version_targets(history->arena, facts, variant, version);
    FOR_EACH_REF (const Variant *earlier, own->lane->variants) {
        Targets then = version_targets(history->arena, facts, earlier, version);
        if (share_pinned_tag(&today, &then))
            return earlier;
    }
    return NULL;
}
