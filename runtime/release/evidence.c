#include "runtime/release/evidence.h"

#include <string.h>

#include "plan/tag_shape.h"
#include "runtime/release/released.h"
#include "runtime/release/renamed.h"
#include "runtime/run/git.h"

enum {
    YEAR_DIGITS = 4,
    PLACES_TRIED_IN_A_LINE = 3,
    PLACES_TRIED_NEARBY = 16, /* nightlies with dotted dates lie between calendar versions */
    PLACES_TRIED_LIMIT = 24
};

static const Inspection *release_sample(const Catalog *catalog, const Release *release)
{
    return history_look(catalog, release_broadest_tag(release), INSPECT_SAMPLE);
}

Stamps release_stamps(const Catalog *catalog, const Release *release)
{
    return inspection_stamps(release_sample(catalog, release));
}

const Version *release_version(const Catalog *catalog, const Release *release)
{
    Stamps stamps = release_stamps(catalog, release);
    return stamps_stage(catalog->arena, &stamps, release->version);
}

bool release_shares_build(const Catalog *catalog, const Release *left, const Release *right)
{
    const Inspection *one = release_sample(catalog, left);
    const Inspection *other = release_sample(catalog, right);
    return one && other && samples_share_image(one, other);
}

/* For an image that is stamped with another version than its name says. */
static Proof proof_of_other_version(const Release *release, const Version *stamped)
{
    const Version *named = release->version;
    /* Such as `2.0` on 2.0.3, or `2.0.0-alpine` from a variant that is gone. */
    bool series = named->release.count < stamped->release.count;
    bool suffixed =
        text_starts_with(named->text, stamped->text) &&
        (named->stage == VERSION_PRERELEASE ||
         (named->scheme == SCHEME_PLAIN && tag_names_version(named->text, stamped->text)));
    if (release->ambiguous || series || suffixed)
        return PROOF_REFUTED;
    /* A candidate's images may go out as the release itself. */
    return version_has_same_numbers(named, stamped) ? PROOF_STAMPED : PROOF_UNPROVEN;
}

/* 2.0 cannot be a release of its own beside 2.0.0. */
static bool is_short_for_release(const Catalog *catalog, const Release *release)
{
    const char *text = release->version->text;
    for (size_t numbers = release->version->release.count; numbers < 3; numbers++) {
        Error ignored;
        text = arena_format(catalog->arena, "%s.0", text);
        const Version *longer =
            version_parse(catalog->arena, catalog->plan->versions, text, &ignored);
        Releases named = longer ? catalog_named(catalog, longer) : (Releases){0};
        FOR_EACH (const Release *other, named)
            if (!other->ambiguous)
                return true;
    }
    return false;
}

static bool continues(const char *longer, const char *start)
{
    return longer && start && text_starts_with(longer, start) && longer[strlen(start)] &&
           !char_is_alnum(longer[strlen(start)]);
}

/* Whether a series tag, or a rebuild's, has been read as a version. */
static bool is_derived_name(const Catalog *catalog, const Release *release, const Stamps *stamps)
{
    const char *named = release->version->text;
    const Lane *built_by = plan_lane(catalog->plan, stamps->lane);
    if (release->ambiguous)
        return is_short_for_release(catalog, release) || continues(stamps->version, named);
    return release->contested && built_by && built_by->rebuild &&
           built_by != release->variant->lane && continues(named, stamps->version);
}

/* An {inputs} image may have been built by any lane, for any version, so the other variants of its
 * build speak for it. */
static Proof proof_of_reused(const Catalog *catalog, const Release *release, const Stamps *stamps)
{
    Releases named = catalog_named(catalog, release->version);
    FOR_EACH (const Release *sibling, named)
        if (sibling->variant->lane == release->variant->lane &&
            release_is_of(sibling, release->version) && !variant_is_reusable(sibling->variant))
            return release_proof(catalog, sibling);
    bool own_stamp = text_equal(stamps->lane, release->variant->lane->name) &&
                     text_equal(stamps->version, release->version->text);
    if (own_stamp || !(release->by_label || release->contested || release->ambiguous))
        return PROOF_STAMPED;
    return release->by_label || is_derived_name(catalog, release, stamps) ? PROOF_REFUTED
                                                                          : PROOF_UNPROVEN;
}

