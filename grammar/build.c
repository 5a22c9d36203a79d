/* The nodes of the tree, as the rules of parser.y make them. */
#include "grammar/parsing.h"
#include "grammar/quoting.h"

static Value *new_value(Parser *parser, ValueKind kind, Span span)
{
    Value *value = ARENA_NEW(parser->arena, Value);
    value->kind = kind;
    value->span = span;
    return value;
}

Value *build_name(Parser *parser, TokenRange word)
{
    Value *name = new_value(parser, VALUE_NAME, parser_span(parser, word));
    name->text = source_slice(parser->arena, parser->tokens.source, name->span);
    return name;
}

Value *build_string(Parser *parser, TokenRange string)
{
    return quoting_decode(parser->arena, parser->diagnostics, parser_span(parser, string));
}

Value *build_list(Parser *parser, TokenRange range, Values items)
{
    Value *list = new_value(parser, VALUE_LIST, parser_span(parser, range));
    list->items = items;
    return list;
}

Value *build_call(Parser *parser, TokenRange range, Value *name, Values items)
{
    name->kind = VALUE_CALL;
    name->span = parser_span(parser, range);
    name->items = items;
    return name;
}

Value *build_join(Parser *parser, Value *left, Value *right)
{
    Value *join = left;
    if (left->kind != VALUE_JOIN) {
        join = new_value(parser, VALUE_JOIN, left->span);
        VEC_PUSH(parser->arena, &join->items, left);
    }
    VEC_PUSH(parser->arena, &join->items, right);
    join->span.end = right->span.end;
    return join;
}

static Condition *new_condition(Parser *parser, ConditionKind kind, Span span)
{
    Condition *condition = ARENA_NEW(parser->arena, Condition);
    condition->kind = kind;
    condition->span = span;
    return condition;
}

Condition *build_test(Parser *parser, ConditionKind kind, TokenRange word, Value *value)
{
    Value *name = build_name(parser, word);
    Condition *test =
        new_condition(parser, kind, span_join(name->span, (value ? value : name)->span));
    test->name = name;
    test->value = value;
    return test;
}

Condition *build_not(Parser *parser, TokenRange range, Condition *operand)
{
    Condition *negation = new_condition(parser, CONDITION_NOT, parser_span(parser, range));
    VEC_PUSH(parser->arena, &negation->operands, operand);
    return negation;
}

Condition *build_chain(Parser *parser, ConditionKind kind, Condition *left, Condition *right)
{
    Condition *chain = left;
    if (left->kind != kind) {
        chain = new_condition(parser, kind, left->span);
        VEC_PUSH(parser->arena, &chain->operands, left);
    }
    VEC_PUSH(parser->arena, &chain->operands, right);
    chain->span.end = right->span.end;
    return chain;
}

static void check_same_line(Parser *parser, const Value *key, const Value *part, const char *role)
{
    const Source *source = parser->tokens.source;
    if (!part || source_line_of(source, key->span.end) == source_line_of(source, part->span.start))
        return;
    Diagnostic *error = diagnostics_error(parser->diagnostics, key->span,
                                          "`%s` has no %s on its line", key->text, role);
    diagnostic_other(error, part->span, "if this is its %s, move it up", role);
}

static Item *new_item(Parser *parser, ItemKind kind, Value *key, Value *label, Value *value)
{
    Item *item = ARENA_NEW(parser->arena, Item);
    item->kind = kind;
    item->key = key;
    item->label = label;
    item->value = value;
    return item;
}

Item *build_block(Parser *parser, TokenRange word, Value *label, Items items, TokenRange body)
{
    Item *block = new_item(parser, ITEM_BLOCK, build_name(parser, word), label, NULL);
    check_same_line(parser, block->key, label, "name");
    block->items = items;
    block->body = parser_span(parser, body);
    return block;
}

Item *build_setting(Parser *parser, Value *key, Value *value)
{
    check_same_line(parser, key, value, "value");
    return new_item(parser, ITEM_SETTING, key, NULL, value);
}

Item *build_let(Parser *parser, TokenRange word, Value *name, Value *value)
{
    Item *let = new_item(parser, ITEM_LET, build_name(parser, word), name, value);
    check_same_line(parser, let->key, name, "name");
    check_same_line(parser, name, value, "value");
    return let;
}

Item *build_tag(Parser *parser, TokenRange word, Value *text, Value *kind, Condition *guard)
{
    Item *tag = new_item(parser, ITEM_TAG, build_name(parser, word), kind, text);
    check_same_line(parser, tag->key, text, "template");
    tag->condition = guard;
    return tag;
}

Item *build_when(Parser *parser, TokenRange word, Condition *condition, Items items,
                 TokenRange body)
{
    Item *when = new_item(parser, ITEM_WHEN, build_name(parser, word), NULL, NULL);
    when->condition = condition;
    when->items = items;
    when->body = parser_span(parser, body);
    return when;
}
