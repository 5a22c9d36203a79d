/* How far the blobs have come: one line that a terminal redraws, or a plain one now and then. */
#ifndef VSPEC_RUNTIME_STORE_PROGRESS_H
#define VSPEC_RUNTIME_STORE_PROGRESS_H

#include "common/text.h"

typedef struct {
    bool on_terminal;
    bool is_drawn;
    int64_t started_at;
    int64_t next_at;
} Progress;

Progress progress_start(void);
/* May be called as often as one likes. */
void progress_show(Progress *progress, uint64_t sent, uint64_t total);
void progress_end(Progress *progress);

/* Such as "1.5 GiB of 6.0 GiB, 51.2 MiB/s, 1 min 30 s left", in the arena. */
char *progress_describe(Arena *arena, uint64_t sent, uint64_t total, int64_t elapsed_ms);

#endif
