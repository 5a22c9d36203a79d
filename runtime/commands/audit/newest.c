/* The newest release is the highest that a moving tag holds, or a stamped one above that. A name
 * alone counts only where no moving tag tells more, as for publish. */
#include "runtime/commands/audit/survey.h"

static void raise_to(const Version **highest, const Version *version)
{
    if (version && (!*highest || version_compare(version, *highest) > 0))
        *highest = version;
}

/* A rollback that was interrupted has marked only some of the repositories. */
static bool is_withdrawn_anywhere(const History *history, const Version *version)
{
    FOR_EACH (const Catalog *catalog, history->catalogs)
        if (marks_say_withdrawn(catalog->marks, version))
            return true;
    return false;
}

/* Its release has an earlier template and no stamp, so there is nothing to check it by. */
static bool is_unstamped_series_tag(const Catalog *catalog, const Release *release)
{
    return release && !release_stamps(catalog, release).lane &&
           release_is_series_tag(catalog, release);
}

static void note_holding(History *history, const Target *target, Newest *newest)
{
    const Plan *plan = history->run->plan;
    Error ignored;
    Catalog *catalog = history_catalog(history, &target->reference, &ignored);
    if (!catalog)
        return;
    const Inspection *sample = history_look(catalog, target->reference.tag, INSPECT_CONFIGS);
    Holding holding = holding_of((MovingTag){catalog, target->variant, target->reference.tag},
                                 sample, catalog, NULL);
    bool ours = holding.beside ||
                (!holding.stamps.inputs && holding_is_of_line(&holding, plan, target->variant));
    if (!holding.version || !ours)
        return;
    /* Two lanes may share the tag, and the other may have had another name. */
    const Lane *lane = history->run->lane;
    bool in_line = !holding.stamps.lane || text_equal(holding.stamps.lane, lane->name) ||
                   lane_may_release(lane, holding.version);
    if (!in_line || (!holding.stamps.lane && is_unstamped_series_tag(catalog, holding.beside)) ||
        history_is_withdrawn(catalog, holding.version) ||
        is_withdrawn_anywhere(history, holding.version))
        return;
    raise_to(&newest->highest, holding.version);
    if (holding.version->stage != VERSION_PRERELEASE)
        raise_to(&newest->stable, holding.version);
}

/* The moving tags whose names are the same at every version. */
static void note_fixed_tags(History *history, const Variant *variant, Newest *newest)
{
    Facts facts = history->run->facts;
    facts.version = NULL;
    facts.absent &= ~(FactSet)FACT_VERSION;
    Outputs outputs = {0};
    outputs_of_variant(history->arena, variant, &(OutputScope){.facts = &facts, .sketch = true},
                       &outputs);
    Error ignored;
    FOR_EACH_REF (const Target *target, outputs.published)
        if (target->kind == TAG_MOVING &&
            !(template_facts(&target->rule->tag) & ~(FactSet)FACT_ANSWERS) &&
            tag_check(target->reference.tag, &ignored))
            note_holding(history, target, newest);
}

static const Version *highest_of(History *history, ReleaseQuery query)
{
    const Version *highest = NULL;
    for (size_t i = 0; i < history->catalogs.count; i++) {
        const Catalog *catalog = history->catalogs.items[i];
        ReleaseQuery here = query;
        const Release *release;
        while ((release = release_find(catalog, &here)) != NULL &&
               is_withdrawn_anywhere(history, release->version))
            here.below = release->version;
        if (is_unstamped_series_tag(catalog, release))
            continue;
        raise_to(&highest, release ? release_version(catalog, release) : NULL);
    }
    return highest;
}

static void note_pinned_tags(History *history, const Lane *lane, Newest *newest)
{
    size_t unanswered = history->unanswered;
    ReleaseQuery stable = {lane, .above = newest->stable, .no_prerelease = true,
                           .at_a_glance = !newest->stable, .least = PROOF_STAMPED};
    raise_to(&newest->stable, highest_of(history, stable));
    if (history->unanswered != unanswered)
        return;
    if (!newest->stable)
        newest->stable = highest_of(
            history, (ReleaseQuery){lane, .no_prerelease = true, .least = PROOF_FOREIGN});
    else
        newest->doubted =
            highest_of(history, (ReleaseQuery){lane, .above = newest->stable, .no_prerelease = true,
                                               .at_a_glance = true, .least = PROOF_UNPROVEN});
    raise_to(&newest->highest, newest->stable);
    if (history->unanswered != unanswered)
        return;
    ReleaseQuery any = {lane, .above = newest->highest,
                        .least = newest->doubted ? PROOF_STAMPED : PROOF_UNPROVEN};
    const Version *higher = highest_of(history, any);
    /* An unproven name that lay too deep for the glance above, or only reads as a prerelease. */
    if (higher && newest->stable && !newest->doubted &&
        (higher->stage != VERSION_PRERELEASE || version_has_odd_ending(higher))) {
        any.least = PROOF_STAMPED;
        const Version *stamped = highest_of(history, any);
        if (!stamped || version_compare(stamped, higher) < 0)
            newest->doubted = higher;
        higher = stamped;
    }
    raise_to(&newest->highest, higher);
}

Newest newest_releases(History *history)
{
    const Run *run = history->run;
    Newest newest = {0};
    size_t unanswered = history->unanswered;
    FOR_EACH_REF (const Variant *variant, run->lane->variants)
        if (run_selects_variant(run, variant))
            note_fixed_tags(history, variant, &newest);
    if (history->unanswered == unanswered)
        note_pinned_tags(history, run->lane, &newest);
    if (history->unanswered == unanswered && !newest.highest && lane_follows_releases(run->lane))
        note_pinned_tags(history, lane_followed(run->plan, run->lane), &newest);
    if (history->unanswered == unanswered && !newest.highest && run->lane->rebuild)
        note_pinned_tags(history, lane_of_releases(run->plan, run->lane), &newest);
    return newest;
}
