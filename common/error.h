/* A function that can fail returns false or NULL, and fills an Error that its caller owns. An
 * Error holds no pointer, so it needs no release and may be copied. */
#ifndef VSPEC_COMMON_ERROR_H
#define VSPEC_COMMON_ERROR_H

#include "common/arena.h"

typedef struct {
    char message[1024]; /* lower case, no full stop; cut with "..." when too long */
} Error;

void error_set(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds ": " and the text of errno. */
void error_set_errno(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts the operation and ": " before the message that is there. */
void error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same as expressions that are false: `return FAIL(error, "…");`. They are macros so that
 * the compiler and the analyser see the result. */
#define FAIL(error, ...) (error_set((error), __VA_ARGS__), false)
#define FAIL_ERRNO(error, ...) (error_set_errno((error), __VA_ARGS__), false)
#define FAIL_IN(error, ...) (error_prefix((error), __VA_ARGS__), false)

#endif
