/* The canonical layout of a spec. The author decides where lines break and which blocks stand on
 * one line; indentation, spacing, alignment and trailing commas are decided here. */
#ifndef VSPEC_GRAMMAR_FORMAT_H
#define VSPEC_GRAMMAR_FORMAT_H

#include "grammar/diagnostics.h"

/* The source that `diagnostics` is about, with LF line ends, in the arena. NULL after reporting
 * errors. */
char *format_source(Arena *arena, Diagnostics *diagnostics);

#endif
