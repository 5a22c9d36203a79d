/* libcurl, loaded when it is first needed. With the thirty libraries behind it, loading takes about
 * as long as compiling a large spec, and the compiler, the hooks and the editor never use it. */
#ifndef VSPEC_RUNTIME_HTTP_LIBCURL_H
#define VSPEC_RUNTIME_HTTP_LIBCURL_H

#include <curl/curl.h>

/* Each is curl_NAME. */
// clang-format off
#define LIBCURL_FUNCTIONS(X) \
    X(CURLcode, global_init, long) \
    X(void, global_cleanup, void) \
    X(curl_version_info_data *, version_info, CURLversion) \
    X(void, free, void *) \
    X(time_t, getdate, const char *, const time_t *) \
    X(struct curl_slist *, slist_append, struct curl_slist *, const char *) \
    X(void, slist_free_all, struct curl_slist *) \
    X(CURL *, easy_init, void) \
    X(void, easy_cleanup, CURL *) \
    X(CURLcode, easy_setopt, CURL *, CURLoption, ...) \
    X(CURLcode, easy_getinfo, CURL *, CURLINFO, ...) \
    X(CURLcode, easy_pause, CURL *, int) \
    X(const char *, easy_strerror, CURLcode) \
    X(CURLM *, multi_init, void) \
    X(CURLMcode, multi_cleanup, CURLM *) \
    X(CURLMcode, multi_setopt, CURLM *, CURLMoption, ...) \
    X(CURLMcode, multi_add_handle, CURLM *, CURL *) \
    X(CURLMcode, multi_remove_handle, CURLM *, CURL *) \
    X(CURLMcode, multi_perform, CURLM *, int *) \
    X(CURLMcode, multi_poll, CURLM *, struct curl_waitfd *, unsigned, int, int *) \
    X(CURLMsg *, multi_info_read, CURLM *, int *) \
    X(CURLSH *, share_init, void) \
    X(CURLSHcode, share_cleanup, CURLSH *) \
    X(CURLSHcode, share_setopt, CURLSH *, CURLSHoption, ...) \
    X(CURLU *, url, void) \
    X(void, url_cleanup, CURLU *) \
    X(CURLUcode, url_get, CURLU *, CURLUPart, char **, unsigned) \
    X(CURLUcode, url_set, CURLU *, CURLUPart, const char *, unsigned)
// clang-format on

#define LIBCURL_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct {
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} Libcurl;

/* It stays loaded. Where it is missing or too old, the program ends, as it would at its start. */
const Libcurl *libcurl(void);

#endif
