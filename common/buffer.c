#include "common/buffer.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void reserve(Buffer *buffer, size_t more)
{
    if (more >= SIZE_MAX / 2 - buffer->length)
        out_of_memory();
    size_t needed = buffer->length + more + 1;
    if (buffer->data && needed <= buffer->capacity)
        return;
    size_t doubled = buffer->capacity ? buffer->capacity * 2 : 128;
    buffer->capacity = needed > doubled ? needed : doubled;
    buffer->data = checked_realloc(buffer->data, buffer->capacity);
}

void buffer_add(Buffer *buffer, const void *bytes, size_t length)
{
    reserve(buffer, length);
    if (length)
        memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_add_text(Buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_char(Buffer *buffer, char character)
{
    buffer_add(buffer, &character, 1);
}

void buffer_vformat(Buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    if (length < 0)
        out_of_memory();
    reserve(buffer, (size_t)length);
    vsnprintf(buffer->data + buffer->length, (size_t)length + 1, format, again);
    buffer->length += (size_t)length;
    va_end(again);
}

void buffer_format(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

void buffer_truncate(Buffer *buffer, size_t length)
{
    if (length < buffer->length) {
        buffer->length = length;
        buffer->data[length] = '\0';
    }
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *buffer_finish(Buffer *buffer, Arena *arena)
{
    char *text = arena_strndup(arena, buffer_text(buffer), buffer->length);
    buffer_free(buffer);
    return text;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}
