/* From the text of a spec to its syntax tree. */
#ifndef VSPEC_GRAMMAR_PARSE_H
#define VSPEC_GRAMMAR_PARSE_H

#include "grammar/diagnostics.h"
#include "grammar/syntax.h"

/* Parses the source that `diagnostics` is about, into the arena. After a syntax error it goes on,
 * to report each independent one, and then gives NULL: what is left of the tree would only cause
 * further errors. */
Syntax *parse_source(Arena *arena, Diagnostics *diagnostics);

#endif
