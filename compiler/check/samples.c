#include "compiler/check/samples.h"

#include <string.h>

#include "common/pattern.h"
#include "compiler/check/checks.h"

enum {
    CASES_LIMIT = 12 /* of each kind: branches, major versions, prerelease words */
};

/* What the conditions of a lane tell apart. */
typedef struct {
    Arena *arena;
    Strings branches;
    Strings majors;
    Strings words;
    TextPairs answers;
    bool shortened; /* a tag spells only the first numbers of the version */
} Cases;

typedef struct {
    const Version *version;
    const Version *twin;
    bool unusual;
} VersionSample;

typedef VEC(VersionSample) VersionSamples;

static void add_case(Arena *arena, Strings *cases, const char *text)
{
    if (*text && cases->count < CASES_LIMIT)
        strings_add_once(arena, cases, text);
}

static void add_answer(Cases *cases, const char *input, const char *text)
{
    FOR_EACH (TextPair answer, cases->answers)
        if (text_equal(answer.key, input) && text_equal(answer.text, text))
            return;
    if (*text && cases->answers.count < CASES_LIMIT)
        VEC_PUSH(cases->arena, &cases->answers, (TextPair){input, text});
}

static void gather_cases(Cases *cases, const Condition *condition)
{
    if (!condition)
        return;
    FOR_EACH (const Condition *operand, condition->operands)
        gather_cases(cases, operand);
    ConditionKind kind = condition->kind;

    Strings *list = kind == CONDITION_PRE     ? &cases->words
                    : kind == CONDITION_MAJOR ? &cases->majors
                                              : &cases->branches;
    FOR_EACH (const char *value, condition->values)
        if (kind == CONDITION_ANSWER)
            add_answer(cases, condition->input, value);
        else if (kind != CONDITION_REGISTRY)
            add_case(cases->arena, list, value);
}

static size_t matching_cost(const Strings *patterns, const char *text)
{
    size_t length = 0;
    FOR_EACH (const char *pattern, *patterns)
        length += strlen(pattern);
    return 2 * patterns->count + length * (text ? strlen(text) : 0) / 16;
}

size_t sample_cost(const Condition *condition, const char *branch)
{
    if (!condition)
        return 0;
    size_t cost = matching_cost(&condition->values, branch);
    FOR_EACH (const Condition *operand, condition->operands)
        cost += 1 + sample_cost(operand, branch);
    return cost;
}

static const char *overlap(Compiler *compiler, Arena *arena, const char *left, const char *right,
                           const Strings *except, Span span)
{
    size_t pairs = (strlen(left) + 1) * (strlen(right) + 1);
    const char *example =
        compiler_spend(compiler, span, 4 + pairs) ? overlap_example(arena, left, right) : NULL;
    if (!example || !compiler_spend(compiler, span, matching_cost(except, example)) ||
        !patterns_match(except, example))
        return example;
    return overlap_example_except(compiler, arena, left, right, except, span);
}

const char *sample_of_both(Compiler *compiler, Arena *arena, const Strings *left,
                           const Strings *right, const Strings *except, Span span)
{
    for (size_t i = 0; !i || (i < left->count && !compiler->stopped); i++) {
        for (size_t j = 0; !j || (j < right->count && !compiler->stopped); j++) {
            const char *example = overlap(compiler, arena, left->count ? left->items[i] : "**",
                                          right->count ? right->items[j] : "**", except, span);
            if (example)
                return example;
        }
    }
    return NULL;
}

const char *sample_fill_stars(Arena *arena, const char *pattern, const char *filling)
{
    return text_replace(arena, text_replace(arena, pattern, "**", "*"), "*", filling);
}

static void add_branch(Compiler *compiler, Arena *arena, const Trigger *push, Strings *branches,
                       const char *branch)
{
    if (!branch || !compiler_spend(compiler, push->span,
                                   8 + matching_cost(&push->branches, branch) +
                                       matching_cost(&push->except, branch)))
        return;
    if (trigger_admits(push, branch))
        strings_add_once(arena, branches, branch);
}

static void add_matches(Compiler *compiler, Arena *arena, const Trigger *push, Strings *branches,
                        const char *pattern)
{
    add_branch(compiler, arena, push, branches, sample_fill_stars(arena, pattern, "a"));
    add_branch(compiler, arena, push, branches, sample_fill_stars(arena, pattern, "b"));
}

static Strings branches_for(Compiler *compiler, Arena *arena, const Trigger *push,
                            const Strings *tested)
{
    Strings branches = {0};
    add_branch(compiler, arena, push, &branches, compiler->plan->default_branch);
    if (!push->branches.count)
        add_matches(compiler, arena, push, &branches, "topic-*");
    for (size_t i = 0; i < push->branches.count && i < CASES_LIMIT; i++)
        add_matches(compiler, arena, push, &branches, push->branches.items[i]);
    FOR_EACH_REF (const char **pattern, *tested) {
        add_matches(compiler, arena, push, &branches, *pattern);
        Strings one = {pattern, 1, 1};
        add_branch(
            compiler, arena, push, &branches,
            sample_of_both(compiler, arena, &push->branches, &one, &push->except, push->span));
    }
    return branches;
}

