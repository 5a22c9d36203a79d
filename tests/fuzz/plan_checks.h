/* What holds for any plan, whether it was compiled or loaded. */
#ifndef VSPEC_TESTS_PLAN_CHECKS_H
#define VSPEC_TESTS_PLAN_CHECKS_H

#include "fuzz.h"

#include "plan/outputs.h"
#include "plan/plan_file.h"

static void evaluate_lanes(Arena *arena, const Plan *plan)
{
    Error error;
    Facts facts = {
        .version = version_parse(arena, plan->versions, "1.2.3", &error),
        .commit = "0123456789abcdef0123456789abcdef01234567",
        .branch = "main",
        .pr = "5",
        .build_number = "7",
        .date = 1700000000,
    };
    for (size_t i = 0; i < plan->lanes.count; i++) {
        Outputs outputs;
        outputs_of_lane(arena, &plan->lanes.items[i], &(OutputScope){.facts = &facts}, &outputs);
    }
}

/* Gives the plan's text. */
static const char *check_plan(Arena *arena, const Plan *plan)
{
    Error error;
    const char *written = plan_write(arena, plan, NULL, &error);
    const Plan *again = written ? plan_read(arena, written, strlen(written), &error) : NULL;
    if (!again)
        fprintf(stderr, "%s\n", error.message);
    REQUIRE(again && text_equal(written, plan_write(arena, again, NULL, &error)));
    evaluate_lanes(arena, again);
    return written;
}

#endif
