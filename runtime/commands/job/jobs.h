/* The jobs that neither build nor publish: a step or a test, the start of a lane, and a note. */
#ifndef VSPEC_RUNTIME_COMMANDS_JOB_JOBS_H
#define VSPEC_RUNTIME_COMMANDS_JOB_JOBS_H

#include "runtime/builder/local_image.h"
#include "runtime/run/run.h"

/* `variant` and `arch` may be NULL where the rest leaves one job. NULL unless there is just one. */
const Task *step_find(Arena *arena, const Lane *lane, const char *name, const char *variant,
                      const char *arch, Error *error);
/* `kept` has a test's image, where that is not pushed. */
bool step_run(Run *run, const Task *task, const LocalImages *kept, Error *error);

/* Checks the version and every tag that it gives, then fixes the facts for the jobs that follow. */
bool start_run(Run *run, bool forces_rebuild, Error *error);
/* Its part for a rebuild: sets the run's version and commit, or else run->declined. `warning` may
 * get a text for the run's page, in the run's arena. */
bool rebuild_choose(Run *run, bool forced, const char **warning, Error *error);
/* Its early stops. A typed version fails where its git tag is on another commit, and `warning` is
 * set where it has none. */
bool check_typed_version(const Run *run, const char **warning, Error *error);
/* Fails where the version is withdrawn, or a pinned tag is out from another commit. */
bool check_release_is_free(const Run *run, const Outputs *outputs, Error *error);

/* Fills it in and hands it to the CI system; outside a pipeline it is printed too. */
bool note_show(Run *run, const Note *note, Error *error);

#endif
