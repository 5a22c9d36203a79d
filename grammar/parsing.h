/* What the rules of parser.y call. Private to this folder. */
#ifndef VSPEC_GRAMMAR_PARSING_H
#define VSPEC_GRAMMAR_PARSING_H

#include "grammar/tokens.h"

#define TOKEN_BIT(kind) ((uint32_t)1 << (kind))

typedef struct {
    size_t index;      /* of the token that does not fit, or that follows the break */
    TokenKind found;   /* its kind, or TOKEN_BREAK */
    uint32_t expected; /* a TOKEN_BIT for each that would have fitted */
} SyntaxError;

struct Parser {
    Arena *arena;
    Diagnostics *diagnostics;
    Tokens tokens;
    Syntax *syntax;
    size_t next;          /* the token to hand to bison */
    bool break_sent;      /* before that token */
    bool head_is_broken;  /* that token is a `{` whose head was skipped */
    size_t item_start;    /* the first token of the innermost unfinished item */
    size_t error_index;   /* of the last syntax error */
    size_t spare_closers; /* how many more `}` than `{` the file has */
    size_t owed_closers;  /* of those, how many belong to a `{` reported as missing */
};

/* parse.c: the flow of tokens, and recovery. */
TokenKind parser_next_token(Parser *parser, TokenRange *range);
Span parser_span(const Parser *parser, TokenRange range);
void parser_between_items(Parser *parser);
void parser_add_item(Parser *parser, Items *items, Item *item, TokenRange range);
/* Skips to where an item can start. False when it is no use going on. */
bool parser_recover(Parser *parser);
/* The `[` or `(` of the current item that is open before the token, or 0. */
size_t parser_open_bracket(const Parser *parser, size_t index);

/* nesting.c: checks of the whole token list, ahead of the parse. */
bool parser_check_depth(Parser *parser);
void parser_report_depth(Parser *parser, size_t index);
/* Reports each block that lacks its `}`, and puts one in. */
void parser_close_blocks(Parser *parser);

/* syntax_errors.c */
void parser_report(Parser *parser, SyntaxError error);

/* build.c: the nodes of the tree. A range that stands for a word is that of one token. */
SyntaxValue *build_name(Parser *parser, TokenRange word);
SyntaxValue *build_string(Parser *parser, TokenRange string);
SyntaxValue *build_list(Parser *parser, TokenRange range, SyntaxValues items);
SyntaxValue *build_call(Parser *parser, TokenRange range, SyntaxValue *name, SyntaxValues items);
SyntaxValue *build_join(Parser *parser, SyntaxValue *left, SyntaxValue *right);
SyntaxCondition *build_test(Parser *parser, SyntaxConditionKind kind, TokenRange word,
                            SyntaxValue *value);
SyntaxCondition *build_not(Parser *parser, TokenRange range, SyntaxCondition *operand);
SyntaxCondition *build_chain(Parser *parser, SyntaxConditionKind kind, SyntaxCondition *left,
                             SyntaxCondition *right);
Item *build_block(Parser *parser, TokenRange word, SyntaxValue *label, Items items,
                  TokenRange body);
Item *build_setting(Parser *parser, SyntaxValue *key, SyntaxValue *value);
Item *build_let(Parser *parser, TokenRange word, SyntaxValue *name, SyntaxValue *value);
Item *build_tag(Parser *parser, TokenRange word, SyntaxValue *text, SyntaxValue *kind,
                SyntaxCondition *guard);
Item *build_when(Parser *parser, TokenRange word, SyntaxCondition *condition, Items items,
                 TokenRange body);

#endif
