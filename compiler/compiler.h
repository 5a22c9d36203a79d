/* From the text of a spec to its plan. Nothing here prints, reads a file or opens a socket. */
#ifndef VSPEC_COMPILER_COMPILER_H
#define VSPEC_COMPILER_COMPILER_H

#include "grammar/diagnostics.h"
#include "plan/plan.h"

/* Parses and checks the source that `diagnostics` is about, and adds every error and warning to
 * them. The plan is linked and lives in the arena; it is NULL when there is an error. */
Plan *compile_source(Arena *arena, Diagnostics *diagnostics);

#endif