Strings sample_branches(Compiler *compiler, Arena *arena, const Trigger *push,
                        const Condition *condition)
{
    Cases cases = {.arena = arena};
    gather_cases(&cases, condition);
    return branches_for(compiler, arena, push, &cases.branches);
}

bool sample_lane_admits(Arena *arena, const Lane *lane, const char *version)
{
    return !lane_has_git_tags(lane) || lane->version_command ||
           lane_trigger(lane, TRIGGER_MANUAL) || lane_trigger(lane, TRIGGER_CALL) ||
           lane_trigger_for(lane, lane_git_tag_for(arena, lane, version));
}

static VersionSample make_version(Arena *arena, const Plan *plan, const char *major,
                                  const char *suffix, bool unusual)
{
    Error ignored;
    const char *text = arena_format(arena, "%s.2.3%s", major ? major : "1", suffix);
    const char *twin = arena_format(arena, "%s.58.69%s", major ? major : "47", suffix);
    return (VersionSample){version_parse(arena, plan->versions, text, &ignored),
                           version_parse(arena, plan->versions, twin, &ignored), unusual};
}

static const char *stage_suffix(VersionScheme scheme, VersionStage stage)
{
    if (stage == VERSION_FINAL)
        return "";
    if (scheme == SCHEME_PEP440)
        return stage == VERSION_POST ? ".post1" : "rc1";
    return scheme != SCHEME_PLAIN && stage == VERSION_PRERELEASE ? "-rc.1" : NULL;
}

const Version *sample_version(Arena *arena, const Plan *plan, const Lane *lane, VersionStage stage)
{
    const char *suffix = stage_suffix(plan->versions, stage);
    const Version *version = suffix ? make_version(arena, plan, NULL, suffix, false).version : NULL;
    return version && sample_lane_admits(arena, lane, version->text) ? version : NULL;
}

static void add_version(Arena *arena, VersionSamples *versions, VersionSample sample)
{
    if (sample.version && sample.twin)
        VEC_PUSH(arena, versions, sample);
}

/* A variant named `beta` gives 1.2.3 the tag that the version 1.2.3-beta has. */
static void add_variant_versions(const Compiler *compiler, Arena *arena, const Lane *lane,
                                 VersionSamples *versions)
{
    const Scopes *variants = &compiler->variants.list;
    size_t most = versions->count + CASES_LIMIT;
    for (size_t i = 0; i < variants->count && versions->count < most; i++) {
        const char *name = variants->items[i]->name;
        FOR_EACH (const char *word, version_prerelease_words) {
            const char *rest = text_starts_with(name, word) ? name + strlen(word) : NULL;
            if (!rest || rest[strspn(rest, TEXT_DIGITS ".")])
                continue;
            const char *suffix = arena_format(arena, "-%s", name);
            VersionSample sample = make_version(arena, compiler->plan, NULL, suffix, true);
            if (sample.version && sample_lane_admits(arena, lane, sample.version->text))
                add_version(arena, versions, sample);
        }
    }
}

static VersionSamples versions_for(const Compiler *compiler, const Lane *lane, const Cases *cases)
{
    Arena *arena = cases->arena;
    const Plan *plan = compiler->plan;
    VersionSamples versions = {0};
    VEC_PUSH(arena, &versions, make_version(arena, plan, NULL, "", false));
    for (int stage = VERSION_POST; stage <= VERSION_PRERELEASE; stage++) {
        const char *suffix = stage_suffix(plan->versions, (VersionStage)stage);
        if (suffix)
            add_version(arena, &versions, make_version(arena, plan, NULL, suffix, false));
    }
    FOR_EACH (const char *major, cases->majors)
        add_version(arena, &versions, make_version(arena, plan, major, "", true));
    FOR_EACH (const char *word, cases->words) {
        const char *suffix = arena_format(arena, "-%s.1", word);
        if (plan->versions != SCHEME_PLAIN)
            add_version(arena, &versions, make_version(arena, plan, NULL, suffix, true));
    }
    if (plan->versions != SCHEME_PEP440)
        add_variant_versions(compiler, arena, lane, &versions);
    /* Only where a pattern can rule it out, since the warning could not be answered elsewhere. */
    if (cases->shortened && lane->triggers.count == 1 && lane_trigger(lane, TRIGGER_TAG) &&
        sample_lane_admits(arena, lane, "1.2")) {
        Error ignored;
        const Version *brief = version_parse(arena, plan->versions, "1.2", &ignored);
        add_version(arena, &versions, (VersionSample){brief, brief, true});
    }
    return versions;
}

