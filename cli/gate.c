#include "cli/load.h"
#include "common/log.h"
#include "runtime/ci/ci.h"

static Status run_gate(const Invocation *call)
{
    Run run;
    Error error;
    Status status = load_run_without_builds(call, &run);
    if (status != STATUS_DONE)
        return status;

    Strings names = {0};
    for (size_t i = 0; i < run.plan->gates.count; i++)
        strings_push(call->arena, &names, run.plan->gates.items[i].name);
    size_t chosen;
    status = choose_block(call, "gate", &names, &chosen);
    if (status != STATUS_DONE)
        return status;

    const Gate *gate = &run.plan->gates.items[chosen];
    const char *approver;
    if (!ci_check_approval(&run, gate, &approver, &error)) {
        error_prefix(&error, "gate %s stays shut", gate->name);
        return command_failed(call, &error);
    }
    log_info("gate %s was opened by %s", gate->name, approver);
    return STATUS_DONE;
}

const Command gate_command = {
    .name = "gate",
    .arguments = "[FILE]",
    .summary = "on GitHub, fail unless someone approved this run",
    .details = "A GitHub environment without reviewers lets every job through. So a gate's job "
               "asks GitHub's API who approved the run for the gate's environment, and fails when "
               "nobody did or the API cannot say. It needs GITHUB_TOKEN, with `actions: read`.",
    .example = "vspec gate --lane release --name publish-images",
    .groups = OPTIONS_FACTS,
    .options = (const Option[]){{"name", "NAME", "the gate; needed if there are several"}, {0}},
    .run = run_gate,
};
