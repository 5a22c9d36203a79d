#include <unistd.h>

#include "cli/command.h"
#include "lsp/server.h"

static Status run_lsp(const Invocation *call)
{
    Error error;
    return server_run(STDIN_FILENO, stdout, &error) ? STATUS_DONE : command_failed(call, &error);
}

static const Option options[] = {
    {"stdio", NULL, "has no effect; some editors pass it"},
    {0},
};

const Command lsp_command = {
    .name = "lsp",
    .arguments = "",
    .summary = "run the language server for an editor",
    .details = "Speaks the Language Server Protocol on standard input and output: diagnostics as "
               "you type, completion, hover, go to definition and formatting. Hovering over a "
               "`tag` line shows the tags that it yields.",
    .example = "vspec lsp",
    .options = options,
    .run = run_lsp,
};
