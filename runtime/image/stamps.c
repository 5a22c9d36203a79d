#include "runtime/image/stamps.h"

#include <string.h>

#include "common/clock.h"

static int64_t seconds_of(const char *text)
{
    int64_t seconds;
    return text && clock_parse_time(text, &seconds) && seconds > 0 ? seconds : 0;
}

/* Of a label that is COMMIT:VALUE; NULL for one that a base image has passed down. */
static const char *value_in(const ImageConfig *config, const char *name)
{
    const char *label = image_config_label(config, name);
    const char *commit = image_config_label(config, LABEL_REVISION);
    if (label && commit && text_starts_with(label, commit) && label[strlen(commit)] == ':')
        return label + strlen(commit) + 1;
    return NULL;
}

static const char *read_version(const ImageConfig *config)
{
    const char *own = value_in(config, LABEL_OWN_VERSION);
    if (own)
        return *own ? own : NULL;
    return image_config_label(config, LABEL_VERSION);
}

Stamps stamps_read(const ImageConfig *config)
{
    if (!config)
        return (Stamps){0};

    const char *created = value_in(config, LABEL_OWN_CREATED);
    return (Stamps){
        .lane = image_config_label(config, LABEL_LANE),
        .project = image_config_label(config, LABEL_PROJECT),
        .source = image_config_label(config, LABEL_SOURCE),
        .revision = image_config_label(config, LABEL_REVISION),
        .version = read_version(config),
        .prerelease = value_in(config, LABEL_PRERELEASE),
        .inputs = image_config_label(config, LABEL_INPUTS),
        .base_name = image_config_label(config, LABEL_BASE_NAME),
        .base_digest = image_config_label(config, LABEL_BASE_DIGEST),
        .images = value_in(config, LABEL_IMAGES),
        .run_url = image_config_label(config, LABEL_RUN_URL),
        .marked_by = image_config_label(config, LABEL_MARKED_BY),
        .reason = image_config_label(config, LABEL_REASON),
        .commit_time = seconds_of(image_config_label(config, LABEL_COMMIT_TIME)),
        .created = seconds_of(created ? created : image_config_label(config, LABEL_CREATED)),
        .config_created = created ? 0 : seconds_of(config->created),
        .rehearsal = image_config_label(config, LABEL_REHEARSAL) != NULL,
        .has_own_version = value_in(config, LABEL_OWN_VERSION) != NULL,
    };
}

const Version *stamps_stage(Arena *arena, const Stamps *stamps, const Version *version)
{
    return text_equal(stamps->prerelease, version->text) ? version_as_prerelease(arena, version)
                                                         : version;
}

/* Images from before LABEL_OWN_VERSION have only the label that their spec chose, which may be the
 * version of what they package. */
static bool version_is_specs_choice(const Stamps *stamps, const Plan *plan)
{
    const Lane *lane = stamps->has_own_version ? NULL : plan_lane(plan, stamps->lane);
    if (!lane)
        return false;
    FOR_EACH_REF (const Variant *variant, lane->variants)
        FOR_EACH_REF (const Entry *label, variant->cells.items->labels)
            if (text_equal(label->key, LABEL_VERSION) && label->value.kind == VALUE_TEXT &&
                tag_kind_of(&label->value.text) != TAG_PINNED)
                return true;
    return false;
}

const Version *stamps_version(Arena *arena, const Stamps *stamps, const Plan *plan)
{
    if (!stamps->lane || !stamps->version || version_is_specs_choice(stamps, plan))
        return NULL;
    const VersionScheme schemes[] = {plan->versions, SCHEME_SEMVER, SCHEME_PEP440, SCHEME_PLAIN};
    const Version *respelled = NULL;
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        Error ignored;
        const Version *version = version_parse(arena, schemes[i], stamps->version, &ignored);
        /* Its tags and marks have the stamp's spelling. Any text is its own under `plain`. */
        if (version && text_equal(version->text, stamps->version) &&
            !(respelled && schemes[i] == SCHEME_PLAIN))
            return stamps_stage(arena, stamps, version);
        respelled = respelled ? respelled : version;
    }
    return respelled ? stamps_stage(arena, stamps, respelled) : NULL;
}

/* HOST/PATH/ in lower case, whether it was written for a browser or for git. */
static const char *project_address(Arena *arena, const char *source)
{
    const char *scheme_end = strstr(source, "://");
    const char *user_end = strchr(source, '@');
    const char *start = user_end ? user_end + 1 : scheme_end ? scheme_end + 3 : source;
    const char *address = arena_format(arena, "%s/", text_lower(arena, start));
    address = text_replace(arena, text_replace(arena, address, ":", "/"), ".git/", "/");
    return text_replace(arena, address, "//", "/");
}

bool source_is_within(const char *source, const char *project)
{
    Arena scratch = {0};
    bool within =
        text_starts_with(project_address(&scratch, source), project_address(&scratch, project));
    arena_free(&scratch);
    return within;
}

/* What the spec gives the source label: "" for nothing, and NULL for a value that varies. */
static const char *labelled_source(const Variant *variant)
{
    FOR_EACH_REF (const Entry *label, variant->cells.items->labels)
        if (text_equal(label->key, LABEL_SOURCE))
            return label->value.kind == VALUE_TEXT ? template_constant(&label->value.text) : NULL;
    return "";
}

/* The spec's label may be a page of the project, such as the folder of one image. */
static bool has_labelled_source(const Stamps *stamps, const Variant *variant)
{
    const char *label = labelled_source(variant);
    return label && *label &&
           (source_is_within(stamps->source, label) || source_is_within(label, stamps->source));
}

bool stamps_name_own_source(const Stamps *stamps, const Plan *plan, const Variant *variant)
{
    return stamps->source && ((plan->source && source_is_within(stamps->source, plan->source)) ||
                              has_labelled_source(stamps, variant));
}

static bool names_other_project(const Stamps *stamps, const Plan *plan, const Variant *variant)
{
    const char *label = labelled_source(variant);
    if (!stamps->source || !label || !(plan->source || *label) ||
        stamps_name_own_source(stamps, plan, variant))
        return false;
    /* The lane that built it may label its images otherwise. */
    const Lane *builder = stamps->lane ? plan_lane(plan, stamps->lane) : NULL;
    if (builder)
        FOR_EACH_REF (const Variant *built, builder->variants)
            if (has_labelled_source(stamps, built))
                return false;
    return true;
}

bool stamps_name_other_spec(const Stamps *stamps, const Plan *plan)
{
    return stamps->project && !text_equal(stamps->project, plan->project);
}

Owner stamps_owner(const Stamps *stamps, const Plan *plan, const Variant *variant)
{
    if (names_other_project(stamps, plan, variant))
        return OWNER_OTHER_PROJECT;
    if (!stamps->lane)
        return OWNER_UNPROVEN;
    const Lane *stamped = plan_lane(plan, stamps->lane);
    const Lane *lane = variant->lane;
    /* Bounded, since a plan that was edited by hand may have lanes that follow each other. */
    for (size_t i = 0; lane && lane != stamped && i < plan->lanes.count; i++)
        lane = lane->from ? plan_lane(plan, lane->from) : NULL;
    return !stamped || lane == stamped ? OWNER_THIS_LANE : OWNER_OTHER_LANE;
}
