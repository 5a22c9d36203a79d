/* The values of a registry's WWW-Authenticate, Link and Retry-After headers. */
#include "fuzz.h"

#include "runtime/http/headers.h"

static void fuzz_text(Arena *arena, const char *text, size_t length)
{
    Challenge challenge = challenge_parse(arena, text);
    REQUIRE(challenge.scheme != CHALLENGE_BEARER || challenge.realm);
    REQUIRE(!challenge.realm || strlen(challenge.realm) < length);

    const char *target = NULL;
    if (link_parse_next(arena, text, &target) && target)
        REQUIRE(strstr(text, arena_format(arena, "<%s>", target)));

    int64_t seconds = 0;
    if (retry_after_parse(text, 1700000000, &seconds))
        REQUIRE(seconds >= 0);
}
