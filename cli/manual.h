/* The reference to all commands, on standard output. */
#ifndef VSPEC_CLI_MANUAL_H
#define VSPEC_CLI_MANUAL_H

#include "common/arena.h"

/* vspec(1). */
void manual_print_man(Arena *arena);
/* docs/commands.md. */
void manual_print_markdown(Arena *arena);

#endif