/* A lane without versions may have written a date or a number. Any other name was given by hand. */
static Proof proof_without_version(const Release *release, const Stamps *stamps)
{
    if (release->ambiguous)
        return PROOF_REFUTED;
    if (text_equal(stamps->lane, release->variant->lane->name))
        return PROOF_UNPROVEN;
    const Version *named = release->version;
    return named->release.count == 1 || strlen(named->major) >= YEAR_DIGITS ? PROOF_REFUTED
                                                                            : PROOF_FOREIGN;
}

static bool is_promoted_commit(const Plan *plan, const Release *release, const Stamps *stamps)
{
    const Lane *built_by = plan_lane(plan, stamps->lane);
    return built_by && built_by != release->variant->lane && !lane_has_version(built_by);
}

static bool is_in_series(const Release *release, const Release *head)
{
    return release->variant == head->variant && text_starts_with(release->spelled, head->spelled) &&
           release->spelled[strlen(head->spelled)] == '.';
}

/* Such as v2.0.3-slim for 2.0-slim. */
static bool shares_build_with_renamed(const Catalog *catalog, const Release *head)
{
    const char *tag = release_broadest_tag(head);
    const char *at = strstr(tag, head->spelled);
    const char *ending = at ? at + strlen(head->spelled) : "";
    const char *start = arena_format(catalog->arena, "%s.", head->spelled);
    const Inspection *sample = release_sample(catalog, head);
    OddNames names = odd_names(catalog, &(ReleaseQuery){.above = head->version});
    size_t tried = 0;
    FOR_EACH (OddName name, names) {
        if (!text_starts_with(name.numbers->text, start) || !text_ends_with(name.tag, ending))
            continue;
        const Inspection *other = history_look(catalog, name.tag, INSPECT_SAMPLE);
        if (sample && other && samples_share_image(sample, other))
            return true;
        if (++tried == PLACES_TRIED_NEARBY)
            break;
    }
    return false;
}

static bool shares_build_with_series(const Catalog *catalog, const Release *head)
{
    size_t tried = 0;
    FOR_EACH (const Release *release, catalog->releases) {
        if (!is_in_series(release, head) || release->ambiguous)
            continue;
        if (release_shares_build(catalog, head, release))
            return true;
        if (++tried == PLACES_TRIED_IN_A_LINE)
            break;
    }
    return shares_build_with_renamed(catalog, head);
}

/* Such an image was built before it had a version, so only its own lane's tags can mislead: a
 * commit that begins with digits, or a date. */
static Proof proof_of_promoted_commit(const Catalog *catalog, const Release *release)
{
    const Version *named = release->version;
    if (release->contested && named->release.count == 1)
        return PROOF_REFUTED;
    if (release->ambiguous) /* 2026.04 is a release, or the series tag of 2026.04.1 */
        return release_is_alias(catalog, release, NULL) ||
                       shares_build_with_series(catalog, release)
                   ? PROOF_REFUTED
                   : PROOF_UNPROVEN;
    return release->contested && strlen(named->major) >= YEAR_DIGITS ? PROOF_UNPROVEN
                                                                     : PROOF_STAMPED;
}

static Proof proof_of_stamped(const Catalog *catalog, const Release *release, const Stamps *stamps)
{
    if (stamps_owner(stamps, catalog->plan, release->variant) == OWNER_THIS_LANE &&
        is_promoted_commit(catalog->plan, release, stamps))
        return proof_of_promoted_commit(catalog, release);
    /* Whoever chose the label, it counts where the name agrees. */
    const Version *stamped = text_equal(stamps->version, release->version->text)
                                 ? release->version
                                 : stamps_version(catalog->arena, stamps, catalog->plan);
    /* The lane that built a promoted commit may have had another name then. */
    if (!stamped && release->variant->lane->by_commit && !plan_lane(catalog->plan, stamps->lane) &&
        release->version->release.count > 1)
        return PROOF_UNPROVEN;
    if (!stamped)
        return proof_without_version(release, stamps);
    if (text_equal(tag_spelling(catalog->arena, stamped->text), release->spelled))
        return PROOF_STAMPED;
    return proof_of_other_version(release, stamped);
}

