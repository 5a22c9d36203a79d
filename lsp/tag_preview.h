/* The tags that one `tag` line yields, in a made-up run of each lane. */
#ifndef VSPEC_LSP_TAG_PREVIEW_H
#define VSPEC_LSP_TAG_PREVIEW_H

#include "grammar/source.h"

/* Markdown in the arena, for the rule that was written within `item`. */
const char *tag_preview(Arena *arena, const Source *source, Span item);

#endif
