#include "runtime/run/git.h"

#include <string.h>

#include "common/log.h"
#include "common/process.h"

#define BRANCH_REFS "refs/heads/"

enum {
    REMOTE_PATIENCE = 60 /* seconds */
};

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

static bool check_commit_id(Arena *arena, const char *commit, Error *error)
{
    return text_is_made_of(commit, TEXT_HEX) ||
           FAIL(error, "`%s` is no commit", text_printable(arena, commit, 64));
}

bool git_commit_time(Arena *arena, const char *root, const char *commit, int64_t *time,
                     Error *error)
{
    if (!check_commit_id(arena, commit, error))
        return false;
    const char *answer = process_output(
        arena, root, ARGV("git", "rev-list", "-1", "--timestamp", commit, "--"), error);
    uint64_t seconds;
    if (!answer)
        return false;
    if (!text_to_number(text_split(arena, answer, ' ').items[0], INT64_MAX, &seconds))
        return FAIL(error, "`%s` is no commit", commit);
    *time = (int64_t)seconds;
    return true;
}

GitCommits git_commits(Arena *arena, const char *root, const Strings *ids)
{
    Buffer output = {0};
    Buffer errors = {0};
    Process process = {
        .argv = ARGV("git", "rev-list", "--no-walk", "--ignore-missing", "--timestamp", "--stdin"),
        .folder = root,
        .input = arena_format(arena, "%s\n", strings_join(arena, ids, "\n")),
        .output = &output,
        .errors = &errors};
    Error error;
    if (!process_check(&process, &error))
        log_detail("%s", error.message);
    buffer_free(&errors);
    GitCommits commits = {0};
    Strings lines = text_split(arena, buffer_finish(&output, arena), '\n');
    FOR_EACH (const char *line, lines) {
        Strings words = text_split(arena, line, ' ');
        uint64_t seconds;
        if (words.count == 2 && text_to_number(words.items[0], INT64_MAX, &seconds))
            VEC_PUSH(arena, &commits, (GitCommit){words.items[1], (int64_t)seconds});
    }
    return commits;
}

bool git_is_ancestor(Arena *arena, const char *root, const char *earlier, const char *later,
                     bool *is, Error *error)
{
    if (!check_commit_id(arena, earlier, error) || !check_commit_id(arena, later, error))
        return false;
    const char *beyond = process_output(
        arena, root, ARGV("git", "rev-list", "-1", earlier, "--not", later, "--"), error);
    *is = text_is_empty(beyond);
    return beyond != NULL;
}

const char *git_branch(Arena *arena, const char *root)
{
    const char *name = ask(arena, root, ARGV("git", "symbolic-ref", "--quiet", "HEAD"));
    return name && text_starts_with(name, BRANCH_REFS) ? name + strlen(BRANCH_REFS) : NULL;
}

const char *git_origin(Arena *arena, const char *root)
{
    return ask(arena, root, ARGV("git", "config", "--get", "remote.origin.url"));
}

bool git_remote_branches(Arena *arena, const char *root, const Strings *options, Strings *names,
                         Error *error)
{
    Strings argv = {0};
    strings_push(arena, &argv, "git");
    FOR_EACH (const char *option, *options)
        strings_push(arena, &argv, option);
    const char *const question[] = {"ls-remote", "--heads", "origin", NULL};
    for (size_t i = 0; i < COUNT_OF(question); i++)
        strings_push(arena, &argv, question[i]);
    Process git = {.argv = argv.items, .folder = root, .timeout = REMOTE_PATIENCE};
    strings_push(arena, &git.env, "GIT_TERMINAL_PROMPT=0");
    const char *answer = process_query(arena, git, error);
    if (!answer)
        return false;
    Strings lines = text_split(arena, answer, '\n');
    FOR_EACH (const char *line, lines) {
        const char *ref = strstr(line, "\t" BRANCH_REFS);
        if (ref)
            strings_push(arena, names, ref + strlen("\t" BRANCH_REFS));
    }
    return true;
}

const char *git_user(Arena *arena, const char *root)
{
    return ask(arena, root, ARGV("git", "config", "user.name"));
}

static TextPairs tags_listed(Arena *arena, const char *listing)
{
    TextPairs tags = {0};
    Strings lines = text_split(arena, listing ? listing : "", '\n');
    FOR_EACH (const char *line, lines) {
        const char *name = strstr(line, "refs/tags/");
        if (!name)
            continue;
        name += strlen("refs/tags/");
        /* An annotated tag's own line comes just before that of its commit. */
        tags.count -= tags.count && text_ends_with(name, "^{}");
        VEC_PUSH(arena, &tags,
                 (TextPair){arena_strndup(arena, name, strcspn(name, "^")),
                            arena_strndup(arena, line, strspn(line, TEXT_HEX))});
    }
    return tags;
}

TextPairs git_own_tags(Arena *arena, const char *root)
{
    return tags_listed(arena, ask(arena, root, ARGV("git", "show-ref", "--tags", "--dereference")));
}

TextPairs git_all_tags(Arena *arena, const char *root)
{
    Process remote = {.argv = ARGV("git", "ls-remote", "--tags", "origin"),
                      .folder = root,
                      .timeout = REMOTE_PATIENCE};
    strings_push(arena, &remote.env, "GIT_TERMINAL_PROMPT=0");
    Error ignored;
    const char *listing = process_query(arena, remote, &ignored);
    return text_is_empty(listing) ? git_own_tags(arena, root) : tags_listed(arena, listing);
}

Strings git_tags_at(Arena *arena, const char *root, const char *commit)
{
    const char *names = ask(arena, root, ARGV("git", "tag", "--no-column", "--points-at", commit));
    return names ? text_split(arena, names, '\n') : (Strings){0};
}

static bool read_blob(Arena *arena, const char *folder, const char *name, Bytes *content,
                      Error *error)
{
    Buffer output = {0};
    Buffer errors = {0};
    Process git = {.argv = ARGV("git", "cat-file", "blob", "--", name),
                   .folder = folder,
                   .output = &output,
                   .errors = &errors};
    bool ok = process_check(&git, error);
    if (!ok && errors.length)
        error_set(error, "cannot read %s: %s", name, text_trim(arena, buffer_text(&errors)));
    content->length = output.length;
    content->data = buffer_finish(&output, arena);
    buffer_free(&errors);
    return ok;
}

bool git_read_file(Arena *arena, const char *name, Bytes *content, Error *error)
{
    int revision = (int)strcspn(name, ":");
    const char *nearby = arena_format(arena, "%.*s:./%s", revision, name, name + revision + 1);
    return read_blob(arena, NULL, nearby, content, error) ||
           read_blob(arena, NULL, name, content, error);
}

bool git_file_at(Arena *arena, const char *commit, const char *path, Bytes *text, Error *error)
{
    const char *name = arena_format(arena, "%s:./%s", commit, path_name(path));
    Bytes raw;
    return check_commit_id(arena, commit, error) &&
           read_blob(arena, path_folder(arena, path), name, &raw, error) &&
           text_decode(arena, raw, text, error);
}
