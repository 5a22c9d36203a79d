/* A spec in an editor, with the cursor at a few places in it. */
#include "fuzz.h"

#include "lsp/features.h"

static void take(json_t *answer)
{
    REQUIRE(answer);
    json_decref(answer);
}

static void fuzz_text(Arena *arena, const char *text, size_t length)
{
    Document document;
    Error error;
    Bytes bytes = {arena_strndup(arena, text, length), length};
    if (!document_open(arena, "file:///fuzz.vspec", bytes, &document, &error))
        return;
    const uint32_t end = document.source->length;
    const uint32_t offsets[] = {end, end - end / 8, end / 2};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        take(feature_completion(&document, offsets[i]));
        take(feature_hover(&document, offsets[i]));
        take(feature_definition(&document, offsets[i]));
    }
}
