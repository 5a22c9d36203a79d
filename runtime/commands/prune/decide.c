/* Every doubt is settled in favour of keeping. */
#include "runtime/commands/prune/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/table.h"
#include "runtime/store/vendor.h"

/* The tags of one build, in one series. */
typedef struct {
    PruneTag **tags;
    size_t count;
    int64_t time; /* 0 when that of any tag is unknown */
    int64_t commit_time;
    const char *pin;
    bool abandoned; /* its branch is gone, and it is older than `days` */
} TaggedBuild;

typedef VEC(PruneTag *) TagList;

typedef struct {
    Arena *arena;
    Arena scratch; /* for one repository */
    const Retention *retention;
    int64_t now;
    bool is_staging;
    Table moving; /* a digest to the TagList of the moving tags that hold it */
    Table pinned; /* a digest to a pinned tag that holds it */
    Table served; /* series and moving tag, to the TaggedBuild that is kept for it */
} ExpiryDecider;

static bool is_placeholder(const PruneTag *tag)
{
    return tag->image && vendor_is_placeholder(tag->name, tag->image->digest);
}

bool prune_tag_competes(const PruneTag *tag)
{
    return tag->claim.variant && tag->image && !tag->doubt && !is_placeholder(tag);
}

static void note_holders(ExpiryDecider *decider, PruneTag *tag)
{
    const char *digest;
    for (size_t i = 0; tag->image && (digest = seen_image_content(tag->image, i)); i++) {
        if (prune_tag_competes(tag)) {
            if (tag->pin)
                table_put(&decider->scratch, &decider->pinned, digest, tag);
        } else if (tag->claim.moving) {
            TagList *holders = table_get(&decider->moving, digest);
            if (!holders) {
                holders = ARENA_NEW(&decider->scratch, TagList);
                table_put(&decider->scratch, &decider->moving, digest, holders);
            }
            VEC_PUSH(&decider->scratch, holders, tag);
        }
    }
}

/* A pin on one of a build's names holds for those in its other series. */
static const char *pin_of(ExpiryDecider *decider, const PruneTag *tag)
{
    if (tag->pin)
        return tag->pin;
    const char *digest;
    for (size_t i = 0; (digest = seen_image_content(tag->image, i)); i++) {
        const PruneTag *pinned = table_get(&decider->pinned, digest);
        if (pinned && pinned->claim.variant == tag->claim.variant &&
            !text_equal(pinned->claim.series, tag->claim.series))
            return pinned->pin;
    }
    return NULL;
}

static bool is_within_days(const ExpiryDecider *decider, int64_t time)
{
    unsigned days = decider->retention->days;
    return days && decider->now - time <= (int64_t)days * SECONDS_PER_DAY;
}

static TaggedBuild gather_build(ExpiryDecider *decider, PruneTag **tags, size_t available)
{
    TaggedBuild build = {.tags = tags};
    bool dated = true;
    bool branch_gone = true;
    while (build.count < available &&
           text_equal(tags[build.count]->claim.build, tags[0]->claim.build)) {
        const PruneTag *tag = tags[build.count++];
        dated = dated && tag->time;
        branch_gone = branch_gone && tag->branch_gone;
        if (tag->time > build.time)
            build.time = tag->time;
        if (tag->image->stamps && !tag->claim.reusable)
            build.commit_time = tag->image->stamps->commit_time;
        if (!build.pin)
            build.pin = pin_of(decider, tag);
    }
    build.time = dated ? build.time : 0;
    build.abandoned = branch_gone && build.time && !is_within_days(decider, build.time);
    return build;
}

static int newest_first(const void *left, const void *right)
{
    const TaggedBuild *one = left;
    const TaggedBuild *other = right;
    if (one->time != other->time)
        return one->time > other->time ? -1 : 1;
    return (one->commit_time < other->commit_time) - (one->commit_time > other->commit_time);
}

