#include "runtime/commands/prune/snapshot.h"

#include <string.h>

#include "common/log.h"
#include "runtime/run/git.h"
#include "runtime/store/vendor.h"

typedef struct {
    const Run *run;
    Store *store;
    ClaimJudge judge;
    bool reuses; /* a selected variant takes its age from others, selected or not */
} Observation;

static bool selection_reuses(const Run *run)
{
    FOR_EACH_REF (const Variant *variant, run->lane->variants)
        if (run_selects_variant(run, variant) && variant_is_reusable(variant))
            return true;
    return false;
}

static bool add_repositories(const Observation *observation, const Cell *cell,
                             PruneSnapshot *snapshot, Error *error)
{
    const Run *run = observation->run;
    if (!cell->push || !cell_has_tag(cell, TAG_STAMPED))
        return true;
    for (size_t i = 0; i < cell->publish.count; i++) {
        RepositorySnapshot repository = {.is_staging = observation->judge.true_plan != NULL};
        if (!cell_publish_repository(run->arena, cell, i, &run->facts, &repository.reference,
                                     error))
            return false;
        bool known = false;
        for (size_t j = 0; !known && j < snapshot->count; j++)
            known = snapshot->items[j].is_staging == repository.is_staging &&
                    reference_same_repository(&snapshot->items[j].reference, &repository.reference);
        if (!known)
            VEC_PUSH(run->arena, snapshot, repository);
    }
    return true;
}

static void add_moving_names(Arena *arena, const Run *run, const Cell *cell, Strings *names)
{
    FOR_EACH_REF (const TagRule *rule, cell->tags) {
        const char *arches[] = {cell->arch, NULL};
        for (size_t i = 0; rule->kind == TAG_MOVING && i < COUNT_OF(arches); i++) {
            Error unknown;
            TemplateScope scope = {.facts = &run->facts, .arch = arches[i]};
            const char *name = arches[i] || !template_needs_arch(&rule->tag)
                                   ? template_fill_tag(arena, &rule->tag, &scope, &unknown)
                                   : NULL;
            if (name && tag_check(name, &unknown))
                strings_push(arena, names, name);
        }
    }
}

/* A listing may lag, so the moving tags that this run can spell are asked for by name. */
static void add_unlisted_tags(const Observation *observation, RepositorySnapshot *snapshot)
{
    const Run *run = observation->run;
    Arena scratch = {0};
    Table known = {0};
    FOR_EACH_REF (const PruneTag *tag, snapshot->tags)
        if (tag->claim.moving)
            table_add(&scratch, &known, tag->name);
    Strings names = {0};
    FOR_EACH_REF (const Variant *variant, observation->judge.lane->variants) {
        if (run_selects_variant(run, variant))
            FOR_EACH_REF (const Cell *cell, variant->cells)
                add_moving_names(&scratch, run, cell, &names);
    }
    FOR_EACH (const char *name, names) {
        Reference reference = reference_with_tag(&snapshot->reference, name);
        PruneTag tag = {.unlisted = true};
        if (!table_add(&scratch, &known, name) ||
            !claim_read(&observation->judge, &reference, &tag.claim) || !tag.claim.moving ||
            tag.claim.variant)
            continue;
        tag.name = arena_strdup(run->arena, name);
        VEC_PUSH(run->arena, &snapshot->tags, tag);
    }
    arena_free(&scratch);
}

static void claim_tags(const Observation *observation, const ListedTags *listed,
                       ImageReader *reader, RepositorySnapshot *snapshot)
{
    const Run *run = observation->run;
    snapshot->listed = listed->count;
    snapshot->tags.items = arena_array(run->arena, listed->count, sizeof(PruneTag));
    snapshot->tags.capacity = listed->count;
    bool any_stamped = false;
    FOR_EACH_REF (const ListedTag *entry, *listed) {
        Reference reference = reference_with_tag(&snapshot->reference, entry->name);
        PruneTag tag = {
            .name = entry->name, .pushed = entry->pushed, .time_withheld = entry->time_withheld};
        if (!claim_read(&observation->judge, &reference, &tag.claim)) {
            log_detail("not this lane's: %s:%s", reader->repository->name, entry->name);
            continue;
        }
        tag.selected = tag.claim.variant && run_selects_variant(run, tag.claim.variant);
        if (tag.claim.variant && !tag.selected && !observation->reuses && !tag.claim.moving)
            continue;
        /* A vendor's listing may lag, and a moving tag is the likeliest to have just changed. */
        if (entry->digest && !tag.claim.moving)
            tag.image = image_reader_find(reader, entry->digest);
        any_stamped |= tag.claim.variant != NULL;
        VEC_PUSH(run->arena, &snapshot->tags, tag);
    }
    const Retention *retention = run->lane->retain;
    if (!any_stamped && !retention->sweeps_staging && !retention->sweeps_branches)
        snapshot->tags.count = 0;
    if (any_stamped)
        add_unlisted_tags(observation, snapshot);
}

static ReadDepth need_digests(const PruneTag *tag, const void *context)
{
    (void)tag;
    (void)context;
    return READ_DIGEST;
}

/* Indexes go first, as a per-arch tag that one of them holds takes its stamps. */
static ReadDepth need_stamps(const PruneTag *tag, const void *per_arch)
{
    if (!tag->claim.variant || tag->claim.per_arch != *(const bool *)per_arch)
        return READ_NOTHING;
    bool counts =
        !tag->time_withheld && tag->image && !vendor_is_placeholder(tag->name, tag->image->digest);
    return counts || tag->claim.disputed ? READ_STAMPS : READ_NOTHING;
}

