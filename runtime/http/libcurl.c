#include "runtime/http/libcurl.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"

static _Noreturn void give_up(const char *cause)
{
    log_error("this command needs libcurl 7.68 or later: %s", cause);
    exit(EXIT_FAILURE);
}

static void *open_library(void)
{
#ifdef __APPLE__
    void *library = dlopen("libcurl.4.dylib", RTLD_LAZY | RTLD_LOCAL);
#else
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
#endif
    if (!library)
        give_up(dlerror());
    return library;
}

/* ISO C has no cast from an object pointer to a function pointer. */
static void find_function(void *library, const char *name, void *member)
{
    void *function = dlsym(library, name);
    if (!function)
        give_up(dlerror());
    memcpy(member, (const void *)&function, sizeof function);
}

const Libcurl *libcurl(void)
{
    static Libcurl functions;
    if (!functions.global_init) {
        void *library = open_library();
#define FIND(result, name, ...) find_function(library, "curl_" #name, (void *)&functions.name);
        LIBCURL_FUNCTIONS(FIND)
#undef FIND
    }
    return &functions;
}