/* Any name reads as some branch's. It is one only where it holds a build of that branch. */
static bool goes_with(const PruneTag *moving, const TaggedBuild *build)
{
    if (!build->abandoned || !moving->branch_gone || moving->pin || moving->claim.variant ||
        moving->unlisted)
        return false;
    FOR_EACH (const char *branch, moving->claim.branches)
        if (strings_contain(&build->tags[0]->claim.branches, branch))
            return true;
    return false;
}

/* The branch's moving tags share the fate of the builds that they hold, and stay if any does. */
static void settle_moving_tags(ExpiryDecider *decider, const TaggedBuild *build,
                               const PruneTag *tag)
{
    const char *digest;
    for (size_t i = 0; (digest = seen_image_content(tag->image, i)); i++) {
        const TagList *holders = table_get(&decider->moving, digest);
        if (!holders)
            continue;
        FOR_EACH (PruneTag *moving, *holders) {
            if (!goes_with(moving, build) || moving->standing == STANDING_KEPT)
                continue;
            moving->standing = tag->standing;
            moving->reason = tag->reason;
            moving->time = tag->time;
            moving->claim.series = tag->claim.series;
        }
    }
}

/* The moving tag for which this is the newest build, or NULL. Builds come newest first. */
static const char *moving_tag_for(ExpiryDecider *decider, const TaggedBuild *build)
{
    const char *name = NULL;
    for (size_t i = 0; i < build->count; i++) {
        const char *digest;
        for (size_t j = 0; (digest = seen_image_content(build->tags[i]->image, j)); j++) {
            const TagList *holders = table_get(&decider->moving, digest);
            if (!holders)
                continue;
            FOR_EACH (const PruneTag *holding, *holders) {
                if (goes_with(holding, build))
                    continue;
                const char *holder = holding->name;
                const TaggedBuild *newer = table_get(&decider->served, holder);
                if (!newer)
                    table_put(&decider->scratch, &decider->served, holder, build);
                if (!name && (!newer || newer->time == build->time))
                    name = holder;
            }
        }
    }
    return name;
}

/* `ahead` counts the unpinned builds that are newer for certain. */
static const char *reason_to_keep(ExpiryDecider *decider, const TaggedBuild *build, bool newest,
                                  size_t ahead)
{
    const Retention *retention = decider->retention;
    const char *moving_tag = build->time ? moving_tag_for(decider, build) : NULL;
    if (build->pin)
        return build->pin;
    if (!build->time)
        return "its age is unknown";
    if (newest && !build->abandoned)
        return "the newest build";
    if (ahead < retention->builds && !build->abandoned)
        return arena_format(decider->arena, "build %zu of the newest %u", ahead + 1,
                            retention->builds);
    if (is_within_days(decider, build->time))
        return arena_format(decider->arena, "not older than %u day%s", retention->days,
                            text_plural(retention->days));
    if (moving_tag)
        return arena_format(decider->arena, "%s points at it", moving_tag);
    return NULL;
}

static const char *reason_to_expire(ExpiryDecider *decider, const TaggedBuild *build, size_t ahead)
{
    Arena *arena = decider->arena;
    const Retention *retention = decider->retention;
    const char *age = arena_format(&decider->scratch, "older than %u day%s", retention->days,
                                   text_plural(retention->days));
    if (build->abandoned)
        return arena_format(arena, "its branch is gone, and it is %s", age);
    if (retention->builds)
        return arena_format(arena, "%zu newer build%s%s%s", ahead, text_plural(ahead),
                            retention->days ? ", and " : "", retention->days ? age : "");
    return retention->days ? arena_strdup(arena, age) : "neither pinned nor the newest build";
}

