/* From a snapshot to a list of actions. A decision writes nothing and waits for nothing: it asks
 * the history for the evidence that it lacks, and is then made again. Results live in the
 * snapshot's arena. */
#ifndef VSPEC_RUNTIME_COMMANDS_PUBLISH_DECIDE_H
#define VSPEC_RUNTIME_COMMANDS_PUBLISH_DECIDE_H

#include "runtime/commands/publish/snapshot.h"
#include "runtime/release/actions.h"

typedef enum {
    VERDICT_NONE, /* the run has nothing for this tag */
    VERDICT_WRITE,
    VERDICT_UNCHANGED,
    VERDICT_HELD,
    VERDICT_REFUSED,
} Verdict;

typedef struct {
    Verdict verdict;
    const char *reason;     /* why it is held or refused */
    const Version *held_by; /* NULL where time holds it */
    const Manifest *manifest;
    size_t action; /* the one that writes it */
} Ruling;

typedef struct {
    Ruling *rulings; /* by TagState.position */
    Actions actions; /* none of them may be applied when there are faults */
    Strings faults;
} Decision;

typedef struct {
    bool overwrite; /* replace pinned tags */
    bool restore;   /* publish a withdrawn version */
} Permissions;

Decision decide_publish(const Snapshot *snapshot, Permissions permissions);
/* What a rollback does with the run's version. */
typedef enum {
    ROLLBACK_TO,
    ROLLBACK_RESTORE, /* goes to it, even if it is withdrawn */
    ROLLBACK_WITHDRAW,
} RollbackKind;

/* Withdraws these versions, and writes every moving tag that holds something else. One
 * that holds a later build of the same version takes `overwrite`. */
Decision decide_rollback(const Snapshot *snapshot, const Versions *withdrawn, RollbackKind kind,
                         bool overwrite);
/* Writes just these tags, where they hold something else. */
Decision decide_repair(const Snapshot *snapshot, const TagStates *states);

/* Names a copy for Snapshot.placed. */
char *content_key(Arena *arena, const Copy *copy);

/* forward_only.c */

/* Sets the rulings of the moving tags that are ahead of this run, and leaves the others. */
void forward_only_decide(const Snapshot *snapshot, bool overwrite, Ruling *rulings);
/* The version of this lane that has appeared since the first look, and should have a moving tag
 * that this run wrote; or NULL. It may be the run's own, for a later build. */
const Version *state_overtaken_by(const Snapshot *snapshot, const TagState *state);

/* withdrawals.c */

/* The versions above the run's that claim or hold its moving tags, the highest first. */
Versions withdrawals_choose(const Snapshot *snapshot);

/* leftovers.c */

/* The moving tags there that the run has not moved, and that may hold one of those versions. */
Strings tags_left_on(const Snapshot *snapshot, const Destination *destination,
                     const Versions *withdrawn);

/* pinned_guard.c */

/* Why a tag of another kind must stay as it is, being some lane's pinned tag; or NULL. `overwrite`
 * gives up an image that may be a release, but never one that is. */
const char *state_is_pinned_elsewhere(const Snapshot *snapshot, const TagState *state,
                                      bool overwrite);

#endif
