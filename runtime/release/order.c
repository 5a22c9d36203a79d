/* The order of builds. Versions have theirs in plan/version.h. */
#include "runtime/release/evidence.h"
#include "runtime/run/git.h"

enum {
    BUILDS_COMPARED_LIMIT = 50
};

typedef struct {
    BuildOrder order;
    const char *doubt;
} CommitOrder;

static BuildOrder order_of_times(int64_t left, int64_t right)
{
    if (!left || !right || left == right)
        return BUILD_LEVEL;
    return left < right ? BUILD_EARLIER : BUILD_LATER;
}

static bool ask_git(const History *history, Stamps left, Stamps right, BuildOrder *order,
                    Error *error)
{
    Arena *arena = history->arena;
    const char *root = history->run->root;
    if ((!left.commit_time &&
         !git_commit_time(arena, root, left.revision, &left.commit_time, error)) ||
        (!right.commit_time &&
         !git_commit_time(arena, root, right.revision, &right.commit_time, error)))
        return false;
    *order = order_of_times(left.commit_time, right.commit_time);
    if (*order != BUILD_LEVEL)
        return true;

    bool earlier, later;
    if (!git_is_ancestor(arena, root, left.revision, right.revision, &earlier, error) ||
        !git_is_ancestor(arena, root, right.revision, left.revision, &later, error))
        return false;
    *order = earlier ? BUILD_EARLIER : BUILD_LATER;
    return earlier || later ||
           FAIL(error, "they are of one second, and neither descends from the other here");
}

static const CommitOrder *order_of_commits(History *history, const Stamps *left,
                                           const Stamps *right)
{
    Arena *arena = history->arena;
    const char *pair =
        arena_format(arena, "%s and %s", text_printable(arena, left->revision, COMMIT_DIGITS),
                     text_printable(arena, right->revision, COMMIT_DIGITS));
    CommitOrder *known = table_get(&history->git_answers, pair);
    if (known)
        return known;
    known = ARENA_NEW(arena, CommitOrder);
    table_put(arena, &history->git_answers, pair, known);
    Error error;
    if (!ask_git(history, *left, *right, &known->order, &error))
        *known = (CommitOrder){BUILD_LEVEL,
                               arena_format(arena, "the order of commits %s cannot be found: %s",
                                            pair, error.message)};
    return known;
}

BuildOrder build_order(History *history, const Stamps *left, const Stamps *right,
                       const char **doubt)
{
    BuildOrder order = BUILD_LEVEL;
    if (!text_equal(left->revision, right->revision)) {
        order = order_of_times(left->commit_time, right->commit_time);
        if (order == BUILD_LEVEL && left->revision && right->revision) {
            const CommitOrder *commits = order_of_commits(history, left, right);
            order = commits->order;
            if (commits->doubt)
                *doubt = commits->doubt;
        }
    }
    return order != BUILD_LEVEL ? order : order_of_times(left->created, right->created);
}

static bool is_better_build(const Catalog *catalog, const Release *release, const Release *best)
{
    bool whole = release_is_listed_whole(catalog, release);
    if (whole != release_is_listed_whole(catalog, best))
        return whole;
    Stamps stamps = release_stamps(catalog, release);
    Stamps best_stamps = release_stamps(catalog, best);
    if (!stamps.lane || !best_stamps.lane)
        return stamps.lane != NULL;
    const char *doubt = NULL;
    BuildOrder order = build_order(catalog->history, &stamps, &best_stamps, &doubt);
    if (doubt)
        strings_add_once(catalog->arena, &catalog->history->doubts, doubt);
    return order == BUILD_LATER;
}

/* Dates and numbers come in their order, so the latest build is among the first. Commits do not. */
static void note_uncompared(const Catalog *catalog, const Release *release)
{
    if (template_facts(&release->tags.items[0].rule->tag) & FACT_COMMIT)
        strings_add_once(catalog->arena, &catalog->history->doubts,
                         arena_format(catalog->arena,
                                      "%s has more than %d builds, and only so many were compared",
                                      release->version->text, BUILDS_COMPARED_LIMIT));
}

const Release *release_latest_build(const Catalog *catalog, const Variant *variant,
                                    const Version *version)
{
    Releases named = catalog_named(catalog, version);
    const Release *best = NULL;
    size_t compared = 0;
    FOR_EACH (const Release *release, named) {
        if (release->variant != variant || !release_is_of(release, version))
            continue;
        if (compared++ == BUILDS_COMPARED_LIMIT) {
            note_uncompared(catalog, release);
            break;
        }
        if (release_proof(catalog, release) > PROOF_REFUTED &&
            !release_is_strangers(catalog, release) &&
            (!best || is_better_build(catalog, release, best)))
            best = release;
    }
    return best;
}
