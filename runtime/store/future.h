/* Two ways to wait for replies: many callers for one, and one caller for many. Both live in the
 * store's arena. */
#ifndef VSPEC_RUNTIME_STORE_FUTURE_H
#define VSPEC_RUNTIME_STORE_FUTURE_H

#include "runtime/store/store.h"

typedef struct Future Future;

/* Has `done` called, from the loop, with the reply of the work that `key` names. The first caller
 * gets the future, and must start that work with future_resolve as its callback and the future as
 * its context; later ones get NULL. The key is copied. */
Future *future_await(Store *store, Table *futures, const char *key, ReplyDone done, void *context);
void future_resolve(const Reply *reply, void *context);
/* The same, but anything other than success is forgotten, so the next caller starts afresh. */
void future_resolve_or_forget(const Reply *reply, void *context);
void future_forget(Table *futures, const char *key);
/* Records a reply without any work, unless the key is known. */
void future_preset(Store *store, Table *futures, const char *key, const Reply *reply);

typedef struct Join Join;

/* `done` gets the first reply that is not REPLY_OK, as a failure, or else an empty success. A new
 * join expects one arrival, so that it cannot end while it is set up: give that with join_leave. */
Join *join_new(Store *store, ReplyDone done, void *context);
/* Expects one more, and returns the join as the context for join_arrive. */
Join *join_add(Join *join);
void join_arrive(const Reply *reply, void *context);
void join_leave(Join *join);

/* A failure whose text lives in the store's arena. */
Reply reply_failure(Store *store, const char *format, ...) PRINTF_LIKE(2, 3);
/* For where "not found" is as bad as any other fault. */
Reply reply_required(const Reply *reply);

#endif
