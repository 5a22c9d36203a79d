#include "grammar/parse.h"

#include "grammar/parsing.h"

static bool needs_break(const Tokens *tokens, size_t index)
{
    return index && token_at(tokens, index)->starts_line &&
           (token_is(tokens, index - 1, TOKEN_ASSIGN) || token_starts_item(tokens, index));
}

TokenKind parser_next_token(Parser *parser, TokenRange *range)
{
    *range = (TokenRange){parser->next, parser->next};
    if (parser->head_is_broken) {
        parser->head_is_broken = false;
        return TOKEN_BROKEN_HEAD;
    }
    if (!parser->break_sent && needs_break(&parser->tokens, parser->next)) {
        parser->break_sent = true;
        return TOKEN_BREAK;
    }
    parser->break_sent = false;
    return token_at(&parser->tokens, parser->next++)->kind;
}

Span parser_span(const Parser *parser, TokenRange range)
{
    return span_join(token_at(&parser->tokens, range.first)->span,
                     token_at(&parser->tokens, range.last)->span);
}

void parser_between_items(Parser *parser)
{
    parser->item_start = parser->next;
}

void parser_add_item(Parser *parser, Items *items, Item *item, TokenRange range)
{
    item->span = parser_span(parser, range);
    VEC_PUSH(parser->arena, items, item);
    parser->item_start = range.last + 1;
}

size_t parser_open_bracket(const Parser *parser, size_t index)
{
    for (int open = 0; index > parser->item_start;) {
        open += token_bracket_step(&parser->tokens, --index);
        if (open > 0)
            return index;
    }
    return 0;
}

/* `{version}`, in text that has lost its quotes. */
static bool is_placeholder(const Tokens *tokens, size_t index)
{
    return token_is(tokens, index, TOKEN_OPEN_BRACE) && token_is_attached(tokens, index + 1) &&
           (token_is_word(tokens, index + 1) || token_is(tokens, index + 1, TOKEN_STRAY)) &&
           token_is(tokens, index + 2, TOKEN_CLOSE_BRACE);
}

static bool can_resume(const Parser *parser, size_t index, bool in_brackets)
{
    const Tokens *tokens = &parser->tokens;
    const Token *token = token_at(tokens, index);
    if (token->kind == TOKEN_END || token->kind == TOKEN_OPEN_BRACE)
        return true;
    if (index == parser->item_start)
        return false;
    if (token->kind == TOKEN_CLOSE_BRACE || token_starts_item(tokens, index))
        return true;
    /* A line that goes on with the broken item is not worth a second error. */
    TokenKind before = token_at(tokens, index - 1)->kind;
    bool continues = in_brackets || before == TOKEN_ASSIGN || before == TOKEN_PLUS ||
                     before == TOKEN_AND || before == TOKEN_OR ||
                     (before == TOKEN_STRAY && token_is(tokens, index + 1, TOKEN_EQUAL));
    return token->starts_line && !continues &&
           ((token->kind >= TOKEN_NAME && token->kind <= TOKEN_WHEN) || token->kind == TOKEN_STRAY);
}

bool parser_recover(Parser *parser)
{
    const Tokens *tokens = &parser->tokens;
    size_t index = parser->error_index;
    if (token_is(tokens, index, TOKEN_END) || diagnostics_full(parser->diagnostics))
        return false;
    int open = 0;
    for (size_t at = parser->item_start; at < index; at++)
        open += token_bracket_step(tokens, at);
    for (;;) {
        if (is_placeholder(tokens, index))
            index += 3;
        else if (can_resume(parser, index, open > 0))
            break;
        else
            open += token_bracket_step(tokens, index++);
    }
    parser->next = index;
    parser->item_start = index;
    parser->break_sent = true;
    parser->head_is_broken = token_is(tokens, index, TOKEN_OPEN_BRACE);
    return true;
}

Syntax *parse_source(Arena *arena, Diagnostics *diagnostics)
{

    Syntax *syntax = ARENA_NEW(arena, Syntax);
    Parser parser = {.arena = arena, .diagnostics = diagnostics, .syntax = syntax};
    if (!tokens_scan(arena, diagnostics, &parser.tokens) || !parser_check_depth(&parser))
        return NULL;
    parser_close_blocks(&parser);
    if (spec_parse(&parser) != 0 || diagnostics->errors)
        return NULL;
    syntax->source = diagnostics->source;
    syntax->comments = parser.tokens.comments;
    return syntax;
}
