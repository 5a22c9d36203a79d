/* Answers one registry's challenges: with Basic credentials, or with tokens that requests share
 * for as long as they last. Everything lives in the arena that authorizer_new was given. */
#ifndef VSPEC_RUNTIME_HTTP_AUTH_H
#define VSPEC_RUNTIME_HTTP_AUTH_H

#include "runtime/http/credentials.h"
#include "runtime/http/http.h"

typedef struct {
    const char *origin; /* the only one that gets credentials or may ask for them */
    const Trust *trust;
    bool (*look_up)(void *context, Credentials *credentials, Error *error);
    void *context;
} AuthorizerOptions;

/* The outcome of one login. */
typedef struct {
    const char *header;  /* the value of Authorization; NULL for none */
    const char *failure; /* why there is none */
    bool refused;        /* the failure is the token service's "no" */
} Grant;

/* One request's dealings with an authorizer. */
typedef struct {
    char *scope;        /* on the heap, and the request's; it grows by what challenges ask for */
    const Grant *grant; /* the last one given; NULL before any challenge */
    int challenges;
    int renewals;
} AuthClaim;

Authorizer *authorizer_new(Http *http, Arena *arena, const AuthorizerOptions *options);
const char *authorizer_origin(const Authorizer *authorizer);
/* They are looked up once, and again only when they have expired. */
bool authorizer_credentials(Authorizer *authorizer, Credentials *credentials, Error *error);
/* Whose credentials were used, for a message: "as bot, from the spec" or "anonymously". */
const char *authorizer_identity(Authorizer *authorizer);

/* Sets the claim's grant. False when that is still being fetched; then `wake` runs when it is. */
bool authorizer_grant(Authorizer *authorizer, AuthClaim *claim, HttpTask wake, void *context);
/* Learns from the registry's answer. True when the request should be sent again. */
bool authorizer_review(Authorizer *authorizer, AuthClaim *claim, const HttpResponse *response);

/* Whether every action on every resource of `needed` is in `held`. */
bool scope_covers(const char *held, const char *needed);

#endif
