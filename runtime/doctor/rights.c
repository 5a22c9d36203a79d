/* Asks each repository what the lane will ask of it, with requests that change nothing. */
#include "runtime/doctor/doctor.h"
#include "runtime/prune/prune.h"
#include "runtime/store/vendor.h"

/* Reading a tag that is not there proves the right, and costs no pull on Docker Hub. */
#define UNUSED_TAG "vspec-doctor"

typedef struct {
    Repository *repository;
    bool lists;
    bool pushes;
    bool deletes;
    Reply pull;
    Reply listing;
    Reply push;
} Need;

typedef VEC(Need) Needs;

static Repository *find_repository(Checkup *checkup, const Cell *cell, const Template *template)
{
    const Run *run = checkup->run;
    Error error;
    TemplateScope scope = {.facts = &run->facts, .arch = cell->arch};
    const char *text = template_fill(run->arena, template, &scope, &error);
    Reference name;
    Repository *repository =
        text && reference_parse(run->arena, text, &name, &error)
            ? store_repository(checkup->store, name.host, name.repository, &error)
            : NULL;
    const char *subject = text ? text : template_source(run->arena, template);
    if (!repository && checkup_is_new(checkup, "pull", subject))
        checkup_add(checkup, text ? HEALTH_FAILED : HEALTH_UNKNOWN, "pull", subject, error.message);
    return repository;
}

static void add_need(Checkup *checkup, Needs *needs, Need need)
{
    if (!need.repository)
        return;
    for (size_t i = 0; i < needs->count; i++) {
        if (needs->items[i].repository == need.repository) {
            needs->items[i].lists |= need.lists;
            needs->items[i].pushes |= need.pushes;
            needs->items[i].deletes |= need.deletes;
            return;
        }
    }
    VEC_PUSH(checkup->run->arena, needs, need);
}

/* A promotion only reads the repositories of the lane that it promotes. */
static void add_promotion_sources(Checkup *checkup, const Cell *cell, Needs *needs)
{
    const Variant *variant = cell->variant;
    const Lane *lane = plan_lane(checkup->run->plan, variant->lane->from);
    const Variant *source = lane ? lane_variant(lane, variant->image, variant->name) : NULL;
    const Cell *built = source ? variant_cell(source, cell->arch) : NULL;
    for (size_t i = 0; built && i < built->publish.count; i++)
        add_need(checkup, needs,
                 (Need){.repository = find_repository(checkup, built, &built->publish.items[i]),
                        .lists = true});
}

static void add_needs(Checkup *checkup, const Cell *cell, Needs *needs)
{
    const Run *run = checkup->run;
    if (run->lane->from) {
        add_promotion_sources(checkup, cell, needs);
    } else if (cell->stage.count || cell->publish.count) {
        Template repository = cell->stage.count ? cell->stage : cell->publish.items[0];
        Template tag;
        if (cell->stage.count)
            template_split_reference(run->arena, &cell->stage, &repository, &tag);
        add_need(checkup, needs,
                 (Need){.repository = find_repository(checkup, cell, &repository), .pushes = true});
    }
    for (size_t i = 0; !run->no_publish && cell->tags.count && i < cell->publish.count; i++)
        add_need(checkup, needs,
                 (Need){.repository = find_repository(checkup, cell, &cell->publish.items[i]),
                        .lists = true,
                        .pushes = true,
                        .deletes = run->lane->retain && prune_applies_to(cell)});
}

static void add_reply(Checkup *checkup, const char *check, const Need *need, const Reply *reply)
{
    bool failed = reply->outcome == REPLY_FAILED;
    checkup_add(checkup, failed ? HEALTH_FAILED : HEALTH_OK, check, need->repository->name,
                failed ? reply->error : NULL);
}

static void check_deletion(Checkup *checkup, const Need *need)
{
    const char *reason;
    DeletionRight right = vendor_probe_deletion(need->repository, &reason);
    Health health = right == DELETION_ALLOWED   ? HEALTH_OK
                    : right == DELETION_UNKNOWN ? HEALTH_UNKNOWN
                                                : HEALTH_FAILED;
    checkup_add(checkup, health, "delete", need->repository->name, reason);
}

void checkup_rights(Checkup *checkup)
{
    const Run *run = checkup->run;
    if (run->no_publish)
        checkup_add(checkup, HEALTH_UNKNOWN, "push", run->lane->name,
                    arena_format(run->arena, "this run would not %s: %s",
                                 run->no_push ? "push" : "publish", run->no_publish));
    Needs needs = {0};
    CellList cells = checkup_cells(checkup);
    for (size_t i = 0; !run->no_push && i < cells.count; i++)
        if (cells.items[i]->push)
            add_needs(checkup, cells.items[i], &needs);
    for (size_t i = 0; i < needs.count; i++) {
        Need *need = &needs.items[i];
        if (need->pushes) {
            repository_will_write(need->repository);
            store_probe_push(need->repository, store_keep, &need->push);
        }
        /* On ECR, listing is a right of its own. */
        if (need->lists)
            store_list_tags(need->repository, store_keep, &need->listing);
        store_head_manifest(need->repository, UNUSED_TAG, store_keep, &need->pull);
    }
    store_wait(checkup->store);
    for (size_t i = 0; i < needs.count; i++) {
        const Need *need = &needs.items[i];
        bool listing_decides = need->lists && need->pull.outcome != REPLY_FAILED;
        add_reply(checkup, "pull", need, listing_decides ? &need->listing : &need->pull);
        if (need->pushes)
            add_reply(checkup, "push", need, &need->push);
        if (need->deletes)
            check_deletion(checkup, need);
    }
}
