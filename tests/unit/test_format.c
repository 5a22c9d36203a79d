#include "unit.h"

#include "grammar/format.h"
#include "grammar/parse.h"
#include "syntax_dump.h"

static Diagnostics *about(const char *text)
{
    Error error;
    return diagnostics_new(test_arena(),
                           source_from_bytes(test_arena(), "a.vspec", text, strlen(text), &error));
}

/* Also checks what holds for every input: the same tree, the same comments, and no further change
 * on a second run. */
static const char *formatted(const char *text)
{
    Arena *arena = test_arena();
    const char *result = format_source(arena, about(text));

    const Syntax *before = parse_source(arena, about(text));
    const Syntax *after = result ? parse_source(arena, about(result)) : NULL;
    if (!before || !after) {
        fail_msg("does not survive formatting:\n%s", text);
        return "";
    }
    assert_string_equal(dump_syntax(arena, before), dump_syntax(arena, after));
    assert_string_equal(dump_comments(arena, before), dump_comments(arena, after));
    assert_string_equal(format_source(arena, about(result)), result);
    return result;
}

#define assert_formats(text, expected) assert_string_equal(formatted(text), expected)

TEST(spacing_is_canonical)
{
    assert_formats("", "");
    assert_formats("\n\nlet  a=[ x,y , ]+f ( z )", "let a = [x, y] + f(z)\n");
    assert_formats("tag\"x\"as  moving if not( a==b or c )and d in[e]",
                   "tag \"x\" as moving if not (a == b or c) and d in [e]\n");
    assert_formats("a x{b=1 c{}} d\n{\n}", "a x { b = 1  c {} }\nd {}\n");
}

TEST(a_block_of_several_lines_has_one_item_on_each)
{
    assert_formats("a { b = 1 c = 2\n\n\n\n\td { e = 3 }\n\n}",
                   "a {\n  b = 1\n  c = 2\n\n  d { e = 3 }\n}\n");
}

TEST(a_list_of_several_lines_keeps_its_rows)
{
    assert_formats("a = [x, y,\nz]", "a = [\n  x, y,\n  z,\n]\n");
    assert_formats("a = [\n]", "a = []\n");
}

TEST(continued_lines_are_indented)
{
    assert_formats("a = b +\nc", "a = b +\n  c\n");
    assert_formats("when a\nor b {\nc = 1\n}", "when a\n    or b {\n  c = 1\n}\n");
}

TEST(runs_are_aligned)
{
    assert_formats("a = 1\n# why\n\"é\" = 2\nlong = 3\n\nb = 4\nlet long = 5\nlet c = 6\n",
                   "a    = 1\n# why\n\"é\"  = 2\nlong = 3\n\nb = 4\nlet long = 5\nlet c = 6\n");
    assert_formats("gate a { p = 1 }\ngate bb { p = 2 }\narch long { p = 3 }\n",
                   "gate a  { p = 1 }\ngate bb { p = 2 }\narch long { p = 3 }\n");
    assert_formats("a = 1 # x\nbb = 222 #y  \n", "a  = 1    # x\nbb = 222  #y\n");
}

TEST(comments_stay_where_they_were)
{
    assert_formats("a { # head\n# above\nb = [ # open\nx # item\n, y\n# last\n]\n# end\n} # after",
                   "a {  # head\n  # above\n  b = [  # open\n    x,  # item\n    y,\n    # last\n"
                   "  ]\n  # end\n}  # after\n");
    assert_formats("a # moved\n{ b = 1 }", "a {  # moved\n  b = 1\n}\n");
}

TEST(long_strings_move_with_their_key)
{
    assert_formats("a {\nb = '''\n\tx\n\n\t  y  \n'''\n}",
                   "a {\n  b = '''\n    x\n\n      y  \n    '''\n}\n");
    assert_formats("b = '''x\n   y'''", "b = '''x\n   y'''\n");
    assert_formats("b = '''\n   \n'''", "b = '''\n   \n'''\n");
}

TEST(errors_give_no_text)
{
    Diagnostics *diagnostics = about("a = [b");
    assert_null(format_source(test_arena(), diagnostics));
    assert_int_equal(diagnostics->errors, 1);
}

TEST(any_layout_of_one_spec_keeps_its_meaning)
{
    /* At `|` any gap may stand, and at `_` any that stays on the line. */
    static const char pattern[] =
        "|let_a_=_[|x|,|f|(|'y'|)|,|]|+|[|]|image_i|{|k_=_'''\n  s\n\n   t'''|when|not|(|a|==|b|or|"
        "c|)|{|tag_\"t\"|as|moving|if|d|in|[|e|]|}|args|{|}|\"long key\"_=_2|}|";
    static const char *const gaps[] = {" ", "  ", "\t",     " ",      " ",
                                       " ", "\n", "\n\n\n", " # c\n", "\n# d\n\n"};
    uint32_t seed = 1;
    for (int round = 0; round < 300; round++) {
        Buffer text = {0};
        for (const char *at = pattern; *at; at++) {
            seed = seed * 1664525 + 1013904223;
            size_t choices = *at == '|' ? COUNT_OF(gaps) : 3;
            if (*at == '|' || *at == '_')
                buffer_add_text(&text, gaps[(seed >> 16) % choices]);
            else
                buffer_add_char(&text, *at);
        }
        formatted(buffer_finish(&text, test_arena()));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spacing_is_canonical),
        cmocka_unit_test(a_block_of_several_lines_has_one_item_on_each),
        cmocka_unit_test(a_list_of_several_lines_keeps_its_rows),
        cmocka_unit_test(continued_lines_are_indented),
        cmocka_unit_test(runs_are_aligned),
        cmocka_unit_test(comments_stay_where_they_were),
        cmocka_unit_test(long_strings_move_with_their_key),
        cmocka_unit_test(errors_give_no_text),
        cmocka_unit_test(any_layout_of_one_spec_keeps_its_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
