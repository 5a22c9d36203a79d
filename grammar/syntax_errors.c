/* The wording of syntax errors. Each explainer knows one family of mistakes, and either reports
 * the error and says so, or leaves it to the next. */
#include <string.h>

#include "grammar/parsing.h"

typedef struct {
    Parser *parser;
    const Tokens *tokens;
    size_t start; /* of the item */
    size_t index; /* of the token that does not fit */
    TokenKind found;
    uint32_t expected;
} Mistake;

enum {
    QUOTE_LIMIT = 60
};

static Span span_of(const Mistake *mistake, size_t first, size_t last)
{
    return parser_span(mistake->parser, (TokenRange){first, last});
}

static const char *text_of(const Mistake *mistake, size_t first, size_t last)
{
    Arena *arena = mistake->parser->arena;
    Span span = span_of(mistake, first, last);
    return text_printable(arena, source_slice(arena, mistake->tokens->source, span), QUOTE_LIMIT);
}

static bool is(const Mistake *mistake, size_t index, TokenKind kind)
{
    return token_is(mistake->tokens, index, kind);
}

static bool expects(const Mistake *mistake, TokenKind kind)
{
    return mistake->expected & TOKEN_BIT(kind);
}

/* Whether the item stops short: what was found belongs to a later line, or ends the block. */
static bool is_cut_short(const Mistake *mistake)
{
    return mistake->index > mistake->start &&
           (token_at(mistake->tokens, mistake->index)->starts_line ||
            mistake->found == TOKEN_CLOSE_BRACE);
}

/* Each of these is true, to end an explainer with. `help` may be NULL. */
static bool report_span(const Mistake *mistake, Span span, const char *message, const char *help)
{
    Diagnostic *error = diagnostics_error(mistake->parser->diagnostics, span, "%s", message);
    if (help)
        diagnostic_help(error, "%s", help);
    return true;
}

static bool report(const Mistake *mistake, const char *message, const char *help)
{
    return report_span(mistake, span_of(mistake, mistake->index, mistake->index), message, help);
}

#define TEXT(mistake, ...) arena_format((mistake)->parser->arena, __VA_ARGS__)

/* The scanner has spoken about this line, and the rest of it cannot be trusted. */
static bool explain_reported(const Mistake *mistake)
{
    size_t first = mistake->index - (is_cut_short(mistake) && mistake->found != TOKEN_REPORTED);
    for (size_t at = first; !is(mistake, at, TOKEN_END); at++) {
        if (at > first && token_at(mistake->tokens, at)->starts_line)
            break;
        if (is(mistake, at, TOKEN_REPORTED))
            return true;
    }
    return false;
}

static bool explain_spare_closer(const Mistake *mistake)
{
    if (mistake->found != TOKEN_CLOSE_BRACE || !expects(mistake, TOKEN_END))
        return false;
    mistake->parser->item_start = mistake->index; /* so that recovery skips it */
    if (!mistake->parser->owed_closers)
        return report(mistake, "this `}` closes no block", "remove it, or add the missing `{`");
    mistake->parser->owed_closers--;
    return true;
}

/* `key: value`, as in YAML. */
static bool explain_colon(const Mistake *mistake)
{
    const char *text = text_of(mistake, mistake->index, mistake->index);
    const char *colon = strchr(text, ':');
    if (mistake->found != TOKEN_STRAY || !colon)
        return false;
    const char *key = arena_strndup(mistake->parser->arena, text, (size_t)(colon - text));
    if (colon == text && expects(mistake, TOKEN_ASSIGN))
        key = text_of(mistake, mistake->start, mistake->index - 1);
    else if (is(mistake, mistake->start, TOKEN_LET) && mistake->index == mistake->start + 1)
        key = TEXT(mistake, "let %s", key);
    else if (colon == text || !expects(mistake, TOKEN_BREAK) ||
             token_is_attached(mistake->tokens, mistake->index))
        return false;
    bool opens_block = !colon[1] && (token_at(mistake->tokens, mistake->index + 1)->starts_line ||
                                     is(mistake, mistake->index + 1, TOKEN_OPEN_BRACE));
    if (opens_block)
        return report(mistake, "a block is written with braces, not `:`",
                      TEXT(mistake, "write `%s { ... }`", key));
    return report(mistake, "a setting is written with `=`, not `:`",
                  TEXT(mistake, "write `%s = ...`", key));
}

