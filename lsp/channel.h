/* The framing of the Language Server Protocol: JSON under a Content-Length header. */
#ifndef VSPEC_LSP_CHANNEL_H
#define VSPEC_LSP_CHANNEL_H

#include <stdio.h>

#include "common/buffer.h"
#include "common/error.h"
#include "common/json.h"

enum {
    CHANNEL_MESSAGE_LIMIT = 16 << 20
};

/* It closes neither end. The owner frees `unread`. */
typedef struct {
    int input;
    FILE *output;
    Buffer unread;
} Channel;

typedef enum {
    CHANNEL_MESSAGE,
    CHANNEL_ENDED,
    CHANNEL_BROKEN, /* the error says how */
} ChannelStatus;

/* Waits for a message. The caller releases it; it is NULL where the body is not JSON. */
ChannelStatus channel_read(Channel *channel, json_t **message, Error *error);
/* Whether more has arrived already. */
bool channel_has_input(const Channel *channel);
/* Releases the message. */
void channel_write(Channel *channel, json_t *message);

#endif
