/* The {inputs} hash. It names images in users' registries, so what goes into it never changes. */
#ifndef VSPEC_PLAN_INPUTS_H
#define VSPEC_PLAN_INPUTS_H

#include "plan/plan.h"

typedef struct {
    const char *root;
    const Facts *facts;
    bool missing_is_empty; /* for rehearsals */
} InputsScope;

/* 16 hex digits in the arena, over the platform, target, args, Dockerfile and `inputs` files. A
 * var(…) counts by its value, and an image(…) by its own hash if it is reusable, else by the
 * commit. NULL when a file is missing or a fact is unknown. */
char *inputs_hash(Arena *arena, const Cell *cell, const InputsScope *scope, Error *error);

#endif
