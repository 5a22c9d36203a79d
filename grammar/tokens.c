#include "grammar/tokens.h"

const Token *token_at(const Tokens *tokens, size_t index)
{
    return &tokens->list.items[index < tokens->list.count ? index : tokens->list.count - 1];
}

bool token_is(const Tokens *tokens, size_t index, TokenKind kind)
{
    return token_at(tokens, index)->kind == kind;
}

bool token_is_word(const Tokens *tokens, size_t index)
{
    TokenKind kind = token_at(tokens, index)->kind;
    return kind >= TOKEN_NAME && kind <= TOKEN_OR;
}

bool token_is_string(const Tokens *tokens, size_t index)
{
    return token_is(tokens, index, TOKEN_STRING);
}

bool token_is_attached(const Tokens *tokens, size_t index)
{
    return index && token_at(tokens, index - 1)->span.end == token_at(tokens, index)->span.start;
}

bool token_starts_item(const Tokens *tokens, size_t index)
{
    size_t second = index + 1;
    if (!token_is_word(tokens, index) && !token_is_string(tokens, index))
        return false;
    if (token_at(tokens, second)->starts_line)
        return false;
    if (token_is(tokens, second, TOKEN_ASSIGN))
        return true;
    switch (token_at(tokens, index)->kind) {
    case TOKEN_LET:
        return token_is_word(tokens, second) && token_is(tokens, second + 1, TOKEN_ASSIGN);
    case TOKEN_TAG:
        return token_is_string(tokens, second);
    case TOKEN_WHEN:
        return token_is(tokens, second, TOKEN_NAME) || token_is(tokens, second, TOKEN_NOT);
    case TOKEN_NAME:
        return (token_is_word(tokens, second) || token_is_string(tokens, second)) &&
               token_is(tokens, second + 1, TOKEN_OPEN_BRACE);
    default:
        return false;
    }
}

int token_bracket_step(const Tokens *tokens, size_t index)
{
    TokenKind kind = token_at(tokens, index)->kind;
    return (kind == TOKEN_OPEN_BRACKET || kind == TOKEN_OPEN_PAREN) -
           (kind == TOKEN_CLOSE_BRACKET || kind == TOKEN_CLOSE_PAREN);
}
