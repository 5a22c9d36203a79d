/* Questions to the git checkout at `root`. Answers live in the arena. */
#ifndef VSPEC_RUNTIME_RUN_GIT_H
#define VSPEC_RUNTIME_RUN_GIT_H

#include "common/files.h"
#include "plan/plan.h"

typedef struct {
    const char *id;
    int64_t time; /* the committer's */
} GitCommit;

typedef VEC(GitCommit) GitCommits;

/* False outside a checkout, and for a revision that it does not have. */
bool git_commit(Arena *arena, const char *root, const char *revision, GitCommit *commit);
/* These take commit ids, which may come from an image's label. The error has git's own words. */
bool git_commit_time(Arena *arena, const char *root, const char *commit, int64_t *time,
                     Error *error);
bool git_is_ancestor(Arena *arena, const char *root, const char *earlier, const char *later,
                     bool *is, Error *error);
/* Those of the commits that the checkout has, by one question; the ids may be short. */
GitCommits git_commits(Arena *arena, const char *root, const Strings *ids);
/* Decoded, from a path as the working folder sees it. */
bool git_file_at(Arena *arena, const char *commit, const char *path, Bytes *text, Error *error);
/* NULL when no branch is checked out. */
const char *git_branch(Arena *arena, const char *root);
/* NULL without a remote named origin. */
const char *git_origin(Arena *arena, const char *root);
/* Asks origin itself, and never a person for a password. `options` are for git itself. */
bool git_remote_branches(Arena *arena, const char *root, const Strings *options, Strings *names,
                         Error *error);
/* The name that git commits under, or NULL. */
const char *git_user(Arena *arena, const char *root);
/* Each of the checkout's tags with its commit. */
TextPairs git_own_tags(Arena *arena, const char *root);
/* Those of origin if it answers, since a CI checkout may lack them, and else the checkout's. */
TextPairs git_all_tags(Arena *arena, const char *root);
Strings git_tags_at(Arena *arena, const char *root, const char *commit);
/* REVISION:PATH in the checkout around the working folder, with PATH from there or from its top. */
bool git_read_file(Arena *arena, const char *name, Bytes *content, Error *error);

#endif