/* Operators and statements of other languages. */
static bool explain_foreign(const Mistake *mistake)
{
    static const char *const words[][2] = {{"&&", "and"}, {"||", "or"}, {"!", "not"}};
    size_t index = mistake->index;
    const char *text = text_of(mistake, index, index);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equal(text, words[i][0]))
            return report(mistake, TEXT(mistake, "`%s` is not an operator", text),
                          TEXT(mistake, "write `%s`", words[i][1]));
    if (mistake->found == TOKEN_ASSIGN && expects(mistake, TOKEN_EQUAL))
        return report(mistake, "a condition compares with `==`, not `=`", NULL);
    if (mistake->found == TOKEN_EQUAL && expects(mistake, TOKEN_ASSIGN))
        return report(mistake, "a setting is written with `=`, not `==`", NULL);
    if (mistake->found == TOKEN_PLUS && is(mistake, index + 1, TOKEN_ASSIGN))
        return report(mistake, "there is no `+=`",
                      "name the shared part with `let`, and join lists with `+`");
    if (mistake->found == TOKEN_NOT && is(mistake, index + 1, TOKEN_IN))
        return report(
            mistake, "`not` goes before the whole test",
            TEXT(mistake, "write `not %s in ...`", text_of(mistake, index - 1, index - 1)));
    if (mistake->found == TOKEN_AS && is(mistake, mistake->start, TOKEN_TAG) &&
        expects(mistake, TOKEN_AND))
        return report(mistake, "`as` goes before `if`", NULL);
    bool is_operator = mistake->found >= TOKEN_AS && mistake->found <= TOKEN_OR;
    if (is_operator && is(mistake, index + 1, TOKEN_ASSIGN))
        return report(mistake, TEXT(mistake, "as a key, `%s` needs quotes", text),
                      TEXT(mistake, "write `\"%s\" = ...`", text));
    if (mistake->found == TOKEN_IF && expects(mistake, TOKEN_BREAK))
        return report(mistake, "only a `tag` takes an `if`",
                      "to narrow settings, write `when CONDITION { ... }`");
    return false;
}

static bool explain_separator(const Mistake *mistake)
{
    size_t next = mistake->index + 1;
    const char *text = text_of(mistake, mistake->index, mistake->index);
    if ((mistake->found != TOKEN_COMMA && !text_equal(text, ";")) || !expects(mistake, TOKEN_BREAK))
        return false;
    if (mistake->found == TOKEN_COMMA && expects(mistake, TOKEN_PLUS) &&
        !token_at(mistake->tokens, next)->starts_line &&
        !token_starts_item(mistake->tokens, next) && !is(mistake, next, TOKEN_CLOSE_BRACE))
        return report(mistake, "a list needs brackets", "write `[a, b]`");
    return report(mistake, TEXT(mistake, "settings are not separated by `%s`", text),
                  "remove it; a space or a new line is enough");
}

/* Whether the token can be part of a path, a URL or a template that lacks its quotes. */
static bool is_bare_text(const Mistake *mistake, size_t index)
{
    return token_is_word(mistake->tokens, index) || is(mistake, index, TOKEN_STRAY) ||
           is(mistake, index, TOKEN_OPEN_BRACE);
}