static bool is_moving(const PruneTag *tag)
{
    return tag->claim.moving && (!tag->claim.variant || tag->doubt);
}

static ReadDepth need_moving_manifests(const PruneTag *tag, const void *context)
{
    (void)context;
    return is_moving(tag) ? READ_MANIFEST : READ_NOTHING;
}

static bool read_tags(const ClaimJudge *judge, ImageReader *reader, RepositorySnapshot *snapshot)
{
    if (!image_reader_read(reader, snapshot, need_digests, NULL) ||
        !image_reader_read(reader, snapshot, need_stamps, &(bool){false}) ||
        !image_reader_read(reader, snapshot, need_stamps, &(bool){true}))
        return false;
    bool any_per_arch = false;
    FOR_EACH_REF (PruneTag *tag, snapshot->tags) {
        Reference reference = reference_with_tag(&snapshot->reference, tag->name);
        if (tag->claim.variant && tag->image)
            tag->doubt = claim_doubt(judge, &reference, &tag->claim, tag->image);
        any_per_arch |= tag->claim.per_arch;
    }
    /* Without per-arch tags, equal digests tell what a moving tag points at. A staging tag
     * may be of one arch too. */
    return !(any_per_arch || judge->lane->retain->sweeps_staging) ||
           image_reader_read(reader, snapshot, need_moving_manifests, NULL);
}

/* The commits that its name and its image tell of, unless a time that it has covers them. */
static Strings undated_commits(Arena *arena, const PruneTag *tag)
{
    Strings ids = {0};
    const Stamps *stamps = prune_tag_competes(tag) ? tag->image->stamps : NULL;
    if (!stamps || tag->pushed || (stamps->lane && stamps->commit_time && !tag->claim.reusable))
        return ids;
    if (tag->claim.commit)
        strings_push(arena, &ids, tag->claim.commit);
    if (revision_is_commit(stamps->revision) && strlen(stamps->revision) <= COMMIT_DIGITS)
        strings_add_once(arena, &ids, stamps->revision);
    return ids;
}

/* A build whose every layer came from a cache has the time of an earlier one. */
static void ask_git(const Run *run, RepositorySnapshot *snapshot)
{
    Arena scratch = {0};
    Strings ids = {0};
    bool lengths[COMMIT_DIGITS + 1] = {false};
    FOR_EACH_REF (const PruneTag *tag, snapshot->tags) {
        Strings own = undated_commits(&scratch, tag);
        FOR_EACH (const char *id, own) {
            strings_push(&scratch, &ids, id);
            lengths[strlen(id)] = true;
        }
    }
    GitCommits commits = ids.count ? git_commits(&scratch, run->root, &ids) : (GitCommits){0};
    Table by_name = {0};
    FOR_EACH_REF (const GitCommit *commit, commits)
        for (int length = 1; length <= COMMIT_DIGITS; length++)
            if (lengths[length])
                table_put(&scratch, &by_name, arena_format(&scratch, "%.*s", length, commit->id),
                          commit);
    FOR_EACH_REF (PruneTag *tag, snapshot->tags) {
        Strings own = undated_commits(&scratch, tag);
        FOR_EACH (const char *id, own) {
            const GitCommit *commit = table_get(&by_name, id);
            if (commit && commit->time > tag->commit_time)
                tag->commit_time = commit->time;
        }
    }
    arena_free(&scratch);
}

static bool observe_repository(const Observation *observation, RepositorySnapshot *snapshot,
                               Error *error)
{
    const Reference *name = &snapshot->reference;
    Repository *repository =
        store_repository(observation->store, name->host, name->repository, error);
    if (!repository)
        return false;
    if (!store_is_dry_run(observation->store))
        repository_will_write(repository);
    ListedTags listed;
    if (!vendor_list_tags(repository, &listed, error))
        return false;
    ImageReader reader = {.arena = observation->run->arena, .repository = repository};
    claim_tags(observation, &listed, &reader, snapshot);
    if (!read_tags(&observation->judge, &reader, snapshot))
        return FAIL(error, "%s", reader.error.message);
    ask_git(observation->run, snapshot);
    return true;
}

static bool observe(const Observation *observation, PruneSnapshot *snapshot, Error *error)
{
    size_t first = snapshot->count;
    FOR_EACH_REF (const Variant *variant, observation->judge.lane->variants) {
        if (!observation->reuses && !run_selects_variant(observation->run, variant))
            continue;
        FOR_EACH_REF (const Cell *cell, variant->cells)
            if (!add_repositories(observation, cell, snapshot, error))
                return false;
    }
    for (size_t i = first; i < snapshot->count; i++)
        if (!observe_repository(observation, &snapshot->items[i], error))
            return false;
    return true;
}

bool prune_observe(const Run *run, Store *store, PruneSnapshot *snapshot, Error *error)
{
    Observation published = {.run = run,
                             .store = store,
                             .judge = claim_judge(run->arena, run->plan, run->lane, &run->facts),
                             .reuses = selection_reuses(run)};
    Observation staged = published;
    staged.judge = claim_staging_judge(&published.judge);
    if (!observe(&published, snapshot, error))
        return false;
    if (published.reuses)
        reused_mark_doubts(run->arena, run->plan, snapshot);
    return !run->lane->retain->sweeps_staging || observe(&staged, snapshot, error);
}
