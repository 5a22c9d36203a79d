#include "unit.h"

#include <stdlib.h>

#include "grammar/parse.h"
#include "grammar/render.h"
#include "syntax_dump.h"

static Diagnostics *about(const char *text)
{
    Error error;
    return diagnostics_new(test_arena(),
                           source_from_bytes(test_arena(), "a.vspec", text, strlen(text), &error));
}

static const Syntax *parsed(const char *text)
{
    Diagnostics *diagnostics = about(text);
    const Syntax *syntax = parse_source(test_arena(), diagnostics);
    if (!syntax) {
        fail_msg("%s: %s", text, diagnostics->list.items[0]->message);
        abort(); /* fail_msg does not return, which the analyser cannot see */
    }
    return syntax;
}

/* One `LINE:COLUMN message` for each error. */
static const char *errors_of(const char *text)
{
    Arena *arena = test_arena();
    Diagnostics *diagnostics = about(text);
    assert_null(parse_source(arena, diagnostics));
    diagnostics_sort(diagnostics);
    Strings lines = {0};
    for (size_t i = 0; i < diagnostics->list.count; i++) {
        const Diagnostic *error = diagnostics->list.items[i];
        Position at = source_position(diagnostics->source, error->span.start);
        strings_push(arena, &lines,
                     arena_format(arena, "%u:%u %s", at.line, at.column, error->message));
    }
    return strings_join(arena, &lines, "\n");
}

static const char *repeated(const char *before, const char *part, size_t count, const char *after)
{
    Buffer text = {0};
    buffer_add_text(&text, before);
    while (count--)
        buffer_add_text(&text, part);
    buffer_add_text(&text, after);
    return buffer_finish(&text, test_arena());
}

#define assert_tree(text, tree) assert_string_equal(dump_syntax(test_arena(), parsed(text)), tree)
#define assert_decodes(written, decoded)                                                           \
    assert_string_equal(parsed("a = " written)->items.items[0]->value->text, decoded)

TEST(every_form_has_its_tree)
{
    assert_tree("# nothing", "");
    assert_tree("a { b \"c\" { d = 3.10 } }", "block( a block( b \"c\" set( d 3.10 ) ) )");
    assert_tree("let a = [b, 'c',] + f(g) + h", "let( a join( list( b 'c' ) f( g ) h ) )");
    assert_tree("tag \"t\" as pinned if a.b", "tag( pinned \"t\" is( a.b ) )");
    assert_tree("when a == b or not c != d and (e in f or g) {}",
                "when( or( eq( a b ) and( not( ne( c d ) ) or( in( e f ) is( g ) ) ) ) )");
}

TEST(keywords_are_soft)
{
    assert_tree("let = tag  tag = when  when = not  not = and  \"if\" = or",
                "set( let tag ) set( tag when ) set( when not ) set( not and ) set( \"if\" or )");
    assert_tree("on tag {}  variant in {}  let as = if",
                "block( on tag ) block( variant in ) let( as if )");
}

TEST(strings_are_decoded)
{
    assert_decodes("\"\"", "");
    assert_decodes("\"\\\"\\\\\\n\\t#é\"", "\"\\\n\t#é");
    assert_decodes("'\\n \"'", "\\n \"");
    assert_decodes("''''''", "");
    assert_decodes("'''echo 'a''''", "echo 'a'");
    assert_decodes("\"\"\"\n    a\n\n      b\\t\n  \"\"\"", "a\n\n  b\t\n");
    assert_decodes("'''a\n\t b\n\tc'''", "a\n b\nc");
    assert_decodes("'''\r\n  a\r\n  b'''", "a\nb");
}

TEST(decoded_text_leads_back_to_the_source)
{
    const Syntax *syntax = parsed("a = \"\"\"\n    \\t{x}\n    é\\\\ {yy}\n    \"\"\"");
    const SyntaxValue *value = syntax->items.items[0]->value;
    static const char *const parts[][2] = {{"{x}", "{x}"}, {"{yy}", "{yy}"}, {"é\\", "é\\\\"}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        size_t start = (size_t)(strstr(value->text, parts[i][0]) - value->text);
        Span span = syntax_text_span(value, start, start + strlen(parts[i][0]));
        assert_string_equal(source_slice(test_arena(), syntax->source, span), parts[i][1]);
    }
}

