/* A place in a spec. */
#ifndef VSPEC_COMMON_SPAN_H
#define VSPEC_COMMON_SPAN_H

#include <stdint.h>

/* Byte offsets into the decoded text; `end` is exclusive. Zeroed, it is no place. */
typedef struct {
    uint32_t start;
    uint32_t end;
} Span;

#endif
