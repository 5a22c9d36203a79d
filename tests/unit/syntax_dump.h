/* A syntax tree as one line of text, without its layout, for tests to compare. */
#ifndef VSPEC_TESTS_SYNTAX_DUMP_H
#define VSPEC_TESTS_SYNTAX_DUMP_H

#include "common/buffer.h"
#include "grammar/syntax.h"

static inline void dump_value(Buffer *out, const SyntaxValue *value)
{
    if (value->kind == SYNTAX_NAME || syntax_is_string(value)) {
        const char *quote = value->kind == SYNTAX_NAME  ? ""
                            : value->kind == SYNTAX_RAW ? "'"
                                                        : "\"";
        buffer_format(out, " %s%s%s", quote, value->text, quote);
        return;
    }
    buffer_format(out, " %s(",
                  value->kind == SYNTAX_LIST   ? "list"
                  : value->kind == SYNTAX_JOIN ? "join"
                                               : value->text);
    for (size_t i = 0; i < value->items.count; i++)
        dump_value(out, value->items.items[i]);
    buffer_add_text(out, " )");
}

static inline void dump_condition(Buffer *out, const SyntaxCondition *condition)
{
    static const char *const names[] = {"is", "eq", "ne", "in", "not", "and", "or"};
    buffer_format(out, " %s(", names[condition->kind]);
    if (condition->name)
        dump_value(out, condition->name);
    if (condition->value)
        dump_value(out, condition->value);
    for (size_t i = 0; i < condition->operands.count; i++)
        dump_condition(out, condition->operands.items[i]);
    buffer_add_text(out, " )");
}

static inline void dump_items(Buffer *out, const Items *items)
{
    static const char *const names[] = {"block", "set", "let", "tag", "when"};
    for (size_t i = 0; i < items->count; i++) {
        const Item *item = items->items[i];
        buffer_format(out, " %s(", names[item->kind]);
        if (item->kind == ITEM_BLOCK || item->kind == ITEM_SETTING)
            dump_value(out, item->key);
        if (item->label)
            dump_value(out, item->label);
        if (item->value)
            dump_value(out, item->value);
        if (item->condition)
            dump_condition(out, item->condition);
        dump_items(out, &item->items);
        buffer_add_text(out, " )");
    }
}

static inline const char *dump_syntax(Arena *arena, const Syntax *syntax)
{
    Buffer out = {0};
    dump_items(&out, &syntax->items);
    return text_trim(arena, buffer_finish(&out, arena));
}

static inline const char *dump_comments(Arena *arena, const Syntax *syntax)
{
    Strings comments = {0};
    for (size_t i = 0; i < syntax->comments.count; i++)
        strings_push(
            arena, &comments,
            text_trim(arena, source_slice(arena, syntax->source, syntax->comments.items[i])));
    return strings_join(arena, &comments, "\n");
}

#endif
