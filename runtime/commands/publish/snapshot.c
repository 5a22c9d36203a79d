/* The first look lists each repository, and fetches the moving tags by name beside that, since a
 * listing can lag. Later looks read again just what the next writes depend on. What a tag holds
 * beyond its digest is asked for by the decisions, through the history. */
#include "runtime/commands/publish/snapshot.h"

#include "runtime/store/future.h"

void snapshot_init(Snapshot *snapshot, const Run *run, Store *store)
{
    *snapshot = (Snapshot){
        .arena = run->arena,
        .store = store,
        .facts = &run->facts,
        .plan = run->plan,
        .history = ARENA_NEW(run->arena, History),
    };
    history_init(snapshot->history, run, store);
}

static Destination *destination_for(Snapshot *snapshot, const Reference *repository, Error *error)
{
    Catalog *catalog = history_catalog(snapshot->history, repository, error);
    if (!catalog)
        return NULL;
    FOR_EACH (Destination *destination, snapshot->destinations)
        if (destination->catalog == catalog)
            return destination;
    Destination *destination = ARENA_NEW(snapshot->arena, Destination);
    *destination = (Destination){.repository = catalog->repository, .catalog = catalog};
    VEC_PUSH(snapshot->arena, &snapshot->destinations, destination);
    return destination;
}

/* `latest-{arch}` leaves its separator in the family's name, and yet goes with `latest`. */
static const char *family_of(Arena *arena, const Target *target)
{
    char *family = arena_strdup(arena, target->family);
    size_t length = 0;
    for (const char *next = target->family; *next; next++)
        if (char_is_alnum(*next) || (length > 0 && char_is_alnum(next[1])))
            family[length++] = *next;
    family[length] = '\0';
    return arena_format(arena, "%s %s %s", reference_name(arena, &target->reference),
                        variant_title(arena, target->variant), family);
}

bool snapshot_add_variant(Snapshot *snapshot, const Targets *targets, bool watched, Error *error)
{
    FOR_EACH_REF (const Target *target, *targets) {
        if (watched && target->kind != TAG_MOVING)
            continue;
        Destination *destination = destination_for(snapshot, &target->reference, error);
        if (!destination)
            return false;
        if (!watched)
            repository_will_write(destination->repository);
        TagState *state = ARENA_NEW(snapshot->arena, TagState);
        *state = (TagState){target, destination, snapshot->states.count,
                            family_of(snapshot->arena, target), .watched = watched};
        VEC_PUSH(snapshot->arena, &snapshot->states, state);
        VEC_PUSH(snapshot->arena, &destination->states, state);
    }
    return true;
}

bool destination_is_wanted(const Destination *destination)
{
    FOR_EACH (const TagState *state, destination->states)
        if (state->wanted.manifest)
            return true;
    return false;
}

bool state_is_current(const TagState *state)
{
    return state->wanted.manifest && text_equal(state->digest, state->wanted.manifest->digest);
}

bool state_is_in_play(const TagState *state)
{
    return state->target->kind == TAG_MOVING && (state->wanted.manifest || state->watched);
}

bool state_want(Arena *arena, TagState *state, const StagedVariant *images, CellList cells,
                const Version *version, Error *error)
{
    state->wanted =
        (Content){images, cells, staged_manifest(arena, images, &cells, error), version, NULL};
    return state->wanted.manifest != NULL;
}

const Inspection *state_sample(const TagState *state)
{
    return state->digest ? history_look(state->destination->catalog, state->digest, INSPECT_SAMPLE)
                         : NULL;
}

Catalog *state_origin(const Snapshot *snapshot, const TagState *state)
{
    const Variant *pinned_by = variant_pinned_by(snapshot->plan, state->target->variant);
    Error ignored;
    if (!pinned_by || !snapshot->facts->version)
        return NULL;
    return origin_find(snapshot->history, pinned_by, &state->target->reference,
                       snapshot->facts->version, &ignored);
}

MovingTag state_moving_tag(const TagState *state)
{
    const Target *target = state->target;
    return (MovingTag){state->destination->catalog, target->variant, target->reference.tag};
}

Holding state_holding(const Snapshot *snapshot, const TagState *state, bool search)
{
    return holding_of(state_moving_tag(state), state_sample(state),
                      search ? state_origin(snapshot, state) : NULL, snapshot->facts->version);
}

/* Looking */

static void tag_read(const Reply *reply, void *context)
{
    TagState *state = context;
    state->unread = reply->outcome == REPLY_FAILED ? reply->error : NULL;
    state->digest = reply->outcome == REPLY_OK ? reply->digest : NULL;
    if (!state->written)
        state->old_digest = state->digest;
}

static void read_digest(TagState *state)
{
    store_head_manifest(state->destination->repository, state->target->reference.tag, tag_read,
                        state);
}

static bool is_listed(const TagState *state)
{
    return catalog_has_tag(state->destination->catalog, state->target->reference.tag);
}

static void add_neighbour(Snapshot *snapshot, const Destination *destination, const char *reference)
{
    VEC_PUSH(snapshot->arena, &snapshot->neighbours,
             inspect(destination->repository, reference, INSPECT_MANIFESTS, NULL, NULL));
}

