#include "grammar/syntax.h"

bool syntax_is_string(const SyntaxValue *value)
{
    return value->kind == SYNTAX_TEMPLATE || value->kind == SYNTAX_RAW;
}

static uint32_t written_offset(const SyntaxValue *value, size_t offset)
{
    if (!syntax_is_string(value))
        return value->span.start + (uint32_t)offset;
    const Anchor *anchors = value->anchors.items;
    size_t low = 0;
    size_t high = value->anchors.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (anchors[middle].decoded <= offset)
            low = middle;
        else
            high = middle;
    }
    return anchors[low].written + (uint32_t)(offset - anchors[low].decoded);
}

Span syntax_text_span(const SyntaxValue *value, size_t start, size_t end)
{
    if (!value->text || end <= start)
        return value->span;
    Span span = {written_offset(value, start), written_offset(value, end)};
    return span.start < span.end && span.end <= value->span.end ? span : value->span;
}

Span syntax_head_span(const Item *item)
{
    if (item->kind == ITEM_WHEN)
        return span_join(item->key->span, item->condition->span);
    if (item->kind == ITEM_BLOCK)
        return span_join(item->key->span, (item->label ? item->label : item->key)->span);
    return item->span;
}
