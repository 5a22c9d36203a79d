/* What dooms a release, and can be seen before anything is built. Where nothing can be seen, the
 * run goes on, and publish decides. */
#include "common/log.h"
#include "runtime/commands/job/jobs.h"
#include "runtime/release/history.h"
#include "runtime/run/git.h"

bool check_typed_version(const Run *run, const char **warning, Error *error)
{
    const Lane *lane = run->lane;
    if (!lane_checks_typed_version(lane))
        return true;
    TextPairs tags = git_all_tags(run->arena, run->root);
    const TextPair *elsewhere = NULL;
    FOR_EACH_REF (const TextPair *tag, tags) {
        if (!git_tag_names(run, lane, tag->key, run->facts.version))
            continue;
        if (text_equal(tag->text, run->facts.commit))
            return true;
        elsewhere = tag;
    }
    if (elsewhere)
        return FAIL(
            error,
            "version %s has the git tag %s on commit %s, and this run is of %s; start it "
            "there, or set `git_tag = \"\"` in lane %s if git tags do not name its versions",
            run->facts.version->text, elsewhere->key, elsewhere->text, run->facts.commit,
            lane->name);
    *warning = arena_format(
        run->arena, "No git tag names version %s, which was typed in. Check it before it goes out.",
        run->facts.version->text);
    return true;
}

/* An {inputs} image rightly comes from an earlier commit, and an optional variant holds no other
 * back. */
static const char *why_doomed(History *history, const Target *target)
{
    const Run *run = history->run;
    Arena *arena = run->arena;
    Error ignored;
    Catalog *catalog = target->kind == TAG_PINNED && !target->variant->optional
                           ? history_catalog(history, &target->reference, &ignored)
                           : NULL;
    if (!catalog || !history_has_listing(catalog) || catalog->error)
        return NULL;
    const Version *version = run->facts.version;
    if (version && marks_say_withdrawn(catalog->marks, version))
        return arena_format(arena, "%s was withdrawn from %s; release a higher version",
                            version->text, catalog->repository->name);
    if (variant_is_reusable(target->variant) ||
        !strings_contain_sorted(&catalog->tags, target->reference.tag))
        return NULL;
    const char *commit =
        inspection_stamps(history_look(catalog, target->reference.tag, INSPECT_SAMPLE)).revision;
    if (!commit || text_equal(commit, run->facts.commit))
        return NULL;
    return arena_format(arena,
                        "%s is already published from commit %s, and this run is of %s; a pinned "
                        "tag never changes, so release another version",
                        reference_text(arena, &target->reference),
                        text_printable(arena, commit, COMMIT_DIGITS), run->facts.commit);
}

bool check_release_is_free(const Run *run, const Outputs *outputs, Error *error)
{
    if (run->lane->from || run->lane->rebuild || !lane_pins_tags(run->lane))
        return true;
    Store *store = session_open_to_glance(run, error);
    if (!store)
        return false;

    History history;
    history_init(&history, run, store);
    const char *doom;
    do {
        doom = NULL;
        FOR_EACH_REF (const Target *target, outputs->published) {
            const char *found = why_doomed(&history, target);
            doom = doom ? doom : found;
        }
    } while (history_answer(&history));
    FOR_EACH (const char *fault, history.faults)
        log_detail("not checked: %s", fault);
    store_close(store);
    return !doom || FAIL(error, "%s", doom);
}
