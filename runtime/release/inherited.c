/* An image from before vspec may have its base's source label, and then looks like another
 * project's. But a base passes its label to a whole run of releases, and a stranger comes alone. */
#include "runtime/release/evidence.h"

static bool has_inherited(const Inspection *sample, const char *source)
{
    Stamps stamps = inspection_stamps(sample);
    return !stamps.lane && text_equal(stamps.source, source);
}

static bool moving_tags_have(const Catalog *catalog, const Release *release, const char *source)
{
    Error ignored;
    const Version *final =
        version_parse(catalog->arena, release->version->scheme, release->version->core, &ignored);
    const Variant *own = release->variant;
    bool found = false;
    FOR_EACH_REF (const Lane *lane, catalog->plan->lanes) {
        const Variant *variant =
            final && lane_has_version(lane) ? lane_variant(lane, own->image, own->name) : NULL;
        Targets targets = variant ? catalog_targets(catalog, variant, final) : (Targets){0};
        FOR_EACH_REF (const Target *target, targets)
            if (target->kind == TAG_MOVING && target_follows_version(target))
                found |= has_inherited(history_look(catalog, target->reference.tag, INSPECT_SAMPLE),
                                       source);
    }
    return found;
}

/* The variant's next release on either side. */
static bool neighbours_have(const Catalog *catalog, const Release *release, const char *source)
{
    const Release *above = NULL;
    const Release *below = NULL;
    FOR_EACH (const Release *other, catalog->releases) {
        if (other->variant != release->variant || other->by_label || other->ambiguous)
            continue;
        int order = version_compare(other->version, release->version);
        if (order > 0)
            above = other;
        if (order < 0) {
            below = other;
            break;
        }
    }
    bool found = above && has_inherited(release_sample(catalog, above), source);
    return (below && has_inherited(release_sample(catalog, below), source)) || found;
}

bool release_inherited_source(const Catalog *catalog, const Release *release, const char *source)
{
    History *history = catalog->history;
    const char *key =
        arena_format(history->arena, "inherited in %s %s", catalog->repository->name, source);
    if (table_get(&history->conclusions, key))
        return true;
    size_t unanswered = history->unanswered;
    bool inherited = moving_tags_have(catalog, release, source) ||
                     neighbours_have(catalog, release, source) ||
                     (history->unanswered == unanswered && release_has_git_tag(history, release));
    if (inherited)
        table_add(history->arena, &history->conclusions, key);
    return inherited;
}
