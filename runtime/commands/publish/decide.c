#include "runtime/commands/publish/decide.h"

#include "plan/stamps.h"
#include "runtime/release/marks.h"

#define MARK_PLATFORM "linux/amd64"
#define LABEL_MARK "vspec.mark"

typedef struct {
    const Snapshot *snapshot;
    Arena *arena;
    Decision decision;
    Table planned; /* by content_key */
    Table forms;   /* of the indexes that a repository is known to take, or is tried with */
} TagDecider;

static TagDecider decider_new(const Snapshot *snapshot)
{
    Arena *arena = snapshot->arena;
    return (TagDecider){snapshot, arena,
                        .decision.rulings =
                            arena_array(arena, snapshot->states.count, sizeof(Ruling))};
}

char *content_key(Arena *arena, const Copy *copy)
{
    return arena_format(arena, "%s@%s%s", copy->to->name, copy->manifest->digest,
                        copy->contents_only ? " contents" : "");
}

static void add_content(TagDecider *decider, Copy copy)
{
    const char *key = content_key(decider->arena, &copy);
    if (!table_get(&decider->snapshot->placed, key) &&
        table_add(decider->arena, &decider->planned, key))
        VEC_PUSH(decider->arena, &decider->decision.actions,
                 (Action){.phase = PHASE_CONTENT, .copy = copy});
}

/* Plans all that the tag's manifest names, and gives the repository that the manifest is from. */
static Repository *add_contents(TagDecider *decider, const TagState *state)
{
    const Content *content = &state->wanted;
    Repository *to = state->destination->repository;
    bool alone = content->cells.count == 1;
    FOR_EACH (const Cell *cell, content->cells) {
        const StagedImage *image = staged_image(content->images, cell);
        /* An index is flattened, so only what is inside it needs a place. */
        add_content(decider, (Copy){image->repository, to, image->manifest,
                                    .contents_only = alone || image->manifest->is_index});
        if (alone)
            return image->repository;
    }
    const StagedIndex *index = staged_index(content->images, &content->cells);
    if (!index)
        return NULL;
    add_content(decider, (Copy){index->repository, to, content->manifest, .contents_only = true});
    return index->repository;
}

/* Such as "an OCI index of Docker manifests and OCI manifests"; NULL unless it mixes kinds. */
static const char *mixed_form(Arena *arena, const Manifest *index)
{
    Strings kinds = {0};
    FOR_EACH_REF (const Descriptor *child, index->children) {
        bool docker = text_equal(child->media_type, MEDIA_DOCKER_MANIFEST);
        const char *kind = docker ? "Docker manifests" : "OCI manifests";
        strings_add_once(arena, &kinds, child->is_attestation ? "attestations" : kind);
    }
    strings_sort(&kinds);
    return kinds.count > 1
               ? arena_format(arena, "an OCI index of %s", strings_join(arena, &kinds, " and "))
               : NULL;
}

static bool is_new_form(TagDecider *decider, const Repository *repository, const Manifest *index)
{
    Arena *arena = decider->arena;
    const char *form = index ? mixed_form(arena, index) : NULL;
    return form &&
           table_add(arena, &decider->forms, arena_format(arena, "%s %s", repository->name, form));
}

/* A registry may take each image and refuse their mix, and their own tags would be out by then. So
 * a form that it is not seen to hold is first written by digest. */
static void try_index(TagDecider *decider, const TagState *state)
{
    Arena *arena = decider->arena;
    Copy copy = {.to = state->destination->repository, .manifest = state->wanted.manifest};
    if (state->wanted.cells.count > 1 && is_new_form(decider, copy.to, copy.manifest) &&
        !table_get(&decider->snapshot->placed, content_key(arena, &copy)))
        VEC_PUSH(arena, &decider->decision.actions,
                 (Action){.phase = PHASE_CONTENT,
                          .copy = copy,
                          .purpose = arena_format(arena, "%s is to hold %s: ",
                                                  reference_text(arena, &state->target->reference),
                                                  mixed_form(arena, copy.manifest))});
}

static void add_write(TagDecider *decider, const TagState *state, const Manifest *manifest)
{
    static const Phase phases[] = {
        [TAG_PINNED] = PHASE_PINNED, [TAG_STAMPED] = PHASE_STAMPED, [TAG_MOVING] = PHASE_MOVING};
    Decision *decision = &decider->decision;
    Ruling *ruling = &decision->rulings[state->position];
    if (text_equal(state->digest, manifest->digest)) {
        *ruling = (Ruling){.verdict = VERDICT_UNCHANGED, .manifest = manifest};
        return;
    }
    Repository *to = state->destination->repository;
    Repository *from = manifest == state->wanted.manifest ? add_contents(decider, state) : to;
    if (from != to)
        try_index(decider, state);
    *ruling = (Ruling){VERDICT_WRITE, .manifest = manifest, .action = decision->actions.count};
    VEC_PUSH(decider->arena, &decision->actions,
             (Action){.phase = phases[state->target->kind],
                      .copy = {from, to, manifest, state->target->reference.tag, false}});
}

