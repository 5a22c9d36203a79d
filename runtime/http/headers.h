/* Parsers for header values. They take any text, and their results live in the arena. */
#ifndef VSPEC_RUNTIME_HTTP_HEADERS_H
#define VSPEC_RUNTIME_HTTP_HEADERS_H

#include "common/text.h"

typedef enum {
    CHALLENGE_NONE,
    CHALLENGE_BASIC,
    CHALLENGE_BEARER,
} ChallengeScheme;

/* A parameter that is not given is NULL. */
typedef struct {
    ChallengeScheme scheme;
    const char *realm;
    const char *service;
    const char *scope;
    const char *error;
} Challenge;

/* The best challenge of a WWW-Authenticate value: Bearer with a realm, else Basic. */
Challenge challenge_parse(Arena *arena, const char *value);
/* The target of rel="next" in a Link value, as written, or NULL in `target` where there is none.
 * False when the value is malformed. */
bool link_parse_next(Arena *arena, const char *value, const char **target);
/* Retry-After, in seconds or as a date, as seconds from `now`. */
bool retry_after_parse(const char *value, int64_t now, int64_t *seconds);

#endif
