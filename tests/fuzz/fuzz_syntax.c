/* A spec, through the parser, the rendering of its errors and the formatter. */
#include "fuzz.h"

#include "spec_checks.h"
#include "tests/unit/syntax_dump.h"

#include "grammar/format.h"
#include "grammar/parse.h"

static void fuzz_text(Arena *arena, const char *text, size_t length)
{
    Diagnostics *diagnostics = diagnostics_about(arena, text, length);
    if (!diagnostics)
        return;
    const Syntax *syntax = parse_source(arena, diagnostics);
    check_diagnostics(diagnostics, syntax != NULL);
    if (!syntax)
        return;

    const char *formatted = format_source(arena, diagnostics);
    REQUIRE(formatted);
    diagnostics = diagnostics_about(arena, formatted, strlen(formatted));
    const Syntax *again = parse_source(arena, diagnostics);
    REQUIRE(again && text_equal(dump_syntax(arena, syntax), dump_syntax(arena, again)));
    REQUIRE(text_equal(dump_comments(arena, syntax), dump_comments(arena, again)));
    REQUIRE(text_equal(formatted, format_source(arena, diagnostics)));
}
