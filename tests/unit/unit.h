/* What every unit test starts with: cmocka, and an arena that lasts for the program. */
#ifndef VSPEC_TESTS_UNIT_H
#define VSPEC_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "common/arena.h"

static inline Arena *test_arena(void)
{
    static Arena arena;
    return &arena;
}

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole = (text);                                                                \
        if (!whole || !strstr(whole, (part)))                                                      \
            fail_msg("\"%s\" lacks \"%s\"", whole ? whole : "(null)", (part));                     \
    } while (0)

#endif
