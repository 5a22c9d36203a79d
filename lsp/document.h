/* A spec that is open in the editor, and the protocol's way of naming places in it: lines from 0,
 * and UTF-16 units from 0. */
#ifndef VSPEC_LSP_DOCUMENT_H
#define VSPEC_LSP_DOCUMENT_H

#include "common/json.h"
#include "grammar/source.h"

/* All of it lives in the arena of one request, or is borrowed for that long. */
typedef struct {
    Arena *arena;
    const char *uri;
    Bytes bytes; /* as the editor sent them */
    const Source *source;
} Document;

/* Fails for text past the size limit. */
bool document_open(Arena *arena, const char *uri, Bytes bytes, Document *document, Error *error);

/* A position past the end of its line, or of the text, is that end. */
uint32_t document_offset(const Document *document, const json_t *position);
/* New values: a Range, and a Location. */
json_t *document_range(const Document *document, Span span);
json_t *document_location(const Document *document, Span span);

#endif
