#include "common/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/buffer.h"

/* The text is built apart first, so the old message may be one of the arguments. */
static void compose(Error *error, const char *cause, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);

static void compose(Error *error, const char *cause, const char *format, va_list arguments)
{
    Buffer text = {0};
    buffer_vformat(&text, format, arguments);
    if (*cause)
        buffer_format(&text, ": %s", cause);
    if (text.length >= sizeof error->message) {
        size_t end = sizeof error->message - sizeof "...";
        while (end > 0 && ((unsigned char)text.data[end] & 0xC0) == 0x80)
            end--;
        buffer_truncate(&text, end);
        buffer_add_text(&text, "...");
    }
    memcpy(error->message, buffer_text(&text), text.length + 1);
    buffer_free(&text);
}

void error_set(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, "", format, arguments);
    va_end(arguments);
}

void error_set_errno(Error *error, const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    compose(error, cause, format, arguments);
    va_end(arguments);
}

void error_prefix(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, error->message, format, arguments);
    va_end(arguments);
}