/* 1.0.0-a is the tag of both 1.0.0-a and 1.0.0+a. A label that is spelled so is no base's. */
static bool label_picks_other_reading(Arena *arena, const Release *release, const Stamps *stamps)
{
    Error ignored;
    const Version *labelled =
        stamps->version ? version_parse(arena, release->version->scheme, stamps->version, &ignored)
                        : NULL;
    bool needs_label = labelled && !text_equal(labelled->text, release->spelled) &&
                       text_equal(tag_spelling(arena, labelled->text), release->spelled);
    return needs_label ? !release_is_of(release, labelled) : release->by_label;
}

Proof release_proof(const Catalog *catalog, const Release *release)
{
    const Inspection *sample = release_sample(catalog, release);
    if (!sample)
        return PROOF_UNREAD;
    if (!inspection_holds_image(sample))
        return PROOF_REFUTED;
    Stamps stamps = inspection_stamps(sample);
    Owner owner = stamps_owner(&stamps, catalog->plan, release->variant);
    if (stamps.lane && owner != OWNER_OTHER_PROJECT && variant_is_reusable(release->variant))
        return proof_of_reused(catalog, release, &stamps);
    if (owner == OWNER_OTHER_LANE || label_picks_other_reading(catalog->arena, release, &stamps))
        return PROOF_REFUTED;
    Proof proof = stamps.lane ? proof_of_stamped(catalog, release, &stamps) : PROOF_UNPROVEN;
    return owner == OWNER_OTHER_PROJECT && proof != PROOF_REFUTED ? PROOF_FOREIGN : proof;
}

static bool has_git_tag(History *history, const Release *release)
{
    const Run *run = history->run;
    TextPairs *tags = table_get(&history->git_answers, "tags");
    if (!tags) {
        tags = ARENA_NEW(history->arena, TextPairs);
        *tags = git_all_tags(history->arena, run->root);
        table_put(history->arena, &history->git_answers, "tags", tags);
    }
    FOR_EACH_REF (const TextPair *tag, *tags)
        if (git_tag_names(run, release->variant->lane, tag->key, release->version))
            return true;
    return false;
}

/* Whether the project's moving tags show that its images from before vspec inherit that label. */
static bool moving_tags_have_source(const Catalog *catalog, const Release *release,
                                    const char *source)
{
    Error ignored;
    const Version *final =
        version_parse(catalog->arena, release->version->scheme, release->version->core, &ignored);
    const Variant *own = release->variant;
    bool found = false;
    FOR_EACH_REF (const Lane *lane, catalog->plan->lanes) {
        const Variant *variant =
            final && lane_has_version(lane) ? lane_variant(lane, own->image, own->name) : NULL;
        Targets targets = variant ? catalog_targets(catalog, variant, final) : (Targets){0};
        FOR_EACH_REF (const Target *target, targets) {
            if (target->kind != TAG_MOVING || !target_follows_version(target))
                continue;
            Stamps held =
                inspection_stamps(history_look(catalog, target->reference.tag, INSPECT_SAMPLE));
            found |= !held.lane && text_equal(held.source, source);
        }
    }
    return found;
}