static void add_last_release(Snapshot *snapshot, const Destination *destination,
                             const Variant *variant)
{
    const Release *nearest = NULL;
    FOR_EACH (const Release *release, destination->catalog->releases) {
        if (release->variant != variant || release->by_label)
            continue;
        nearest = release;
        if (version_compare(release->version, snapshot->facts->version) < 0)
            break;
    }
    if (nearest)
        add_neighbour(snapshot, destination, release_broadest_tag(nearest));
}

/* A new release mostly has the last one's layers, and its manifests name them all. Its moving tags
 * will be judged by their images, so those are fetched meanwhile. */
static void prepare_new_variant(Snapshot *snapshot, const Destination *destination,
                                const Variant *variant)
{
    Table families = {0};
    for (int per_arch = 0; per_arch < 2; per_arch++) {
        FOR_EACH (const TagState *state, destination->states) {
            if (state->target->variant != variant || !state->manifest ||
                state->target->per_arch != per_arch)
                continue;
            add_neighbour(snapshot, destination, state->digest);
            if (table_add(snapshot->arena, &families, state->family))
                state_sample(state);
        }
    }
    if (!families.count && snapshot->facts->version)
        add_last_release(snapshot, destination, variant);
}

typedef struct {
    Snapshot *snapshot;
    Destination *destination;
    Join *join;
    TagState *state;
} FirstLook;

static void first_answers_are_in(const Reply *reply, void *context)
{
    (void)reply;
    Snapshot *snapshot = ((const FirstLook *)context)->snapshot;
    const Destination *destination = ((const FirstLook *)context)->destination;
    if (destination->catalog->error)
        return;

    const Variant *prepared = NULL;
    FOR_EACH (TagState *state, destination->states) {
        const Variant *variant = state->target->variant;
        bool moving = state->target->kind == TAG_MOVING;
        /* A manifest that cannot be read, such as one of schema 1, can still be replaced. */
        if (moving ? state->unread || (is_listed(state) && !state->digest)
                   : is_listed(state) || store_is_dry_run(snapshot->store))
            read_digest(state);
        if (!moving && !is_listed(state) && !variant->lane->from && variant != prepared)
            prepare_new_variant(snapshot, destination, prepared = variant);
    }
}

static void moving_tag_fetched(const Reply *reply, void *context)
{
    const FirstLook *look = context;
    tag_read(reply, look->state);
    look->state->manifest = reply->manifest;
    join_leave(look->join);
}

static FirstLook *first_look_new(Arena *arena, FirstLook look)
{
    FirstLook *copy = ARENA_NEW(arena, FirstLook);
    *copy = look;
    return copy;
}

static void start_first_look(Snapshot *snapshot, Destination *destination)
{
    Arena *arena = snapshot->arena;
    Join *join = join_new(snapshot->store, first_answers_are_in,
                          first_look_new(arena, (FirstLook){snapshot, destination, NULL, NULL}));
    history_list(destination->catalog, join_arrive, join_add(join));
    FOR_EACH (TagState *state, destination->states)
        if (state->target->kind == TAG_MOVING)
            store_get_manifest(
                destination->repository, state->target->reference.tag, moving_tag_fetched,
                first_look_new(arena, (FirstLook){.join = join_add(join), .state = state}));
    join_leave(join);
}

/* A listing shows higher releases and marks, so only versions need one. */
static bool needs_listing(const Snapshot *snapshot, const Destination *destination, Look look)
{
    FOR_EACH (const TagState *state, destination->states) {
        const Target *target = state->target;
        bool at_stake = look == LOOK_BEFORE_PINNED
                            ? target->kind == TAG_PINNED
                            : target->kind == TAG_MOVING && target_follows_version(target);
        if (at_stake && state->wanted.manifest && snapshot->facts->version)
            return true;
    }
    return false;
}

/* Any tag is asked for by name just before it is written. A moving one that needed no write may
 * have been moved back since by a lower version. */
static bool needs_reading(const TagState *state, Look look)
{
    if (look == LOOK_BEFORE_PINNED)
        return state->target->kind != TAG_MOVING && state->wanted.manifest && !state->digest;
    return look == LOOK_BEFORE_MOVING && state_is_in_play(state);
}

void snapshot_start_look(Snapshot *snapshot, Look look)
{
    FOR_EACH (Destination *destination, snapshot->destinations) {
        if (look == LOOK_FIRST)
            start_first_look(snapshot, destination);
        else if (needs_listing(snapshot, destination, look))
            history_list(destination->catalog, NULL, NULL);
    }
    FOR_EACH (TagState *state, snapshot->states)
        if (needs_reading(state, look))
            read_digest(state);
}

/* The repository of an optional variant that is left out need not even exist. */
Strings snapshot_faults(const Snapshot *snapshot)
{
    Strings faults = {0};
    FOR_EACH (const TagState *state, snapshot->states) {
        const char *unlisted = state->destination->catalog->error;
        if (unlisted && !state->skipped)
            strings_add_once(snapshot->arena, &faults, unlisted);
        else if (state->unread && (state->wanted.manifest || state->watched))
            strings_add_once(snapshot->arena, &faults, state->unread);
    }
    return faults;
}
