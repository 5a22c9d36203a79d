/* Gets one blob into one repository: finds it there, mounts it, or streams it. */
#ifndef VSPEC_RUNTIME_STORE_TRANSFER_H
#define VSPEC_RUNTIME_STORE_TRANSFER_H

#include "runtime/store/store.h"

enum {
    LARGE_BLOB_SIZE = 1 << 20
};

typedef enum {
    TRANSFER_PRESENT,
    TRANSFER_MOUNTED,
    TRANSFER_SENT,
} TransferResult;

/* It and all that it points at must last until the callback. */
typedef struct {
    Repository *from; /* not needed where `bytes` is given */
    Repository *to;
    Repository *holder; /* one in the destination's registry that has the blob, or NULL */
    const char *digest;
    uint64_t size;
    const Bytes *bytes;

    TransferResult result;
    struct TransferState *state;
} Transfer;

/* Gives `digest`. Never REPLY_ABSENT. */
void transfer_start(Transfer *transfer, ReplyDone done, void *context);
/* The bytes that its current attempt has sent. */
uint64_t transfer_progress(const Transfer *transfer);

#endif
