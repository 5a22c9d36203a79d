/* The one request path: many requests at once on one thread, with redirects, retries, rate limits
 * and time-outs. Callbacks run inside http_wait and never inside the call that started them. They
 * may start more requests, and must not wait. libcurl starts with the first request. */
#ifndef VSPEC_RUNTIME_HTTP_HTTP_H
#define VSPEC_RUNTIME_HTTP_HTTP_H

#include "common/files.h"

enum {
    HTTP_BRIEF_ATTEMPT_LIMIT = 2,
    HTTP_ATTEMPT_LIMIT = 6,
    HTTP_PATIENT_ATTEMPT_LIMIT = 24, /* about five minutes */
    HTTP_REDIRECT_LIMIT = 10,
    HTTP_BODY_LIMIT = 32 << 20,
    HTTP_HOST_CONCURRENCY = 36,
    HTTP_RETRY_AFTER_LIMIT = 300 /* seconds */
};

typedef struct Http Http;
typedef struct HttpCall HttpCall;
typedef struct Authorizer Authorizer;
typedef struct Pipe Pipe;
typedef struct Trust Trust;

/* For a write that must not happen once things have changed. `check` runs whenever the request has
 * waited, as for a retry or a token, and answers with http_proceed from a later callback. */
typedef struct {
    void (*check)(HttpCall *call, void *context);
    void *context;
} HttpGuard;

/* For AWS's Signature Version 4. */
typedef struct {
    const char *region;
    const char *service;
    const char *key_id;
    const char *secret;
    const char *session_token; /* or NULL */
} AwsSigner;

/* Texts and the body are copied. Only `url` is needed. */
typedef struct {
    const char *method; /* NULL for GET */
    const char *url;
    const char *const *headers; /* "Name: value", ending with NULL */
    const char *authorization;  /* the header's value; never sent on to another origin */
    Bytes body;
    size_t limit;     /* on the answer's body; 0 for HTTP_BODY_LIMIT */
    int64_t began_at; /* for one of a series, whose time limit they share; on clock_monotonic_ms */
    bool skips_body;  /* only the status matters, so a long answer is broken off */
    bool is_expendable;   /* a fault is not worth a second attempt */
    bool changes_nothing; /* a POST that a dry run may send, such as a login */

    /* For registries. These are borrowed until the callback. */
    bool is_urgent; /* goes ahead of the host's limit, since others wait for it */
    const Trust *trust;
    const HttpGuard *guard;
    const AwsSigner *signer;
    Authorizer *authorizer;
    const char *scope; /* copied; what a token must allow, with spaces between scopes */
    Pipe *download;    /* takes the body of a successful answer */
    Pipe *upload;      /* gives the body, once: such a request is not retried */
} HttpRequest;

/* Valid until the callback returns. */
typedef struct {
    int status;          /* 0 when there is no usable answer; then `failure` says why */
    const char *failure; /* NULL when there is a status, but for a 401 of the token service */
    bool may_pass;       /* the fault is of a kind that a later attempt can get past */
    const char *method;
    const char *url; /* the one that answered */
    Strings headers;
    Bytes body;
    HttpCall *call;
} HttpResponse;

typedef void (*HttpDone)(const HttpResponse *response, void *context);
typedef void (*HttpTask)(void *context);

/* With `read_only`, any request that could change something fails without being sent. */
Http *http_new(bool read_only);
/* Nothing may be under way. */
void http_free(Http *http);

/* `done` runs once, after any retries. */
void http_send(Http *http, const HttpRequest *request, HttpDone done, void *context);
/* Runs `task` from the loop, no sooner than the delay. */
void http_later(Http *http, int64_t delay_ms, HttpTask task, void *context);
/* Returns when every request and task is done, including those that callbacks started. */
void http_wait(Http *http);
/* Sends and waits; the response lives in the arena. False only when there is no answer at all. */
bool http_fetch(Http *http, Arena *arena, const HttpRequest *request, HttpResponse *response,
                Error *error);

/* From a callback that finds the answer damaged. If true, the request goes out again and the
 * callback runs once more; if false, the attempts are spent. */
bool http_retry(const HttpResponse *response, const char *reason);

/* A guard's answer: the request goes out, or with a `refusal` fails for that reason. */
void http_proceed(HttpCall *call, const char *refusal);

bool http_succeeded(const HttpResponse *response);
/* The first header of that name, or NULL. */
const char *http_header(const HttpResponse *response, const char *name);
/* The absolute URL of the Link header's next page; NULL in `url` on the last page. Fails on a
 * header that cannot be read. Check url_same_origin before sending credentials there. */
bool http_next_page(Arena *arena, const HttpResponse *response, const char **url, Error *error);
/* The first `errors[].code` of a registry's answer, or NULL. Gateways have such lists too, so it
 * must be spelled as the distribution API demands: in capitals and underscores. */
const char *http_error_code(Arena *arena, const HttpResponse *response);
/* One printable line: the status with the server's own words, or why there was no answer. */
char *http_describe(Arena *arena, const HttpResponse *response);
/* The value of an Authorization header; it is hidden from the log. */
char *http_basic(Arena *arena, const char *username, const char *password);

/* Until http_wait returns, every request gets HTTP_PATIENT_ATTEMPT_LIMIT attempts: for when the
 * failure of any one of them would waste much work. */
void http_be_patient(Http *http);
/* For good, every request gets HTTP_BRIEF_ATTEMPT_LIMIT: for answers that one can do without. */
void http_be_brief(Http *http);
/* The pause before a retry, where `attempt` tries have failed. */
int64_t http_backoff_ms(Http *http, int attempt);
/* How many requests the URL's host gets at once; it drops after a 429. */
size_t http_concurrency(Http *http, const char *url);
size_t http_request_count(const Http *http);
/* Runs `tick` a few times a second while the loop runs; NULL ends that. */
void http_set_ticker(Http *http, HttpTask tick, void *context);

#endif