bool release_is_strangers(const Catalog *catalog, const Release *release)
{
    const Run *run = catalog->run;
    Stamps stamps = release_stamps(catalog, release);
    if (stamps_owner(&stamps, catalog->plan, release->variant) != OWNER_OTHER_PROJECT)
        return false;
    if (!stamps.lane) {
        size_t unanswered = catalog->history->unanswered;
        return !moving_tags_have_source(catalog, release, stamps.source) &&
               (catalog->history->unanswered != unanswered ||
                !has_git_tag(catalog->history, release));
    }
    /* An image that is built on one of ours has inherited its commit, and its version too. */
    if (!stamps.revision || (!variant_is_reusable(release->variant) &&
                             proof_of_stamped(catalog, release, &stamps) != PROOF_STAMPED))
        return true;
    Error ignored;
    int64_t time;
    return !git_commit_time(run->arena, run->root, stamps.revision, &time, &ignored);
}

bool release_may_be_a_date(const Catalog *catalog, const Release *release)
{
    const char *format;
    return release->rivalled || (tag_date_at(release->spelled, release->spelled, &format) &&
                                 !has_git_tag(catalog->history, release));
}

bool release_is_alias(const Catalog *catalog, const Release *release, const Release *beside)
{
    /* Releases of their own may share a reused image. */
    return is_short_for_release(catalog, release) ||
           (beside && !text_equal(beside->spelled, release->spelled) &&
            !(variant_is_reusable(release->variant) && release_stamps(catalog, release).lane));
}

bool release_is_series_tag(const Catalog *catalog, const Release *release)
{
    if (!release->ambiguous)
        return false;
    Proof proof = release_proof(catalog, release);
    return proof > PROOF_REFUTED && proof < PROOF_STAMPED &&
           shares_build_with_series(catalog, release);
}

bool release_heads_series(const Catalog *catalog, const Release *release)
{
    FOR_EACH (const Release *other, catalog->releases)
        if (is_in_series(other, release))
            return true;
    return false;
}

/* The withdrawn or listed release that an unproven name such as 2.0.0-slim begins with, or NULL. It
 * is likelier to be a tag of that release, under an earlier rule, than a release of its own. */
static const Version *likelier_version(const Catalog *catalog, const Release *release)
{
    const Version *named = release->version;
    if (!version_has_odd_ending(named) || release->by_label ||
        release_stamps(catalog, release).lane)
        return NULL;
    Arena *arena = catalog->arena;
    const char *end = strchr(named->text, '-');
    if (version_is_usual_prerelease(named))
        end = strchr(end + 1, '-');
    for (; end; end = strchr(end + 1, '-')) {
        Error ignored;
        const Version *shorter =
            version_parse(arena, named->scheme,
                          arena_strndup(arena, named->text, (size_t)(end - named->text)), &ignored);
        if (shorter && (catalog_named(catalog, shorter).count ||
                        catalog_says_withdrawn(catalog, release->variant->lane, shorter)))
            return shorter;
    }
    return NULL;
}

/* Searching */

typedef struct {
    const Catalog *catalog;
    const ReleaseQuery *query;
    bool by_label;
    size_t limit; /* of names that mislead */
    bool waits;
} ReleaseSearch;

static bool is_candidate(const ReleaseSearch *search, Release *release)
{
    const ReleaseQuery *query = search->query;
    const Catalog *catalog = search->catalog;
    const Version *version = release->version;
    return release->by_label == search->by_label && release->variant->lane == query->lane &&
           (!query->variant || release->variant == query->variant) &&
           (!query->above || version_compare(version, query->above) > 0) &&
           (!query->below || version_compare(version, query->below) < 0) &&
           (!query->no_prerelease || version->stage != VERSION_PRERELEASE) &&
           (!query->only_new || release->is_new) &&
           !catalog_says_withdrawn(catalog, query->lane, version) &&
           (!query->claiming || release_claims(catalog, release, query->claiming)) &&
           (!query->whole || release_is_listed_whole(catalog, release));
}

/* A lane that is run by hand outside its own line is not held to it. */
static bool is_in_line(const ReleaseSearch *search, const Release *release)
{
    const Lane *lane = search->query->lane;
    const Version *own = search->query->above;
    return lane_may_release(lane, release->version) || (own && !lane_may_release(lane, own));
}

