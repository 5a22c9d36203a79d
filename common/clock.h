/* Time, always in UTC. Texts live in the arena that was passed. */
#ifndef VSPEC_COMMON_CLOCK_H
#define VSPEC_COMMON_CLOCK_H

#include <stdint.h>

#include "common/arena.h"

enum {
    SECONDS_PER_DAY = 86400
};

/* Seconds since 1970. */
int64_t clock_now(void);
/* Milliseconds since some moment; never goes back. */
int64_t clock_monotonic_ms(void);

/* YYYY-MM-DD, as the seconds of its midnight. */
bool clock_parse_date(const char *text, int64_t *seconds);
/* RFC 3339; a fraction of a second is dropped. */
bool clock_parse_time(const char *text, int64_t *seconds);
/* By strftime's rules. */
char *clock_format(Arena *arena, const char *format, int64_t seconds);
/* RFC 3339, such as 2026-01-31T06:00:00Z. */
char *clock_format_time(Arena *arena, int64_t seconds);

#endif
