#include "runtime/staging/index.h"
#include "cli/load.h"
#include "common/log.h"
#include "runtime/session.h"

static bool write_indexes(Run *run, json_t *written, Error *error)
{
    Outputs outputs;
    if (!run_outputs(run, MISSING_INPUTS_FAIL, &outputs, error))
        return false;
    StagingScope scope = {run, session_open(run, NULL, error), .outputs = &outputs};
    bool ok = scope.store != NULL;
    for (size_t i = 0; ok && i < run->lane->variants.count; i++)
        if (run_selects_variant(run, &run->lane->variants.items[i]))
            ok = staging_write_indexes(&scope, &run->lane->variants.items[i], written, error);
    store_close(scope.store);
    return ok;
}

static Status run_index(const Invocation *call)
{
    Run run;
    Status status = load_run(call, &run);
    if (status != STATUS_DONE)
        return status;
    Error error;
    json_t *written = json_array();
    if (!run.no_push && !write_indexes(&run, written, &error))
        status = run_failed(call, &run, &error);
    else if (json_array_size(written) == 0)
        log_info("no index to write: %s", run.no_push ? run.no_push : "no `stage` asks for one");
    if (status == STATUS_DONE && run.options.json)
        json_print(json_pack("{sO}", "indexes", written));
    json_decref(written);
    return status;
}

const Command index_command = {
    .name = "index",
    .arguments = "[FILE]",
    .summary = "write the staging indexes above a run's builds",
    .details = "A `stage` without a required {arch} asks for an index of a variant's arches. The "
               "images are checked as verify checks them.",
    .example = "vspec index --lane nightly --image app --digests amd64.json arm64.json",
    .groups = OPTIONS_FACTS | OPTIONS_NARROW | OPTIONS_REDIRECT | OPTIONS_DIGESTS |
              OPTIONS_DRY_RUN | OPTIONS_JSON,
    .run = run_index,
};
