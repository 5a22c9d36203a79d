#include "runtime/build/build.h"

#include <stdio.h>

#include "cli/load.h"
#include "common/log.h"
#include "runtime/build/builder.h"

static void print_commands(Arena *arena, const BuildResults *results)
{
    for (size_t i = 0; i < results->commands.count; i++) {
        const BuildCommand *command = &results->commands.items[i];
        printf("%s# %s\n", i ? "\n" : "", cell_title(arena, command->cell));
        for (size_t j = 0; j < command->argv.count; j++) {
            const char *word = command->argv.items[j];
            bool new_line = text_starts_with(word, "--") || j + 1 == command->argv.count;
            printf("%s%s", !j ? "" : new_line ? " \\\n  " : " ", text_shell_word(arena, word));
        }
        printf("\n");
    }
}

static json_t *commands_to_json(const BuildResults *results)
{
    json_t *list = json_array();
    for (size_t i = 0; i < results->commands.count; i++) {
        const BuildCommand *command = &results->commands.items[i];
        const Variant *variant = command->cell->variant;
        json_array_append_new(list, json_pack("{so so so so}", "image", json_text(variant->image),
                                              "variant", json_text(variant->name), "arch",
                                              json_text(command->cell->arch), "argv",
                                              json_strings(&command->argv)));
    }
    return list;
}

/* After a failure it still lists what was pushed, which nothing else may name. */
static void print_json(const Run *run, const BuildResults *results, const Error *failure)
{
    json_t *object = builds_to_json(&results->records);
    if (run->options.dry_run)
        json_object_set_new(object, "commands", commands_to_json(results));
    if (failure)
        json_object_set_new(object, "error", json_text(log_redact(run->arena, failure->message)));
    json_print(object);
}

static Status run_build(const Invocation *call)
{
    BuildOptions options = {.rebuild = option_given(call, "rebuild")};
    const char *builder = option_value(call, "builder");
    if (!builder)
        builder = text_from_env("VSPEC_BUILDER");
    if (builder && !builder_kind_parse(builder, &options.builder))
        return command_misused(call, "the builder `%s` is neither buildx nor buildah", builder);
    Run run;
    Status status = load_run(call, &run);
    if (status != STATUS_DONE)
        return status;

    Error error;
    BuildResults results = {0};
    bool ok = build_run(&run, &options, &results, &error);
    if (!ok && results.records.count == 0)
        return run_failed(call, &run, &error);
    if (!ok)
        log_error("%s", error.message);
    if (run.options.json)
        print_json(&run, &results, ok ? NULL : &error);
    else
        print_commands(call->arena, &results);
    return ok ? STATUS_DONE : STATUS_FAILED;
}

const Command build_command = {
    .name = "build",
    .arguments = "[FILE]",
    .summary = "build images, stamp them, and push them to their staging places",
    .details = "Builds the selected cells, each after those that it is built from, with docker "
               "buildx or buildah. An image that is staged under its {inputs} hash is not built "
               "again. With --json it prints the digests, for `publish --digests`; with --dry-run, "
               "each builder's command line.",
    .example = "vspec build --lane nightly --variant cu129 --arch x86_64 --dry-run\n"
               "vspec build --lane release --version 1.2.3 --json > digests.json",
    .groups = OPTIONS_FACTS | OPTIONS_NARROW | OPTIONS_ARCH | OPTIONS_REDIRECT | OPTIONS_DIGESTS |
              OPTIONS_DRY_RUN | OPTIONS_JSON,
    .options = (const Option[]){{"builder", "NAME",
                                 "buildx or buildah, whatever the spec says (or VSPEC_BUILDER)"},
                                {"rebuild", NULL, "build even what is staged under its {inputs}"},
                                {0}},
    .run = run_build,
};
