/* Diagnostics for people, for programs and for GitHub Actions. Each function sorts the list. */
#ifndef VSPEC_GRAMMAR_RENDER_H
#define VSPEC_GRAMMAR_RENDER_H

#include "common/buffer.h"
#include "common/json.h"
#include "grammar/diagnostics.h"

/* Each begins `FILE:LINE:COLUMN: error: `, and underlines the text. */
void render_text(Diagnostics *diagnostics, bool colour, Buffer *out);
/* Workflow commands, which GitHub shows beside the lines of a pull request. */
void render_annotations(Diagnostics *diagnostics, Buffer *out);
/* Appends one object for each to the array: severity, message, file, line, column, end_line,
 * end_column, help (or null) and related (or null; a message and a place). */
void render_json(Diagnostics *diagnostics, json_t *array);

/* The text on standard error, coloured on a terminal, and the annotations too in GitHub Actions. */
void render_to_stderr(Diagnostics *diagnostics);

#endif
