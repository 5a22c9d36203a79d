#include "runtime/http/pipe.h"

#include <errno.h>
#include <string.h>

enum {
    /* Many small blobs move at once, and only large ones gain from large blocks. */
    LARGE_BLOCK_FROM = 1 << 20,
    LARGE_BLOCK_SIZE = 96 * 1024,
    SMALL_BLOCK_SIZE = 16 * 1024,
    FILE_BLOCK_SIZE = 64 * 1024
};

static void fail(Pipe *pipe, PipeState state, const char *reason)
{
    if (pipe_has_failed(pipe))
        return;
    pipe->state = state;
    pipe->reason = reason;
}

static void verify(Pipe *pipe)
{
    char hex[SHA256_HEX_SIZE];
    sha256_finish(pipe->hash, hex);
    pipe->hash = NULL;
    if (text_equal(hex, pipe->digest + strlen("sha256:")))
        pipe->state = PIPE_VERIFIED;
    else
        fail(pipe, PIPE_DAMAGED, "its bytes do not match its digest");
}

void pipe_open(Pipe *pipe)
{
    pipe->hash = sha256_start();
    if (!pipe->size)
        verify(pipe);
}

void pipe_close(Pipe *pipe)
{
    sha256_discard(pipe->hash);
    pipe->hash = NULL;
    buffer_free(&pipe->waiting);
}

void pipe_break(Pipe *pipe, const char *reason)
{
    fail(pipe, PIPE_BROKEN, reason);
}

bool pipe_has_failed(const Pipe *pipe)
{
    return pipe->state == PIPE_DAMAGED || pipe->state == PIPE_BROKEN;
}

size_t pipe_block_size(const Pipe *pipe)
{
    return pipe->size < LARGE_BLOCK_FROM ? SMALL_BLOCK_SIZE : LARGE_BLOCK_SIZE;
}

bool pipe_has_room(const Pipe *pipe)
{
    return pipe->waiting.length < pipe_block_size(pipe);
}

void pipe_write(Pipe *pipe, const char *bytes, size_t length)
{
    if (length > pipe->size - pipe->received)
        fail(pipe, PIPE_DAMAGED, "it is longer than its manifest says");
    if (pipe->state != PIPE_FLOWING)
        return;
    sha256_add(pipe->hash, bytes, length);
    pipe->received += length;
    if (!pipe->sink) {
        buffer_add(&pipe->waiting, bytes, length);
    } else if (fwrite(bytes, 1, length, pipe->sink) == length) {
        pipe->given += length;
    } else {
        pipe_break(pipe, strerror(errno));
        return;
    }
    if (pipe->received == pipe->size)
        verify(pipe);
}

void pipe_end(Pipe *pipe)
{
    if (pipe->state == PIPE_FLOWING)
        fail(pipe, PIPE_DAMAGED, "it is shorter than its manifest says");
}

void pipe_fill(Pipe *pipe)
{
    char block[FILE_BLOCK_SIZE];
    size_t length = fread(block, 1, sizeof block, pipe->source);
    if (length)
        pipe_write(pipe, block, length);
    else if (ferror(pipe->source))
        pipe_break(pipe, strerror(errno));
    else
        pipe_end(pipe);
}

bool pipe_has_bytes(const Pipe *pipe)
{
    return pipe->offset < pipe->waiting.length;
}

size_t pipe_read(Pipe *pipe, char *bytes, size_t room)
{
    if (pipe->source && pipe->state == PIPE_FLOWING && !pipe_has_bytes(pipe))
        pipe_fill(pipe);
    if (pipe_has_failed(pipe) || !pipe_has_bytes(pipe))
        return 0;
    size_t length = pipe->waiting.length - pipe->offset;
    if (length > room)
        length = room;
    memcpy(bytes, pipe->waiting.data + pipe->offset, length);
    pipe->offset += length;
    pipe->given += length;
    if (!pipe_has_bytes(pipe)) {
        buffer_truncate(&pipe->waiting, 0);
        pipe->offset = 0;
    }
    return length;
}
