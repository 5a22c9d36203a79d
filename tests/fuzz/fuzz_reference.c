/* Image references, hosts and tags. */
#include "fuzz.h"

#include "plan/reference.h"

static void fuzz_text(Arena *arena, const char *text, size_t length)
{
    (void)length;
    Error error;
    Reference reference;
    if (reference_parse(arena, text, &reference, &error)) {
        Reference again;
        REQUIRE(reference_parse(arena, reference_text(arena, &reference), &again, &error));
        REQUIRE(reference_same_repository(&reference, &again));
        REQUIRE(text_equal(reference.tag, again.tag) && text_equal(reference.digest, again.digest));
        /* These parts go into URLs and folder names as they are. */
        REQUIRE(text_is_made_of(reference.repository, TEXT_LOWER TEXT_DIGITS "._-/"));
        REQUIRE(!strstr(reference.repository, "..") && reference.repository[0] != '/');
        REQUIRE(text_is_made_of(reference.host, TEXT_ALNUM ".-:[]"));
        REQUIRE(!reference.tag || tag_check(reference.tag, &error));
    }

    const char *host = reference_host(arena, text, &error);
    REQUIRE(!host || text_equal(host, reference_host(arena, host, &error)));

    const char *spelled = tag_spelling(arena, text);
    REQUIRE(text_equal(spelled, tag_spelling(arena, spelled)));
    REQUIRE(!tag_check(text, &error) || text_equal(spelled, text));
}
