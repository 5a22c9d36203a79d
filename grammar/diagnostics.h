/* The errors and warnings about one source. They are collected in any order, and then printed by
 * grammar/render.h. Everything lives in the list's arena. */
#ifndef VSPEC_GRAMMAR_DIAGNOSTICS_H
#define VSPEC_GRAMMAR_DIAGNOSTICS_H

#include "common/table.h"
#include "grammar/source.h"

enum {
    DIAGNOSTIC_LIMIT = 100 /* errors that are kept, and as many warnings */
};

typedef enum {
    SEVERITY_ERROR,
    SEVERITY_WARNING,
} Severity;

/* Texts are in lower case, have no full stop, and quote the spec in `backticks`. */
typedef struct {
    Severity severity;
    Span span; /* zeroed for the file as a whole */
    const char *message;
    Span other_span;         /* a second place, such as the rule that this one clashes with */
    const char *other_label; /* NULL when there is no second place */
    const char *help;        /* how to fix it, or NULL */
    Arena *arena;
} Diagnostic;

/* Start with diagnostics_new. */
typedef struct {
    Arena *arena;
    const Source *source;
    VEC(Diagnostic *) list;
    size_t errors; /* in the list */
    size_t warnings;
    bool truncated; /* some were past the limit, and are not in the list */
    Table seen;
} Diagnostics;

Diagnostics *diagnostics_new(Arena *arena, const Source *source);

/* Both give NULL, and use no memory, for a repeat of the same span and message and for what is
 * past the limit. So a check may report once per cell. */
Diagnostic *diagnostics_error(Diagnostics *diagnostics, Span span, const char *format, ...)
    PRINTF_LIKE(3, 4);
Diagnostic *diagnostics_warning(Diagnostics *diagnostics, Span span, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* These add to a diagnostic and return it. They do nothing with NULL. */
Diagnostic *diagnostic_help(Diagnostic *diagnostic, const char *format, ...) PRINTF_LIKE(2, 3);
Diagnostic *diagnostic_other(Diagnostic *diagnostic, Span span, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Sets the help to "did you mean `…`?" when a candidate is close to the word, and says so. */
bool diagnostic_suggest(Diagnostic *diagnostic, const char *word, const Strings *candidates);

/* Whether anything was reported at exactly this span: for a message that names a cell, and should
 * still come only once. */
bool diagnostics_has(const Diagnostics *diagnostics, Span span);
/* Whether no further error would be kept, so that a long check may stop. */
bool diagnostics_full(const Diagnostics *diagnostics);
/* By place in the file, and then in the order reported. */
void diagnostics_sort(Diagnostics *diagnostics);

#endif
