/* Staging indexes: the tags that `stage` asks for above a variant's arches. */
#ifndef VSPEC_RUNTIME_STAGING_INDEX_H
#define VSPEC_RUNTIME_STAGING_INDEX_H

#include "runtime/staging/staging.h"

/* Checks the variant's staged images, taking their digests from run->handed, and writes its
 * staging indexes, if it has any; in a dry run it only names them. Adds {"ref", "digest"} for each
 * to the array `written`, which may be NULL. Faults past the first are logged. */
bool staging_write_indexes(const StagingScope *scope, const Variant *variant, json_t *written,
                           Error *error);
/* `vspec index`: the same for each selected variant. */
bool index_run(Run *run, json_t *written, Error *error);

#endif
