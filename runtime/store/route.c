#include "runtime/store/route.h"

#include <string.h>

#include "common/files.h"
#include "plan/reference.h"
#include "runtime/http/trust.h"
#include "runtime/http/url.h"

#define FOLDER_PREFIX "oci:"

static const struct {
    const char *name;
    const char *host;
    RegistryKind kind;
} KINDS[] = {
    {"oci", NULL, REGISTRY_OCI},
    {"distribution", NULL, REGISTRY_DISTRIBUTION},
    {"dockerhub", "docker.io", REGISTRY_DOCKER_HUB},
    {"quay", "quay.io", REGISTRY_QUAY},
    {"ghcr", "ghcr.io", REGISTRY_GHCR},
};

bool registry_kind_parse(const char *name, RegistryKind *kind)
{
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (text_equal(name, KINDS[i].name)) {
            *kind = KINDS[i].kind;
            return true;
        }
    }
    return false;
}

static bool parse_folder(Arena *arena, const char *folder, Route *route, Error *error)
{
    /* No shell expands a tilde in the middle of a word. */
    const char *home = text_from_env("HOME");
    if (home && text_starts_with(folder, "~/"))
        folder = path_join(arena, home, folder + 2);
    route->kind = REGISTRY_LAYOUT;
    route->folder = path_absolute(arena, folder);
    return *folder || FAIL(error, "oci: needs a folder after it");
}

static bool parse_target(Arena *arena, const char *target, Route *route, Error *error)
{
    *route = (Route){.redirected = true};
    if (text_starts_with(target, FOLDER_PREFIX))
        return parse_folder(arena, target + strlen(FOLDER_PREFIX), route, error);
    size_t length = strcspn(target, "+:");
    if (target[length] == '+') {
        const char *kind = arena_strndup(arena, target, length);
        if (!registry_kind_parse(kind, &route->kind))
            return FAIL(error,
                        "\"%s\" is no kind of registry: use oci, distribution, dockerhub, quay or "
                        "ghcr",
                        kind);
        target += length + 1;
    }
    Url url;
    if (strchr(target, '@'))
        return FAIL(error, "the target must not hold credentials: use docker login");
    if (strpbrk(target, "?#") || !url_parse(arena, target, &url))
        return FAIL(error, "the target \"%s\" is not http://HOST, https://HOST or oci:FOLDER",
                    target);
    char *base = arena_format(arena, "%s%s", url.origin, url.rest);
    for (size_t end = strlen(base); base[end - 1] == '/'; end--)
        base[end - 1] = '\0';
    route->url = base;
    route->host = host_usual_name(url.host);
    route->plain_http = !url.secure;
    return true;
}

bool redirects_add(Arena *arena, Redirects *redirects, const char *rule, Error *error)
{
    const char *equals = strchr(rule, '=');
    if (!equals)
        return FAIL(error, "a redirect is HOST=TARGET, such as '*=http://127.0.0.1:5000'");
    const char *host = text_trim(arena, arena_strndup(arena, rule, (size_t)(equals - rule)));
    if (!text_equal(host, "*") && !text_is_made_of(host, TEXT_ALNUM ".-_:[]"))
        return FAIL(error, "a redirect starts with a host or *, and \"%s\" is neither", host);
    Redirect redirect = {.host = host_usual_name(text_lower(arena, host))};
    if (!parse_target(arena, text_trim(arena, equals + 1), &redirect.route, error))
        return FAIL_IN(error, "the redirect of %s", host);
    VEC_PUSH(arena, redirects, redirect);
    return true;
}

const Route *redirects_find(const Redirects *redirects, const char *host)
{
    for (size_t i = redirects->count; i-- > 0;)
        if (text_equal(redirects->items[i].host, host_usual_name(host)))
            return &redirects->items[i].route;
    return NULL;
}

static bool route_directly(Arena *arena, const char *host, Route *route, Error *error)
{
    *route = (Route){.host = arena_strdup(arena, host_usual_name(host))};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (text_equal(route->host, KINDS[i].host))
            route->kind = KINDS[i].kind;
    if (host_is_loopback(host)) {
        Trust trust;
        if (!trust_load(arena, host, &trust, error))
            return false;
        route->plain_http = !trust.has_folder;
    }
    route->url = arena_format(arena, "%s://%s", route->plain_http ? "http" : "https",
                              route->kind == REGISTRY_DOCKER_HUB ? "registry-1.docker.io" : host);
    return true;
}

bool route_find(Arena *arena, const Redirects *redirects, const char *host, Route *route,
                Error *error)
{
    if (!redirects->count)
        return route_directly(arena, host, route, error);
    const Route *found = redirects_find(redirects, host);
    if (!found)
        found = redirects_find(redirects, "*");
    if (!found)
        return FAIL(error,
                    "%s is refused, because other hosts are redirected and it is not: add "
                    "--redirect %s=TARGET",
                    host, host);
    *route = *found;
    return true;
}
