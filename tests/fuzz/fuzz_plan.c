/* A plan file: loaded, written again, and evaluated. */
#include "fuzz.h"

#include "common/files.h"
#include "plan_checks.h"

static void fuzz_text(Arena *arena, const char *text, size_t length)
{
    Error error;
    Bytes decoded;
    if (!text_decode(arena, (Bytes){arena_strndup(arena, text, length), length}, &decoded, &error))
        return;
    const Plan *plan = plan_read(arena, decoded.data, decoded.length, &error);
    if (plan)
        check_plan(arena, plan);
}
