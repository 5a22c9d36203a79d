/* Whether a tag is a lane's to expire: its name proposes that, and its image decides. No input or
 * output; results live in the judge's arena. */
#include "runtime/commands/prune/snapshot.h"

#include <string.h>

#include "common/buffer.h"
#include "runtime/release/marks.h"

enum {
    SHORTEST_HASH = 7,
    SHOWN_SOURCE_LIMIT = 100
};

static Cell stage_as_rule(Arena *arena, const Cell *original)
{
    Cell cell = *original;
    memset(&cell.publish, 0, sizeof cell.publish);
    memset(&cell.tags, 0, sizeof cell.tags);
    Template repository;
    TagRule rule = {.kind = TAG_PINNED};
    if (original->stage.count)
        template_split_reference(arena, &original->stage, &repository, &rule.tag);
    if (rule.tag.count) {
        if (template_facts(&rule.tag) & facts_with(TRAIT_STAMPS))
            rule.kind = TAG_STAMPED;
        VEC_PUSH(arena, &cell.publish, repository);
        VEC_PUSH(arena, &cell.tags, rule);
    }
    return cell;
}

static const Plan *staging_plan(Arena *arena, const Plan *original)
{
    Plan *plan = ARENA_NEW(arena, Plan);
    *plan = *original;
    memset(&plan->lanes, 0, sizeof plan->lanes);
    FOR_EACH_REF (const Lane *source, original->lanes) {
        Lane lane = *source;
        memset(&lane.variants, 0, sizeof lane.variants);
        if (!source->from) {
            FOR_EACH_REF (const Variant *built, source->variants) {
                Variant variant = *built;
                memset(&variant.cells, 0, sizeof variant.cells);
                FOR_EACH_REF (const Cell *cell, built->cells)
                    VEC_PUSH(arena, &variant.cells, stage_as_rule(arena, cell));
                VEC_PUSH(arena, &lane.variants, variant);
            }
        }
        VEC_PUSH(arena, &plan->lanes, lane);
    }
    plan_link(plan);
    return plan;
}

ClaimJudge claim_judge(Arena *arena, const Plan *plan, const Lane *lane, const Facts *facts)
{
    const Plan *staging = staging_plan(arena, plan);
    return (ClaimJudge){.arena = arena,
                        .staging_plan = staging,
                        .plan = plan,
                        .lane = lane,
                        .published = tag_reader_new(arena, plan, facts),
                        .staged = tag_reader_new(arena, staging, facts),
                        .release_words = release_words(arena, plan)};
}

ClaimJudge claim_staging_judge(const ClaimJudge *judge)
{
    return (ClaimJudge){.arena = judge->arena,
                        .plan = judge->staging_plan,
                        .lane = plan_lane(judge->staging_plan, judge->lane->name),
                        .published = judge->staged,
                        .release_words = judge->release_words,
                        .true_plan = judge->plan,
                        .truly_published = judge->published};
}

/* Signatures and referrers, by their conventional names, and vspec's own records. */
static bool is_bookkeeping(const char *tag)
{
    const char *prefix = "sha256-";
    if (text_starts_with(tag, prefix) && strspn(tag + strlen(prefix), TEXT_HEX) == 64)
        return true;
    return tag_is_mark(tag) || text_starts_with(tag, HOLD_TAG_PREFIX);
}

/* Where matching gives up, a rule is reported with no facts. That is enough to keep a tag, and
 * never to expire one. */
static bool is_guess(const TagReading *reading)
{
    bool told =
        reading->date || reading->inputs || reading->version_text || reading->facts.answers.count;
    FOR_EACH_FACT (row)
        told = told || fact_text(&reading->facts, row);
    return !told && template_facts(&reading->rule->tag);
}

static bool is_own(const ClaimJudge *judge, const TagReading *reading, TagKind kind)
{
    return reading->variant->lane == judge->lane && reading->rule->kind == kind &&
           (kind != TAG_STAMPED || !is_guess(reading));
}