static bool explain_missing_quotes(const Mistake *mistake)
{
    const Tokens *tokens = mistake->tokens;
    size_t first = mistake->index;
    if (!is_bare_text(mistake, first) || mistake->found == TOKEN_BREAK ||
        (is_cut_short(mistake) && !parser_open_bracket(mistake->parser, first)))
        return false;
    if (first > mistake->start + 1 && token_is_attached(tokens, first) &&
        token_is_word(tokens, first - 1))
        first--;
    else if (!expects(mistake, TOKEN_STRING) ||
             (expects(mistake, TOKEN_BREAK) && !is(mistake, first + 1, TOKEN_ASSIGN)))
        return false;
    size_t last = first;
    size_t open = is(mistake, first, TOKEN_OPEN_BRACE);
    while (
        token_is_attached(tokens, last + 1) &&
        (is_bare_text(mistake, last + 1) || (open && is(mistake, last + 1, TOKEN_CLOSE_BRACE)))) {
        last++;
        open += is(mistake, last, TOKEN_OPEN_BRACE);
        open -= is(mistake, last, TOKEN_CLOSE_BRACE);
    }
    if (open || (last == first + 1 && is(mistake, last, TOKEN_CLOSE_BRACE)))
        return false;
    const char *text = text_of(mistake, first, last);
    return report_span(mistake, span_of(mistake, first, last),
                       TEXT(mistake, "`%s` needs quotes", text),
                       TEXT(mistake, "write `\"%s\"`", text));
}

static bool explain_brackets(const Mistake *mistake)
{
    size_t index = mistake->index;
    size_t opener = parser_open_bracket(mistake->parser, index);
    if (!opener)
        return false;
    Diagnostics *diagnostics = mistake->parser->diagnostics;
    Span before = span_of(mistake, index - 1, index - 1);
    bool is_value = token_is_word(mistake->tokens, index) || mistake->found == TOKEN_STRING ||
                    mistake->found == TOKEN_OPEN_BRACKET;
    bool is_outside = mistake->found == TOKEN_BREAK || token_starts_item(mistake->tokens, index) ||
                      is(mistake, index + 1, TOKEN_OPEN_BRACE);
    if (is_value && !is_outside && expects(mistake, TOKEN_COMMA))
        return report_span(
            mistake, (Span){before.end, before.end},
            TEXT(mistake, "a comma is missing after `%s`", text_of(mistake, index - 1, index - 1)),
            NULL);
    char closer = is(mistake, opener, TOKEN_OPEN_BRACKET) ? ']' : ')';
    bool can_close = expects(mistake, TOKEN_CLOSE_BRACKET) || expects(mistake, TOKEN_CLOSE_PAREN);
    if (!can_close || !(is_outside || is_cut_short(mistake) || mistake->found == TOKEN_OPEN_BRACE))
        return false;
    diagnostic_other(diagnostics_error(diagnostics, span_of(mistake, opener, opener),
                                       "this `%s` is never closed",
                                       text_of(mistake, opener, opener)),
                     (Span){before.end, before.end}, "expected `%c` here", closer);
    return true;
}

static bool explain_missing_value(const Mistake *mistake)
{
    size_t index = mistake->index;
    if (index < mistake->start + 2 || !is(mistake, index - 1, TOKEN_ASSIGN))
        return false;
    const char *key = text_of(mistake, index - 2, index - 2);
    if (mistake->found == TOKEN_OPEN_BRACE)
        return report_span(mistake, span_of(mistake, index - 1, index - 1), "a block takes no `=`",
                           TEXT(mistake, "write `%s { ... }`", key));
    return is_cut_short(mistake) && report_span(mistake, span_of(mistake, index - 2, index - 1),
                                                TEXT(mistake, "`%s` has no value", key),
                                                "a value starts on the same line as its key");
}

/* A word or two that were meant as more of the value before them: `prompt = Ship it`. */
static bool explain_spaces(const Mistake *mistake)
{
    size_t start = mistake->start;
    if (start < 2 || token_at(mistake->tokens, start)->starts_line ||
        !token_is_word(mistake->tokens, start) || !token_is_word(mistake->tokens, start - 1) ||
        !is(mistake, start - 2, TOKEN_ASSIGN) || mistake->index > start + 2)
        return false;
    if (mistake->found == TOKEN_BREAK && is(mistake, mistake->index - 1, TOKEN_ASSIGN))
        return false;
    size_t last = start;
    while (token_is_word(mistake->tokens, last + 1) &&
           !token_at(mistake->tokens, last + 1)->starts_line)
        last++;
    return report_span(mistake, span_of(mistake, start - 1, last), "text with spaces needs quotes",
                       TEXT(mistake, "write `\"%s\"`", text_of(mistake, start - 1, last)));
}

