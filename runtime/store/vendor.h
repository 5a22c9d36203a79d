/* What the standard leaves to each registry: push times, and removing a tag without touching the
 * image. These calls wait for the store, so none may be made from a callback. */
#ifndef VSPEC_RUNTIME_STORE_VENDOR_H
#define VSPEC_RUNTIME_STORE_VENDOR_H

#include "runtime/store/store.h"

typedef struct {
    const char *name;
    const char *digest; /* NULL where the listing does not tell */
    int64_t pushed;     /* seconds since 1970; 0 where the registry has no time for each tag */
    bool time_withheld; /* it has such times, but left this tag out */
} ListedTag;

typedef VEC(ListedTag) ListedTags;

/* Every tag, sorted by name, or it fails. A repository that does not exist has none. The result
 * lives until store_close. */
bool vendor_list_tags(Repository *repository, ListedTags *tags, Error *error);

typedef enum {
    UNTAG_PENDING,
    UNTAG_REMOVED,
    UNTAG_ALREADY_GONE,
    UNTAG_CHANGED,     /* it holds another digest by now, and stays */
    UNTAG_UNSUPPORTED, /* the registry cannot remove it alone, so it stays as it is */
    UNTAG_FAILED,
} UntagOutcome;

typedef struct {
    const char *tag;
    const char *digest; /* what it must still hold; NULL for whatever it holds */

    UntagOutcome outcome;
    const char *reason; /* for the last three outcomes; lives until store_close */
} Untag;

/* Removes these tags and nothing else, and sets each outcome. Every tag is read again just before
 * each attempt at it. Where that takes a placeholder, one that an earlier call left is finished. */
void vendor_untag(Repository *repository, Untag *tags, size_t count);

/* Whether this is the empty image that vendor_untag puts under this tag before deleting both. */
bool vendor_is_placeholder(const char *tag, const char *digest);
/* The same for any tag, by what it holds. */
bool manifest_is_placeholder(const Manifest *manifest);

typedef enum {
    DELETION_ALLOWED,
    DELETION_REFUSED,
    DELETION_UNKNOWN, /* the registry tells only when something is deleted */
} DeletionRight;

/* Asks to delete what does not exist, so it changes nothing, but is refused in a dry run. `reason`
 * is set unless deletion is allowed, and lives until store_close. */
DeletionRight vendor_probe_deletion(Repository *repository, const char **reason);

typedef struct VendorCall VendorCall;

/* A kind of registry. Its functions are written with vendor_api.h. */
struct Vendor {
    const char *name;         /* as `kind` and a redirect spell it */
    const char *const *hosts; /* its own, as fnmatch patterns that end with NULL; or NULL */
    const char *serving_host; /* where the traffic for those goes, if not to themselves */

    bool drops_untagged;           /* an image lasts only while a tag holds it */
    bool calls_incomplete_invalid; /* MANIFEST_INVALID may mean that a blob is missing */
    bool drops_chunks;             /* it loses or refuses them, so a blob goes in one request */
    uint64_t layer_limit;          /* in bytes; 0 where none is known */

    /* Fills in times and digests with vendor_note_tag; NULL where there is no time for each tag. */
    bool (*read_times)(VendorCall *call, ListedTags *tags, Error *error);
    /* The tag was just seen to hold `digest`. Sets the outcome, or leaves it pending after a step
     * that is taken once for each call, to have the tag read again. */
    void (*untag)(VendorCall *call, Untag *tag, const char *digest);
    DeletionRight (*probe)(VendorCall *call, const char **reason);
};

/* For a registry of which nothing is known beyond the standard, and for a layout. */
extern const Vendor vendor_standard;
/* Those of vendors/ too, in the order of the choices of `kind`: for whoever opens the store. */
extern const Vendor *const known_vendors[];

/* NULL if there is none. */
const Vendor *vendor_named(VendorList vendors, const char *name);
/* The first that owns the host, or vendor_standard. */
const Vendor *vendor_of_host(VendorList vendors, const char *host);

#endif
