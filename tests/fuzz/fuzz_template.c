/* A template on the first line, and on the second the value of every name in it. */
#include "fuzz.h"

#include "plan/template.h"

static bool look_up(void *context, const TemplatePart *part, Template *value)
{
    (void)part;
    *value = *(const Template *)context;
    return !template_has(value, PART_NAME);
}

static const char *fill(Arena *arena, const Template *template, const char *arch)
{
    Error error;
    Facts facts = {
        .version = version_parse(arena, SCHEME_PEP440, "1.2rc3+x", &error),
        .commit = "0123456789abcdef0123456789abcdef01234567",
        .branch = "feat/x",
        .build_number = "7",
        .date = 1700000000,
        .absent = FACT_PR,
    };
    return template_fill(arena, template, &(TemplateScope){&facts, arch, NULL}, &error);
}

/* A plan stores a bound template as text, which must mean the same when it is read back. */
static void check_bound(Arena *arena, const Template *bound)
{
    Template again;
    TemplateFault fault;
    REQUIRE(template_parse(arena, template_source(arena, bound), &again, &fault));
    REQUIRE(text_equal(fill(arena, bound, "arm64"), fill(arena, &again, "arm64")));
    REQUIRE(text_equal(fill(arena, bound, NULL), fill(arena, &again, NULL)));

    Template repository;
    Template tag;
    template_split_reference(arena, bound, &repository, &tag);
    template_host(arena, bound, &fault.error);
}

static void fuzz_text(Arena *arena, const char *text, size_t length)
{
    (void)length;
    Strings lines = text_split(arena, text, '\n');
    Template parsed[2] = {{0}};
    for (size_t i = 0; i < lines.count && i < COUNT_OF(parsed); i++) {
        TemplateFault fault;
        if (!template_parse(arena, lines.items[i], &parsed[i], &fault)) {
            REQUIRE(fault.start <= fault.end && fault.end <= strlen(lines.items[i]));
            return;
        }
    }
    Template bound;
    Error error;
    if (template_bind(arena, &parsed[0], &(TemplateBinder){look_up, &parsed[1], NULL}, &bound,
                      &error))
        check_bound(arena, &bound);
}