static void add_mark(TagDecider *decider, const Destination *destination, const Version *version)
{
    Arena *arena = decider->arena;
    const char *tag = marks_next(arena, destination->catalog->marks, version);
    TextPairs labels = {0};
    VEC_PUSH(arena, &labels, (TextPair){LABEL_MARK, tag});
    VEC_PUSH(arena, &labels, (TextPair){LABEL_VERSION, version->text});
    const MarkStory *story = &decider->snapshot->story;
    if (story->by)
        VEC_PUSH(arena, &labels, (TextPair){LABEL_MARKED_BY, story->by});
    if (story->reason)
        VEC_PUSH(arena, &labels, (TextPair){LABEL_REASON, story->reason});
    Error error;
    const EmptyImage *mark = empty_image_new(arena, MARK_PLATFORM, &labels, story->time, &error);
    if (mark)
        VEC_PUSH(arena, &decider->decision.actions,
                 (Action){.phase = PHASE_MARKS,
                          .copy = {.to = destination->repository, .tag = tag},
                          .empty_image = mark});
    else
        strings_push(arena, &decider->decision.faults, arena_strdup(arena, error.message));
}

/* A mark that the listing does not show yet can only be for a version that was out before this run,
 * and matters only where a tag would change. */
static bool is_withdrawn(const Destination *destination, const Version *version)
{
    Releases named = catalog_named(destination->catalog, version);
    bool is_out = false;
    FOR_EACH (const Release *release, named)
        is_out |= !release->is_new;
    bool changes = false;
    FOR_EACH (const TagState *state, destination->states) {
        is_out |=
            (state->target->kind == TAG_PINNED && state->old_digest) || state->wanted.released;
        changes |= state->wanted.manifest && !state_is_current(state);
    }
    return is_out && changes ? history_is_withdrawn(destination->catalog, version)
                             : marks_say_withdrawn(destination->catalog->marks, version);
}

static void decide_restoration(TagDecider *decider, const Destination *destination, bool restore)
{
    Arena *arena = decider->arena;
    const Version *version = decider->snapshot->facts->version;
    if (!version || !is_withdrawn(destination, version))
        return;
    if (restore)
        add_mark(decider, destination, version);
    else
        strings_push(arena, &decider->decision.faults,
                     arena_format(arena,
                                  "%s was withdrawn from %s by a rollback; release a later "
                                  "version, or give --overwrite to bring this one back",
                                  version->text, destination->repository->name));
}

/* The tag's manifest, if it holds the wanted images in other bytes. */
static const Manifest *find_twin(Arena *arena, const TagState *state)
{
    if (!state->digest || state_is_current(state))
        return NULL;
    const Inspection *seen =
        history_look(state->destination->catalog, state->digest, INSPECT_MANIFESTS);
    Leaves wanted = staged_leaves(arena, state->wanted.images, &state->wanted.cells);
    return seen && seen->outcome == REPLY_OK && leaves_same_images(&seen->leaves, &wanted)
               ? seen->manifest
               : NULL;
}

static const char *twin_key(Arena *arena, const TagState *state)
{
    return arena_format(arena, "%s@%s", state->destination->repository->name,
                        state->wanted.manifest->digest);
}

/* Another tool may have wrapped the same images in other bytes. Those go into `twins`, so that the
 * release's other tags get the digest that its pinned tag has. */
static void decide_pinned(TagDecider *decider, const TagState *state, bool overwrite, Table *twins)
{
    Arena *arena = decider->arena;
    Ruling *ruling = &decider->decision.rulings[state->position];
    const Manifest *twin = find_twin(arena, state);
    if (twin) {
        *ruling = (Ruling){.verdict = VERDICT_UNCHANGED, .manifest = twin};
        table_put(arena, twins, twin_key(arena, state), twin);
    } else if (!state->digest || state_is_current(state) || overwrite) {
        add_write(decider, state, state->wanted.manifest);
    } else {
        *ruling = (Ruling){.verdict = VERDICT_REFUSED, .reason = "it is pinned to other images"};
        strings_push(arena, &decider->decision.faults,
                     arena_format(arena,
                                  "%s is pinned, and holds %s, not this run's %s; release a later "
                                  "version, or give --overwrite",
                                  reference_text(arena, &state->target->reference), state->digest,
                                  state->wanted.manifest->digest));
    }
}

/* Each later release of a series would meet its namesake, so there it is no fault. */
static void guard_pinned(TagDecider *decider, const TagState *state, bool overwrite, bool may_fail)
{
    Arena *arena = decider->arena;
    const char *reason = state_is_pinned_elsewhere(decider->snapshot, state, overwrite);
    if (!reason)
        return;
    const Target *target = state->target;
    bool refused = may_fail && !target_is_series(target);
    decider->decision.rulings[state->position] =
        (Ruling){.verdict = refused ? VERDICT_REFUSED : VERDICT_HELD, .reason = reason};
    if (refused)
        strings_push(arena, &decider->decision.faults,
                     arena_format(arena, "%s cannot be written: %s",
                                  reference_text(arena, &target->reference), reason));
}

