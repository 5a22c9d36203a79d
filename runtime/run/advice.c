#include "runtime/run/run.h"

#include "common/buffer.h"

const char *run_advise(const Run *run, const char *verb, const Lane *lane)
{
    Arena *arena = run->arena;
    Buffer command = {0};
    buffer_format(&command, "vspec %s", verb);
    if (!run->is_default_path || !run->is_default_path(arena, run->path))
        buffer_format(&command, " %s", text_shell_word(arena, run->path));
    FOR_EACH (const char *redirect, run->options.redirects)
        buffer_format(&command, " --redirect %s", text_shell_word(arena, redirect));
    buffer_format(&command, " --lane %s", text_shell_word(arena, lane->name));
    return buffer_finish(&command, arena);
}

const char *run_advise_narrowing(const Run *run, const Variant *variant)
{
    Buffer options = {0};
    buffer_format(&options, " --image %s", text_shell_word(run->arena, variant->image));
    if (*variant->name)
        buffer_format(&options, " --variant %s", text_shell_word(run->arena, variant->name));
    return buffer_finish(&options, run->arena);
}
