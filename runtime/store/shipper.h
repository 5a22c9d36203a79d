/* Schedules the blobs of many copies. Each goes to a registry once and is mounted from there, and
 * the largest start first. It lives in the store's arena. */
#ifndef VSPEC_RUNTIME_STORE_SHIPPER_H
#define VSPEC_RUNTIME_STORE_SHIPPER_H

#include "runtime/store/copier.h"

typedef struct Shipper Shipper;

/* It adds to `totals`, which is borrowed. */
Shipper *shipper_new(Store *store, CopyTotals *totals);
/* The descriptor must last until store_close, here and below. */
void shipper_assume(Shipper *shipper, Repository *repository, const Descriptor *blob);
void shipper_deliver(Shipper *shipper, Repository *from, Repository *to, const Descriptor *blob,
                     ReplyDone done, void *context);

/* A key for tables, in the store's arena: the same for two names of one repository. */
const char *repository_key(const Repository *repository, const char *reference);

#endif
