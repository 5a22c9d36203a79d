/* Finds the images that a run has staged, and checks that they are this run's. Results live in the
 * run's arena, and point into the store and the outputs. */
#ifndef VSPEC_RUNTIME_PUBLISH_STAGING_H
#define VSPEC_RUNTIME_PUBLISH_STAGING_H

#include "runtime/release/inspect.h"
#include "runtime/run.h"

/* One cell's image. */
typedef struct {
    const Cell *cell;
    const char *origin; /* the reference that was tried, for people */
    /* The rest is set once it is found. */
    Repository *repository;
    const Manifest *manifest; /* what a tag for this cell alone holds */
    Leaves leaves;            /* the image and its attestations */
    const Leaf *image;
    const char *reference; /* HOST/PATH@DIGEST, with the spec's host */
} StagedImage;

/* An index that exists, or may, and whose signatures should follow its images. */
typedef struct {
    CellList cells;
    Repository *repository;
    const Manifest *manifest; /* NULL where it is to be built afresh */
} StagedIndex;

typedef struct {
    const Variant *variant;
    VEC(StagedImage) images;
    VEC(StagedIndex) indexes;
    const char *skipped; /* why an optional variant is left out, or NULL */
} StagedVariant;

typedef struct {
    VEC(StagedVariant) variants;
    Strings faults;
    Strings warnings;
    struct StagingWork *work; /* its own */
} Staging;

typedef struct {
    const Run *run;
    Store *store;
    const Outputs *outputs;
    bool rehearsal; /* stand-in images are welcome */
    bool insist;    /* an optional variant may not be absent either */
} StagingScope;

/* Starts to read the images of those cells that are pushed. Cells of one variant stand together. */
void staging_start(const StagingScope *scope, const CellList *cells, Staging *staging);
/* After store_wait: checks them all. False when there are faults. */
bool staging_finish(Staging *staging);

/* For a test job: the checked image of one cell, or NULL, also where an optional one is absent.
 * Faults past the first are logged. */
const StagedImage *staging_verify_cell(const StagingScope *scope, const Cell *cell, Error *error);

/* NULL when the cell is not among them. */
const StagedImage *staged_image(const StagedVariant *staged, const Cell *cell);
const StagedIndex *staged_index(const StagedVariant *staged, const CellList *cells);

/* Both fill in an image from what was read down to its configs: all of that, which must be one
 * image, or just its part for the cell's platform. */
bool staged_take_whole(Arena *arena, StagedImage *image, const Inspection *found, Error *error);
bool staged_take_part(Arena *arena, StagedImage *image, const Inspection *found, Error *error);

/* The images and attestations of the cells, in their order. */
Leaves staged_leaves(Arena *arena, const StagedVariant *staged, const CellList *cells);
/* What a tag for these cells holds: one cell's image as it is, else a flat index. */
const Manifest *staged_manifest(Arena *arena, const StagedVariant *staged, const CellList *cells,
                                Error *error);

#endif
