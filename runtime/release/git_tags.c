/* What the project's git tags say, where an image's stamps do not tell its release. Origin is asked
 * only for what the checkout lacks. */
#include "runtime/release/evidence.h"
#include "runtime/run/git.h"

/* The git tags that one lane would take a version from. */
typedef struct {
    Table versions;
    Table by_commit; /* to Versions */
} ReleaseTags;

static void add_tag(History *history, const Lane *lane, TextPair tag, ReleaseTags *known)
{
    Arena *arena = history->arena;
    Error ignored;
    const Version *version = version_parse(arena, history->run->plan->versions,
                                           lane_version_in(lane, tag.key), &ignored);
    if (!version || !git_tag_names(history->run, lane, tag.key, version))
        return;
    table_add(arena, &known->versions, version->text);
    Versions *versions = table_get(&known->by_commit, tag.text);
    if (!versions) {
        versions = ARENA_NEW(arena, Versions);
        table_put(arena, &known->by_commit, tag.text, versions);
    }
    VEC_PUSH(arena, versions, version);
}

static const ReleaseTags *release_tags(History *history, const Lane *lane, bool of_origin)
{
    Arena *arena = history->arena;
    const char *key = arena_format(arena, "tags of %s %d", lane->name, of_origin);
    ReleaseTags *known = table_get(&history->git_answers, key);
    if (known)
        return known;
    known = ARENA_NEW(arena, ReleaseTags);
    table_put(arena, &history->git_answers, key, known);
    TextPairs tags = (of_origin ? git_all_tags : git_own_tags)(arena, history->run->root);
    FOR_EACH (TextPair tag, tags)
        add_tag(history, lane, tag, known);
    return known;
}

bool release_has_git_tag(History *history, const Release *release)
{
    const Lane *lane = release->variant->lane;
    const char *version = release->version->text;
    return table_get(&release_tags(history, lane, false)->versions, version) ||
           table_get(&release_tags(history, lane, true)->versions, version);
}

Versions versions_of_promoted_commit(History *history, const Lane *lane, const Stamps *stamps)
{
    const Versions *versions = NULL;
    if (lane && lane->by_commit && stamps->lane && stamps->revision && !stamps->inputs)
        for (int of_origin = 0; !versions && of_origin < 2; of_origin++)
            versions =
                table_get(&release_tags(history, lane, of_origin)->by_commit, stamps->revision);
    return versions ? *versions : (Versions){0};
}
