/* Growable bytes on the heap. The owner ends a buffer with buffer_free or buffer_finish. */
#ifndef VSPEC_COMMON_BUFFER_H
#define VSPEC_COMMON_BUFFER_H

#include "common/arena.h"

/* Zeroed, it is empty. Once anything was added, `data` ends with a NUL that is not counted. */
typedef struct {
    char *data;
    size_t length;
    size_t capacity;
} Buffer;

void buffer_add(Buffer *buffer, const void *bytes, size_t length);
void buffer_add_text(Buffer *buffer, const char *text);
void buffer_add_char(Buffer *buffer, char character);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vformat(Buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void buffer_truncate(Buffer *buffer, size_t length);

/* Never NULL; valid until the buffer changes. */
const char *buffer_text(const Buffer *buffer);
/* Moves the bytes into the arena and leaves the buffer empty. */
char *buffer_finish(Buffer *buffer, Arena *arena);
void buffer_free(Buffer *buffer);

#endif