static bool stage_rules_out(const ReleaseSearch *search, const Release *release)
{
    const ReleaseQuery *query = search->query;
    const Version *version = release_version(search->catalog, release);
    return version->declared &&
           (query->no_prerelease ||
            (query->claiming &&
             !catalog_surely_gives(search->catalog, release->variant, version, query->claiming)));
}

static bool is_confirmed(ReleaseSearch *search, const Release *release)
{
    Proof proof = release_proof(search->catalog, release);
    search->waits |= proof == PROOF_UNREAD;
    return proof >= search->query->least && !release_is_strangers(search->catalog, release) &&
           !stage_rules_out(search, release) && !likelier_version(search->catalog, release) &&
           !history_is_withdrawn(search->catalog, release->version);
}

/* Each round asks for as many names again as have misled, so that rounds stay few. */
static const Release *find_from_top(ReleaseSearch *search, bool *gave_up)
{
    size_t misled = 0;
    size_t asked = 0;
    FOR_EACH (Release *release, search->catalog->releases) {
        if (!is_candidate(search, release) || !is_in_line(search, release))
            continue;
        if (misled + asked == search->limit) {
            *gave_up = true;
            break;
        }
        if (is_confirmed(search, release))
            return release;
        if (!search->waits)
            misled++;
        else if (++asked > misled)
            break;
    }
    return NULL;
}

static const Release *find_among_nearest(ReleaseSearch *search)
{
    const Releases *releases = &search->catalog->releases;
    const Release *highest = NULL;
    size_t tried = 0;
    for (size_t i = releases->count; i > 0 && tried < search->limit; i--) {
        Release *release = releases->items[i - 1];
        if (!is_candidate(search, release) || !is_in_line(search, release))
            continue;
        tried++;
        if (is_confirmed(search, release))
            highest = release;
    }
    return highest;
}

static const Release *find(ReleaseSearch search)
{
    bool gave_up = false;
    const Release *found = find_from_top(&search, &gave_up);
    return gave_up && !search.waits && !search.query->at_a_glance && search.query->above
               ? find_among_nearest(&search)
               : found;
}

/* Every prerelease could also be a build with a "+", and nearly none is. So those readings get a
 * search of their own, which is short unless the project is seen to release such versions. */
const Release *release_find(const Catalog *catalog, const ReleaseQuery *query)
{
    const Release *plain = find((ReleaseSearch){
        catalog, query,
        .limit = query->above || query->at_a_glance ? MISLEADING_NAME_LIMIT : SIZE_MAX});
    ReleaseQuery higher = *query;
    if (plain)
        higher.above = plain->version;
    bool usual = higher.above && higher.above->local;
    const Release *labelled =
        find((ReleaseSearch){catalog, &higher, true, .limit = usual ? MISLEADING_NAME_LIMIT : 1});
    return labelled ? labelled : plain;
}

/* Placing */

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

/* A lane that builds today may once have promoted another lane's commits. Their images are that
 * lane's by their stamps, and yet its rules would not have written such a name. */
static bool was_promoted_commit(const Catalog *catalog, const Release *release)
{
    Stamps stamps = release_stamps(catalog, release);
    return stamps.lane && is_promoted_commit(catalog->plan, release, &stamps) &&
           !release->by_label && !release->rivalled &&
           proof_without_version(release, &stamps) > PROOF_REFUTED;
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
             was_promoted_commit(origin, release)))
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

Holding holding_of(MovingTag tag, const Inspection *sample, Catalog *origin, const Version *near)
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
    if (!holding.beside && !holding.version && history->unanswered == unanswered)
        holding.beside = find_beside(sample, origin, &origin->respelled, pinned_by, near, NULL);
    if (holding.beside) {
        const Version *likelier = likelier_version(origin, holding.beside);
        bool withdrawn = likelier && catalog_says_withdrawn(origin, pinned_by->lane, likelier);
        holding.version = withdrawn ? likelier : holding.beside->version;
    }
    return holding;
}
