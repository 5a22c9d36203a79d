/* Where a host's traffic goes, by the --redirect rules. Results live in the arena. */
#ifndef VSPEC_RUNTIME_STORE_ROUTE_H
#define VSPEC_RUNTIME_STORE_ROUTE_H

#include "common/error.h"
#include "common/text.h"

typedef enum {
    REGISTRY_OCI, /* nothing is known beyond the standard */
    REGISTRY_DISTRIBUTION,
    REGISTRY_DOCKER_HUB,
    REGISTRY_QUAY,
    REGISTRY_GHCR,
    REGISTRY_LAYOUT, /* a folder of OCI layouts */
} RegistryKind;

typedef struct {
    RegistryKind kind;
    bool redirected;
    const char *folder; /* absolute, for REGISTRY_LAYOUT; then `url` and `host` are NULL */
    const char *url;    /* such as "https://registry-1.docker.io"; no slash at the end */
    const char *host;   /* what a builder would call it: "docker.io", "127.0.0.1:5000" */
    bool plain_http;
} Route;

typedef struct {
    const char *host; /* or "*" */
    Route route;
} Redirect;

typedef VEC(Redirect) Redirects;

/* "oci", "distribution", "dockerhub", "quay" or "ghcr". */
bool registry_kind_parse(const char *name, RegistryKind *kind);

/* Adds HOST=TARGET. A later rule for a host replaces an earlier one. */
bool redirects_add(Arena *arena, Redirects *redirects, const char *rule, Error *error);
/* The rule that names this very host, or NULL. */
const Route *redirects_find(const Redirects *redirects, const char *host);
/* Fails for a host without a rule, once there is any rule. */
bool route_find(Arena *arena, const Redirects *redirects, const char *host, Route *route,
                Error *error);

#endif