TEST(each_mistake_gives_one_error_that_names_it)
{
    static const char *const cases[][2] = {
        {"a: 1", "1:1 a setting is written with `=`, not `:`"},
        {"a : 1", "1:3 a setting is written with `=`, not `:`"},
        {"args: { a = 1 }", "1:1 a block is written with braces, not `:`"},
        {"args = { a = 1 }", "1:6 a block takes no `=`"},
        {"a == 1", "1:3 a setting is written with `=`, not `==`"},
        {"a += [b]", "1:3 there is no `+=`"},
        {"a \"b\"", "1:1 expected `=` after `a`"},
        {"a = “b c”", "1:5 the curly quote `“` cannot start or end a string"},
        {"a = 'b’", "1:7 the curly quote `’` cannot start or end a string"},
        {"a =\xC2\xA0\xC2\xA0 1", "1:4 a no-break space (U+00A0) stands outside a string"},
        {"a\xE2\x80\x8B = 1", "1:2 an invisible character (U+200B) stands outside a string"},
        {"a = 'caf\xE9'", "1:9 the file is not UTF-8 text (byte 0xE9)"},
        {"a = '\033[0m'", "1:6 a spec cannot hold the control character U+001B"},
        {"a = 1 // it's", "1:7 `//` does not start a comment"},
        {"/* a\n b */", "1:1 `/*` does not start a comment"},
        {"<<<<<<< x\na {\n=======\nb {\n>>>>>>> y\n}", "1:1 a merge conflict is not resolved"},
        {"a = '''\n<<<<<<< x\n=======\n>>>>>>> y\n'''", "2:1 a merge conflict is not resolved"},
        {"a = [\n  'b'\n  'c'\n]", "2:6 a comma is missing after `'b'`"},
        {"a = [b,", "1:5 this `[` is never closed"},
        {"a = f(b", "1:6 this `(` is never closed"},
        {"a = b, c", "1:6 a list needs brackets"},
        {"a { b = 1, c = 2 }", "1:10 settings are not separated by `,`"},
        {"a = 1;", "1:6 settings are not separated by `;`"},
        {"a =", "1:1 `a` has no value"},
        {"a =\n  [b]", "1:1 `a` has no value"},
        {"a", "1:1 `a` has no value"},
        {"a\n= 1", "1:1 `a` has no value on its line"},
        {"a\nb {}", "1:1 `a` has no name on its line"},
        {"a = https://b/c", "1:5 `https://b/c` needs quotes"},
        {"a = [b, c/*]", "1:9 `c/*` needs quotes"},
        {"tag v{version}", "1:5 `v{version}` needs quotes"},
        {"a = Ship it", "1:5 text with spaces needs quotes"},
        {"in = 1", "1:1 as a key, `in` needs quotes"},
        {"a = \"\\d\"", "1:6 unknown escape `\\d`"},
        {"a { b = \"c }", "1:9 this string is not closed on its line"},
        {"a { b = \"c  d = \"e\" }", "1:19 this string is not closed on its line"},
        {"a = 'b \\\n  c d'\n", "1:5 this string is not closed on its line"},
        {"a = \"b\n  c: d\"\n", "1:5 this string is not closed on its line"},
        {"tag 'a' if b &&\n  c == d", "1:14 `&&` is not an operator"},
        {"when a = b {}", "1:8 a condition compares with `==`, not `=`"},
        {"when a || b {}", "1:8 `||` is not an operator"},
        {"when a not in b {}", "1:8 `not` goes before the whole test"},
        {"when {}", "1:6 expected a condition, found `{`"},
        {"if a {}", "1:1 only a `tag` takes an `if`"},
        {"tag 'a' if b as moving", "1:14 `as` goes before `if`"},
        {"tag 'a' if", "1:9 expected a condition after `if`"},
        {"a b\n  c = 1\n}", "1:1 expected `{` after `a b`"},
        {"a = 1 }", "1:7 this `}` closes no block"},
        {"a {\n  b {\n    c = 1\n  d = 2\n}", "2:3 this block is never closed"},
        {"a {\nb = 1", "1:1 this block is never closed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(errors_of(cases[i][0]), cases[i][1]);
        /* What follows a mistake is parsed as if nothing had happened. */
        const char *longer = arena_format(test_arena(), "%s\nz = 1\ny x { w = 2 }\n", cases[i][0]);
        assert_string_equal(errors_of(longer), cases[i][1]);
    }
}

TEST(a_long_string_that_is_left_open_hides_no_other_error)
{
    assert_string_equal(
        errors_of("a {\n  b: 1\n  c = '''\n  d\n}\n"),
        "2:3 a setting is written with `=`, not `:`\n3:7 this string is never closed");
}

TEST(the_body_of_a_broken_head_is_still_checked)
{
    assert_string_equal(errors_of("when a = b {\n  c =\n}\n"),
                        "1:8 a condition compares with `==`, not `=`\n2:3 `c` has no value");
}

TEST(nesting_is_limited)
{
    parsed(repeated("", "a {", SYNTAX_DEPTH_LIMIT, repeated("", "}", SYNTAX_DEPTH_LIMIT, "")));
    static const char *const deep[][2] = {{"", "a {"},    {"a = ", "["},     {"a = ", "f("},
                                          {"when ", "("}, {"when ", "not "}, {"when ", "not ("}};
    for (size_t i = 0; i < COUNT_OF(deep); i++)
        assert_contains(errors_of(repeated(deep[i][0], deep[i][1], 20000, "")),
                        "the limit of 64 levels");
}

TEST(long_chains_are_flat)
{
    const Item *sum = parsed(repeated("a = b", " + b", 20000, ""))->items.items[0];
    assert_int_equal(sum->value->items.count, 20001);
    const Item *when = parsed(repeated("when a", " and a", 20000, " {}"))->items.items[0];
    assert_int_equal(when->condition->operands.count, 20001);
}

TEST(diagnostics_are_capped_and_never_repeated)
{
    Diagnostics *diagnostics = about(repeated("", "a: 1\n", 500, ""));
    assert_null(parse_source(test_arena(), diagnostics));
    assert_int_equal(diagnostics->list.count, DIAGNOSTIC_LIMIT);
    assert_true(diagnostics_full(diagnostics));

    diagnostics = about("a = 1");
    assert_non_null(diagnostics_error(diagnostics, (Span){0, 1}, "one"));
    assert_null(diagnostics_error(diagnostics, (Span){0, 1}, "one"));
    assert_non_null(diagnostics_error(diagnostics, (Span){0, 1}, "two"));
}

static Diagnostics *a_clash(void)
{
    Diagnostics *diagnostics = about("a = 1\n\tb = '日本' + 100%\n");
    diagnostics_warning(diagnostics, (Span){22, 26}, "later");
    Diagnostic *error = diagnostics_error(diagnostics, (Span){11, 19}, "50%% off");
    diagnostic_help(diagnostic_other(error, (Span){0, 1}, "set here"), "remove one");
    return diagnostics;
}

TEST(text_underlines_what_a_terminal_shows)
{
    Buffer out = {0};
    render_text(a_clash(), false, &out);
    assert_string_equal(buffer_finish(&out, test_arena()), "a.vspec:2:6: error: 50% off\n"
                                                           " 2 |     b = '日本' + 100%\n"
                                                           "   |         ^^^^^^\n"
                                                           " 1 | a = 1\n"
                                                           "   | - set here\n"
                                                           "   = help: remove one\n"
                                                           "\n"
                                                           "a.vspec:2:13: warning: later\n"
                                                           " 2 |     b = '日本' + 100%\n"
                                                           "   |                  ^^^^\n");
    render_text(a_clash(), true, &out);
    assert_contains(buffer_finish(&out, test_arena()), "\033[1;31merror:\033[0m");
}

TEST(a_long_line_is_cut_around_the_mistake)
{
    Diagnostics *diagnostics =
        about(repeated("a = [", "'é', ", 500, repeated("b c", ", d", 500, "]")));
    assert_null(parse_source(test_arena(), diagnostics));
    Buffer out = {0};
    render_text(diagnostics, false, &out);
    assert_true(out.length < 400 && text_is_utf8(out.data, out.length));
    assert_contains(buffer_finish(&out, test_arena()), "b c, d");
}

TEST(annotations_and_json_carry_both_places)
{
    Buffer out = {0};
    render_annotations(a_clash(), &out);
    assert_contains(buffer_finish(&out, test_arena()),
                    "a.vspec,line=2,endLine=2,col=6,endColumn=10::50%25 off%0Aline 1: set here"
                    "%0Ahelp: remove one\n::warning file=");
    json_t *list = json_array();
    render_json(a_clash(), list);
    const json_t *first = json_array_get(list, 0);
    assert_int_equal(json_integer_value(json_object_get(first, "end_column")), 10);
    assert_string_equal(json_get_text(json_object_get(first, "related"), "message"), "set here");
    assert_string_equal(json_get_text(json_array_get(list, 1), "severity"), "warning");
    json_decref(list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_has_its_tree),
        cmocka_unit_test(keywords_are_soft),
        cmocka_unit_test(strings_are_decoded),
        cmocka_unit_test(decoded_text_leads_back_to_the_source),
        cmocka_unit_test(each_mistake_gives_one_error_that_names_it),
        cmocka_unit_test(a_long_string_that_is_left_open_hides_no_other_error),
        cmocka_unit_test(the_body_of_a_broken_head_is_still_checked),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(long_chains_are_flat),
        cmocka_unit_test(diagnostics_are_capped_and_never_repeated),
        cmocka_unit_test(text_underlines_what_a_terminal_shows),
        cmocka_unit_test(a_long_line_is_cut_around_the_mistake),
        cmocka_unit_test(annotations_and_json_carry_both_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
