/* Which release the image of a moving tag is. */
#include <string.h>

#include "runtime/release/released.h"

enum {
    PLACES_TRIED_IN_A_LINE = 3,
    PLACES_TRIED_NEARBY = 16, /* nightlies with dotted dates lie between calendar versions */
    PLACES_TRIED_LIMIT = 24
};

/* Each has places of its own, so that none crowds another out. */
typedef enum {
    NAME_RELEASE,
    NAME_PRERELEASE,
    NAME_WITHDRAWN,
    NAME_NUMBER, /* perhaps a date, or the start of a hash */
    NAME_SORT_COUNT
} NameSort;

static NameSort sort_of(const Catalog *origin, const Version *version)
{
    if (marks_say_withdrawn(origin->marks, version))
        return NAME_WITHDRAWN;
    if (version->release.count == 1)
        return NAME_NUMBER;
    return version->stage == VERSION_PRERELEASE ? NAME_PRERELEASE : NAME_RELEASE;
}

static size_t count_above(const Catalog *origin, const Variant *variant, const Version *version)
{
    size_t count = 0;
    FOR_EACH (const Release *release, origin->releases) {
        if (version_compare(release->version, version) <= 0)
            break;
        count += release->variant == variant && !release->by_label &&
                 release->version->stage != VERSION_PRERELEASE;
    }
    return count;
}

/* Where the image of a moving tag is most likely pinned, the highest first: under its own version
 * label, at the top of each major line, and around `near`. Tags that only look like versions mostly
 * have major numbers of their own. */
static Releases likely_places(const Catalog *origin, const Releases *among, const Variant *variant,
                              const char *label, const Version *near)
{
    Releases likely = {0};
    const char *line = NULL;
    size_t in_line[NAME_SORT_COUNT] = {0};
    size_t at_near = 0;
    size_t above_near = near ? count_above(origin, variant, near) : 0;
    FOR_EACH (Release *release, *among) {
        if (release->variant != variant)
            continue;
        const Version *version = release->version;
        bool wanted = label && text_equal(label + (*label == 'v'), version->text);
        if (!release->by_label) {
            if (!text_equal(line, version->major))
                memset(in_line, 0, sizeof in_line);
            line = version->major;
            bool pre = version->stage == VERSION_PRERELEASE;
            wanted |= in_line[sort_of(origin, version)]++ < PLACES_TRIED_IN_A_LINE &&
                      likely.count < PLACES_TRIED_LIMIT;
            if (near && !pre)
                wanted |= (above_near ? --above_near : at_near++) < PLACES_TRIED_NEARBY;
        }
        if (wanted)
            VEC_PUSH(origin->arena, &likely, release);
    }
    return likely;
}

static const Release *first_beside(const Inspection *sample, const Catalog *origin,
                                   const Releases *likely, const Version *above)
{
    size_t elsewhere = 0;
    size_t asked = 0;
    FOR_EACH (const Release *release, *likely) {
        if (above && version_compare(release->version, above) <= 0)
            break;
        const Inspection *pinned = release_sample(origin, release);
        if (!pinned && ++asked > elsewhere)
            break;
        if (pinned && samples_share_image(sample, pinned) &&
            (release_proof(origin, release) > PROOF_REFUTED ||
             release_was_promoted_commit(origin, release)))
            return release;
        elsewhere += pinned != NULL;
    }
    return NULL;
}

static const Release *find_beside(const Inspection *sample, const Catalog *origin,
                                  const Releases *among, const Variant *variant,
                                  const Version *near, const Version *above)
{
    Releases likely =
        likely_places(origin, among, variant, inspection_stamps(sample).version, near);
    return first_beside(sample, origin, &likely, above);
}

/* The highest release or rebuild that shares the image and gives the tag, among the withdrawn ones
 * or among the others. */