/* The commit's time breaks a tie only where every build has one. */
static void sort_builds(TaggedBuild *builds, size_t count)
{
    bool all_stamped = true;
    for (size_t i = 0; i < count; i++)
        all_stamped = all_stamped && (builds[i].commit_time || !builds[i].time);
    for (size_t i = 0; !all_stamped && i < count; i++)
        builds[i].commit_time = 0;
    if (count > 1)
        qsort(builds, count, sizeof *builds, newest_first);
}

static void decide_series(ExpiryDecider *decider, PruneTag **tags, size_t count)
{
    VEC(TaggedBuild) builds = {0};
    for (size_t i = 0; i < count; i += builds.items[builds.count - 1].count)
        VEC_PUSH(&decider->scratch, &builds, gather_build(decider, tags + i, count - i));
    sort_builds(builds.items, builds.count);

    decider->served = (Table){0};
    /* Each arch has its own {inputs} hash, and nothing in such names says which belong together. */
    const TagClaim *claim = &tags[0]->claim;
    size_t width = decider->is_staging && claim->inputs ? claim->variant->cells.count : 1;
    size_t counted = 0;
    size_t ahead = 0;
    bool newest = true;
    for (size_t i = 0; i < builds.count; i++) {
        const TaggedBuild *build = &builds.items[i];
        if (i > 0 && newest_first(build - 1, build) < 0) {
            ahead = counted / width;
            newest = i < width;
        }
        const char *keep = reason_to_keep(decider, build, newest, ahead);
        const char *reason = keep ? keep : reason_to_expire(decider, build, ahead);
        for (size_t j = 0; j < build->count; j++) {
            build->tags[j]->standing = keep ? STANDING_KEPT : STANDING_EXPIRED;
            build->tags[j]->reason = reason;
            settle_moving_tags(decider, build, build->tags[j]);
        }
        counted += build->pin ? 0 : 1;
    }
}

static int by_series_and_build(const void *left, const void *right)
{
    const TagClaim *one = &(*(PruneTag *const *)left)->claim;
    const TagClaim *other = &(*(PruneTag *const *)right)->claim;
    int order = strcmp(one->series, other->series);
    return order ? order : strcmp(one->build, other->build);
}

static void decide_repository(ExpiryDecider *decider, RepositorySnapshot *repository)
{
    VEC(PruneTag *) tags = {0};
    FOR_EACH_REF (PruneTag *tag, repository->tags) {
        note_holders(decider, tag);
        if (tag->selected && prune_tag_competes(tag))
            VEC_PUSH(&decider->scratch, &tags, tag);
    }
    if (tags.count)
        qsort(tags.items, tags.count, sizeof *tags.items, by_series_and_build);
    for (size_t first = 0, end = 0; first < tags.count; first = end) {
        while (end < tags.count &&
               text_equal(tags.items[end]->claim.series, tags.items[first]->claim.series))
            end++;
        decide_series(decider, tags.items + first, end - first);
    }
}

static void judge_alone(PruneTag *tag)
{
    if (!tag->image || tag->unlisted || (tag->claim.variant && !tag->selected))
        return;
    if (is_placeholder(tag)) {
        if (!tag->claim.variant) /* a swept branch's moving tag */
            tag->claim.series = "";
        tag->standing = STANDING_PLACEHOLDER;
        tag->reason = "an interrupted prune left it on a placeholder";
    } else if (tag->doubt) {
        tag->standing = STANDING_KEPT;
        tag->reason = tag->doubt;
    }
}

void prune_decide(Arena *arena, PruneSnapshot *snapshot, const Retention *retention, int64_t now)
{
    FOR_EACH_REF (const RepositorySnapshot *repository, *snapshot)
        FOR_EACH_REF (PruneTag *tag, repository->tags)
            judge_alone(tag);
    FOR_EACH_REF (RepositorySnapshot *repository, *snapshot) {
        ExpiryDecider decider = {.arena = arena,
                                 .retention = retention,
                                 .now = now,
                                 .is_staging = repository->is_staging};
        decide_repository(&decider, repository);
        arena_free(&decider.scratch);
    }
}