/* `usual` has the lane's own facts, and the usual answers. */
static Sample make_sample(Arena *arena, const Lane *lane, const Sample *usual,
                          const VersionSample *version, const char *branch, FactSet given)
{
    Sample sample = *usual;
    sample.facts.branch = sample.twin.branch = given & FACT_BRANCH ? branch : NULL;
    sample.facts.absent = sample.twin.absent = ~given;
    sample.facts.date = 1769817600; /* 2026-01-31 */
    facts_make_up(&sample.facts, given, 0);
    facts_make_up(&sample.twin, given, 1);
    sample.twin.date = 1826064000; /* 2027-11-13 */
    if (given & FACT_VERSION) {
        sample.facts.version = version->version;
        sample.twin.version = version->twin;
        sample.unusual = version->unusual;
    }
    if (given & FACT_GIT_TAG) {
        sample.facts.git_tag = lane_git_tag_for(arena, lane, version->version->text);
        sample.twin.git_tag = lane_git_tag_for(arena, lane, version->twin->text);
    }
    return sample;
}

static Sample usual_answers(Arena *arena, const Lane *lane)
{
    Sample sample = {.facts = lane_default_facts(arena, lane)};
    sample.facts.answers = (TextPairs){0};
    sample.twin = sample.facts;
    FOR_EACH_REF (const LaneInput *input, lane->inputs) {
        VEC_PUSH(arena, &sample.facts.answers, (TextPair){input->name, input_sample(input)});
        bool is_declared = input->fallback || input->choices.count;
        VEC_PUSH(arena, &sample.twin.answers,
                 (TextPair){input->name, is_declared ? input_sample(input) : "another"});
    }
    return sample;
}

/* One input at a time takes each answer that a condition tests, and then its choices. */
static void add_other_answers(Cases *cases, const Lane *lane, const Sample *usual, Samples *samples)
{
    Arena *arena = cases->arena;
    size_t count = samples->count;
    FOR_EACH_REF (const LaneInput *input, lane->inputs)
        FOR_EACH (const char *choice, input->choices)
            add_answer(cases, input->name, choice);
    FOR_EACH (TextPair answer, cases->answers) {
        if (text_equal(facts_answer(&usual->facts, answer.key), answer.text))
            continue;
        Sample other = *usual;
        facts_set_answer(arena, &other.facts, answer.key, answer.text);
        facts_set_answer(arena, &other.twin, answer.key, answer.text);
        for (size_t i = 0; i < count; i++) {
            Sample sample = samples->items[i];
            sample.facts.answers = other.facts.answers;
            sample.twin.answers = other.twin.answers;
            VEC_PUSH(arena, samples, sample);
        }
    }
}

static FactSet gather_lane(Cases *cases, const Lane *lane)
{
    FactSet used = 0;
    FOR_EACH_REF (const Variant *variant, lane->variants) {
        FOR_EACH_REF (const Cell *cell, variant->cells) {
            used |= template_facts(&cell->stage);
            FOR_EACH_REF (const Template *template, cell->publish)
                used |= template_facts(template);
            FOR_EACH_REF (const TagRule *rule, cell->tags) {
                used |= template_facts(&rule->tag) | condition_facts(rule->condition);
                cases->shortened |= template_has(&rule->tag, PART_MINOR);
                gather_cases(cases, rule->condition);
            }
        }
    }
    return used;
}

Samples samples_of_lane(Compiler *compiler, Arena *arena, const Lane *lane)
{
    Cases cases = {.arena = arena};
    FactSet used = gather_lane(&cases, lane);
    VersionSamples versions = versions_for(compiler, lane, &cases);
    Sample usual = usual_answers(arena, lane);
    Samples samples = {0};
    Table seen = {0};
    FOR_EACH_REF (const Trigger *trigger, lane->triggers) {
        FactSet given = trigger_facts(lane, trigger->kind);
        FactSet varied = given & used;
        Strings branches = {0};
        if (trigger->kind == TRIGGER_PUSH && (varied & FACT_BRANCH))
            branches = branches_for(compiler, arena, trigger, &cases.branches);
        if (!branches.count)
            strings_push(arena, &branches,
                         trigger->kind == TRIGGER_PULL_REQUEST ? "topic"
                                                               : compiler->plan->default_branch);
        for (size_t j = 0; j < (varied & (FACT_VERSION | FACT_GIT_TAG) ? versions.count : 1); j++)
            FOR_EACH (const char *branch, branches)
                if (table_add(arena, &seen, arena_format(arena, "%u %zu %s", varied, j, branch)))
                    VEC_PUSH(arena, &samples,
                             make_sample(arena, lane, &usual, &versions.items[j], branch, given));
    }
    if (used & FACT_ANSWERS)
        add_other_answers(&cases, lane, &usual, &samples);
    return samples;
}
