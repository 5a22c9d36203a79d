#include "common/clock.h"

#include <string.h>
#include <time.h>

#include "common/text.h"

int64_t clock_now(void)
{
    return (int64_t)time(NULL);
}

int64_t clock_monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Whether the text begins with the shape, in which 0 stands for any digit. */
static bool has_shape(const char *text, const char *shape)
{
    for (; *shape; text++, shape++)
        if (*shape == '0' ? !char_is_digit(*text) : *text != *shape)
            return false;
    return true;
}

static int digits(const char *text, size_t count)
{
    int value = 0;
    for (size_t i = 0; i < count; i++)
        value = value * 10 + (text[i] - '0');
    return value;
}

static bool read_date(const char *text, int64_t *seconds)
{
    if (!has_shape(text, "0000-00-00"))
        return false;
    struct tm wanted = {.tm_year = digits(text, 4) - 1900,
                        .tm_mon = digits(text + 5, 2) - 1,
                        .tm_mday = digits(text + 8, 2)};
    struct tm normal = wanted;
    *seconds = (int64_t)timegm(&normal);
    return normal.tm_mon == wanted.tm_mon && normal.tm_mday == wanted.tm_mday;
}

bool clock_parse_date(const char *text, int64_t *seconds)
{
    return read_date(text, seconds) && text[10] == '\0';
}

bool clock_parse_time(const char *text, int64_t *seconds)
{
    if (!read_date(text, seconds) || !text[10] || !strchr("Tt ", text[10]) ||
        !has_shape(text + 11, "00:00:00"))
        return false;
    int hour = digits(text + 11, 2);
    int minute = digits(text + 14, 2);
    int second = digits(text + 17, 2);
    if (hour > 23 || minute > 59 || second > 60)
        return false;
    *seconds += hour * 3600 + minute * 60 + second;
    const char *zone = text + 19;
    if (*zone == '.')
        zone += 1 + strspn(zone + 1, TEXT_DIGITS);
    if (text_equal(zone, "Z") || text_equal(zone, "z"))
        return true;
    if ((*zone != '+' && *zone != '-') || !has_shape(zone + 1, "00:00") || zone[6])
        return false;
    int offset = digits(zone + 1, 2) * 3600 + digits(zone + 4, 2) * 60;
    *seconds += *zone == '+' ? -offset : offset;
    return true;
}

char *clock_format(Arena *arena, const char *format, int64_t seconds)
{
    time_t moment = (time_t)seconds;
    struct tm parts;
    char text[256];
    size_t length = gmtime_r(&moment, &parts) ? strftime(text, sizeof text, format, &parts) : 0;
    return arena_strndup(arena, text, length);
}

char *clock_format_time(Arena *arena, int64_t seconds)
{
    return clock_format(arena, "%Y-%m-%dT%H:%M:%SZ", seconds);
}
