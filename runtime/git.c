#include "runtime/git.h"

#include "common/log.h"
#include "common/process.h"

/* Most commands can do without git, so its failure is only a detail. */
static const char *ask(Arena *arena, const char *root, const char *const *argv)
{
    Error error;
    const char *answer = process_output(arena, root, argv, &error);
    if (!answer)
        log_detail("%s", error.message);
    return text_is_empty(answer) ? NULL : answer;
}

bool git_commit(Arena *arena, const char *root, const char *revision, GitCommit *commit)
{
    const char *peeled = arena_format(arena, "%s^{commit}", revision);
    const char *answer =
        *revision == '-'
            ? NULL
            : ask(arena, root, ARGV("git", "rev-list", "-1", "--timestamp", peeled, "--"));
    Strings words = text_split(arena, answer ? answer : "", ' ');
    uint64_t seconds;
    if (words.count != 2 || !text_to_number(words.items[0], INT64_MAX, &seconds))
        return false;
    *commit = (GitCommit){words.items[1], (int64_t)seconds};
    return true;
}

const char *git_branch(Arena *arena, const char *root)
{
    static const char heads[] = "refs/heads/";
    const char *name = ask(arena, root, ARGV("git", "symbolic-ref", "--quiet", "HEAD"));
    return name && text_starts_with(name, heads) ? name + sizeof heads - 1 : NULL;
}

Strings git_tags_at(Arena *arena, const char *root, const char *commit)
{
    const char *names = ask(arena, root, ARGV("git", "tag", "--no-column", "--points-at", commit));
    return names ? text_split(arena, names, '\n') : (Strings){0};
}
