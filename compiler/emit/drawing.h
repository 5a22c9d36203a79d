/* Job graphs as pictures. An arrow that a longer path implies is left out. */
#ifndef VSPEC_COMPILER_EMIT_DRAWING_H
#define VSPEC_COMPILER_EMIT_DRAWING_H

#include "plan/graph.h"

/* The text lives in the arena. */
char *drawing_mermaid(Arena *arena, const Graphs *graphs);
char *drawing_dot(Arena *arena, const Graphs *graphs);

#endif
