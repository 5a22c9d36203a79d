/* What the project's git tags say, where an image's stamps do not tell its release. */
#include "runtime/release/evidence.h"
#include "runtime/run/git.h"

static const TextPairs *all_tags(History *history)
{
    TextPairs *tags = table_get(&history->git_answers, "tags");
    if (!tags) {
        tags = ARENA_NEW(history->arena, TextPairs);
        *tags = git_all_tags(history->arena, history->run->root);
        table_put(history->arena, &history->git_answers, "tags", tags);
    }
    return tags;
}

bool release_has_git_tag(History *history, const Release *release)
{
    const TextPairs *tags = all_tags(history);
    FOR_EACH_REF (const TextPair *tag, *tags)
        if (git_tag_names(history->run, release->variant->lane, tag->key, release->version))
            return true;
    return false;
}

Versions versions_of_promoted_commit(History *history, const Lane *lane, const Stamps *stamps)
{
    Versions versions = {0};
    if (!lane->by_commit || !stamps->lane || stamps->inputs)
        return versions;
    const TextPairs *tags = all_tags(history);
    FOR_EACH_REF (const TextPair *tag, *tags) {
        Error ignored;
        const Version *version = text_equal(tag->text, stamps->revision)
                                     ? version_parse(history->arena, history->run->plan->versions,
                                                     lane_version_in(lane, tag->key), &ignored)
                                     : NULL;
        if (version && git_tag_names(history->run, lane, tag->key, version))
            VEC_PUSH(history->arena, &versions, version);
    }
    return versions;
}
