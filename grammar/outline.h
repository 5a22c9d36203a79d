/* What an editor needs of a spec that is being typed, and so may not parse: the names that it
 * declares, and what stands at the cursor. Results live in the arena that was passed. */
#ifndef VSPEC_GRAMMAR_OUTLINE_H
#define VSPEC_GRAMMAR_OUTLINE_H

#include "grammar/source.h"

/* A block, a `when` or a `let`. */
typedef struct OutlineEntry {
    const struct OutlineEntry *parent; /* NULL at the top level */
    const char *key;
    const char *label; /* without quotes; NULL for none */
    Span label_span;
} OutlineEntry;

typedef enum {
    CURSOR_NOWHERE,     /* in a comment, or on punctuation */
    CURSOR_KEY,         /* the first word of an item */
    CURSOR_LABEL,       /* the name of a block or a `let` */
    CURSOR_VALUE,       /* of a setting, a `let` or a `tag` */
    CURSOR_ARGUMENT,    /* of the call `owner` */
    CURSOR_PLACEHOLDER, /* between the braces of a template */
    CURSOR_SUBJECT,     /* what a condition tests */
    CURSOR_OPERAND,     /* what it compares `owner` with */
    CURSOR_TAG_KIND,    /* after `as` */
} CursorRole;

typedef struct {
    CursorRole role;
    Span span;                 /* of the word; empty where none is typed yet */
    const char *word;          /* never NULL */
    const OutlineEntry *block; /* the innermost around it, or NULL */
    Span item;                 /* the item that it is in, without a body */
    const char *key;           /* the first word of that item */
    const char *label;         /* its second, where that is a word; else NULL */
    const char *owner;
    bool is_first_argument;
    bool in_tag_rule;
} Cursor;

typedef struct {
    VEC(const OutlineEntry *) entries;
    Cursor cursor;
} Outline;

/* A cursor at the end of a word is on that word. */
Outline outline_at(Arena *arena, const Source *source, uint32_t offset);

#endif
