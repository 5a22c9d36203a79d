#include "compiler/check/lookalikes.h"

#include <string.h>

/* Reading a name back may try every rule, so the first names of a large spec stand for the rest. */
enum {
    READER_RULE_LIMIT = 20000,
    READING_LIMIT = 500000, /* names times rules */
    NAMES_PER_RULE = 64
};

typedef struct Lookalike {
    Reference reference;
    const TagRule *rule;
    const Lane *lane;
} Lookalike;

static size_t *count_of(Lookalikes *lookalikes, const Target *target)
{
    Arena scratch = {0};
    const char *key =
        arena_format(&scratch, "%u %s", target->rule->span.start, target->variant->lane->name);
    size_t *count = table_get(&lookalikes->counts, key);
    if (!count) {
        count = ARENA_NEW(&lookalikes->arena, size_t);
        table_put(&lookalikes->arena, &lookalikes->counts, arena_strdup(&lookalikes->arena, key),
                  count);
    }
    arena_free(&scratch);
    return count;
}

static void add_name(Lookalikes *lookalikes, const Target *target, const Facts *facts)
{
    Arena *arena = &lookalikes->arena;
    Error ignored;
    TemplateScope scope = {facts, target->per_arch ? target->cells.items[0]->arch : NULL, NULL};
    const char *text = template_fill(arena, &target->rule->tag, &scope, &ignored);
    if (!text || !strpbrk(text, TEXT_DIGITS))
        return;
    Reference reference = {.host = arena_strdup(arena, target->reference.host),
                           .repository = arena_strdup(arena, target->reference.repository),
                           .tag = tag_spelling(arena, text)};
    if (table_add(arena, &lookalikes->seen, reference_text(arena, &reference)))
        VEC_PUSH(arena, &lookalikes->names,
                 (Lookalike){reference, target->rule, target->variant->lane});
}

/* Samples spell a star with a letter, but `2.*` also takes the branch 2.1.0. */
static void add_numbered_branches(Lookalikes *lookalikes, const Target *target, Facts facts)
{
    static const char *const fillings[] = {"1.2.3", "2.3", "3"};
    const Trigger *push = lane_trigger(target->variant->lane, TRIGGER_PUSH);
    for (size_t i = 0; push && i < push->branches.count && i < NAMES_PER_RULE; i++) {
        for (size_t j = 0; j < COUNT_OF(fillings); j++) {
            facts.branch =
                text_replace(&lookalikes->arena, push->branches.items[i], "*", fillings[j]);
            if (condition_evaluate(target->rule->condition, &facts, target->reference.host) ==
                TRUTH_YES)
                add_name(lookalikes, target, &facts);
        }
    }
}

/* A hash may be all digits, but no release will be named just so. */
static bool names_a_hash(const Template *tag)
{
    return template_has(tag, PART_COMMIT) || template_has(tag, PART_INPUTS);
}

void lookalikes_enter(Lookalikes *lookalikes, const Sample *sample, const Outputs *outputs)
{
    size_t rules = lookalikes->compiler->tag_rules;
    if (sample->unusual || rules > READER_RULE_LIMIT)
        return;
    lookalikes->facts = lookalikes->facts ? lookalikes->facts : &sample->facts;
    Facts late = sample->facts;
    late.date = 1792059010; /* 2026-10-15 10:10:10; no version has a leading zero */
    FOR_EACH_REF (const Target *target, outputs->published) {
        const Template *tag = &target->rule->tag;
        if (target->kind == TAG_PINNED || names_a_hash(tag) ||
            lookalikes->names.count * rules > READING_LIMIT ||
            ++*count_of(lookalikes, target) > NAMES_PER_RULE)
            continue;
        add_name(lookalikes, target, &late);
        if (template_has(tag, PART_BRANCH))
            add_numbered_branches(lookalikes, target, late);
    }
}

/* Many schemes take nearly any text as a prerelease, so only the usual words count. A series such
 * as 1.2 counts only where a pattern can rule it out, since the warning could not be answered
 * elsewhere. */
static bool may_be_released(Arena *arena, const Lookalike *name, const TagReading *reading)
{
    const Version *version = reading->facts.version;
    const Lane *lane = reading->variant->lane;
    if (!reading->version_text)
        return true;
    if (!version || !sample_lane_admits(arena, lane, version->text) ||
        (version->stage == VERSION_PRERELEASE && !version_is_usual_prerelease(version)))
        return false;
    bool is_series = template_facts(&name->rule->tag) == FACT_VERSION && version->release.count < 3;
    return !is_series || (lane->triggers.count == 1 && lane_trigger(lane, TRIGGER_TAG));
}

static void warn(Compiler *compiler, Arena *arena, const Lookalike *name, const TagReading *reading)
{
    const Version *version = reading->facts.version;
    Diagnostic *warning = compiler_warning(
        compiler, name->rule->span,
        "lane `%s` could write `%s`, which is also the pinned tag of %slane `%s`", name->lane->name,
        name->reference.tag, version ? arena_format(arena, "version %s in ", version->text) : "",
        reading->variant->lane->name);
    diagnostic_other(warning, reading->rule->span, "the pinned tag is written here");
    if (version && version->release.count < 3 && lane_trigger(reading->variant->lane, TRIGGER_TAG))
        diagnostic_help(warning, "set the tags apart with a prefix; or, if versions always have "
                                 "three numbers, say so: `patterns = [\"v*.*.*\"]`");
    else
        diagnostic_help(warning, "only one of them could have the name; set them apart with a "
                                 "prefix, as in \"nightly-{date}\" or \"v{version}\"");
}

/* The ledger tells of two runs of one lane at the pinned rule. */
static bool is_told(const Compiler *compiler, const Lookalike *name, const TagReading *reading)
{
    return diagnostics_has(compiler->diagnostics, name->rule->span) ||
           (reading->variant->lane == name->lane &&
            diagnostics_has(compiler->diagnostics, reading->rule->span));
}

void lookalikes_close(Lookalikes *lookalikes)
{
    Compiler *compiler = lookalikes->compiler;
    const TagReader *reader =
        lookalikes->names.count && !compiler->diagnostics->errors
            ? tag_reader_new(&lookalikes->arena, compiler->plan, lookalikes->facts)
            : NULL;
    FOR_EACH_REF (const Lookalike *name, lookalikes->names) {
        Arena scratch = {0};
        TagReadings readings =
            reader ? tag_reader_read(reader, &scratch, &name->reference) : (TagReadings){0};
        FOR_EACH_REF (const TagReading *reading, readings)
            if (reading->rule->kind == TAG_PINNED && !tag_reading_is_open(reading) &&
                may_be_released(&scratch, name, reading) && !is_told(compiler, name, reading))
                warn(compiler, &scratch, name, reading);
        arena_free(&scratch);
    }
    arena_free(&lookalikes->arena);
}
