/* The language server. It works on the text that the editor sends, and reads no file. */
#ifndef VSPEC_LSP_SERVER_H
#define VSPEC_LSP_SERVER_H

#include <stdio.h>

#include "common/error.h"

/* Serves until the editor says `exit` or goes away. As the protocol asks, that is a failure unless
 * `shutdown` came first. */
bool server_run(int input, FILE *output, Error *error);

#endif
