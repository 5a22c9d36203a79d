/* Tags are compared by the images that they hold, and no label is required, so that a repository
 * that other tools published is judged fairly. */
#include "runtime/commands/audit/findings.h"

#include <string.h>

#include "plan/stamps.h"
#include "runtime/release/marks.h"

typedef struct {
    Arena *arena;
    MendScope scope;
    const SurveyedRelease *release;
    Findings *found;
} Examination;

const char *finding_kind_name(FindingKind kind)
{
    static const char *const names[] = {
        [FINDING_MISSING_TAG] = "missing-tag",
        [FINDING_MISSING_PLATFORM] = "missing-platform",
        [FINDING_MISSING_CONTENT] = "missing-content",
        [FINDING_ARCH_MISMATCH] = "arch-mismatch",
        [FINDING_STALE_TAG] = "stale-tag",
        [FINDING_MIXED_COMMITS] = "mixed-commits",
        [FINDING_MISSING_SIGNATURE] = "missing-signature",
    };
    return names[kind];
}

static const char *reference_of(Arena *arena, const ExpectedTag *tag)
{
    return arena_format(arena, "%s:%s", tag->catalog->repository->name, tag->name);
}

/* The result is valid until the next finding. */
static Finding *add_finding(Examination *exam, FindingKind kind, const ExpectedTag *tag,
                            const char *message)
{
    Findings *found = exam->found;
    VEC_PUSH(
        exam->arena, &found->findings,
        (Finding){.kind = kind, .reference = reference_of(exam->arena, tag), .message = message});
    return &found->findings.items[found->findings.count - 1];
}

static bool is_moving(const ExpectedTag *tag)
{
    return tag->target->kind == TAG_MOVING;
}

static const Leaf *image_for(const ExpectedTag *tag, const Cell *cell)
{
    FOR_EACH (const Cell *expected, tag->cells)
        if (tag->found && text_equal(expected->platform, cell->platform))
            return leaves_image_for(&tag->found->leaves, cell->platform);
    return NULL;
}

static bool is_pinned_image(const Released *released, const Leaf *image)
{
    FOR_EACH_REF (const PinnedRead *read, released->reads)
        FOR_EACH_REF (const Leaf *leaf, read->found->leaves)
            if (!leaf->entry.is_attestation && image_same(leaf, image))
                return true;
    return false;
}

/* Whether the tag holds, for any platform, an image that none of the release's pinned tags has. */
static bool differs_from(const ExpectedTag *tag, const Released *released)
{
    FOR_EACH (const Cell *cell, tag->cells) {
        const Leaf *held = image_for(tag, cell);
        if (held && staged_image(&released->images, cell) && !is_pinned_image(released, held))
            return true;
    }
    return !inspection_holds_image(tag->found);
}

static bool check_freshness(Examination *exam, const ExpectedTag *tag)
{
    const Released *due = tag->due.released;
    const Version *held = tag->holding.version;
    if (due && differs_from(tag, due) && !tag->holds_later_build) {
        bool named = held && version_compare(held, due->version) != 0;
        const char *message =
            named ? arena_format(exam->arena, "points at %s, but should point at %s", held->text,
                                 due->version->text)
                  : arena_format(exam->arena, "does not hold the images of %s", due->version->text);
        mend_moving_tag(&exam->scope, tag, add_finding(exam, FINDING_STALE_TAG, tag, message));
        return false;
    }
    if (!due && tag->holds_withdrawn) {
        const char *message =
            arena_format(exam->arena, "points at %s, which is withdrawn", held->text);
        add_finding(exam, FINDING_STALE_TAG, tag, message)->mend =
            "publish a version that takes this tag, or delete the tag";
        return false;
    }
    return true;
}

static void mend_tag(Examination *exam, const ExpectedTag *tag, Finding *finding)
{
    if (tag->due.released)
        mend_moving_tag(&exam->scope, tag, finding);
    else if (tag->found && !is_moving(tag))
        mend_pinned_tag(finding);
    else
        mend_by_publishing(&exam->scope, tag->target->variant, finding);
}

static bool check_content(Examination *exam, const ExpectedTag *tag)
{
    const char *message = NULL;
    if (!tag->content)
        message = arena_format(exam->arena, "cannot be pulled: %s", tag->found->error);
    else if (tag->content->lost.count == 1)
        message = arena_format(exam->arena, "has lost %s", tag->content->lost.items[0]);
    else if (tag->content->lost.count)
        message = arena_format(exam->arena, "has lost %s and %zu more", tag->content->lost.items[0],
                               tag->content->lost.count - 1);
    if (message)
        add_finding(exam, FINDING_MISSING_CONTENT, tag, message)->mend =
            "push the lost part again from a copy, or release a later version";
    return !message;
}

