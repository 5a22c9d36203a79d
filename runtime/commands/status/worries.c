#include "runtime/commands/status/status.h"

#include "common/buffer.h"
#include "runtime/release/released.h"

typedef struct {
    Arena *arena;
    const Run *run;
    const Overview *overview;
    Worries worries;
    Table known;
} WorryList;

const char *shown_tag_name(Arena *arena, const ShownTag *tag)
{
    return arena_format(arena, "%s:%s", tag->catalog->repository->name, tag->tag);
}

static void add_worry(WorryList *list, Worry worry, const ShownTag *tag)
{
    const char *key = arena_format(list->arena, "%s %s", worry.message,
                                   worry.command ? worry.command : worry.advice);
    Worry *known = table_get(&list->known, key);
    if (!known) {
        known = ARENA_NEW(list->arena, Worry);
        *known = worry;
        table_put(list->arena, &list->known, key, known);
        VEC_PUSH(list->arena, &list->worries, known);
    }
    if (!known->tags.count || known->tags.items[known->tags.count - 1] != tag)
        VEC_PUSH(list->arena, &known->tags, tag);
}

static const char *command_for(const WorryList *list, const char *verb, const Lane *lane)
{
    return lane ? run_advise(list->run, verb, lane) : NULL;
}

/* What was withdrawn from some of the lane's repositories is not to be withdrawn from all. */
static const char *narrowing(const WorryList *list, const ShownTag *tag)
{
    const Variant *variant = tag->variant;
    bool everywhere = true;
    FOR_EACH_REF (const ShownTag *other, list->overview->tags)
        everywhere &= other->variant->lane != variant->lane ||
                      shown_tag_sees_withdrawn(other, tag->holding.version);
    return everywhere ? "" : run_advise_narrowing(list->run, variant);
}

static void check_withdrawn(WorryList *list, const ShownTag *tag)
{
    if (!tag->withdrawn)
        return;
    Arena *arena = list->arena;
    const char *version = tag->holding.version->text;
    Worry worry = {WORRY_WITHDRAWN, version,
                   .message = arena_format(arena, "%s is withdrawn, and still tagged", version)};
    if (tag->is_orphan)
        worry.advice = "no other release claims it, so release a fix that does";
    else
        worry.command = arena_format(arena, "%s --withdraw %s%s",
                                     command_for(list, "rollback", tag->variant->lane),
                                     text_shell_word(arena, version), narrowing(list, tag));
    add_worry(list, worry, tag);
}

static void check_readable(WorryList *list, const ShownTag *tag)
{
    if (tag->found->error)
        add_worry(list,
                  (Worry){WORRY_UNREADABLE, tag->found->error, tag->found->error,
                          .command = command_for(list, "audit", tag->lane)},
                  tag);
}

/* NULL where no lane would give the tag a rebuild of its release. */
static const char *rebuild_command(const WorryList *list, const ShownTag *tag)
{
    const Version *version = tag->holding.version;
    if (!tag->lane || !version || tag->withdrawn)
        return NULL;
    const Lane *source = lane_of_releases(list->run->plan, tag->lane);
    FOR_EACH_REF (const Lane *lane, list->run->plan->lanes)
        FOR_EACH_REF (const Variant *variant, lane->variants)
            if (text_equal(lane->rebuild, source->name) &&
                catalog_gives(tag->catalog, variant, version, tag->tag))
                return arena_format(list->arena, "%s --version %s%s",
                                    command_for(list, "run", lane),
                                    text_shell_word(list->arena, version->text),
                                    variant_is_built_on_request(variant) ? " --rebuild" : "");
    return NULL;
}

/* `vspec run` is no advice here: it would publish whatever the reader has checked out. */
static const char *advise_on_base(Arena *arena, const Lane *lane)
{
    return lane_has_version(lane)
               ? "a new release would be built on it"
               : arena_format(arena, "the next run of lane %s builds on it", lane->name);
}

static void check_bases(WorryList *list, const ShownTag *tag)
{
    Arena *arena = list->arena;
    for (size_t i = 0; i < tag->bases.count; i++) {
        if (!tag->bases.items[i] || tag->bases.items[i]->state != BASE_MOVED)
            continue;
        const char *base = tag->found->leaves.items[i].stamps.base_name;
        const char *command = rebuild_command(list, tag);
        add_worry(list,
                  (Worry){WORRY_STALE_BASE, base,
                          arena_format(arena, "the base %s has moved on", base),
                          command ? NULL : advise_on_base(arena, tag->lane), .command = command},
                  tag);
    }
}

static void check_abandoned(WorryList *list, const ShownTag *tag)
{
    Arena *arena = list->arena;
    if (!tag->abandoned)
        return;
    Worry worry = {WORRY_ABANDONED, tag->abandoned,
                   .message = arena_format(arena, "abandoned: %s", tag->abandoned)};
    if (tag->variant) {
        worry.command = command_for(list, "doctor", tag->lane);
    } else {
        worry.advice = "people may still pull it, so give it a rule again, or delete it";
    }
    add_worry(list, worry, tag);
}

Worries worries_of(const Run *run, const Overview *overview)
{
    static void (*const checks[])(WorryList *, const ShownTag *) = {check_withdrawn, check_readable,
                                                                    check_bases, check_abandoned};
    WorryList list = {run->arena, run, .overview = overview};
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        FOR_EACH_REF (const ShownTag *tag, overview->tags)
            checks[i](&list, tag);
    FOR_EACH_REF (const ShownTag *tag, overview->strays)
        check_abandoned(&list, tag);
    return list.worries;
}
