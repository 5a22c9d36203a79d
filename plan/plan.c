#include "plan/plan.h"

#include <string.h>

#include "plan/plan_fields.h"

void plan_link(Plan *plan)
{
    for (size_t i = 0; i < plan->lanes.count; i++) {
        Lane *lane = &plan->lanes.items[i];
        for (size_t j = 0; j < lane->variants.count; j++) {
            Variant *variant = &lane->variants.items[j];
            variant->lane = lane;
            for (size_t k = 0; k < variant->cells.count; k++)
                variant->cells.items[k].variant = variant;
        }
    }
}

const Lane *plan_lane(const Plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->lanes.count; i++)
        if (text_equal(plan->lanes.items[i].name, name))
            return &plan->lanes.items[i];
    return NULL;
}

const Gate *plan_gate(const Plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->gates.count; i++)
        if (text_equal(plan->gates.items[i].name, name))
            return &plan->gates.items[i];
    return NULL;
}

const RegistrySettings *plan_registry(const Plan *plan, const char *host)
{
    for (size_t i = 0; i < plan->registries.count; i++)
        if (text_equal(plan->registries.items[i].host, host))
            return &plan->registries.items[i];
    return NULL;
}

const Variant *lane_variant(const Lane *lane, const char *image, const char *name)
{
    for (size_t i = 0; i < lane->variants.count; i++) {
        const Variant *variant = &lane->variants.items[i];
        if (text_equal(variant->name, name ? name : "") && text_equal(variant->image, image))
            return variant;
    }
    return NULL;
}

const Trigger *lane_trigger(const Lane *lane, TriggerKind kind)
{
    for (size_t i = 0; i < lane->triggers.count; i++)
        if (lane->triggers.items[i].kind == kind)
            return &lane->triggers.items[i];
    return NULL;
}

const Cell *variant_cell(const Variant *variant, const char *arch)
{
    for (size_t i = 0; i < variant->cells.count; i++)
        if (text_equal(variant->cells.items[i].arch, arch))
            return &variant->cells.items[i];
    return NULL;
}

const Cell *cell_dependency(const Cell *cell, const Value *image)
{
    const Variant *variant = lane_variant(cell->variant->lane, image->name, image->variant);
    if (!variant)
        return NULL;
    const Cell *found = variant_cell(variant, cell->arch);
    for (size_t i = 0; !found && i < variant->cells.count; i++)
        if (text_equal(variant->cells.items[i].platform, cell->platform))
            found = &variant->cells.items[i];
    return found;
}

CellList cell_dependencies(Arena *arena, const Cell *cell)
{
    CellList cells = {0};
    for (size_t i = 0; i < cell->args.count; i++) {
        const Value *value = &cell->args.items[i].value;
        const Cell *other = value->kind == VALUE_IMAGE ? cell_dependency(cell, value) : NULL;
        if (other)
            VEC_PUSH(arena, &cells, other);
    }
    return cells;
}

static FactSet templates_facts(const Templates *templates)
{
    FactSet facts = 0;
    for (size_t i = 0; i < templates->count; i++)
        facts |= template_facts(&templates->items[i]);
    return facts;
}

static FactSet entries_facts(const Entries *entries)
{
    FactSet facts = 0;
    for (size_t i = 0; i < entries->count; i++)
        facts |= template_facts(&entries->items[i].value.text);
    return facts;
}

static FactSet shell_facts(const char *text)
{
    return text && strstr(text, "VSPEC_VERSION") ? FACT_VERSION : 0;
}

static FactSet cell_facts(const Cell *cell)
{
    FactSet facts = template_facts(&cell->dockerfile) | template_facts(&cell->context) |
                    template_facts(&cell->target) | template_facts(&cell->cache_reference) |
                    template_facts(&cell->stage) | templates_facts(&cell->publish) |
                    templates_facts(&cell->inputs) | entries_facts(&cell->args) |
                    entries_facts(&cell->labels) | entries_facts(&cell->secrets) |
                    entries_facts(&cell->job.env);
    for (size_t i = 0; i < cell->tags.count; i++)
        facts |= template_facts(&cell->tags.items[i].tag) |
                 condition_facts(cell->tags.items[i].condition);
    return facts;
}

FactSet lane_facts(const Lane *lane)
{
    FactSet facts = template_facts(&lane->git_tag);
    for (size_t i = 0; i < lane->variants.count; i++)
        for (size_t j = 0; j < lane->variants.items[i].cells.count; j++)
            facts |= cell_facts(&lane->variants.items[i].cells.items[j]);
    for (size_t i = 0; i < lane->tasks.count; i++)
        facts |= entries_facts(&lane->tasks.items[i].job.env);
    for (size_t i = 0; i < lane->uploads.count; i++)
        facts |= templates_facts(&lane->uploads.items[i].files) |
                 template_facts(&lane->uploads.items[i].git_tag);
    for (size_t i = 0; i < lane->notes.count; i++)
        facts |= template_facts(&lane->notes.items[i].text);
    return facts;
}

