/* Reads what a tag or digest holds, through any indexes, down to its images. Callbacks and
 * lifetimes are as in store.h. */
#ifndef VSPEC_RUNTIME_IMAGE_INSPECT_H
#define VSPEC_RUNTIME_IMAGE_INSPECT_H

#include "runtime/image/stamps.h"
#include "runtime/store/store.h"

typedef enum {
    INSPECT_DIGEST,
    INSPECT_MANIFESTS,
    INSPECT_SAMPLE, /* the first image alone, with its config */
    INSPECT_CONFIGS,
} InspectDepth;

/* An image or an attestation. An attestation is not fetched, so it has only its entry. */
typedef struct {
    Descriptor entry;
    const Manifest *manifest;
    const ImageConfig *config;
    Stamps stamps;
} Leaf;

typedef VEC(Leaf) Leaves;

typedef struct {
    Repository *repository;
    const char *reference;
    InspectDepth depth;

    ReplyOutcome outcome;
    const char *error; /* unless REPLY_OK */
    bool damaged;      /* it failed only because something that it names is gone */
    bool malformed;    /* it was read, and is no image, or has a form that is not understood */
    const char *digest;
    const Manifest *manifest;
    Leaves leaves; /* in the order of the indexes */
} Inspection;

typedef void (*InspectDone)(const Inspection *inspection, void *context);

/* The result is filled in by the time `done`, which may be NULL, runs. */
const Inspection *inspect(Repository *repository, const char *reference, InspectDepth depth,
                          InspectDone done, void *context);

/* Whether it failed for a reason that says nothing of what the registry holds. */
bool inspection_is_unread(const Inspection *inspection);
/* Whether it holds an image, be it one with parts missing. Prune's placeholder is none. */
bool inspection_holds_image(const Inspection *inspection);
/* Those of its first image; zeroed for NULL, and where no config was read. */
Stamps inspection_stamps(const Inspection *inspection);
/* The first leaf that is no attestation, or NULL. */
const Leaf *leaves_first_image(const Leaves *leaves);
/* Those of its images, sorted. */
Strings leaves_platforms(Arena *arena, const Leaves *leaves);
/* The bytes of their layers and configs, as the registry stores them. */
uint64_t leaves_size(const Leaves *leaves);
/* The image for a platform, or NULL. An exact match comes before one that is merely compatible. */
const Leaf *leaves_image_for(const Leaves *leaves, const char *platform);
/* `docker pull` and `docker push` may give an image another manifest, but never another config, so
 * that is what makes two the same. */
bool image_same(const Leaf *left, const Leaf *right);
/* Whether two samples are seen to have an image in common. */
bool samples_share_image(const Inspection *left, const Inspection *right);
/* Whether both hold the same images, whatever their order and attestations. */
bool leaves_same_images(const Leaves *left, const Leaves *right);

#endif
