/* A placeholder's bytes depend on its tag alone. So no other tag or index names it, and a later
 * run knows one by its digest. For that reason the two texts below must never change. */
#include <string.h>

#include "runtime/store/vendor_api.h"

#define PLACEHOLDER_CONFIG                                                                         \
    "{\"architecture\":\"unknown\",\"os\":\"unknown\",\"config\":{},"                              \
    "\"rootfs\":{\"type\":\"layers\",\"diff_ids\":[]}}"
#define PLACEHOLDER_MANIFEST                                                                       \
    "{\"schemaVersion\":2,\"mediaType\":\"" MEDIA_OCI_MANIFEST "\","                               \
    "\"config\":{\"mediaType\":\"" MEDIA_OCI_CONFIG "\",\"digest\":\"%s\",\"size\":%zu},"          \
    "\"layers\":[],\"annotations\":{\"vspec.placeholder.v1\":\"%s\"}}"

static Bytes config_bytes(Arena *arena)
{
    return (Bytes){arena_strdup(arena, PLACEHOLDER_CONFIG), strlen(PLACEHOLDER_CONFIG)};
}

/* A valid tag holds nothing that JSON escapes. */
static Bytes manifest_bytes(Arena *arena, const char *tag)
{
    Bytes config = config_bytes(arena);
    char *text =
        arena_format(arena, PLACEHOLDER_MANIFEST, digest_of(arena, config), config.length, tag);
    return (Bytes){text, strlen(text)};
}

bool vendor_is_placeholder(const char *tag, const char *digest)
{
    Arena scratch = {0};
    bool same = text_equal(digest, digest_of(&scratch, manifest_bytes(&scratch, tag)));
    arena_free(&scratch);
    return same;
}

bool manifest_is_placeholder(const Manifest *manifest)
{
    if (manifest->is_index || manifest->config.size != strlen(PLACEHOLDER_CONFIG))
        return false;
    Arena scratch = {0};
    bool same = text_equal(manifest->config.digest, digest_of(&scratch, config_bytes(&scratch)));
    arena_free(&scratch);
    return same;
}

static bool put_manifest(VendorCall *call, const char *tag, const Manifest *manifest, Error *error)
{
    Reply reply;
    store_put_manifest(call->repository, tag, manifest, store_keep, &reply);
    store_wait(call->repository->store);
    return reply.outcome == REPLY_OK || FAIL(error, "%s", reply.error);
}

static bool put_config(VendorCall *call, Error *error)
{
    Reply reply;
    store_put_blob(call->repository, config_bytes(call->arena), store_keep, &reply);
    store_wait(call->repository->store);
    return reply.outcome == REPLY_OK || FAIL(error, "%s", reply.error);
}

static const Manifest *placeholder_for(VendorCall *call, const char *tag, Error *error)
{
    return manifest_parse(call->arena, manifest_bytes(call->arena, tag), NULL, error);
}

const char *placeholder_push_untagged(VendorCall *call, const char *tag, Error *error)
{
    const Manifest *placeholder = placeholder_for(call, tag, error);
    if (!placeholder || !put_config(call, error) || !put_manifest(call, NULL, placeholder, error))
        return NULL;
    return placeholder->digest;
}

static bool put_back(VendorCall *call, const char *tag, const char *digest, Error *error)
{
    Reply original;
    store_get_manifest(call->repository, digest, store_keep, &original);
    store_wait(call->repository->store);
    if (original.outcome != REPLY_OK)
        return FAIL(error, "%s", original.error);
    return put_manifest(call, tag, original.manifest, error);
}

/* A failed step may still have taken effect, so the tag itself says where things stand. */
static void recover(VendorCall *call, Untag *tag, const char *digest, const Error *failure)
{
    Reply now = vendor_head(call, tag->tag);
    if (now.outcome == REPLY_ABSENT) {
        vendor_settle(tag, UNTAG_REMOVED, NULL);
        return;
    }
    const char *state = "the tag may be left on a placeholder, which the next run removes";
    Error ignored;
    if (now.outcome == REPLY_OK && !vendor_is_placeholder(tag->tag, now.digest))
        state = "the tag keeps its image";
    else if (now.outcome == REPLY_OK && !text_equal(now.digest, digest) &&
             put_back(call, tag->tag, digest, &ignored))
        state = "the tag was put back on its image";
    vendor_settle(tag, UNTAG_FAILED, arena_format(call->arena, "%s; %s", failure->message, state));
    call->halted = true;
}

static bool get_ready(VendorCall *call, const PlaceholderSteps *steps, Untag *tag)
{
    if (!steps->prepare(call, tag))
        return false;
    Error error;
    if (put_config(call, &error))
        return true;
    vendor_settle(tag, UNTAG_FAILED, arena_strdup(call->arena, error.message));
    return false;
}

void placeholder_untag(VendorCall *call, const PlaceholderSteps *steps, Untag *tag,
                       const char *digest)
{
    bool left_over = vendor_is_placeholder(tag->tag, digest);
    if (!left_over && !call->placeholder_ready) {
        call->placeholder_ready = get_ready(call, steps, tag);
        call->halted = !call->placeholder_ready;
        return; /* on success the tag is still pending: that took time, so it is read again */
    }
    Error error;
    const Manifest *placeholder = placeholder_for(call, tag->tag, &error);
    if (placeholder && (left_over || put_manifest(call, tag->tag, placeholder, &error)) &&
        steps->remove(call, tag->tag, placeholder->digest, &error))
        vendor_settle(tag, UNTAG_REMOVED, NULL);
    else
        recover(call, tag, digest, &error);
}