/* A release that was interrupted may have pinned 2.0-amd64, and not yet 2.0. */
static void hold_families_together(TagDecider *decider)
{
    const TagStates *states = &decider->snapshot->states;
    Ruling *rulings = decider->decision.rulings;
    Table held = {0};
    FOR_EACH (const TagState *state, *states)
        if (target_is_series(state->target) && rulings[state->position].verdict == VERDICT_HELD)
            table_put(decider->arena, &held, state->family, &rulings[state->position]);
    FOR_EACH (const TagState *state, *states) {
        const Ruling *ruling = table_get(&held, state->family);
        if (ruling && !state->digest && rulings[state->position].verdict == VERDICT_NONE)
            rulings[state->position] = *ruling;
    }
}

Decision decide_publish(const Snapshot *snapshot, Permissions permissions)
{
    TagDecider decider = decider_new(snapshot);
    Ruling *rulings = decider.decision.rulings;
    FOR_EACH (const Destination *destination, snapshot->destinations)
        if (destination_is_wanted(destination))
            decide_restoration(&decider, destination, permissions.restore);
    FOR_EACH (const TagState *state, snapshot->states)
        is_new_form(&decider, state->destination->repository, state->manifest);

    forward_only_decide(snapshot, permissions.overwrite, rulings);
    Table twins = {0};
    FOR_EACH (const TagState *state, snapshot->states) {
        if (state->wanted.manifest && state->target->kind == TAG_PINNED)
            decide_pinned(&decider, state, permissions.overwrite, &twins);
        else if (state->wanted.manifest)
            guard_pinned(&decider, state, permissions.overwrite, true);
    }
    hold_families_together(&decider);
    FOR_EACH (const TagState *state, snapshot->states) {
        if (!state->wanted.manifest || rulings[state->position].verdict != VERDICT_NONE)
            continue;
        const Manifest *twin = table_get(&twins, twin_key(decider.arena, state));
        add_write(&decider, state, twin ? twin : state->wanted.manifest);
    }
    return decider.decision;
}

/* A rollback overrides what it found, and not a release that has come out since. */
static void hold_for_newcomer(TagDecider *decider, const TagState *state)
{
    if (state_is_current(state) || text_equal(state->digest, state->first_digest))
        return;
    const Version *version = state_holding(decider->snapshot, state, false).version;
    if (version && version_compare(version, state->wanted.version) > 0 &&
        !history_is_withdrawn(state->destination->catalog, version))
        decider->decision.rulings[state->position] =
            (Ruling){.verdict = VERDICT_HELD,
                     .reason = arena_format(decider->arena, "%s has taken it during this rollback",
                                            version->text)};
}

/* A rollback is to a version, and so to its latest build, which the listing may not show. */
static void hold_for_later_build(TagDecider *decider, const TagState *state)
{
    if (state_is_current(state))
        return;
    Holding holding = state_holding(decider->snapshot, state, false);
    const Content *wanted = &state->wanted;
    if (stamps_owner(&holding.stamps, decider->snapshot->plan, state->target->variant) !=
            OWNER_OTHER_PROJECT &&
        released_is_superseded(&(ReleasedPart){wanted->released, .cells = wanted->cells}, &holding))
        decider->decision.rulings[state->position] = (Ruling){
            .verdict = VERDICT_HELD,
            .reason = arena_format(decider->arena,
                                   "it holds a later build of %s than the one that was found; to "
                                   "move it all the same, give --overwrite",
                                   wanted->version->text)};
}

Decision decide_rollback(const Snapshot *snapshot, const Versions *withdrawn, RollbackKind kind,
                         bool overwrite)
{
    TagDecider decider = decider_new(snapshot);
    FOR_EACH (const Destination *destination, snapshot->destinations) {
        if (kind != ROLLBACK_WITHDRAW)
            decide_restoration(&decider, destination, kind == ROLLBACK_RESTORE);
        FOR_EACH (const Version *version, *withdrawn)
            if (!history_is_withdrawn(destination->catalog, version))
                add_mark(&decider, destination, version);
    }
    FOR_EACH (const TagState *state, snapshot->states) {
        if (!state->wanted.manifest)
            continue;
        guard_pinned(&decider, state, false, false);
        hold_for_newcomer(&decider, state);
        if (!overwrite)
            hold_for_later_build(&decider, state);
        if (decider.decision.rulings[state->position].verdict == VERDICT_NONE)
            add_write(&decider, state, state->wanted.manifest);
    }
    return decider.decision;
}

Decision decide_repair(const Snapshot *snapshot, const TagStates *states)
{
    TagDecider decider = decider_new(snapshot);
    FOR_EACH (const TagState *state, *states)
        add_write(&decider, state, state->wanted.manifest);
    return decider.decision;
}
