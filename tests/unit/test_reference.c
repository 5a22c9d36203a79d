#include "plan/reference.h"
#include "plan/template.h"
#include "unit.h"

#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static const char *normal(const char *text)
{
    static Error error;
    Reference reference;
    return reference_parse(test_arena(), text, &reference, &error)
               ? reference_text(test_arena(), &reference)
               : error.message;
}

static Template parsed(const char *text)
{
    Template template;
    TemplateFault fault;
    if (!template_parse(test_arena(), text, &template, &fault))
        fail_msg("%s", fault.error.message);
    return template;
}

TEST(references_follow_dockers_rules)
{
    assert_string_equal(normal("debian"), "docker.io/library/debian");
    assert_string_equal(normal("index.docker.io/a/b:1"), "docker.io/a/b:1");
    assert_string_equal(normal("localhost/a"), "localhost/a");
    assert_string_equal(normal("[::1]:5000/a__b/c--d:T@" DIGEST), "[::1]:5000/a__b/c--d:T@" DIGEST);
    assert_string_equal(normal("GHCR.io/a/b"), "ghcr.io/a/b");
}

TEST(a_bad_reference_names_its_fault)
{
    assert_contains(normal("ghcr.io/Acme/app"), "lower case");
    assert_contains(normal("https://ghcr.io/a"), "no scheme");
    assert_contains(normal("ghcr.io/a/../b"), "not a repository");
    assert_contains(normal("ghcr.io/a?x=1"), "not a repository");
    assert_contains(normal("host:99999/a"), "not a registry's host");
    assert_contains(normal("a:-b"), "cannot begin");
    assert_contains(normal("a:"), "empty");
    assert_contains(normal("a@sha256:12"), "not a digest");
    assert_contains(normal(arena_format(test_arena(), "a:%0129d", 1)), "the limit is 128");
    assert_contains(normal(arena_format(test_arena(), "x.io/%0255d", 1)), "limit of 255");
}

TEST(a_run_of_foreign_characters_is_one_dash)
{
    assert_string_equal(tag_spelling(test_arena(), "feat//\xC3\xA9+x--y"), "feat-x--y");
}

TEST(templates_print_as_they_were_written)
{
    static const char *const texts[] = {"v{version}{-arch}", "{{x}}{commit:7}}}",
                                        "{date:%y.%m}{.pr_}", ""};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        Template template = parsed(texts[i]);
        assert_string_equal(template_source(test_arena(), &template), texts[i]);
    }
}

TEST(a_template_fault_has_its_place)
{
    static const struct {
        const char *text;
        uint32_t start;
        uint32_t end;
        const char *message;
    } cases[] = {{"a{b", 1, 2, "never closed"},       {"ab}", 2, 3, "closes nothing"},
                 {"x{}", 1, 3, "placeholder's name"}, {"{commit:41}", 0, 11, "from 4 to 40"},
                 {"{date:%B}", 0, 9, "`%B`"},         {"{date:x}", 0, 8, "needs a field"},
                 {"{pr:1}", 0, 6, "takes nothing"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Template template;
        TemplateFault fault;
        assert_false(template_parse(test_arena(), cases[i].text, &template, &fault));
        assert_contains(fault.error.message, cases[i].message);
        assert_int_equal(fault.start, cases[i].start);
        assert_int_equal(fault.end, cases[i].end);
    }
}

TEST(only_an_absent_fact_is_left_out_of_an_optional_part)
{
    Error error;
    Template template = parsed("{branch-}latest");
    Facts facts = {0};
    assert_null(template_fill(test_arena(), &template, &(TemplateScope){.facts = &facts}, &error));
    assert_contains(error.message, "--branch");
    facts.absent = FACT_BRANCH;
    assert_string_equal(
        template_fill(test_arena(), &template, &(TemplateScope){.facts = &facts}, &error),
        "latest");
}

TEST(a_reference_splits_at_its_own_colon)
{
    static const char *const cases[][3] = {
        {"localhost:5000/a:{branch}/x", "localhost:5000/a", "{branch}/x"},
        {"[::1]:80/a/{arch}", "[::1]:80/a/{arch}", ""},
        {"app:{date:%H:%M}", "app", "{date:%H:%M}"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Template whole = parsed(cases[i][0]);
        Template repository;
        Template tag;
        template_split_reference(test_arena(), &whole, &repository, &tag);
        assert_string_equal(template_source(test_arena(), &repository), cases[i][1]);
        assert_string_equal(template_source(test_arena(), &tag), cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(references_follow_dockers_rules),
        cmocka_unit_test(a_bad_reference_names_its_fault),
        cmocka_unit_test(a_run_of_foreign_characters_is_one_dash),
        cmocka_unit_test(templates_print_as_they_were_written),
        cmocka_unit_test(a_template_fault_has_its_place),
        cmocka_unit_test(only_an_absent_fact_is_left_out_of_an_optional_part),
        cmocka_unit_test(a_reference_splits_at_its_own_colon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
