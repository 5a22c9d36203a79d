/* What the targets that read specs share. */
#ifndef VSPEC_TESTS_SPEC_CHECKS_H
#define VSPEC_TESTS_SPEC_CHECKS_H

#include "fuzz.h"

#include "grammar/render.h"

/* NULL for text that cannot be decoded. */
static Diagnostics *diagnostics_about(Arena *arena, const char *text, size_t length)
{
    Error error;
    const Source *source = source_from_bytes(arena, "fuzz.vspec", text, length, &error);
    return source ? diagnostics_new(arena, source) : NULL;
}

/* A spec is refused if and only if an error says why, and every message can be shown. */
static void check_diagnostics(Diagnostics *diagnostics, bool accepted)
{
    REQUIRE(accepted == !diagnostics->errors);
    for (size_t i = 0; i < diagnostics->list.count; i++) {
        Span span = diagnostics->list.items[i]->span;
        REQUIRE(span.start <= span.end && span.end <= diagnostics->source->length);
    }
    Buffer out = {0};
    render_text(diagnostics, false, &out);
    render_annotations(diagnostics, &out);
    REQUIRE(text_is_utf8(buffer_text(&out), out.length) && !strchr(buffer_text(&out), '\033'));
    buffer_free(&out);
    json_t *list = json_array();
    render_json(diagnostics, list);
    REQUIRE(json_array_size(list) == diagnostics->list.count);
    json_decref(list);
}

#endif
