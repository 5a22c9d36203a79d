/* Made-up runs of a lane, by which its tags are tried out. Results live in the arena that was
 * passed. */
#ifndef VSPEC_COMPILER_CHECK_SAMPLES_H
#define VSPEC_COMPILER_CHECK_SAMPLES_H

#include "compiler/resolve/model.h"

typedef struct {
    Facts facts;
    /* The same kind of run with other numbers: what goes wrong in both is no coincidence. */
    Facts twin;
    bool unusual; /* a run that the project may well never have */
} Sample;

typedef VEC(Sample) Samples;

/* The most ordinary run comes first. */
Samples samples_of_lane(Compiler *compiler, Arena *arena, const Lane *lane);
/* A version of this stage that can start the lane, or NULL. */
const Version *sample_version(Arena *arena, const Plan *plan, const Lane *lane, VersionStage stage);
/* False only where git tags are the lane's one source of versions, and none of them spells it. */
bool sample_lane_admits(Arena *arena, const Lane *lane, const char *version);
/* Branches that the trigger admits, chosen so that they tell the condition's cases apart. */
Strings sample_branches(Compiler *compiler, Arena *arena, const Trigger *push,
                        const Condition *condition);
/* About the steps that one test of it takes. */
size_t sample_cost(const Condition *condition, const char *branch);
/* A text that a pattern from each list matches, and none in `except`; or NULL. An empty `left` or
 * `right` stands for all. */
const char *sample_of_both(Compiler *compiler, Arena *arena, const Strings *left,
                           const Strings *right, const Strings *except, Span span);
/* The pattern with `filling` for each run of stars. */
const char *sample_fill_stars(Arena *arena, const char *pattern, const char *filling);

#endif
