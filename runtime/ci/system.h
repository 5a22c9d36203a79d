/* What runtime/ci/ci.c asks of a CI system. Results live in the run's arena. */
#ifndef VSPEC_RUNTIME_CI_SYSTEM_H
#define VSPEC_RUNTIME_CI_SYSTEM_H

#include "runtime/ci/ci.h"

typedef struct {
    const char *name;
    const char *marker;       /* the variable that is "true" in its jobs */
    const char *job_variable; /* holds the job's id, after the last colon if it has one */
    bool leaves_retries;
    bool leaves_emulation;
    bool remembers_attempts;

    /* From the job's environment. `git_tag` is the tag that the run is for, or NULL. */
    bool (*read_event)(const Run *run, CiFacts *facts, const char **git_tag, Error *error);
    /* The version that someone typed, or NULL. */
    bool (*read_prompt)(const Run *run, const char **version, Error *error);

    /* `kind` is one of the protocol's OUTPUT_ names, and `name` tells its texts apart. */
    bool (*hand_on)(const Run *run, const char *kind, const char *name, const char *text,
                    Error *error);
    /* Adds the texts of that kind. `names` may spare it the others; NULL asks for all. */
    bool (*collect)(const Run *run, const char *kind, const Strings *names, Strings *texts,
                    Error *error);
    bool (*note)(const Run *run, const char *context, NoteStyle style, const char *markdown,
                 Error *error);

    /* NULL where the system's own gates are enough, or a run's facts outlast a retry. */
    bool (*check_approval)(const Run *run, const Gate *gate, const char **approver, Error *error);
    int64_t (*run_created)(const Run *run);
} CiSystem;

extern const CiSystem buildkite_system;
extern const CiSystem github_system;

#endif
