#include "runtime/release/evidence.h"

#include <string.h>

#include "plan/tag_shape.h"
#include "runtime/release/renamed.h"
#include "runtime/run/git.h"

enum {
    YEAR_DIGITS = 4,
    SERIES_RELEASES_TRIED = 3,
    SERIES_NAMES_TRIED = 16 /* of an earlier template, whose variants cannot be told apart */
};

const Inspection *release_sample(const Catalog *catalog, const Release *release)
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
    Hints hints = renamed_hints(catalog, &(ReleaseQuery){0});
    size_t tried = 0;
    FOR_EACH (Hint hint, hints) {
        for (size_t i = 0; text_starts_with(hint.version->text, start) && i < hint.tags.count;
             i++) {
            if (!text_ends_with(hint.tags.items[i], ending))
                continue;
            const Inspection *other = history_look(catalog, hint.tags.items[i], INSPECT_SAMPLE);
            if (sample && other && samples_share_image(sample, other))
                return true;
            if (++tried == SERIES_NAMES_TRIED)
                return false;
        }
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
        if (++tried == SERIES_RELEASES_TRIED)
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

bool release_is_strangers(const Catalog *catalog, const Release *release)
{
    const Run *run = catalog->run;
    Stamps stamps = release_stamps(catalog, release);
    if (stamps_owner(&stamps, catalog->plan, release->variant) != OWNER_OTHER_PROJECT)
        return false;
    if (!stamps.lane)
        return !release_inherited_source(catalog, release, stamps.source);
    /* An image that is built on one of ours has inherited its commit, and its version too. */
    if (!stamps.revision || (!variant_is_reusable(release->variant) &&
                             proof_of_stamped(catalog, release, &stamps) != PROOF_STAMPED))
        return true;
    Error ignored;
    int64_t time;
    return !git_commit_time(run->arena, run->root, stamps.revision, &time, &ignored);
}

static bool has_stamped_tags(const Plan *plan)
{
    FOR_EACH_REF (const Lane *lane, plan->lanes)
        FOR_EACH_REF (const Variant *variant, lane->variants)
            if (cell_has_tag(variant->cells.items, TAG_STAMPED))
                return true;
    return false;
}

bool release_may_be_a_date(const Catalog *catalog, const Release *release)
{
    const char *format;
    return release->rivalled ||
           (tag_date_at(release->spelled, release->spelled, &format) &&
            has_stamped_tags(catalog->plan) && !release_has_git_tag(catalog->history, release));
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
    if (!release->ambiguous && release->version->release.count > 2)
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

const Version *release_likelier_version(const Catalog *catalog, const Release *release)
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

bool release_was_promoted_commit(const Catalog *catalog, const Release *release)
{
    Stamps stamps = release_stamps(catalog, release);
    return stamps.lane && is_promoted_commit(catalog->plan, release, &stamps) &&
           !release->by_label && !release->rivalled &&
           proof_without_version(release, &stamps) > PROOF_REFUTED;
}
