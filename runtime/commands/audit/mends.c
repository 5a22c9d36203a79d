/* How to put a finding right. Each function sets `mend` and `command`. */
#include "runtime/commands/audit/findings.h"

#include "common/buffer.h"

void mend_by_publishing(const MendScope *scope, const Variant *variant, Finding *finding)
{
    Arena *arena = scope->run->arena;
    const Lane *lane = scope->run->lane;
    finding->mend = arena_format(arena, "publish %s again%s", variant_title(arena, variant),
                                 lane->from ? "" : ", building it first unless it is staged");
    if (!lane_variant(lane, variant->image, variant->name))
        return;
    Buffer command = {0};
    buffer_format(&command, "%s", run_advise(scope->run, "publish", lane));
    if (scope->version)
        buffer_format(&command, " --version %s", text_shell_word(arena, scope->version->text));
    if (!lane_follows_releases(lane))
        buffer_format(&command, " --commit %s",
                      scope->commit ? text_shell_word(arena, scope->commit) : "COMMIT");
    buffer_format(&command, "%s", run_advise_narrowing(scope->run, variant));
    finding->command = buffer_finish(&command, arena);
}

void mend_pinned_tag(Finding *finding)
{
    finding->mend = "release a later version, since people may have pulled this tag as it is";
}

void mend_by_retagging(const MendScope *scope, const ExpectedTag *tag, const char *digest,
                       bool proven, Finding *finding)
{
    Arena *arena = scope->run->arena;
    const char *repository = tag->catalog->repository->name;
    finding->mend = proven ? "point it at the right image"
                           : arena_format(arena,
                                          "point it at %s, once you have checked that image; it "
                                          "has no stamp, so vspec cannot",
                                          digest);
    if (proven)
        finding->command = arena_format(
            arena, "skopeo copy --all --preserve-digests docker://%s@%s docker://%s:%s", repository,
            digest, repository, tag->name);
}

/* A rollback withdraws every higher version, so it is safe advice only where there is none. */
void mend_moving_tag(const MendScope *scope, const ExpectedTag *tag, Finding *finding)
{
    Arena *arena = scope->run->arena;
    const Released *due = tag->due.released;
    const Version *newest = scope->survey->newest;
    if (!due->is_stamped) {
        finding->mend = arena_format(arena,
                                     "check that %s is this lane's release, and roll back to it; "
                                     "its images have no stamp, so vspec cannot tell",
                                     due->version->text);
        return;
    }
    if (newest && version_compare(due->version, newest) == 0 && !due->faults.count) {
        finding->mend = arena_format(arena, "point the moving tags at %s; nothing is withdrawn",
                                     due->version->text);
        finding->command = arena_format(arena, "%s --to %s%s",
                                        run_advise(scope->run, "rollback", scope->run->lane),
                                        text_shell_word(arena, due->version->text),
                                        run_advise_narrowing(scope->run, tag->target->variant));
        return;
    }
    FOR_EACH_REF (const PinnedRead *read, due->reads) {
        if (due->catalog->repository == tag->catalog->repository &&
            cells_equal(&read->target->cells, &tag->cells)) {
            mend_by_retagging(scope, tag, read->found->digest, true, finding);
            return;
        }
    }
    MendScope claimed = *scope;
    claimed.version = due->version;
    claimed.commit = inspection_stamps(due->reads.items[0].found).revision;
    mend_by_publishing(&claimed, tag->target->variant, finding);
}
