#include "runtime/image/inspect.h"
#include "runtime/store/vendor.h"

#include <string.h>

enum {
    INSPECT_ENTRY_LIMIT = 1000
};

typedef struct ManifestWalk ManifestWalk;

typedef struct ManifestNode {
    ManifestWalk *walk;
    Leaf leaf;
    int depth;
    struct ManifestNode *children; /* one for each entry of an index */
} ManifestNode;

struct ManifestWalk {
    Inspection result;
    Arena *arena;
    ManifestNode root;
    size_t pending;
    size_t entries;
    InspectDone done;
    void *context;
};

static void collect_leaves(ManifestWalk *walk, const ManifestNode *node)
{
    const Manifest *manifest = node->leaf.manifest;
    if (manifest && manifest->is_index) {
        if (node->children)
            for (size_t i = 0; i < manifest->children.count; i++)
                collect_leaves(walk, &node->children[i]);
    } else if (manifest || node->leaf.entry.is_attestation) {
        VEC_PUSH(walk->arena, &walk->result.leaves, node->leaf);
    }
}

static void step_done(ManifestWalk *walk)
{
    if (--walk->pending > 0)
        return;
    collect_leaves(walk, &walk->root);
    if (walk->done)
        walk->done(&walk->result, walk->context);
}

typedef enum {
    FAILURE_DAMAGED,
    FAILURE_MALFORMED,
    FAILURE_UNREAD,
} InspectFailure;

/* A failure to read outranks the others: only what was read in full can be called damaged. */
static void fail(ManifestWalk *walk, const char *error, InspectFailure failure)
{
    Inspection *result = &walk->result;
    if (result->outcome == REPLY_OK ||
        (failure == FAILURE_UNREAD && !inspection_is_unread(result))) {
        result->outcome = REPLY_FAILED;
        result->error = error;
        result->damaged = failure == FAILURE_DAMAGED;
        result->malformed = failure == FAILURE_MALFORMED;
    }
}

static void fail_by(ManifestWalk *walk, const Reply *reply)
{
    if (reply->outcome == REPLY_ABSENT)
        fail(walk, reply->error, FAILURE_DAMAGED);
    else
        fail(walk, reply->error, reply->malformed ? FAILURE_MALFORMED : FAILURE_UNREAD);
}

static void config_read(const Reply *reply, void *context)
{
    ManifestNode *node = context;
    if (reply->outcome != REPLY_OK)
        fail_by(node->walk, reply);
    node->leaf.config = reply->config;
    node->leaf.stamps = stamps_read(reply->config);
    step_done(node->walk);
}

static void child_read(const Reply *reply, void *context);

/* An entry without a platform may be an artifact. */
static size_t sample_entry(const Descriptors *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        if (entries->items[i].platform && !entries->items[i].is_attestation)
            return i;
    return 0;
}

static void read_children(ManifestNode *node)
{
    ManifestWalk *walk = node->walk;
    const Descriptors *entries = &node->leaf.manifest->children;
    walk->entries += entries->count;
    if (node->depth >= INDEX_DEPTH_LIMIT || walk->entries > INSPECT_ENTRY_LIMIT) {
        fail(walk,
             arena_format(walk->arena, "%s of %s has indexes more than %d deep or over %d entries",
                          walk->result.reference, walk->result.repository->name, INDEX_DEPTH_LIMIT,
                          INSPECT_ENTRY_LIMIT),
             FAILURE_MALFORMED);
        return;
    }
    size_t sample = sample_entry(entries);
    node->children = arena_array(walk->arena, entries->count, sizeof(ManifestNode));
    for (size_t i = 0; i < entries->count; i++) {
        ManifestNode *child = &node->children[i];
        *child =
            (ManifestNode){.walk = walk, .leaf.entry = entries->items[i], .depth = node->depth + 1};
        if (child->leaf.entry.is_attestation ||
            (walk->result.depth == INSPECT_SAMPLE && i != sample))
            continue;
        walk->pending++;
        store_get_manifest(walk->result.repository, child->leaf.entry.digest, child_read, child);
    }
}

static void descend(ManifestNode *node, const Manifest *manifest)
{
    ManifestWalk *walk = node->walk;
    node->leaf.manifest = manifest;
    if (manifest->is_index) {
        read_children(node);
    } else if (!manifest_is_image(manifest) && node->depth > 0) {
        node->leaf.entry.is_attestation = true;
    } else if (!manifest_is_image(manifest)) {
        fail(walk,
             arena_format(walk->arena, "%s of %s is no image: its config has the type %s",
                          walk->result.reference, walk->result.repository->name,
                          text_printable(walk->arena, manifest->config.media_type, 100)),
             FAILURE_MALFORMED);
    } else if (walk->result.depth >= INSPECT_SAMPLE) {
        walk->pending++;
        store_get_config(walk->result.repository, manifest, config_read, node);
    }
}

static void child_read(const Reply *reply, void *context)
{
    ManifestNode *node = context;
    if (reply->outcome == REPLY_OK)
        descend(node, reply->manifest);
    else
        fail_by(node->walk, reply);
    step_done(node->walk);
}

