/* The grammar of a spec. Actions only build the tree; its meaning is the compiler's business. */

%require "3.6"
%expect 0
/* No globals: the state is a Parser. */
%define api.pure full
%define api.prefix {spec_}
%param {Parser *parser}
/* Tokens are numbered from 0, so that a set of them fits in one word. */
%define api.token.prefix {TOKEN_}
%define api.token.raw
%define api.value.type union
/* A location is a range of token indexes. */
%locations
%define api.location.type {TokenRange}
/* Our own messages, from an exact list of the tokens that could have come next. */
%define parse.error custom
%define parse.lac full

%code requires {
#include "grammar/syntax.h"

typedef struct Parser Parser;

typedef struct {
    size_t first;
    size_t last;
} TokenRange;
}

%code {
#include "grammar/parsing.h"

#define YYLLOC_DEFAULT(range, parts, count)                                                        \
    ((range) = (TokenRange){YYRHSLOC(parts, (count) ? 1 : 0).first, YYRHSLOC(parts, count).last})
#define spec_lex(value, range, parser) parser_next_token((parser), (range))
/* Only called when bison's stack is full, which the nesting limit leaves to broken files. */
#define spec_error(range, parser, message) parser_report_depth((parser), (range)->first)
#define SPAN(range) parser_span(parser, (range))
}

%token END 0 "the end of the file"
/* Ranges of these are tested, so their order matters. */
%token NAME "a name" LET "let" TAG "tag" WHEN "when" NOT "not" AS "as" IF "if" IN "in" AND "and"
       OR "or"
%token STRING "a string"
%token OPEN_BRACE "{" CLOSE_BRACE "}" OPEN_BRACKET "[" CLOSE_BRACKET "]" OPEN_PAREN "("
       CLOSE_PAREN ")" COMMA "," PLUS "+" ASSIGN "=" EQUAL "==" NOT_EQUAL "!="
/* Line ends do not end items. This stands for one that no item can run across: after `=`, or
 * before what is plainly the next item. It puts the error on the line that is unfinished. */
%token BREAK "the end of the line"
/* Stands for the head of a block after an error in it, so that the body is still checked. */
%token BROKEN_HEAD
/* No rule takes these: text that is not of the language, and a mistake already reported. */
%token STRAY REPORTED

%type <Items> items body
%type <Item *> item
%type <SyntaxValue *> key word label string value term kind
%type <SyntaxValues> values some_values
%type <SyntaxCondition *> guard condition conjunction factor

%%

file
    : items                         { parser->syntax->items = $items; }
    ;

items
    : %empty                        { $$ = (Items){0}; parser_between_items(parser); }
    | items[list] item              { $$ = $list; parser_add_item(parser, &$$, $item, @item); }
    | items[list] BREAK             { $$ = $list; }
    | items[list] BROKEN_HEAD body  { $$ = $list; parser->item_start = @body.last + 1; }
    | items[list] error             {
                                        $$ = $list;
                                        if (!parser_recover(parser))
                                            YYABORT;
                                        yyclearin;
                                        yyerrok;
                                    }
    ;

item
    : NAME body                     { $$ = build_block(parser, @NAME, NULL, $body, @body); }
    | NAME label body               { $$ = build_block(parser, @NAME, $label, $body, @body); }
    | key "=" value                 { $$ = build_setting(parser, $key, $value); }
    | "let" word "=" value          { $$ = build_let(parser, @1, $word, $value); }
    | "tag" string kind guard       { $$ = build_tag(parser, @1, $string, $kind, $guard); }
    | "when" condition body         { $$ = build_when(parser, @1, $condition, $body, @body); }
    ;

body
    : "{" items "}"                 { $$ = $items; }
    ;

kind
    : %empty                        { $$ = NULL; }
    | "as" word                     { $$ = $word; }
    ;

guard
    : %empty                        { $$ = NULL; }
    | "if" condition                { $$ = $condition; }
    ;

value
    : term
    | value[left] "+" term          { $$ = build_join(parser, $left, $term); }
    ;

term
    : label
    | "[" values "]"                { $$ = build_list(parser, @$, $values); }
    | word "(" values ")"           { $$ = build_call(parser, @$, $word, $values); }
    ;

values
    : %empty                        { $$ = (SyntaxValues){0}; }
    | some_values
    | some_values ","
    ;

some_values
    : value                         { $$ = (SyntaxValues){0}; VEC_PUSH(parser->arena, &$$, $value); }
    | some_values[list] "," value   { $$ = $list; VEC_PUSH(parser->arena, &$$, $value); }
    ;

condition
    : conjunction
    | condition[left] "or" conjunction[right]
                                    { $$ = build_chain(parser, COND_OR, $left, $right); }
    ;

conjunction
    : factor
    | conjunction[left] "and" factor[right]
                                    { $$ = build_chain(parser, COND_AND, $left, $right); }
    ;

factor
    : subject                       { $$ = build_test(parser, COND_NAME, @subject, NULL); }
    | subject "==" value            { $$ = build_test(parser, COND_EQUAL, @subject, $value); }
    | subject "!=" value            { $$ = build_test(parser, COND_NOT_EQUAL, @1, $value); }
    | subject "in" value            { $$ = build_test(parser, COND_IN, @subject, $value); }
    | "not" factor[operand]         { $$ = build_not(parser, @$, $operand); }
    | "(" condition ")"             { $$ = $condition; $$->span = SPAN(@$); }
    ;

/* Keywords are soft: each is also a name wherever that leaves no doubt. */

key
    : key_word                      { $$ = build_name(parser, @$); }
    | string
    ;

label
    : word
    | string
    ;

word
    : any_word                      { $$ = build_name(parser, @$); }
    ;

string
    : STRING                        { $$ = build_string(parser, @$); }
    ;

subject:  NAME | "let" | "tag" | "when" ;
key_word: NAME | "let" | "tag" | "when" | "not" ;
any_word: NAME | "let" | "tag" | "when" | "not" | "as" | "if" | "in" | "and" | "or" ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, Parser *parser)
{
    yysymbol_kind_t kinds[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, kinds, YYNTOKENS);
    SyntaxError error = {
        .index = yypcontext_location(context)->first,
        .found = (TokenKind)yypcontext_token(context),
    };
    for (int i = 0; i < count; i++)
        error.expected |= TOKEN_BIT(kinds[i]);
    parser_report(parser, error);
    return 0;
}
