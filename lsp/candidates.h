/* The words that may stand at the cursor. Completion lists them; hover and go to definition look
 * up the one that is there. They live in the arena that was passed. */
#ifndef VSPEC_LSP_CANDIDATES_H
#define VSPEC_LSP_CANDIDATES_H

#include "grammar/outline.h"

/* The protocol's CompletionItemKind. */
typedef enum {
    CANDIDATE_CALL = 3,
    CANDIDATE_VARIABLE = 6,
    CANDIDATE_BLOCK = 9,
    CANDIDATE_SETTING = 10,
    CANDIDATE_KEYWORD = 14,
    CANDIDATE_NAME = 18,
    CANDIDATE_CHOICE = 20,
} CandidateKind;

typedef struct {
    const char *word;
    CandidateKind kind;
    const char *detail; /* a few plain words, or NULL */
    const char *help;   /* Markdown, or NULL */
    Span declaration;   /* zeroed unless the spec declares it */
} Candidate;

typedef VEC(Candidate) Candidates;

/* A word comes once for each declaration of it. */
Candidates candidates_at(Arena *arena, const Outline *outline);

#endif
