/* What prune knows about a lane's repositories, and what it makes of that. Everything lives in one
 * arena, and points into the plan and the listings. */
#ifndef VSPEC_RUNTIME_COMMANDS_PRUNE_SNAPSHOT_H
#define VSPEC_RUNTIME_COMMANDS_PRUNE_SNAPSHOT_H

#include "plan/ownership.h"
#include "runtime/image/stamps.h"
#include "runtime/run/run.h"
#include "runtime/store/store.h"

#define TAG_SEPARATORS "._-"

/* One for each digest in a repository. Only what a decision needs is read. */
typedef struct {
    const char *digest;
    bool manifest_read;
    bool stamps_asked;
    bool is_no_image;     /* a chart, an SBOM, or a form that cannot be understood */
    Strings children;     /* an index's images */
    const Stamps *stamps; /* an index has its first image's; NULL unless a config was read */
} SeenImage;

/* An image's digest, and then those of its children; NULL past the last. */
const char *seen_image_content(const SeenImage *image, size_t index);

/* What a tag's name says about it. */
typedef struct {
    bool moving; /* one of the lane's moving rules could have written it */
    /* Each branch that it may name, as spelled; none if it may be a tag of no branch. */
    Strings branches;

    /* The rest is set when one of the lane's stamped rules could have. */
    const Variant *variant;
    const TagRule *rule;
    /* Tags are counted against others of the same series: one variant and branch, and the same
     * kinds of facts in their names. Within it, those with the same facts are one build. */
    const char *series;
    const char *build;
    const char *run; /* `build` less the {inputs} hash: what other variants of the run share */
    const char *commit;
    const char *inputs;
    const char *version; /* as it is spelled */
    bool per_arch;
    bool bare; /* but for its arch it is a number or a short hash, as anybody might name a tag */
    bool open; /* it has free text or an {inputs} hash, so another spec may have written it */
    bool like_release; /* it is a dotted number, with no word that a release's tag lacks */
    bool reusable;     /* its image may be older than the run that tagged it */
    bool disputed;     /* another rule matches it too, unless its image shows otherwise */
} TagClaim;

typedef enum {
    STANDING_UNJUDGED, /* not this run's to judge */
    STANDING_KEPT,
    STANDING_EXPIRED,
    STANDING_PLACEHOLDER, /* an interrupted prune left it on a placeholder */
} Standing;

typedef struct {
    const char *name;
    TagClaim claim;
    bool unlisted; /* a moving tag that is asked for by name; it may keep others, and never goes */
    bool selected;
    int64_t pushed;
    int64_t commit_time; /* of the commit in its name or label, if git was asked and has it */
    bool time_withheld;
    SeenImage *image;  /* NULL when it was gone by the time it was read, or was not needed */
    const char *doubt; /* why it may not be this lane's, or NULL */
    const char *pin;   /* what pins it, or NULL */
    bool branch_gone;  /* the remote has none of its branches */

    int64_t time; /* its age, as decided; 0 for unknown */
    Standing standing;
    const char *reason;
} PruneTag;

typedef struct {
    Reference reference;
    VEC(PruneTag) tags; /* those with a claim */
    size_t listed;
    bool is_staging; /* these are its staging tags; it may stand again with its published ones */
} RepositorySnapshot;

typedef VEC(RepositorySnapshot) PruneSnapshot;

/* Reads what decisions need, and no more. The snapshot is in the run's arena and points into the
 * store. Any request that fails, fails the whole: a tag that could not be read may be the one that
 * keeps another. */
bool prune_observe(const Run *run, Store *store, PruneSnapshot *snapshot, Error *error);

/* Sets `doubt` on published tags of reused images, where their build may be another lane's. */
void reused_mark_doubts(Arena *arena, const Plan *plan, PruneSnapshot *snapshot);

/* Sets `pin` on each tag that `pins` names, or that a file mentions by name or by digest. */
bool pins_mark(Arena *arena, const Retention *retention, const char *root, const Strings *files,
               PruneSnapshot *snapshot, Error *error);

/* Asks the remote, and sets `branch_gone`. In doubt it warns, and sets none. */
void branches_mark(const Run *run, PruneSnapshot *snapshot);

/* Whether its name and its image make it one of the lane's builds. */
bool prune_tag_competes(const PruneTag *tag);
/* Sets the time of each tag that competes. `clock` is the true time, whatever the run's date. */
void prune_set_times(PruneSnapshot *snapshot, int64_t clock);
/* With the times set, gives each tag its standing and a reason in the arena, with no input or
 * output. */
void prune_decide(Arena *arena, PruneSnapshot *snapshot, const Retention *retention, int64_t now);
/* After that, keeps the expired staging tags that a kept build or a run under way may need. */
bool staging_keep_needed(const Run *run, Store *store, PruneSnapshot *snapshot, int64_t now,
                         Error *error);

typedef struct {
    Arena *arena;
    const Plan *plan;
    const Lane *lane;
    const Plan *staging_plan;
    const TagReader *published;
    const TagReader *staged; /* reads every `stage` as if it were a tag rule */
    Table release_words;
    /* For staging tags: `plan` then has each `stage` as its only rule, and `published` reads those.
     * A tag that the true plan may have published, or keeps a cache in, is no staging tag. */
    const Plan *true_plan;
    const TagReader *truly_published;
} ClaimJudge;

ClaimJudge claim_judge(Arena *arena, const Plan *plan, const Lane *lane, const Facts *facts);
ClaimJudge claim_staging_judge(const ClaimJudge *judge);

/* False when none of the lane's moving or stamped rules could have written it. */
bool claim_read(const ClaimJudge *judge, const Reference *tag, TagClaim *claim);
/* A revision label such as "unknown", or none, is no commit. */
bool revision_is_commit(const char *revision);
/* Whether the image's revision label is the commit that the tag names. */
bool claim_names_revision(const TagClaim *claim, const Stamps *stamps);
/* Why a stamped tag with this image is not this lane's for certain; NULL when it is. */
const char *claim_doubt(const ClaimJudge *judge, const Reference *tag, const TagClaim *claim,
                        const SeenImage *image);

/* release_names.c */

/* What a release's tag may have beside its version: the words of pinned rules, variants and arches.
 */
Table release_words(Arena *arena, const Plan *plan);
/* Whether the tag, less those, is only a dotted number, and the spec has releases. */
bool tag_is_like_release(const ClaimJudge *judge, Arena *scratch, const char *tag);
/* Why the tag may be a release's from under an earlier template, or NULL. */
const char *claim_doubt_of_release(const ClaimJudge *judge, Arena *scratch, const char *tag,
                                   const TagClaim *claim, const Stamps *stamps);

typedef enum {
    READ_NOTHING,
    READ_DIGEST,
    READ_MANIFEST,
    READ_STAMPS,
} ReadDepth;

/* Set the first two fields, and zero the rest. What it finds lives in `arena`. */
typedef struct {
    Arena *arena;
    Repository *repository;
    Table images; /* a digest to its SeenImage */
    bool failed;
    Error error; /* the first */
} ImageReader;

SeenImage *image_reader_find(ImageReader *reader, const char *digest);
/* Reads each tag as deep as `need` says, leaving out what is known by then. Waits. */
bool image_reader_read(ImageReader *reader, RepositorySnapshot *snapshot,
                       ReadDepth (*need)(const PruneTag *tag, const void *context),
                       const void *context);

#endif