/* A schedule or a push has nobody to ask, so such a lane has no version unless a command gives
 * one; the compiler refuses its use there. */
bool lane_is_manual(const Lane *lane)
{
    for (size_t i = 0; i < lane->triggers.count; i++)
        if (lane->triggers.items[i].kind != TRIGGER_MANUAL)
            return false;
    return true;
}

bool lane_has_version(const Lane *lane)
{
    if (lane->version_command || lane_trigger(lane, TRIGGER_TAG) ||
        lane_trigger(lane, TRIGGER_RELEASE))
        return true;
    if (!lane_trigger(lane, TRIGGER_MANUAL))
        return false;
    FactSet facts = lane_facts(lane);
    for (size_t i = 0; lane_is_manual(lane) && i < lane->tasks.count; i++)
        facts |= shell_facts(lane->tasks.items[i].run);
    return (facts & FACT_VERSION) || lane->from || (lane->uploads.count && lane_is_manual(lane));
}

bool cell_is_reusable(const Cell *cell)
{
    return template_has(&cell->stage, PART_INPUTS);
}

bool variant_is_reusable(const Variant *variant)
{
    for (size_t i = 0; i < variant->cells.count; i++)
        if (cell_is_reusable(&variant->cells.items[i]))
            return true;
    return false;
}

bool cell_has_inputs(const Cell *cell)
{
    return cell->inputs.count || (cell_facts(cell) & FACT_INPUTS);
}

bool variant_publishes(const Variant *variant)
{
    for (size_t i = 0; i < variant->cells.count; i++) {
        const Cell *cell = &variant->cells.items[i];
        if (cell->push && cell->publish.count && cell->tags.count)
            return true;
    }
    return false;
}

char *variant_title(Arena *arena, const Variant *variant)
{
    return arena_format(arena, "%s%s%s", variant->image, *variant->name ? "/" : "", variant->name);
}

char *cell_title(Arena *arena, const Cell *cell)
{
    const Variant *variant = cell->variant;
    return arena_format(arena, "%s%s%s/%s", variant->image, *variant->name ? "/" : "",
                        variant->name, cell->arch);
}

bool cells_contain(const CellList *cells, const Cell *cell)
{
    for (size_t i = cells->count; i > 0; i--)
        if (cells->items[i - 1] == cell)
            return true;
    return false;
}

bool cells_equal(const CellList *left, const CellList *right)
{
    bool same = left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++)
        same = cells_contain(right, left->items[i]);
    return same;
}

Strings cells_platforms(Arena *arena, const CellList *cells)
{
    Strings platforms = {0};
    for (size_t i = 0; i < cells->count; i++)
        strings_push(arena, &platforms, cells->items[i]->platform);
    strings_sort(&platforms);
    return platforms;
}

const char *value_sketch(Arena *arena, const Value *value, const TemplateScope *scope)
{
    if (value->kind == VALUE_NONE || value->kind == VALUE_TEXT)
        return template_sketch(arena, &value->text, scope);
    if (value->kind == VALUE_COMMAND)
        return arena_format(arena, "command('%s')", value->name);
    bool has_variant = !text_is_empty(value->variant);
    return arena_format(arena, "%s(%s%s%s)", value_kind_key(value->kind), value->name,
                        has_variant ? ", " : "", has_variant ? value->variant : "");
}

TagKind tag_kind_of(const Template *tag)
{
    if (template_has(tag, PART_VERSION))
        return TAG_PINNED;
    FactSet stamps = FACT_COMMIT | FACT_DATE | FACT_PR | FACT_INPUTS | FACT_BUILD_NUMBER;
    return template_facts(tag) & stamps ? TAG_STAMPED : TAG_MOVING;
}

const char *tag_kind_name(TagKind kind)
{
    static const char *const names[] = {
        [TAG_PINNED] = "pinned", [TAG_STAMPED] = "stamped", [TAG_MOVING] = "moving"};
    return names[kind];
}

const char *trigger_kind_name(TriggerKind kind)
{
    static const char *const names[] = {[TRIGGER_PULL_REQUEST] = "pull_request",
                                        [TRIGGER_PUSH] = "push",
                                        [TRIGGER_TAG] = "tag",
                                        [TRIGGER_RELEASE] = "release",
                                        [TRIGGER_SCHEDULE] = "schedule",
                                        [TRIGGER_MANUAL] = "manual"};
    return names[kind];
}

FactSet lane_may_lack(const Lane *lane)
{
    FactSet facts = FACT_BUILD_NUMBER | FACT_BUILD_URL | FACT_BUILD_PIPELINE;
    for (size_t i = 0; i < lane->triggers.count; i++) {
        TriggerKind kind = lane->triggers.items[i].kind;
        bool from_tag = kind == TRIGGER_TAG || kind == TRIGGER_RELEASE;
        facts |= kind == TRIGGER_PULL_REQUEST ? 0 : FACT_PR;
        facts |= from_tag ? FACT_BRANCH : 0;
        facts |= from_tag || kind == TRIGGER_MANUAL || lane->version_command ? 0 : FACT_VERSION;
    }
    return facts;
}
