/* Reads the digests, children and stamps of thousands of tags, keeping no manifest. */
#include "runtime/commands/prune/snapshot.h"

#include "common/log.h"

/* Tags that are read at once. It bounds the memory of queued requests. */
enum {
    READING_WINDOW = 128
};

typedef struct Queue Queue;

/* One of the window's slots; it takes the next tag when it is done with one. */
typedef struct {
    Queue *queue;
    PruneTag *tag;
    ReadDepth depth;
    int nesting;
} Reading;

struct Queue {
    ImageReader *reader;
    RepositorySnapshot *snapshot;
    ReadDepth (*need)(const PruneTag *tag, const void *context);
    const void *context;
    size_t next;
};

static void read_next(Reading *reading);

const char *seen_image_content(const SeenImage *image, size_t index)
{
    if (index == 0)
        return image->digest;
    return index <= image->children.count ? image->children.items[index - 1] : NULL;
}

SeenImage *image_reader_find(ImageReader *reader, const char *digest)
{
    SeenImage *image = table_get(&reader->images, digest);
    if (!image) {
        image = ARENA_NEW(reader->arena, SeenImage);
        image->digest = arena_strdup(reader->arena, digest);
        table_put(reader->arena, &reader->images, image->digest, image);
    }
    return image;
}

static void note_failure(Reading *reading, const Reply *reply)
{
    ImageReader *reader = reading->queue->reader;
    if (!reader->failed)
        error_set(&reader->error, "%s", reply->error);
    reader->failed = true;
}

/* Content that is missing, or that arrived whole and makes no sense, will be the same tomorrow. It
 * keeps one tag, and does not stop every later prune. */
static bool is_usable(Reading *reading, const Reply *reply)
{
    if (reply->outcome == REPLY_OK)
        return true;
    reading->tag->image->is_no_image |= reply->malformed;
    if (reply->outcome == REPLY_ABSENT || reply->malformed)
        log_detail("%s: %s", reading->tag->name, reply->error);
    else
        note_failure(reading, reply);
    read_next(reading);
    return false;
}

static void note_stamps(ImageReader *reader, SeenImage *image, const ImageConfig *config)
{
    Stamps *stamps = ARENA_NEW(reader->arena, Stamps);
    *stamps = stamps_read(config);
    const char **texts[] = {&stamps->lane,   &stamps->source, &stamps->revision, &stamps->version,
                            &stamps->inputs, &stamps->images, &stamps->project};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_strdup(reader->arena, *texts[i]); /* the config is not kept */
    image->stamps = stamps;
    FOR_EACH (const char *digest, image->children) {
        SeenImage *child = table_get(&reader->images, digest);
        if (child && !child->stamps_asked) {
            child->stamps = stamps;
            child->stamps_asked = true;
        }
    }
}

static void on_config(const Reply *reply, void *context)
{
    Reading *reading = context;
    if (!is_usable(reading, reply))
        return;
    Arena scratch = {0};
    Error error;
    const ImageConfig *config = image_config_parse(&scratch, reply->bytes, &error);
    if (config)
        note_stamps(reading->queue->reader, reading->tag->image, config);
    else
        log_detail("%s: %s", reading->tag->name, error.message);
    reading->tag->image->is_no_image |= !config;
    arena_free(&scratch);
    read_next(reading);
}

static void note_manifest(ImageReader *reader, SeenImage *image, const Manifest *manifest)
{
    image->manifest_read = true;
    if (image->children.count || !manifest->children.count)
        return;
    size_t room = manifest->children.count;
    image->children = (Strings){arena_array(reader->arena, room, sizeof(char *)), 0, room};
    for (size_t i = 0; i < room; i++)
        if (!manifest->children.items[i].is_attestation)
            strings_push(reader->arena, &image->children,
                         arena_strdup(reader->arena, manifest->children.items[i].digest));
}

static const char *first_image(const Manifest *index)
{
    FOR_EACH_REF (const Descriptor *child, index->children)
        if (!child->is_attestation)
            return child->digest;
    return NULL;
}

static void on_manifest(const Reply *reply, void *context)
{
    Reading *reading = context;
    if (!is_usable(reading, reply))
        return;
    ImageReader *reader = reading->queue->reader;
    const Manifest *manifest = reply->manifest;
    if (reading->nesting++ == 0)
        note_manifest(reader, reading->tag->image, manifest);

    bool deeper = reading->depth == READ_STAMPS && reading->nesting <= INDEX_DEPTH_LIMIT;
    if (deeper && manifest->is_index && first_image(manifest)) {
        store_peek_manifest(reader->repository, first_image(manifest), on_manifest, reading);
    } else if (deeper && !manifest->is_index && manifest_is_image(manifest) &&
               manifest->config.size <= CONFIG_SIZE_LIMIT) {
        store_peek_blob(reader->repository, manifest->config.digest, on_config, reading);
    } else {
        reading->tag->image->is_no_image |= reading->depth == READ_STAMPS;
        read_next(reading);
    }
}

static void on_digest(const Reply *reply, void *context)
{
    Reading *reading = context;
    if (reply->outcome == REPLY_FAILED && !reply->malformed)
        note_failure(reading, reply);
    if (reply->outcome == REPLY_OK)
        reading->tag->image = image_reader_find(reading->queue->reader, reply->digest);
    read_next(reading);
}

/* An image is marked when its reading starts, so that no other tag on it starts another. */
static bool start(Reading *reading)
{
    Repository *repository = reading->queue->reader->repository;
    SeenImage *image = reading->tag->image;
    if (reading->depth == READ_DIGEST && !image) {
        store_head_manifest(repository, reading->tag->name, on_digest, reading);
        return true;
    }
    if (image && reading->depth == READ_STAMPS && !image->stamps_asked)
        image->stamps_asked = true;
    else if (image && reading->depth == READ_MANIFEST && !image->manifest_read)
        image->manifest_read = true;
    else
        return false;
    store_peek_manifest(repository, image->digest, on_manifest, reading);
    return true;
}

static void read_next(Reading *reading)
{
    Queue *queue = reading->queue;
    while (!queue->reader->failed && queue->next < queue->snapshot->tags.count) {
        PruneTag *tag = &queue->snapshot->tags.items[queue->next++];
        *reading = (Reading){.queue = queue, .tag = tag, .depth = queue->need(tag, queue->context)};
        if (start(reading))
            return;
    }
}

bool image_reader_read(ImageReader *reader, RepositorySnapshot *snapshot,
                       ReadDepth (*need)(const PruneTag *tag, const void *context),
                       const void *context)
{
    Queue queue = {.reader = reader, .snapshot = snapshot, .need = need, .context = context};
    Reading window[READING_WINDOW];
    for (size_t i = 0; i < COUNT_OF(window); i++) {
        window[i].queue = &queue;
        read_next(&window[i]);
    }
    store_wait(reader->repository->store);
    return !reader->failed;
}
