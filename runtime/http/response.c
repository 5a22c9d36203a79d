/* Reading answers. */
#include "runtime/http/http.h"

#include <openssl/evp.h>
#include <string.h>
#include <strings.h>

#include "common/json.h"
#include "common/log.h"
#include "runtime/http/headers.h"
#include "runtime/http/url.h"

enum {
    QUOTE_LIMIT = 300
};

bool http_succeeded(const HttpResponse *response)
{
    return response->status >= 200 && response->status < 300;
}

static const char *value_if_named(const char *header, const char *name)
{
    size_t length = strlen(name);
    if (strncasecmp(header, name, length) != 0 || header[length] != ':')
        return NULL;
    return header + length + 1 + strspn(header + length + 1, " \t");
}

const char *http_header(const HttpResponse *response, const char *name)
{
    FOR_EACH (const char *header, response->headers) {
        const char *value = value_if_named(header, name);
        if (value)
            return value;
    }
    return NULL;
}

bool http_next_page(Arena *arena, const HttpResponse *response, const char **url, Error *error)
{
    *url = NULL;
    FOR_EACH (const char *header, response->headers) {
        const char *value = value_if_named(header, "Link");
        const char *target = NULL;
        bool ok = !value || link_parse_next(arena, value, &target);
        if (target)
            *url = url_resolve(arena, response->url, target);
        if (!ok || (target && !*url))
            return FAIL(error, "cannot read the Link header \"%s\"",
                        text_printable(arena, value, QUOTE_LIMIT));
        if (*url)
            break;
    }
    return true;
}

static const json_t *first_error(const json_t *root)
{
    return json_array_get(json_object_get(root, "errors"), 0);
}

static const char *any_error_code(Arena *arena, const HttpResponse *response)
{
    if (!response->body.length || http_succeeded(response))
        return NULL;
    json_t *root = json_loadb(response->body.data, response->body.length, 0, NULL);
    const char *code = json_get_text(first_error(root), "code");
    code = code ? text_printable(arena, code, QUOTE_LIMIT) : NULL;
    json_decref(root);
    return code;
}

const char *http_error_code(Arena *arena, const HttpResponse *response)
{
    const char *code = any_error_code(arena, response);
    return code && *code && text_is_made_of(code, TEXT_UPPER "_") ? code : NULL;
}

static const char *server_words(Arena *arena, Bytes body)
{
    if (!body.length)
        return "";
    json_t *root = json_loadb(body.data, body.length, 0, NULL);
    const char *const keys[] = {"message", "error_description", "details", "detail", "error"};
    const char *words = json_get_text(first_error(root), "message");
    for (size_t i = 0; !words && i < COUNT_OF(keys); i++)
        words = json_get_text(root, keys[i]);
    words = text_trim(arena, words ? words : body.data);
    json_decref(root);
    /* A page of HTML says no more than its status. */
    return *words == '<' ? "" : words;
}

static const char *status_name(int status)
{
    switch (status) {
    case 401:
        return " unauthorized";
    case 403:
        return " forbidden";
    case 404:
        return " not found";
    case 429:
        return " too many requests";
    default:
        return "";
    }
}

char *http_describe(Arena *arena, const HttpResponse *response)
{
    if (response->failure)
        return text_printable(arena, response->failure, 2 * QUOTE_LIMIT);
    const char *code = any_error_code(arena, response);
    /* Hidden before it is cut, or half a secret could show. */
    const char *words = log_redact(arena, server_words(arena, response->body));
    return arena_format(arena, "HTTP %d%s%s%s%s", response->status,
                        code ? " " : status_name(response->status), code ? code : "",
                        *words ? ": " : "", text_printable(arena, words, QUOTE_LIMIT));
}

char *http_basic(Arena *arena, const char *username, const char *password)
{
    const char *login = arena_format(arena, "%s:%s", username, password);
    size_t length = strlen(login);
    char *encoded = arena_alloc(arena, (length + 2) / 3 * 4 + 1);
    EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)login, (int)length);
    log_hide(encoded);
    return arena_format(arena, "Basic %s", encoded);
}

typedef struct {
    Arena *arena;
    HttpResponse *response;
} Keeper;

static void keep_response(const HttpResponse *response, void *context)
{
    const Keeper *keeper = context;
    Arena *arena = keeper->arena;
    *keeper->response = (HttpResponse){
        .status = response->status,
        .failure = arena_strdup(arena, response->failure),
        .may_pass = response->may_pass,
        .method = arena_strdup(arena, response->method),
        .url = arena_strdup(arena, response->url),
        .body = {arena_strndup(arena, response->body.data, response->body.length),
                 response->body.length},
    };
    FOR_EACH (const char *header, response->headers)
        strings_push(arena, &keeper->response->headers, arena_strdup(arena, header));
}

bool http_fetch(Http *http, Arena *arena, const HttpRequest *request, HttpResponse *response,
                Error *error)
{
    Keeper keeper = {arena, response};
    http_send(http, request, keep_response, &keeper);
    http_wait(http);
    return response->status ||
           FAIL(error, "%s %s: %s", response->method, url_without_query(arena, request->url),
                http_describe(arena, response));
}
