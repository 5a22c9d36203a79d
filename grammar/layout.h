/* Lines of formatted text, and their alignment in columns. Private to this folder. */
#ifndef VSPEC_GRAMMAR_LAYOUT_H
#define VSPEC_GRAMMAR_LAYOUT_H

#include "common/buffer.h"

enum {
    LAYOUT_INDENT = 2 /* spaces a level */
};

/* A long string is part of one line, though it holds line ends. */
typedef struct {
    size_t start; /* in the layout's text; it ends where the next line starts */
    size_t depth;
    const char *group;   /* neighbours of one group are aligned; NULL for none */
    size_t column;       /* where the padding goes that aligns them */
    const char *comment; /* at the end, or NULL */
    size_t padding;
    size_t comment_padding;
} Line;

/* Zeroed but for the arena, it is empty. Text is added to the last line by way of `text`. */
typedef struct {
    Arena *arena;
    Buffer text;
    VEC(Line) lines;
} Layout;

void layout_start_line(Layout *layout, size_t depth);
/* Valid until the next line is started. */
Line *layout_line(const Layout *layout);
/* The whole text, in the arena. It ends the layout. */
char *layout_finish(Layout *layout);

#endif
