/* A prune observes, decides and applies. observe.c lists the repositories, reads the images of
 * likely tags with images.c, and asks claims.c and reused.c which are this lane's to expire. pins.c
 * marks the tags that the spec or a file names. ages.c gives each tag a time, and decide.c a
 * standing and a reason. This file then deletes in rounds, and report.c tells the outcome. `sweep`
 * adds branches.c before the decisions, and staging.c and manifests.c after them. When in doubt, a
 * tag stays. */
#include "runtime/commands/prune/prune.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/pattern.h"
#include "runtime/commands/prune/report.h"
#include "runtime/commands/prune/snapshot.h"

static bool decide(const Run *run, Store *store, PruneSnapshot *snapshot, ManifestSweeps *sweeps,
                   Error *error)
{
    const Retention *retention = run->lane->retain;
    Strings files = {0};
    if (!patterns_find_files(run->arena, run->root, &retention->pins_from, &files, error))
        return FAIL_IN(error, "nothing was deleted: pins_from");
    if (!prune_observe(run, store, snapshot, error))
        return FAIL_IN(error, "nothing was deleted");
    if (retention->sweeps_branches)
        branches_mark(run, snapshot);
    if (!pins_mark(run->arena, retention, run->root, &files, snapshot, error))
        return FAIL_IN(error, "nothing was deleted");
    prune_set_times(snapshot, clock_now());
    int64_t now = run->facts.date ? run->facts.date : clock_now();
    prune_decide(run->arena, snapshot, retention, now);
    if ((retention->sweeps_staging && !staging_keep_needed(run, store, snapshot, now, error)) ||
        (retention->sweeps_images && !manifests_judge(run->arena, store, snapshot, sweeps, error)))
        return FAIL_IN(error, "nothing was deleted");
    return true;
}

static bool check_limit(PruneEntries *entries, const PruneOptions *options, Error *error)
{
    size_t count = 0;
    FOR_EACH_REF (const PruneEntry *entry, *entries)
        count += prune_entry_goes(entry) ? 1 : 0;
    if (count <= PRUNE_UNFORCED_LIMIT || options->force)
        return true;
    FOR_EACH_REF (PruneEntry *entry, *entries)
        if (prune_entry_goes(entry))
            entry->removal = (Untag){.outcome = UNTAG_UNSUPPORTED, .reason = "too many at once"};
    return FAIL(error,
                "nothing was deleted: %zu tags have expired, and more than %d take --force; check "
                "the list above first",
                count, PRUNE_UNFORCED_LIMIT);
}

/* Placeholders first, as they are of no use to anyone. Then tags that take their age or their
 * verdict from others, so that an interruption does not leave them without one: a gone branch's
 * moving tags, staging tags, and reused images. An index goes before its images,
 * since ECR keeps the last tag of an image that an index names. */
typedef enum {
    ROUND_PLACEHOLDERS,
    ROUND_MOVING,
    ROUND_STAGED_INDEXES,
    ROUND_STAGED,
    ROUND_REUSED_INDEXES,
    ROUND_REUSED,
    ROUND_INDEXES,
    ROUND_REST,
    ROUND_COUNT,
} Round;

static Round round_of(const RepositorySnapshot *repository, const PruneTag *tag)
{
    if (tag->standing == STANDING_PLACEHOLDER)
        return ROUND_PLACEHOLDERS;
    bool is_index = tag->image->children.count && !tag->claim.per_arch;
    if (!tag->claim.variant)
        return ROUND_MOVING;
    if (repository->is_staging)
        return is_index ? ROUND_STAGED_INDEXES : ROUND_STAGED;
    if (tag->claim.reusable)
        return is_index ? ROUND_REUSED_INDEXES : ROUND_REUSED;
    return is_index ? ROUND_INDEXES : ROUND_REST;
}

static bool remove_tags(Store *store, const RepositorySnapshot *snapshot, PruneEntries *entries,
                        Round round, Error *error)
{
    const Reference *name = &snapshot->reference;
    Repository *repository = store_repository(store, name->host, name->repository, error);
    if (!repository)
        return false;
    Arena scratch = {0};
    VEC(PruneEntry *) due = {0};
    VEC(Untag) removals = {0};
    for (size_t i = entries->count; i > 0; i--) {
        PruneEntry *entry = &entries->items[i - 1];
        const PruneTag *tag = entry->tag;
        if (entry->repository != snapshot || !prune_entry_goes(entry) ||
            round_of(snapshot, tag) != round)
            continue;
        VEC_PUSH(&scratch, &due, entry);
        VEC_PUSH(&scratch, &removals, (Untag){.tag = tag->name, .digest = tag->image->digest});
    }
    vendor_untag(repository, removals.items, removals.count);
    bool removed = true;
    for (size_t i = 0; i < due.count; i++) {
        due.items[i]->removal = removals.items[i];
        removed = removed && removals.items[i].outcome != UNTAG_FAILED;
    }
    arena_free(&scratch);
    return removed || FAIL(error, "not every expired tag was deleted; run prune again");
}

static bool apply(Store *store, const PruneSnapshot *snapshot, PruneEntries *entries, Error *error)
{
    bool removed = true;
    for (int round = 0; removed && round < ROUND_COUNT; round++)
        FOR_EACH_REF (const RepositorySnapshot *repository, *snapshot)
            removed &= remove_tags(store, repository, entries, (Round)round, error);
    FOR_EACH_REF (PruneEntry *entry, *entries) {
        if (prune_entry_goes(entry) && entry->removal.outcome == UNTAG_PENDING)
            entry->removal = (Untag){.outcome = UNTAG_FAILED,
                                     .reason = "not tried, after the failure before it"};
    }
    return removed;
}

/* Also after a tag's delete has failed: no later run would find the images of those that went. */
static bool delete_manifests(ManifestSweeps *sweeps, Error *error)
{
    bool deleted = true;
    FOR_EACH_REF (ManifestSweep *sweep, *sweeps)
        deleted &= manifests_delete(sweep, error);
    return deleted;
}

bool prune_run(Run *run, Store *store, const PruneOptions *options, json_t **report, Error *error)
{
    if (report)
        *report = NULL;
    if (!run->lane->retain)
        return FAIL(error, "lane %s has no `retain` block, so none of its tags expire",
                    run->lane->name);
    PruneSnapshot snapshot = {0};
    ManifestSweeps sweeps = {0};
    if (run->no_publish)
        log_info("not pruning: %s", run->no_publish);
    else if (!decide(run, store, &snapshot, &sweeps, error))
        return false;

    bool dry_run = store_is_dry_run(store);
    PruneEntries entries = prune_entries(run->arena, &snapshot);
    prune_show_decisions(run, &entries, &sweeps);
    bool done = check_limit(&entries, options, error);
    if (!done)
        FOR_EACH_REF (ManifestSweep *sweep, sweeps)
            manifests_spare(sweep, "too many at once");
    if (done && !run->no_publish) {
        done = dry_run || apply(store, &snapshot, &entries, error);
        done &= dry_run || delete_manifests(&sweeps, error);
        prune_log_outcome(run, &entries, &sweeps, dry_run);
    }
    if (report)
        *report = prune_report(run, &snapshot, &entries, &sweeps, dry_run);
    return done;
}
