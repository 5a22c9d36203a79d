/* A spec as a list of tokens, in an arena. Private to this folder. The whole file is scanned before
 * it is parsed, so that error messages and recovery can look ahead and behind. */
#ifndef VSPEC_GRAMMAR_TOKENS_H
#define VSPEC_GRAMMAR_TOKENS_H

#include "grammar/diagnostics.h"
#include "grammar/parser.h"

typedef spec_token_kind_t TokenKind;

typedef struct {
    TokenKind kind;
    Span span;
    bool starts_line;
} Token;

typedef struct {
    const Source *source;
    VEC(Token) list; /* ends with TOKEN_END */
    Spans comments;
} Tokens;

/* Reports what can be told from the characters alone, and goes on as if it had been corrected.
 * False when the file is not text at all. */
bool tokens_scan(Arena *arena, Diagnostics *diagnostics, Tokens *tokens);

/* Any index may be given: outside the list all is TOKEN_END. */
const Token *token_at(const Tokens *tokens, size_t index);
bool token_is(const Tokens *tokens, size_t index, TokenKind kind);
/* A name or a keyword. */
bool token_is_word(const Tokens *tokens, size_t index);
bool token_is_string(const Tokens *tokens, size_t index);
/* Whether nothing stands between this token and the one before. */
bool token_is_attached(const Tokens *tokens, size_t index);
/* How the token changes the number of open `[` and `(`. */
int token_bracket_step(const Tokens *tokens, size_t index);
/* Whether the next few tokens can be nothing but the start of an item, such as `name =`. */
bool token_starts_item(const Tokens *tokens, size_t index);

#endif