static const TagReading *first_own(const ClaimJudge *judge, const TagReadings *readings,
                                   TagKind kind)
{
    FOR_EACH_REF (const TagReading *reading, *readings)
        if (is_own(judge, reading, kind))
            return reading;
    return NULL;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* The facts beside the commit that tell one build from the next, and are held as text. */
static bool counts_builds(const FactRow *row)
{
    return row->member && (row->traits & TRAIT_STAMPS) && row->fact != FACT_COMMIT;
}

/* Tags that name different facts cannot be matched up into builds for certain, so each kind is
 * counted by itself, which never keeps less. A name that reads as several variants or branches
 * likewise competes only with names that read the same ways. */
static const char *series_of(const ClaimJudge *judge, Arena *scratch, const TagReadings *readings,
                             const TagReading *own)
{
    Strings owners = {0};
    FOR_EACH_REF (const TagReading *reading, *readings) {
        if (is_own(judge, reading, TAG_STAMPED))
            strings_add_once(scratch, &owners,
                             arena_format(scratch, "%s:%s",
                                          variant_title(scratch, reading->variant),
                                          tag_reading_line(scratch, reading)));
    }
    strings_sort(&owners);
    Buffer series = {0};
    buffer_format(&series, "%s %zu.%zu.", strings_join(scratch, &owners, ","),
                  strlen(or_empty(own->facts.commit)), strlen(or_empty(own->date)));
    FOR_EACH_FACT (row)
        if (counts_builds(row))
            buffer_add_char(&series, fact_text(&own->facts, row) ? '1' : '0');
    buffer_format(&series, "%d%d", own->version_text != NULL, own->inputs != NULL);
    return buffer_finish(&series, judge->arena);
}

static void name_build(const ClaimJudge *judge, Arena *scratch, const Reference *tag,
                       const TagReading *own, TagClaim *claim)
{
    bool named = own->facts.commit || own->date || own->version_text;
    Buffer run = {0};
    buffer_format(&run, "%s/%s/", or_empty(own->facts.commit), or_empty(own->date));
    FOR_EACH_FACT (row) {
        if (!counts_builds(row))
            continue;
        buffer_format(&run, "%s/", or_empty(fact_text(&own->facts, row)));
        named = named || fact_text(&own->facts, row);
    }
    buffer_format(&run, "%s/%s", or_empty(own->version_text), tag_reading_line(scratch, own));
    const char *text = buffer_finish(&run, named ? judge->arena : scratch);
    claim->run = named ? text : NULL;
    if (own->inputs)
        claim->build = arena_format(judge->arena, "%s/%s", text, own->inputs);
    else if (named)
        claim->build = text;
    else /* `as stamped` on a template without such facts */
        claim->build = arena_strdup(judge->arena, tag->tag);
}

/* Whether the image is stamped as this lane's, and the other rule's lane would not call it its own.
 * A reused image may have been built by any lane. */
static bool stamp_decides(const ClaimJudge *judge, const TagReading *own, const TagReading *other,
                          const Stamps *stamps)
{
    if (!stamps || stamps->inputs ||
        stamps_owner(stamps, judge->plan, own->variant) != OWNER_THIS_LANE)
        return false;
    /* A staging rule's variant is a copy, in a plan of its own. */
    Variant rival = *other->variant;
    rival.lane = plan_lane(judge->plan, rival.lane->name);
    return stamps_owner(stamps, judge->plan, &rival) == OWNER_OTHER_LANE;
}

/* A lane that may have staged it, or NULL. Staging straight to the stamped tag is no rival. */
static const Lane *staging_rival(const ClaimJudge *judge, Arena *scratch, const Reference *tag,
                                 const TagReading *own, const Stamps *stamps)
{
    if (!judge->staged)
        return NULL;
    TagReadings staged = tag_reader_read(judge->staged, scratch, tag);
    FOR_EACH_REF (const TagReading *reading, staged) {
        const Variant *variant = reading->variant;
        if (stamp_decides(judge, own, reading, stamps))
            continue;
        if (!text_equal(variant->lane->name, judge->lane->name) ||
            !text_equal(tag_reading_line(scratch, reading), tag_reading_line(scratch, own)) ||
            !text_equal(reading->facts.commit, own->facts.commit) ||
            !text_equal(variant->image, own->variant->image) ||
            !text_equal(variant->name, own->variant->name))
            return variant->lane;
    }
    return NULL;
}

static bool is_bare(Arena *scratch, const char *tag, const TagReading *own)
{
    const char *name =
        own->arch ? text_replace(scratch, tag, tag_spelling(scratch, own->arch), "") : tag;
    name += strspn(name, TAG_SEPARATORS);
    size_t length = strcspn(name, TAG_SEPARATORS);
    if (name[length + strspn(name + length, TAG_SEPARATORS)])
        return false;
    name = arena_strndup(scratch, name, length);
    return text_is_made_of(name, TEXT_DIGITS) || text_equal(name, own->inputs) ||
           (length < COMMIT_DIGITS && text_equal(name, own->facts.commit));
}

/* A stamped tag goes by its stamped rules, since `claim_doubt` weighs the others. */
static Strings branches_of(const ClaimJudge *judge, const TagReadings *readings, bool stamped)
{
    Strings branches = {0};
    FOR_EACH_REF (const TagReading *reading, *readings) {
        bool own = is_own(judge, reading, stamped ? TAG_STAMPED : TAG_MOVING);
        if (stamped && !own)
            continue;
        if (!own || !reading->facts.branch)
            return (Strings){0};
        strings_add_once(judge->arena, &branches,
                         arena_strdup(judge->arena, reading->facts.branch));
    }
    return branches;
}

static bool has_other_use(const ClaimJudge *judge, const Reference *tag)
{
    Arena scratch = {0};
    bool has = tag_reader_read(judge->truly_published, &scratch, tag).count ||
               is_cache_tag(&scratch, judge->true_plan, tag);
    arena_free(&scratch);
    return has;
}

bool claim_read(const ClaimJudge *judge, const Reference *tag, TagClaim *claim)
{
    *claim = (TagClaim){0};
    if (is_bookkeeping(tag->tag) || (judge->true_plan && has_other_use(judge, tag)))
        return false;
    Arena scratch = {0};
    TagReadings readings = tag_reader_read(judge->published, &scratch, tag);
    claim->moving = first_own(judge, &readings, TAG_MOVING) != NULL;
    const TagReading *own = first_own(judge, &readings, TAG_STAMPED);
    FOR_EACH_REF (const TagReading *reading, readings) {
        claim->per_arch |= reading->arch && reading->variant->lane == judge->lane;
        claim->disputed |= own && !is_own(judge, reading, TAG_STAMPED);
    }
    if (judge->lane->retain && judge->lane->retain->sweeps_branches)
        claim->branches = branches_of(judge, &readings, own != NULL);
    if (own) {
        claim->variant = own->variant;
        claim->rule = own->rule;
        claim->series = series_of(judge, &scratch, &readings, own);
        claim->commit = arena_strdup(judge->arena, own->facts.commit);
        claim->inputs = arena_strdup(judge->arena, own->inputs);
        claim->version = arena_strdup(judge->arena, own->version_text);
        claim->bare = is_bare(&scratch, tag->tag, own);
        claim->like_release = tag_is_like_release(judge, &scratch, tag->tag);
        claim->open = tag_reading_is_open(own) || own->inputs;
        claim->reusable = variant_is_reusable(own->variant);
        claim->disputed |= staging_rival(judge, &scratch, tag, own, NULL) != NULL;
        name_build(judge, &scratch, tag, own, claim);
    }
    arena_free(&scratch);
    return claim->moving || claim->variant;
}

bool revision_is_commit(const char *revision)
{
    return revision && strlen(revision) >= SHORTEST_HASH && text_is_made_of(revision, TEXT_HEX);
}

bool claim_names_revision(const TagClaim *claim, const Stamps *stamps)
{
    return claim->commit && stamps->revision && strlen(stamps->revision) >= SHORTEST_HASH &&
           (text_starts_with(stamps->revision, claim->commit) ||
            text_starts_with(claim->commit, stamps->revision));
}

/* Whether the image was made from what the tag names. */
static bool confirms(const TagClaim *claim, const Stamps *stamps)
{
    return (claim->inputs && text_equal(claim->inputs, stamps->inputs)) ||
           claim_names_revision(claim, stamps);
}

static bool has_version_label(Arena *scratch, const Stamps *stamps, const char *spelled)
{
    const char *label = stamps->version;
    return label && spelled && text_equal(tag_spelling(scratch, label + (*label == 'v')), spelled);
}

/* A reused image has the revision of an earlier run, and a version label may repeat the tag. */
static const char *contradicted_fact(Arena *scratch, const char *tag, const TagClaim *claim,
                                     const Stamps *stamps)
{
    if (claim->commit && !claim->reusable && revision_is_commit(stamps->revision) &&
        !claim_names_revision(claim, stamps))
        return "commit";
    if (claim->inputs && stamps->inputs && !text_equal(claim->inputs, stamps->inputs))
        return "inputs hash";
    if (claim->version && stamps->version && !has_version_label(scratch, stamps, claim->version) &&
        !has_version_label(scratch, stamps, tag + (*tag == 'v')))
        return "version";
    return NULL;
}

static const char *doubt_of_owner(const ClaimJudge *judge, Arena *scratch, const char *tag,
                                  const TagClaim *claim, const Stamps *stamps)
{
    Owner owner = stamps_owner(stamps, judge->plan, claim->variant);
    bool may_be_renamed =
        !claim->open && stamps_name_own_source(stamps, judge->plan, claim->variant);
    if (owner != OWNER_OTHER_PROJECT && !may_be_renamed &&
        stamps_name_other_spec(stamps, judge->plan))
        return arena_format(judge->arena, "its image is stamped by project %s",
                            text_printable(scratch, stamps->project, SHOWN_SOURCE_LIMIT));
    if (owner == OWNER_THIS_LANE ||
        (owner == OWNER_OTHER_LANE && claim->reusable && stamps->inputs))
        return NULL;
    if (owner == OWNER_OTHER_LANE)
        return arena_format(judge->arena, "its image is stamped by lane %s", stamps->lane);
    if (owner == OWNER_OTHER_PROJECT)
        return arena_format(judge->arena, "its image is from another project, %s",
                            text_printable(scratch, stamps->source, SHOWN_SOURCE_LIMIT));
    const char *fact = contradicted_fact(scratch, tag, claim, stamps);
    if (fact)
        return arena_format(judge->arena, "its image has no stamp, and is labelled with another %s",
                            fact);
    if (claim->bare && !confirms(claim, stamps))
        return "its image has no stamp, and anybody might choose such a name";
    return NULL;
}

static bool is_ruled_out(const ClaimJudge *judge, Arena *scratch, const TagReading *rival,
                         const TagReading *own, const TagClaim *claim, const Stamps *stamps)
{
    if (!stamps)
        return false;
    if (rival->version_text && !rival->facts.version && rival->if_labelled)
        return !tag_reading_version(scratch, rival, stamps->version);
    /* A release that was made from one of this lane's images has inherited its stamp. */
    if (stamp_decides(judge, own, rival, stamps))
        return !has_version_label(scratch, stamps, rival->version_text);
    /* Free text matches nearly anything, but a branch is not named after the commit that it will
     * one day point at. */
    return tag_reading_is_open(rival) && rival->rule->kind == TAG_MOVING && confirms(claim, stamps);
}

static const char *doubt_of_rivals(const ClaimJudge *judge, Arena *scratch, const Reference *tag,
                                   const TagClaim *claim, const Stamps *stamps)
{
    TagReadings readings = tag_reader_read(judge->published, scratch, tag);
    const TagReading *own = first_own(judge, &readings, TAG_STAMPED);
    const Lane *stager = own ? staging_rival(judge, scratch, tag, own, stamps) : NULL;
    if (stager)
        return arena_format(judge->arena, "lane %s could have staged it", stager->name);
    FOR_EACH_REF (const TagReading *rival, readings)
        if (own && !is_own(judge, rival, TAG_STAMPED) &&
            !is_ruled_out(judge, scratch, rival, own, claim, stamps))
            return arena_format(judge->arena, "\"%s\" of lane %s could have written it too",
                                template_source(scratch, &rival->rule->tag),
                                rival->variant->lane->name);
    return NULL;
}

const char *claim_doubt(const ClaimJudge *judge, const Reference *tag, const TagClaim *claim,
                        const SeenImage *image)
{
    if (image->is_no_image)
        return "it holds no image that vspec can read";
    Arena scratch = {0};
    const char *doubt =
        image->stamps ? doubt_of_owner(judge, &scratch, tag->tag, claim, image->stamps) : NULL;
    if (!doubt && claim->disputed)
        doubt = doubt_of_rivals(judge, &scratch, tag, claim, image->stamps);
    if (!doubt && image->stamps)
        doubt = claim_doubt_of_release(judge, &scratch, tag->tag, claim, image->stamps);
    arena_free(&scratch);
    return doubt;
}
