/* What the rules of scanner.l call. Private to this folder. */
#ifndef VSPEC_GRAMMAR_SCAN_H
#define VSPEC_GRAMMAR_SCAN_H

#include "grammar/tokens.h"

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    Tokens *tokens;
    Span match;    /* of the rule that is running */
    bool new_line; /* since the last token */
} Scan;

/* Runs the rules over the whole source. It is defined in scanner.l. */
void scan_run(Scan *scan);

void scan_token(Scan *scan, TokenKind kind);
void scan_comment(Scan *scan);

/* Each of these reports the match as a mistake. */
void scan_foreign_comment(Scan *scan);
void scan_odd_space(Scan *scan);
void scan_curly_string(Scan *scan);
void scan_open_long_string(Scan *scan);
void scan_wrapped_string(Scan *scan);
/* Gives the length that it takes of the match: braces at its end are left to be scanned. */
int scan_open_string(Scan *scan);

void scan_report_conflict(Diagnostics *diagnostics, Span marker);

#endif