/* `name` or `name label`, and then no `=` and no `{`. */
static bool explain_unfinished_head(const Mistake *mistake)
{
    size_t start = mistake->start;
    size_t last = mistake->index - 1;
    Parser *parser = mistake->parser;
    if (!expects(mistake, TOKEN_OPEN_BRACE))
        return false;
    const char *head = text_of(mistake, start, last);
    if (is_cut_short(mistake) && parser->spare_closers) {
        parser->spare_closers--;
        parser->owed_closers++;
        return report_span(mistake, span_of(mistake, start, last),
                           TEXT(mistake, "expected `{` after `%s`", head), NULL);
    }
    if (!is(mistake, start, TOKEN_NAME))
        return false;
    const char *key = text_of(mistake, start, start);
    if (last == start && is_cut_short(mistake))
        return report_span(
            mistake, span_of(mistake, start, start), TEXT(mistake, "`%s` has no value", key),
            TEXT(mistake, "write `%s = ...`, or `%s { ... }` for a block", key, key));
    bool has_value = is_cut_short(mistake) || mistake->found == TOKEN_OPEN_BRACKET ||
                     mistake->found == TOKEN_OPEN_PAREN ||
                     token_starts_item(mistake->tokens, mistake->index);
    return has_value &&
           report_span(mistake, span_of(mistake, start, start),
                       TEXT(mistake, "expected `=` after `%s`", key),
                       last == start ? NULL : TEXT(mistake, "or, for a block, `%s { ... }`", head));
}

static const char *expectation(const Mistake *mistake)
{
    if (expects(mistake, TOKEN_BREAK))
        return "a setting or a block";
    if (expects(mistake, TOKEN_OPEN_BRACKET))
        return "a value";
    if (expects(mistake, TOKEN_COMMA))
        return expects(mistake, TOKEN_CLOSE_BRACKET) ? "`,` or `]`" : "`,` or `)`";
    if (expects(mistake, TOKEN_CLOSE_PAREN))
        return "`)`";
    if (expects(mistake, TOKEN_OPEN_BRACE))
        return expects(mistake, TOKEN_ASSIGN) ? "`=` or `{`" : "`{`";
    if (expects(mistake, TOKEN_OPEN_PAREN))
        return "a condition";
    if (expects(mistake, TOKEN_NAME))
        return is(mistake, mistake->index - 1, TOKEN_AS) ? "`pinned`, `stamped` or `moving`"
                                                         : "a name";
    return expects(mistake, TOKEN_STRING) ? "a template in quotes" : "`=`";
}

static bool explain_anything(const Mistake *mistake)
{
    size_t index = mistake->index;
    if (is_cut_short(mistake) && !expects(mistake, TOKEN_BREAK))
        return report_span(mistake, span_of(mistake, index - 1, index - 1),
                           TEXT(mistake, "expected %s after `%s`", expectation(mistake),
                                text_of(mistake, index - 1, index - 1)),
                           NULL);
    return report(mistake,
                  TEXT(mistake, "expected %s, found `%s`", expectation(mistake),
                       text_of(mistake, index, index)),
                  NULL);
}

void parser_report(Parser *parser, SyntaxError error)
{
    static bool (*const explainers[])(const Mistake *) = {
        explain_reported,  explain_spare_closer,    explain_colon,    explain_foreign,
        explain_separator, explain_missing_quotes,  explain_brackets, explain_missing_value,
        explain_spaces,    explain_unfinished_head, explain_anything,
    };
    Mistake mistake = {parser,      &parser->tokens, parser->item_start,
                       error.index, error.found,     error.expected};
    parser->error_index = error.index;
    for (size_t i = 0; !explainers[i](&mistake); i++)
        continue;
}
