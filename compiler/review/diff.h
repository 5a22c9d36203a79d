/* What an edit of a spec does to its releases. Results live in the arena that was passed. */
#ifndef VSPEC_COMPILER_REVIEW_DIFF_H
#define VSPEC_COMPILER_REVIEW_DIFF_H

#include "common/buffer.h"
#include "common/json.h"
#include "plan/plan.h"

/* In the order in which they are shown: what can hurt comes first. */
typedef enum {
    DIFF_TAG_LOST,
    DIFF_TAG_CHANGED,
    DIFF_GATE_REMOVED,
    DIFF_TEST_REMOVED,
    DIFF_RETENTION_SHORTENED,
    DIFF_LANE,
    DIFF_TAG_GAINED,
    DIFF_GATE_ADDED,
    DIFF_RETENTION_LENGTHENED,
    DIFF_BUILD,
    DIFF_KINDS,
} DiffKind;

typedef struct {
    DiffKind kind;
    const char *lane;
    const char *subject; /* a reference, a gate, a setting… */
    const char *before;  /* NULL for what is new */
    const char *after;   /* NULL for what is gone */
} DiffEntry;

typedef VEC(DiffEntry) Diff;

/* By lane, then kind. Facts that are unknown stay placeholders in the tags. */
Diff diff_plans(Arena *arena, const Plan *old, const Facts *old_facts, const Plan *new,
                const Facts *new_facts);

void diff_render_text(Arena *arena, const Diff *changes, bool colour, Buffer *out);
void diff_render_markdown(Arena *arena, const Diff *changes, Buffer *out);
/* A new object. */
json_t *diff_to_json(const Diff *changes);

#endif
