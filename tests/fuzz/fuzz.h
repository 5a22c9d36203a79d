/* What every libFuzzer target starts with. A target defines fuzz_text, which checks properties of
 * the results as well as running the code. */
#ifndef VSPEC_TESTS_FUZZ_H
#define VSPEC_TESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: does not hold: %s\n", __FILE__, __LINE__, #condition);         \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* The input has a NUL after it, and may hold others. */
static void fuzz_text(Arena *arena, const char *text, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    char *text = checked_calloc(size + 1, 1);
    memcpy(text, data, size);
    fuzz_text(&arena, text, size);
    free(text);
    arena_free(&arena);
    return 0;
}

#endif
