/* One run of one lane: its facts, the cells that the command was narrowed to, and what it may do.
 * Every runtime command starts from a Run. All of it lives in `arena`. */
#ifndef VSPEC_RUNTIME_RUN_RUN_H
#define VSPEC_RUNTIME_RUN_RUN_H

#include "plan/outputs.h"
#include "runtime/run/builds.h"
#include "runtime/store/store.h"

/* The command line, as typed. */
typedef struct {
    const char *lane;
    const char *facts[PART_COUNT];
    Strings answers; /* NAME=VALUE */
    Strings images;
    Strings variants;
    const char *group; /* "" for the variants outside any */
    Strings arches;
    Strings redirects; /* --redirect alone; the store reads VSPEC_REDIRECT too */
    Strings digest_files;
    bool dry_run;
    bool json;
} RunOptions;

typedef struct {
    Arena *arena;
    const Plan *plan;
    const char *plan_id; /* NULL when the command was given a spec */
    const char *path;    /* of the spec or plan, as given */
    const char *root;    /* the repository's root folder */
    const char *command; /* its name, which may be that of a kind of job */
    RunOptions options;
    /* Compiles a spec without a word, for a commit that has no plan file. It may be NULL. */
    const Plan *(*compile)(Arena *arena, const char *path, Bytes text);
    /* Whether a command without FILE would take that one. It may be NULL. */
    bool (*is_default_path)(Arena *arena, const char *path);
    bool narrows_tasks;   /* --variant and --arch name a step's job, so the command checks them */
    bool is_first_job;    /* it fixes the facts, so they may be missing */
    bool previews;        /* a dry run that leaves notes and hands facts on all the same */
    bool needs_no_builds; /* the digests of earlier jobs are not fetched */

    /* run_open sets the rest. */
    const Lane *lane;
    Facts facts;
    /* A job of a generated pipeline or of `vspec run`: digests are handed on, and nothing falls
     * back to a tag. The first job of a `vspec run` by hand finds its facts as a person's does. */
    bool in_pipeline;
    bool is_generated; /* a generated pipeline started it, with or without `vspec run` between */
    const char *job_folder; /* in a job of `vspec run`, else NULL */
    /* Why this run may not log in or push (a fork, Dependabot), or may not publish (that, a merge
     * queue, or a flagged lane off the default branch); NULL when it may. */
    const char *no_push;
    const char *no_publish;
    const char *declined; /* why the lane has nothing to do in this run; or NULL */
    bool untrusted;       /* even where `forks = stage` lets it push */
    bool outside_owner;
    bool prerelease;       /* the CI system says so of the run's version */
    BuildRecords handed;   /* from --digests and from earlier jobs */
    Strings variant_parts; /* the --variant values that are no whole name */
    Strings entered;       /* the `registry` blocks whose `before` has run */
    bool only_glances;     /* see session_open_to_glance */
    bool wrong_usage;      /* after a failure: the command line was at fault */
} Run;

/* The caller has set the fields above `lane`. Chooses the lane and gathers the facts: from the
 * options, else the CI system, else git. A version that nothing gives stays unknown. */
bool run_open(Run *run, Error *error);
/* Fails as a wrong usage, and suggests one of the `known` names. */
bool run_refuse_name(Run *run, const char *what, const char *name, const Strings *known,
                     Error *error);
/* The part of run_open that sets run->facts, run->no_push and run->no_publish. */
bool run_gather_facts(Run *run, Error *error);
/* Its last part: fails where the facts lead one of the lane's paths out of the repository. */
bool run_check_paths(Run *run, Error *error);
/* Runs the lane's version command if the version is still unknown; fails if the lane has a
 * version and it stays so. */
bool run_need_version(Run *run, Error *error);
/* Fails unless the git tag that the template names points at the run's commit. An empty template
 * passes. */
bool run_check_git_tag(const Run *run, const Template *git_tag, Error *error);
/* Whether the lane would take that version from the git tag. */
bool git_tag_names(const Run *run, const Lane *lane, const char *git_tag, const Version *wanted);

/* For jobs that use the files: fails in a pipeline when another commit is checked out than the one
 * that the run has fixed. A rebuild first checks that one out, which may change run->root. */
bool run_check_checkout(Run *run, Error *error);

/* The start of a command to advise, as shell text: it acts on that lane, and on the same spec and
 * registries as this run. */
const char *run_advise(const Run *run, const char *verb, const Lane *lane);
/* The options that narrow it to a variant, with a space before them. */
const char *run_advise_narrowing(const Run *run, const Variant *variant);

/* The plan as it was committed there, or else the spec; NULL where git has neither. */
const Plan *run_plan_at(const Run *run, const char *commit);

/* By --image, --group, --variant (a whole name, or one of its parts) and, for a cell, --arch. */
bool run_selects_variant(const Run *run, const Variant *variant);
bool run_selects_cell(const Run *run, const Cell *cell);
void run_select_only(Run *run, const Cell *cell);

typedef enum {
    MISSING_INPUTS_FAIL, /* for a selected cell without a handed hash */
    MISSING_INPUTS_UNFILLED,
    MISSING_INPUTS_EMPTY,
} MissingInputs;

/* The outputs of the whole lane, after run_need_version and ownership_check. A cell's {inputs} is
 * the handed one, else it is hashed from the checkout. Faults past the first are logged. */
bool run_outputs(Run *run, MissingInputs missing, Outputs *outputs, Error *error);

/* The run's store, with its redirects, its dry run and the spec's credentials. The caller closes it
 * with store_close, before the run ends. `default_redirect` may be NULL. */
Store *session_open(Run *run, const char *default_redirect, Error *error);
/* The same for a look at what the job may have no login for. It writes nothing, runs no `before`,
 * misses no secret, and soon gives up. */
Store *session_open_to_glance(const Run *run, Error *error);

#endif