/* An index's word for a platform is not taken where the image says otherwise. */
static bool check_platforms(Examination *exam, const ExpectedTag *tag)
{
    Strings missing = {0};
    FOR_EACH (const Cell *cell, tag->cells) {
        const Leaf *image = image_for(tag, cell);
        const char *actual = image && image->config ? image->config->platform : NULL;
        if (!image || (actual && !image_platform_matches(cell->platform, actual)))
            strings_push(exam->arena, &missing, cell->platform);
    }
    if (missing.count) {
        const char *message = arena_format(exam->arena, "has no image for %s",
                                           strings_join(exam->arena, &missing, ", "));
        mend_tag(exam, tag, add_finding(exam, FINDING_MISSING_PLATFORM, tag, message));
    }
    return !missing.count;
}

static bool is_ahead(Arena *arena, const ExpectedTag *tag, const Leaf *own, const Leaf *listed)
{
    const Catalog *catalog = tag->catalog;
    const Version *held = tag->holding.version;
    const Version *indexed = stamps_version(arena, &listed->stamps, catalog->plan);
    if (held && indexed && version_compare(held, indexed) != 0)
        return !tag->holds_withdrawn && version_compare(held, indexed) > 0;
    const char *doubt = NULL;
    return own->stamps.lane && listed->stamps.lane && !tag->holds_withdrawn &&
           build_order(catalog->history, &own->stamps, &listed->stamps, &doubt) == BUILD_LATER;
}

static void check_against_index(Examination *exam, const ExpectedTag *tag, const ExpectedTag *index)
{
    const Cell *cell = tag->target->cells.items[0];
    const Leaf *own = image_for(tag, cell);
    const Leaf *listed = image_for(index, cell);
    if (!own || !listed || image_same(own, listed))
        return;
    const char *message = arena_format(exam->arena, "holds another %s image than its index %s",
                                       cell->platform, index->name);
    Finding *finding = add_finding(exam, FINDING_ARCH_MISMATCH, tag, message);
    if (is_moving(tag) && is_ahead(exam->arena, tag, own, listed))
        finding->mend = "its index is behind it; run the publish that it is from again";
    else if (is_moving(tag))
        mend_by_retagging(&exam->scope, tag, listed->entry.digest, listed->stamps.lane != NULL,
                          finding);
    else
        mend_pinned_tag(finding);
}

static bool check_signatures(Examination *exam, const ExpectedTag *tag)
{
    Strings digests =
        tag->signatures ? signed_digests(exam->arena, tag->found->manifest) : (Strings){0};
    FOR_EACH (const char *digest, digests) {
        if (signatures_cover(tag->signatures, digest))
            continue;
        const char *message = arena_format(exam->arena, "has no signature for %s", digest);
        add_finding(exam, FINDING_MISSING_SIGNATURE, tag, message)->mend =
            "if the release is yours, run its publish again, which signs what is unsigned";
        return false;
    }
    return true;
}

static bool check_tag(Examination *exam, const SurveyedVariant *variant, const ExpectedTag *tag)
{
    if (tag->found)
        return (!is_moving(tag) || check_freshness(exam, tag)) && check_content(exam, tag) &&
               check_platforms(exam, tag) && check_signatures(exam, tag);
    if (tag->required && tag->refutation)
        mend_pinned_tag(add_finding(exam, FINDING_MISSING_TAG, tag, tag->refutation));
    else if (tag->required)
        mend_tag(exam, tag, add_finding(exam, FINDING_MISSING_TAG, tag, "is missing"));
    else if (is_moving(tag) && !variant->absent)
        strings_push(
            exam->arena, &exam->found->notes,
            arena_format(exam->arena, "%s has not been published", reference_of(exam->arena, tag)));
    return false;
}

/* A tag gets one finding: the first fault explains those that follow from it. */
static void check_variant(Examination *exam, const SurveyedVariant *variant)
{
    if (variant->absent && variant->variant->optional)
        strings_push(exam->arena, &exam->found->notes,
                     arena_format(exam->arena, "%s went out without %s, which is optional",
                                  exam->release->version->text,
                                  variant_title(exam->arena, variant->variant)));
    bool *sound = arena_array(exam->arena, variant->tags.count, sizeof *sound);
    for (size_t i = 0; i < variant->tags.count; i++)
        sound[i] = check_tag(exam, variant, &variant->tags.items[i]);
    for (size_t i = 0; i < variant->tags.count; i++) {
        const ExpectedTag *tag = &variant->tags.items[i];
        if (!sound[i] || !tag->target->per_arch)
            continue;
        for (size_t j = 0; j < variant->tags.count; j++) {
            const ExpectedTag *index = &variant->tags.items[j];
            if (sound[j] && !index->target->per_arch && index->catalog == tag->catalog &&
                text_equal(index->target->family, tag->target->family))
                check_against_index(exam, tag, index);
        }
    }
}

static bool is_commit_label(const Entry *label)
{
    const Template *text = &label->value.text;
    return label->value.kind == VALUE_TEXT && text->count == 1 &&
           text->parts[0].kind == PART_COMMIT;
}