static void root_read(const Reply *reply, void *context)
{
    ManifestWalk *walk = context;
    Inspection *result = &walk->result;
    result->outcome = reply->outcome;
    result->error = reply->error;
    result->malformed = reply->malformed;
    if (reply->outcome == REPLY_OK) {
        result->digest = reply->digest;
        if (result->depth != INSPECT_DIGEST) {
            result->manifest = reply->manifest;
            walk->root.leaf.entry = manifest_describe(reply->manifest, NULL);
            descend(&walk->root, reply->manifest);
        }
    }
    step_done(walk);
}

const Inspection *inspect(Repository *repository, const char *reference, InspectDepth depth,
                          InspectDone done, void *context)
{
    Arena *arena = store_arena(repository->store);
    ManifestWalk *walk = ARENA_NEW(arena, ManifestWalk);
    *walk = (ManifestWalk){
        .result = {repository, arena_strdup(arena, reference), depth, .outcome = REPLY_FAILED},
        .arena = arena,
        .root.walk = walk,
        .pending = 1,
        .done = done,
        .context = context,
    };
    if (depth == INSPECT_DIGEST)
        store_head_manifest(repository, reference, root_read, walk);
    else
        store_get_manifest(repository, reference, root_read, walk);
    return &walk->result;
}

bool inspection_is_unread(const Inspection *inspection)
{
    return inspection->outcome == REPLY_FAILED && !inspection->damaged && !inspection->malformed;
}

bool inspection_holds_image(const Inspection *inspection)
{
    return inspection->damaged ||
           (inspection->outcome == REPLY_OK && leaves_first_image(&inspection->leaves) &&
            !manifest_is_placeholder(inspection->manifest));
}

Stamps inspection_stamps(const Inspection *inspection)
{
    const Leaf *image = inspection ? leaves_first_image(&inspection->leaves) : NULL;
    return image ? image->stamps : (Stamps){0};
}

const Leaf *leaves_first_image(const Leaves *leaves)
{
    FOR_EACH_REF (const Leaf *leaf, *leaves)
        if (!leaf->entry.is_attestation)
            return leaf;
    return NULL;
}

static const char *leaf_platform(const Leaf *leaf)
{
    if (leaf->entry.is_attestation)
        return NULL;
    return leaf->entry.platform || !leaf->config ? leaf->entry.platform : leaf->config->platform;
}

Strings leaves_platforms(Arena *arena, const Leaves *leaves)
{
    Strings platforms = {0};
    FOR_EACH_REF (const Leaf *leaf, *leaves)
        if (leaf_platform(leaf))
            strings_add_once(arena, &platforms, arena_strdup(arena, leaf_platform(leaf)));
    strings_sort(&platforms);
    return platforms;
}

uint64_t leaves_size(const Leaves *leaves)
{
    uint64_t size = 0;
    FOR_EACH_REF (const Leaf *leaf, *leaves) {
        if (leaf->entry.is_attestation)
            continue;
        size += leaf->manifest->config.size;
        FOR_EACH_REF (const Descriptor *layer, leaf->manifest->layers)
            size += layer->size;
    }
    return size;
}

const Leaf *leaves_image_for(const Leaves *leaves, const char *platform)
{
    const Leaf *compatible = NULL;
    FOR_EACH_REF (const Leaf *leaf, *leaves) {
        const char *actual = leaf_platform(leaf);
        if (!actual)
            continue;
        if (strcmp(actual, platform) == 0)
            return leaf;
        if (!compatible && image_platform_matches(platform, actual))
            compatible = leaf;
    }
    return compatible;
}

bool image_same(const Leaf *left, const Leaf *right)
{
    return text_equal(left->manifest->config.digest, right->manifest->config.digest);
}

static bool lists_image(const Inspection *holder, const Leaf *image)
{
    FOR_EACH_REF (const Descriptor *child, holder->manifest->children)
        if (text_equal(child->digest, image->entry.digest))
            return true;
    return false;
}

bool samples_share_image(const Inspection *left, const Inspection *right)
{
    const Leaf *one = leaves_first_image(&left->leaves);
    const Leaf *other = leaves_first_image(&right->leaves);
    return one && other &&
           (image_same(one, other) || lists_image(left, other) || lists_image(right, one));
}

static bool holds_image(const Leaves *holder, const Leaf *wanted)
{
    FOR_EACH_REF (const Leaf *leaf, *holder)
        if (!leaf->entry.is_attestation && image_same(leaf, wanted))
            return true;
    return false;
}

static bool holds_images_of(const Leaves *holder, const Leaves *wanted)
{
    FOR_EACH_REF (const Leaf *leaf, *wanted)
        if (!leaf->entry.is_attestation && !holds_image(holder, leaf))
            return false;
    return true;
}

bool leaves_same_images(const Leaves *left, const Leaves *right)
{
    return holds_images_of(left, right) && holds_images_of(right, left);
}
