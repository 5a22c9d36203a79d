#include "lsp/document.h"

bool document_open(Arena *arena, const char *uri, Bytes bytes, Document *document, Error *error)
{
    *document = (Document){arena, uri, bytes, NULL};
    document->source = source_from_bytes(arena, path_name(uri), bytes.data, bytes.length, error);
    return document->source != NULL;
}

/* The UTF-16 units of the character that starts with this byte; 0 for any other byte. */
static int units_of(char byte)
{
    return ((byte & 0xC0) != 0x80) + ((byte & 0xF8) == 0xF0);
}

uint32_t document_offset(const Document *document, const json_t *position)
{
    const Source *source = document->source;
    json_int_t number = json_integer_value(json_object_get(position, "line"));
    json_int_t units = json_integer_value(json_object_get(position, "character"));
    if (number < 0 || number > source->length)
        return source->length;
    Span line = source_line_span(source, (uint32_t)number + 1);
    uint32_t at = line.start;
    while (at < line.end && (units > 0 || !units_of(source->text[at])))
        units -= units_of(source->text[at++]);
    return at;
}

static json_t *position_of(const Source *source, uint32_t offset)
{
    uint32_t line = source_line_of(source, offset);
    int units = 0;
    for (uint32_t at = source_line_span(source, line).start; at < offset; at++)
        units += units_of(source->text[at]);
    return json_pack("{s:i, s:i}", "line", (int)line - 1, "character", units);
}

json_t *document_range(const Document *document, Span span)
{
    return json_pack("{s:o, s:o}", "start", position_of(document->source, span.start), "end",
                     position_of(document->source, span.end));
}

json_t *document_location(const Document *document, Span span)
{
    return json_pack("{s:s, s:o}", "uri", document->uri, "range", document_range(document, span));
}
