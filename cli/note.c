#include <stdio.h>

#include "cli/load.h"
#include "common/log.h"
#include "runtime/ci/ci.h"
#include "runtime/job/skips.h"

static bool show_note(Run *run, const Note *note, Error *error)
{
    const char *reason = why_needs_unmet(run, &note->needs);
    if (reason) {
        log_info("skipping the note %s: %s", note->name, reason);
        return true;
    }
    if (!run_need_version(run, error))
        return false;
    const char *text =
        template_fill(run->arena, &note->text, &(TemplateScope){.facts = &run->facts}, error);
    if (!text)
        return FAIL_IN(error, "note %s", note->name);
    /* In a job's log, a line of it could pass for a command to the CI system. */
    if (!run->in_pipeline)
        printf("%s%s", text, text_ends_with(text, "\n") ? "" : "\n");
    return ci_note(run, arena_format(run->arena, "vspec-%s-note-%s", run->lane->name, note->name),
                   NOTE_INFO, text, error);
}

static Status run_note(const Invocation *call)
{
    Run run;
    Error error;
    Status status = load_run_without_builds(call, &run);
    if (status != STATUS_DONE)
        return status;

    Strings names = {0};
    for (size_t i = 0; i < run.lane->notes.count; i++)
        strings_push(call->arena, &names, run.lane->notes.items[i].name);
    size_t chosen;
    status = choose_block(call, "note", &names, &chosen);
    if (status != STATUS_DONE || show_note(&run, &run.lane->notes.items[chosen], &error))
        return status;
    return run_failed(call, &run, &error);
}

const Command note_command = {
    .name = "note",
    .arguments = "[FILE]",
    .summary = "fill in a note, and show it",
    .details = "On Buildkite the note becomes an annotation, and on GitHub the job's summary. By "
               "hand it is printed.",
    .example = "vspec note --lane release --version 1.2.3 --name downloads",
    .groups = OPTIONS_FACTS,
    .options = (const Option[]){{"name", "NAME", "the note; needed if there are several"}, {0}},
    .run = run_note,
};
