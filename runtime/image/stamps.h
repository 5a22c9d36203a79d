/* What an image says of itself, and whose that makes it. Texts point into the config. */
#ifndef VSPEC_RUNTIME_IMAGE_STAMPS_H
#define VSPEC_RUNTIME_IMAGE_STAMPS_H

#include "plan/stamps.h"
#include "runtime/store/manifest.h"

/* NULL or 0 stands for unknown. Without `lane` the image is not stamped, and the rest may be its
 * base image's: it can then protect the image, and must never condemn it. */
typedef struct {
    const char *lane;
    const char *project;
    const char *source;
    const char *revision;
    const char *version;
    const char *prerelease; /* the version, if its release was declared one */
    const char *inputs;
    const char *base_name;
    const char *base_digest;
    const char *images; /* the digests of the spec's images that it was built from */
    const char *run_url;
    const char *marked_by; /* these two of a mark */
    const char *reason;
    int64_t commit_time;
    int64_t created;        /* by its label */
    int64_t config_created; /* by its builder */
    bool rehearsal;
    bool has_own_version; /* `version` is from vspec's label, and not from the standard one */
} Stamps;

/* The one reader of vspec's labels. A config that is NULL has none. */
Stamps stamps_read(const ImageConfig *config);
/* The version, as a prerelease if the image was built for it as one. */
const Version *stamps_stage(Arena *arena, const Stamps *stamps, const Version *version);
/* The stamped version, or NULL. One from before a change of scheme is read by the scheme that
 * spells it so. It lives in the arena. */
const Version *stamps_version(Arena *arena, const Stamps *stamps, const Plan *plan);

/* Whether `source` is that project or a page of it. Each may be written for a browser or for git.
 */
bool source_is_within(const char *source, const char *project);

/* Whether its source label is the project's `source`, or the fixed text that the spec gives it. */
bool stamps_name_own_source(const Stamps *stamps, const Plan *plan, const Variant *variant);
/* By its project's name. That may be a neighbour in a monorepo, or this one before a renaming. */
bool stamps_name_other_spec(const Stamps *stamps, const Plan *plan);

typedef enum {
    OWNER_THIS_LANE, /* or the lane that it follows, or one that the spec no longer has */
    OWNER_OTHER_LANE,
    OWNER_OTHER_PROJECT, /* by its source label, stamped or not */
    OWNER_UNPROVEN,
} Owner;

/* As seen from the variant's lane. */
Owner stamps_owner(const Stamps *stamps, const Plan *plan, const Variant *variant);

#endif