static const Release *find_giver(MovingTag tag, const Inspection *sample, const Catalog *origin,
                                 const Version *near, bool withdrawn)
{
    const Variant *released = variant_pinned_by(origin->plan, tag.variant);
    const Release *highest = NULL;
    FOR_EACH_REF (const Lane *lane, origin->plan->lanes) {
        const Variant *variant = lane_of_releases(origin->plan, lane) == released->lane
                                     ? lane_variant(lane, released->image, released->name)
                                     : NULL;
        if (!variant)
            continue;
        Releases likely = likely_places(origin, &origin->releases, variant,
                                        inspection_stamps(sample).version, near);
        Releases givers = {0};
        FOR_EACH (Release *release, likely)
            if (withdrawn == (catalog_says_withdrawn(origin, lane, release->version) ||
                              catalog_says_withdrawn(tag.catalog, lane, release->version)) &&
                catalog_gives(tag.catalog, tag.variant, release->version, tag.name) &&
                !release_is_series_tag(origin, release))
                VEC_PUSH(origin->arena, &givers, release);
        const Release *found =
            first_beside(sample, origin, &givers, highest ? highest->version : NULL);
        highest = found ? found : highest;
    }
    return highest;
}

static Holding find_holding(MovingTag tag, const Inspection *sample, Catalog *origin,
                            const Version *near)
{
    Holding holding = {0};
    if (!sample || !inspection_holds_image(sample))
        return holding;
    const History *history = tag.catalog->history;
    const Plan *plan = history->run->plan;
    Stamps stamps = inspection_stamps(sample);
    if (stamps.lane) {
        /* In a lane without versions, that label is the project's own business. */
        const Lane *lane = plan_lane(plan, stamps.lane);
        holding.stamps = stamps;
        if (!lane || lane_has_version(lane))
            holding.version = stamps_version(history->arena, &stamps, plan);
    }
    const Variant *pinned_by = origin ? variant_pinned_by(plan, tag.variant) : NULL;
    if (!pinned_by || !history_has_listing(origin))
        return holding;

    /* A stamp is the last word, unless the image was reused or went out under another version. */
    bool reused = variant_is_reusable(pinned_by);
    const Version *stamped = reused ? NULL : holding.version;
    if (stamped && catalog_named(origin, stamped).count)
        return holding;
    size_t unanswered = history->unanswered;
    /* Many releases may share a reused image, and 1.1.0 is not what `1.0` stands for. */
    for (int withdrawn = 0; reused && withdrawn < 2; withdrawn++)
        if (!holding.beside && history->unanswered == unanswered)
            holding.beside = find_giver(tag, sample, origin, near, withdrawn);
    if (!holding.beside && history->unanswered == unanswered)
        holding.beside = find_beside(sample, origin, &origin->releases, pinned_by, near, stamped);
    if (!holding.beside && !stamped && history->unanswered == unanswered)
        holding.beside = find_beside(sample, origin, &origin->respelled, pinned_by, near, NULL);
    if (holding.beside) {
        const Version *likelier = release_likelier_version(origin, holding.beside);
        bool withdrawn = likelier && catalog_says_withdrawn(origin, pinned_by->lane, likelier);
        holding.version = withdrawn ? likelier : holding.beside->version;
    }
    return holding;
}

/* A promoted commit was built before it had a version, and its pinned tag may be out of sight. */
Holding holding_of(MovingTag tag, const Inspection *sample, Catalog *origin, const Version *near)
{
    History *history = tag.catalog->history;
    size_t unanswered = history->unanswered;
    Holding holding = find_holding(tag, sample, origin, near);
    if (holding.version || !tag.variant || history->unanswered != unanswered)
        return holding;
    Versions versions = versions_of_promoted_commit(history, tag.variant->lane, &holding.stamps);
    FOR_EACH (const Version *version, versions)
        if (catalog_gives(tag.catalog, tag.variant, version, tag.name) &&
            (!holding.version || version_compare(version, holding.version) > 0))
            holding.version = version;
    return holding;
}

bool holding_is_of_line(const Holding *holding, const Plan *plan, const Variant *variant)
{
    Owner owner = stamps_owner(&holding->stamps, plan, variant);
    return owner == OWNER_THIS_LANE ||
           (owner == OWNER_OTHER_LANE &&
            lane_of_releases(plan, plan_lane(plan, holding->stamps.lane)) ==
                lane_of_releases(plan, variant->lane));
}
