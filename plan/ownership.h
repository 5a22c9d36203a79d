/* Whose tag is it? Reads the tags of a registry back through the rules of the whole plan.
 * Results live in the arena that was passed, and point into the plan. */
#ifndef VSPEC_PLAN_OWNERSHIP_H
#define VSPEC_PLAN_OWNERSHIP_H

#include "plan/outputs.h"

/* One way in which a rule could have written a tag. */
typedef struct {
    const Variant *variant; /* and through it the lane */
    const TagRule *rule;
    const char *arch; /* the arch that the tag names, or NULL */
    /* What the tag tells: `commit` may be only its first digits, `branch`, `git_tag` and
     * the answers are spelled as in the tag, and `date` is never set. */
    Facts facts;
    const char *date;   /* as spelled; several parts are joined by "-" */
    const char *inputs; /* the hash */
    /* {version}, or the version in {git_tag}, as a tag spells it, or NULL. `facts.version` is the
     * version spelled exactly so, if there is one. A tag cannot hold "+", so the text may also
     * stand for another version, which counts only if the image's version label says so:
     * `if_labelled` is the highest such, or NULL when the label cannot matter. */
    const char *version_text;
    const Version *if_labelled;
} TagReading;

typedef VEC(TagReading) TagReadings;
typedef struct TagReader TagReader;

/* `facts` fill in repositories whose names depend on the run. */
TagReader *tag_reader_new(Arena *arena, const Plan *plan, const Facts *facts);

/* Every rule of every lane that could have written this tag in this repository: its template
 * matches the whole tag, its `if` can hold, and its lane runs for the branch. Declared variant
 * and arch names have won over version text. */
TagReadings tag_reader_read(const TagReader *reader, Arena *arena, const Reference *tag);

/* The version of a reading with `if_labelled`, given its image's version label (or NULL). The
 * result is NULL when the tag is no version at all. */
const Version *tag_reading_version(Arena *arena, const TagReading *reading, const char *label);

/* Whether the tag holds text that a person chose freely, so that nearly any tag reads so. */
bool tag_reading_is_open(const TagReading *reading);
/* One of the readings that is not pinned, and explains the tag with less free text than this pinned
 * one, as "latest-{input.a}" does beside "{input.b}"; or NULL. The name is then that rule's. */
const TagReading *tag_reading_rival(const TagReadings *readings, const TagReading *pinned);
/* The branch and the answers that the tag tells, as one text. Builds of different lines do not
 * replace each other. */
const char *tag_reading_line(Arena *arena, const TagReading *reading);

/* Whether `pins` keeps the tag by its name. A pin may be pasted as a whole reference. */
bool retention_pins_tag(const Retention *retention, const char *tag);

/* The cells, of every lane, whose `stage` could have written this tag. */
CellList cells_staged_at(Arena *arena, const Plan *plan, const Reference *tag);

/* Whether any cell keeps a build cache under this tag, for the default branch or another. */
bool is_cache_tag(Arena *arena, const Plan *plan, const Reference *tag);

/* Refuses a version whose tags would read back as another variant's or arch's, and a branch, git
 * tag or answer whose tags, staging tags or caches belong to another rule. */
bool ownership_check(const Plan *plan, const Facts *facts, const Outputs *outputs, Error *error);
/* The same for what spells an answer. `at` gets the rule or setting at fault. */
bool ownership_check_answers(const Plan *plan, const Facts *facts, const Outputs *outputs, Span *at,
                             Error *error);

/* Matching one tag against one bound template. */
typedef struct {
    VersionScheme scheme;
    const char *arch;      /* NULL leaves out an optional arch part */
    FactSet may_be_absent; /* facts whose optional parts some runs leave out */
    /* Called for each way in which the whole tag matches, with the facts filled in. */
    void (*found)(void *context, const TagReading *reading);
    void *context;
    const char *owner; /* NULL where any will do */
} TemplateMatcher;

/* The readings' texts live in the arena. False when the template has so many ways to match that
 * not all were tried. */
bool template_match(Arena *arena, const Template *template, const char *tag,
                    const TemplateMatcher *matcher);
/* Gives the reading the version that a git tag, less its prefix, spells; if there is one. */
void tag_reading_take_git_tag(Arena *arena, VersionScheme scheme, const char *text,
                              TagReading *reading);

#endif
