/* Where a tag comes from. */
#ifndef VSPEC_COMPILER_REVIEW_EXPLAIN_H
#define VSPEC_COMPILER_REVIEW_EXPLAIN_H

#include "common/buffer.h"
#include "common/json.h"
#include "grammar/source.h"
#include "plan/plan.h"

typedef struct {
    const Plan *plan;
    const Source *source; /* NULL for a loaded plan, which has no lines */
    const char *lane;     /* NULL for all */
} ExplainScope;

/* A new array with an object for each rule that could write `reference`, which may be a bare tag.
 * NULL when there is none. */
json_t *explain_reference(Arena *arena, const ExplainScope *scope, const char *reference,
                          Error *error);
/* The same for people. */
void explain_render(const json_t *origins, Buffer *out);

#endif
