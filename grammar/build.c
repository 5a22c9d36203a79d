/* The nodes of the tree, as the rules of parser.y make them. */
#include "grammar/parsing.h"
#include "grammar/quoting.h"

static SyntaxValue *new_value(Parser *parser, SyntaxValueKind kind, Span span)
{
    SyntaxValue *value = ARENA_NEW(parser->arena, SyntaxValue);
    value->kind = kind;
    value->span = span;
    return value;
}

SyntaxValue *build_name(Parser *parser, TokenRange word)
{
    SyntaxValue *name = new_value(parser, SYNTAX_NAME, parser_span(parser, word));
    name->text = source_slice(parser->arena, parser->tokens.source, name->span);
    return name;
}

SyntaxValue *build_string(Parser *parser, TokenRange string)
{
    return quoting_decode(parser->arena, parser->diagnostics, parser_span(parser, string));
}

SyntaxValue *build_list(Parser *parser, TokenRange range, SyntaxValues items)
{
    SyntaxValue *list = new_value(parser, SYNTAX_LIST, parser_span(parser, range));
    list->items = items;
    return list;
}

SyntaxValue *build_call(Parser *parser, TokenRange range, SyntaxValue *name, SyntaxValues items)
{
    name->kind = SYNTAX_CALL;
    name->span = parser_span(parser, range);
    name->items = items;
    return name;
}

SyntaxValue *build_join(Parser *parser, SyntaxValue *left, SyntaxValue *right)
{
    SyntaxValue *join = left;
    if (left->kind != SYNTAX_JOIN) {
        join = new_value(parser, SYNTAX_JOIN, left->span);
        VEC_PUSH(parser->arena, &join->items, left);
    }
    VEC_PUSH(parser->arena, &join->items, right);
    join->span.end = right->span.end;
    return join;
}

static SyntaxCondition *new_condition(Parser *parser, SyntaxConditionKind kind, Span span)
{
    SyntaxCondition *condition = ARENA_NEW(parser->arena, SyntaxCondition);
    condition->kind = kind;
    condition->span = span;
    return condition;
}

SyntaxCondition *build_test(Parser *parser, SyntaxConditionKind kind, TokenRange word,
                            SyntaxValue *value)
{
    SyntaxValue *name = build_name(parser, word);
    SyntaxCondition *test =
        new_condition(parser, kind, span_join(name->span, (value ? value : name)->span));
    test->name = name;
    test->value = value;
    return test;
}

SyntaxCondition *build_not(Parser *parser, TokenRange range, SyntaxCondition *operand)
{
    SyntaxCondition *negation = new_condition(parser, COND_NOT, parser_span(parser, range));
    VEC_PUSH(parser->arena, &negation->operands, operand);
    return negation;
}

SyntaxCondition *build_chain(Parser *parser, SyntaxConditionKind kind, SyntaxCondition *left,
                             SyntaxCondition *right)
{
    SyntaxCondition *chain = left;
    if (left->kind != kind) {
        chain = new_condition(parser, kind, left->span);
        VEC_PUSH(parser->arena, &chain->operands, left);
    }
    VEC_PUSH(parser->arena, &chain->operands, right);
    chain->span.end = right->span.end;
    return chain;
}

static void check_same_line(Parser *parser, const SyntaxValue *key, const SyntaxValue *part,
                            const char *role)
{
    const Source *source = parser->tokens.source;
    if (!part || source_line_of(source, key->span.end) == source_line_of(source, part->span.start))
        return;
    Diagnostic *error = diagnostics_error(parser->diagnostics, key->span,
                                          "`%s` has no %s on its line", key->text, role);
    diagnostic_other(error, part->span, "if this is its %s, move it up", role);
}

static Item *new_item(Parser *parser, ItemKind kind, SyntaxValue *key, SyntaxValue *label,
                      SyntaxValue *value)
{
    Item *item = ARENA_NEW(parser->arena, Item);
    item->kind = kind;
    item->key = key;
    item->label = label;
    item->value = value;
    return item;
}

Item *build_block(Parser *parser, TokenRange word, SyntaxValue *label, Items items, TokenRange body)
{
    Item *block = new_item(parser, ITEM_BLOCK, build_name(parser, word), label, NULL);
    check_same_line(parser, block->key, label, "name");
    block->items = items;
    block->body = parser_span(parser, body);
    return block;
}

Item *build_setting(Parser *parser, SyntaxValue *key, SyntaxValue *value)
{
    check_same_line(parser, key, value, "value");
    return new_item(parser, ITEM_SETTING, key, NULL, value);
}

Item *build_let(Parser *parser, TokenRange word, SyntaxValue *name, SyntaxValue *value)
{
    Item *let = new_item(parser, ITEM_LET, build_name(parser, word), name, value);
    check_same_line(parser, let->key, name, "name");
    check_same_line(parser, name, value, "value");
    return let;
}

Item *build_tag(Parser *parser, TokenRange word, SyntaxValue *text, SyntaxValue *kind,
                SyntaxCondition *guard)
{
    Item *tag = new_item(parser, ITEM_TAG, build_name(parser, word), kind, text);
    check_same_line(parser, tag->key, text, "template");
    tag->condition = guard;
    return tag;
}

Item *build_when(Parser *parser, TokenRange word, SyntaxCondition *condition, Items items,
                 TokenRange body)
{
    Item *when = new_item(parser, ITEM_WHEN, build_name(parser, word), NULL, NULL);
    when->condition = condition;
    when->items = items;
    when->body = parser_span(parser, body);
    return when;
}