/* An image that vspec did not stamp may show its base image's revision. */
static const char *commit_of(const Plan *plan, const Leaf *image, const Cell *cell)
{
    if (!image->config || image->stamps.lane)
        return image->stamps.revision;
    FOR_EACH_REF (const Entry *label, cell->labels)
        if (is_commit_label(label) && image_config_label(image->config, label->key))
            return image_config_label(image->config, label->key);
    return stamps_owner(&image->stamps, plan, cell->variant) == OWNER_OTHER_PROJECT
               ? NULL
               : image->stamps.revision;
}

typedef struct {
    const ExpectedTag *tag;
    const Cell *cell;
    const char *commit;
} Origin;

typedef VEC(Origin) Origins;

static bool has_pinned_tags(const SurveyedVariant *variant)
{
    FOR_EACH_REF (const ExpectedTag *tag, variant->tags)
        if (!is_moving(tag))
            return true;
    return false;
}

static bool any_has_pinned_tags(const SurveyedRelease *release)
{
    FOR_EACH_REF (const SurveyedVariant *variant, release->variants)
        if (has_pinned_tags(variant))
            return true;
    return false;
}

/* By its pinned tags. Where there are none, an optional variant may rightly lag behind. */
static void add_origins(Examination *exam, const SurveyedVariant *variant, Origins *origins)
{
    bool has_pinned = has_pinned_tags(variant);
    FOR_EACH_REF (const ExpectedTag *tag, variant->tags) {
        const Version *held = tag->holding.version;
        bool elsewhere = held ? version_compare(held, exam->release->version) != 0
                              : exam->release->version && any_has_pinned_tags(exam->release);
        if (is_moving(tag) &&
            (has_pinned || tag->due.released || elsewhere || variant->variant->optional))
            continue;
        FOR_EACH (const Cell *cell, tag->cells) {
            const Leaf *image = cell_is_reusable(cell) ? NULL : image_for(tag, cell);
            const char *commit = image ? commit_of(exam->scope.run->plan, image, cell) : NULL;
            if (text_is_made_of(commit ? commit : "", TEXT_HEX))
                VEC_PUSH(exam->arena, origins, (Origin){tag, cell, commit});
        }
    }
}

static bool same_commit(const char *left, const char *right)
{
    return text_starts_with(left, right) || text_starts_with(right, left);
}

static const char *commonest_commit(Arena *arena, const Origins *origins)
{
    Table tried = {0};
    const char *best = NULL;
    size_t best_votes = 0;
    FOR_EACH_REF (const Origin *origin, *origins) {
        const char *commit = origin->commit;
        if (!table_add(arena, &tried, commit))
            continue;
        size_t votes = 0;
        FOR_EACH_REF (const Origin *other, *origins)
            votes += text_starts_with(commit, other->commit) ? 1 : 0;
        if (votes > best_votes) {
            best = commit;
            best_votes = votes;
        }
    }
    return best;
}

static void check_origins(Examination *exam, const Origins *origins)
{
    const Variant *reported = NULL;
    FOR_EACH_REF (const Origin *origin, *origins) {
        if (origin->cell->variant == reported || same_commit(origin->commit, exam->scope.commit))
            continue;
        reported = origin->cell->variant;
        const char *message =
            arena_format(exam->arena, "its %s image comes from commit %s, and others from %s",
                         origin->cell->platform, origin->commit, exam->scope.commit);
        Finding *finding = add_finding(exam, FINDING_MIXED_COMMITS, origin->tag, message);
        if (is_moving(origin->tag))
            mend_by_publishing(&exam->scope, reported, finding);
        else
            mend_pinned_tag(finding);
    }
}

static void check_release(Examination *exam)
{
    const SurveyedRelease *release = exam->release;
    Origins origins = {0};
    size_t present = 0;
    FOR_EACH_REF (const SurveyedVariant *variant, release->variants) {
        add_origins(exam, variant, &origins);
        present += variant->absent ? 0 : 1;
    }
    exam->scope.version = release->version;
    exam->scope.commit = commonest_commit(exam->arena, &origins);
    if (release->withdrawn)
        strings_push(exam->arena, &exam->found->notes,
                     arena_format(exam->arena, "%s is withdrawn", release->version->text));
    if (!origins.count && present > 1)
        strings_push(exam->arena, &exam->found->notes,
                     "no image names its commit, so commits were not compared");
    FOR_EACH_REF (const SurveyedVariant *variant, release->variants)
        check_variant(exam, variant);
    check_origins(exam, &origins);
}

Findings findings_of(const Run *run, const Survey *survey)
{
    Findings found = {.notes = survey->notes};
    Examination exam = {
        .arena = run->arena, .scope = {.run = run, .survey = survey}, .found = &found};
    FOR_EACH_REF (const SurveyedRelease *release, survey->releases) {
        exam.release = release;
        check_release(&exam);
    }
    return found;
}
