/* What a run knows of its repositories' past. Publish, promotion, rollback and audit all read it
 * through this folder, by one principle: names propose, and images decide.
 *
 *   catalog.h    the releases that the names in a listing propose
 *   evidence.h   what their images prove, which release a moving tag holds, and the order of builds
 *   renamed.h    the releases that an earlier template has named
 *   released.h   one version's images, by the plan that it was released with
 *
 * A repository may have thousands of releases, and only the few at stake are read. So no judgement
 * waits for the registry. It asks, gets NULL for what is not known yet, and is made again:
 *
 *     do
 *         decision = decide(…);
 *     while (history_answer(history));
 *
 * The last round had every answer. All lives in the run's arena, and points into the store. */
#ifndef VSPEC_RUNTIME_RELEASE_HISTORY_H
#define VSPEC_RUNTIME_RELEASE_HISTORY_H

#include "runtime/image/inspect.h"
#include "runtime/release/catalog.h"

struct History {
    Arena *arena;
    const Run *run;
    Store *store;
    const TagReader *reader;
    VEC(Catalog *) catalogs;
    Strings faults; /* evidence that could not be read; no decision holds with these */
    Strings doubts; /* orders that could not be found, each with its cause */

    size_t unanswered; /* questions so far that had to wait */
    size_t answered;
    Table looks;
    Table git_answers;
    Table conclusions; /* until the next listing */
};

void history_init(History *history, const Run *run, Store *store);
/* Waits for what was asked. False when nothing had to wait, or there are faults. */
bool history_answer(History *history);

/* One for each repository. NULL when the redirects refuse its host. */
Catalog *history_catalog(History *history, const Reference *repository, Error *error);
/* Starts to list it afresh; `done`, which may be NULL, runs inside store_wait. A repository that
 * does not exist has no tags. */
void history_list(Catalog *catalog, ReplyDone done, void *context);
/* Opens the repositories that the variant is published to. One whose name cannot be filled in, or
 * whose host is refused, is among the faults. */
void history_open_variant(History *history, const Variant *variant);
/* Lists all that are open, and waits. */
bool history_list_all(History *history, Error *error);
/* Asks for its first listing if need be. */
bool history_has_listing(Catalog *catalog);
/* What a tag or digest holds, read once in a run; NULL until it is. */
const Inspection *history_look(const Catalog *catalog, const char *reference, InspectDepth depth);
/* By the marks, and since a listing can lag, by asking for the next mark by name. */
bool history_is_withdrawn(const Catalog *catalog, const Version *version);

#endif
