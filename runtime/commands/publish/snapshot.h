/* What publish and rollback know of the tags that they may write: what each holds, and what it is
 * to hold. It lives in the run's arena, and points into the store. */
#ifndef VSPEC_RUNTIME_COMMANDS_PUBLISH_SNAPSHOT_H
#define VSPEC_RUNTIME_COMMANDS_PUBLISH_SNAPSHOT_H

#include "runtime/release/released.h"
#include "runtime/staging/staging.h"

typedef struct TagState TagState;
typedef VEC(TagState *) TagStates;

/* A repository. */
typedef struct {
    Repository *repository;
    Catalog *catalog;
    TagStates states;
} Destination;

typedef struct {
    const StagedVariant *images;
    CellList cells;
    const Manifest *manifest; /* NULL when there is nothing to write */
    const Version *version;   /* NULL in a lane without versions */
    const Released *released; /* in a rollback, where the images were found */
} Content;

/* A tag. */
struct TagState {
    const Target *target;
    Destination *destination;
    size_t position;
    const char *family; /* the same for an index and its per-arch tags */
    bool watched;       /* never written: an {inputs} variant goes with it */
    bool skipped;       /* its optional variant is left out */
    Content wanted;

    const char *digest;       /* what it holds; NULL for nothing */
    const Manifest *manifest; /* of a moving tag, as it was at the first look; or NULL */
    const char *unread;       /* why `digest` is not known, or NULL */
    const char *first_digest; /* when a rollback chose what to withdraw */
    const char *old_digest;   /* before our first write */
    bool written;
    const char *error; /* of our write */
    const char *note;  /* why it was pointed at another version than the run's */
};

/* What a rollback's marks record; NULL or 0 for nothing. */
typedef struct {
    const char *by;
    const char *reason;
    int64_t time;
} MarkStory;

typedef struct {
    Arena *arena;
    Store *store;
    const Facts *facts;
    const Plan *plan;
    History *history;
    MarkStory story;
    VEC(Destination *) destinations;
    TagStates states;
    VEC(const Inspection *) neighbours; /* earlier releases, read to learn which layers are there */
    Table placed;                       /* the content_key of each copy that is done */
} Snapshot;

void snapshot_init(Snapshot *snapshot, const Run *run, Store *store);
/* Adds a tag for each of a variant's targets, which must last. With `watched`, only for the moving
 * ones. */
bool snapshot_add_variant(Snapshot *snapshot, const Targets *targets, bool watched, Error *error);

typedef enum {
    LOOK_FIRST,
    LOOK_BEFORE_PINNED,
    LOOK_BEFORE_MOVING,
    LOOK_AFTER,
} Look;

/* Starts to read the listings, and those tags that may have changed and matter at this point. */
void snapshot_start_look(Snapshot *snapshot, Look look);
/* After store_wait, and once `wanted` is set: what could not be read, and matters. */
Strings snapshot_faults(const Snapshot *snapshot);

/* Whether anything is to be published there. */
bool destination_is_wanted(const Destination *destination);
/* Whether the tag holds what it is to hold. */
bool state_is_current(const TagState *state);
/* Whether it is a moving tag that this run may write or goes with. */
bool state_is_in_play(const TagState *state);
/* Sets what the tag is to hold. */
bool state_want(Arena *arena, TagState *state, const StagedVariant *images, CellList cells,
                const Version *version, Error *error);
MovingTag state_moving_tag(const TagState *state);
/* The tag's image, by history_look. NULL for none, and while it waits. */
const Inspection *state_sample(const TagState *state);
/* Which release that is. Without `search`, only its stamps are asked. */
Holding state_holding(const Snapshot *snapshot, const TagState *state, bool search);
/* The repository with the pinned tags of its variant's releases, or NULL. */
Catalog *state_origin(const Snapshot *snapshot, const TagState *state);

#endif
