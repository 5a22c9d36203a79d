/* The images behind the pinned tags of a release that is out: what a promotion, a rollback and the
 * loser of a race point tags at, and what an audit checks. A release is judged by the plan that was
 * committed at its commit, where git has that. Everything here asks through history.h. */
#ifndef VSPEC_RUNTIME_RELEASE_RELEASED_H
#define VSPEC_RUNTIME_RELEASE_RELEASED_H

#include "runtime/image/staged.h"
#include "runtime/release/evidence.h"

/* The plan that a version went out with. */
typedef struct {
    const Plan *plan;
    const Lane *lane;
    const TagReader *reader;
    const char *commit;
} OwnPlan;

/* For a lane that pins its versions, by the repositories that are listed so far. NULL where no
 * image is stamped, git lacks the plan, or that plan does not give the tag that was found. */
const OwnPlan *own_plan_of(History *history, const Lane *lane, const Version *version);
/* The same for the run that stamped an image. */
const OwnPlan *own_plan_at(History *history, const Stamps *stamps);
/* The plan at the image's commit, with the lane that today's was there; or NULL. */
const OwnPlan *own_plan_as_lane(History *history, const Stamps *stamps, const Lane *lane);
/* The stamped version, if the tag has it in its name. */
const Version *stamps_named_by(const Catalog *catalog, const Stamps *stamps, const char *tag);
/* Whether a tag such as 2.0 is the pinned tag of the release that stamped its image, under an
 * earlier spec: by that release's plan, or else because it has no other. */
bool stamps_were_pinned_as(const Catalog *catalog, const Stamps *stamps, const char *tag);
/* What today's variant was in that plan, by its name or else by its pinned tags; or NULL. */
const Variant *own_plan_variant(const History *history, const OwnPlan *own, const Variant *variant,
                                const Version *version);

/* The variant whose pinned tags hold this one's releases: itself, or in a promotion or a rebuild
 * its like in the earlier lane. NULL where that lane has none. */
const Variant *variant_pinned_by(const Plan *plan, const Variant *variant);
/* Whether it is optional and behind a build gate, so that no run builds it unasked. */
bool variant_is_built_on_request(const Variant *variant);
/* `near` if the variant has pinned tags there, else the first repository that has. */
Catalog *origin_find(History *history, const Variant *variant, const Reference *near,
                     const Version *version, Error *error);

typedef struct {
    const Target *target;
    const char *tag;
    const Inspection *found; /* NULL when it is missing, or is something else than this release */
    const char *refutation;  /* why what is there is not this release, or NULL */
} PinnedRead;

/* The latest build of one version of one variant, in one repository. */
typedef struct {
    const Variant *variant;
    const Catalog *catalog;
    const Version *version;
    bool planned;    /* the variant is its own plan's, so what is missing was forgotten */
    bool absent;     /* it has none of its pinned tags */
    bool is_stamped; /* all that it has */
    VEC(PinnedRead) reads;
    StagedVariant images;
    Strings faults; /* none when every pinned tag is there, and they agree */
} Released;

/* `own`, which may be NULL, is the plan that the variant is from. NULL while it waits. */
const Released *released_read(Catalog *catalog, const OwnPlan *own, const Variant *variant,
                              const Version *version);
/* Whether it is whole, or optional and left out. False for NULL. */
bool released_is_in_order(const Released *released);

typedef struct {
    const Released *released; /* NULL while it waits, and with `error` */
    CellList cells;           /* of released->variant; none where it has nothing for the tag */
    const char *error;
    bool unplanned; /* the release's own plan is known, and lacks the variant */
} ReleasedPart;

/* What one of today's tags holds at that version. For a moving tag, that is its last rebuild if it
 * has one. In a promotion lane with pinned tags, it is the build that was promoted. */
ReleasedPart released_part(History *history, const Target *target, const Version *version);
/* The same, but for a promotion it is what the other lane has now. */
ReleasedPart released_source(History *history, const Target *target, const Version *version);

/* Whether a moving tag's image is a later build of the part's version, with pinned tags of its own
 * that the listing lacks or today's rules do not read. */
bool released_is_superseded(const ReleasedPart *part, const Holding *holding);

/* Fills `images` and `faults` from the reads. */
void released_take_tags(Released *released);

/* heir.c */

typedef struct {
    const Version *version; /* NULL for none, and while it waits */
    /* Why the tag had better stay: a higher one is next in line, and cannot be had or trusted. */
    const char *doubt;
} Heir;

/* The highest release that the query finds, under today's template or an earlier one, and that has
 * all that the target needs. It is for a tag that goes to a release which nobody has named. */
Heir heir_find(const Catalog *origin, ReleaseQuery query, const Target *target);

/* commit_images.c */

/* The tags that name the run's commit, as a variant of a lane without versions gives them, whatever
 * their branch. */
Targets commit_targets(Arena *arena, const Facts *facts, const Variant *variant);
/* What a tag of a promotion by commit is to hold. Its Released has no version. */
ReleasedPart commit_part(History *history, const Target *target);

#endif
