/* Matching a tag against a bound template. For plan/ownership.c. */
#ifndef VSPEC_PLAN_TEMPLATE_MATCH_H
#define VSPEC_PLAN_TEMPLATE_MATCH_H

#include "plan/ownership.h"

typedef struct {
    VersionScheme scheme;
    const char *arch;      /* NULL leaves out an optional arch part */
    FactSet may_be_absent; /* facts whose optional parts some runs leave out */
    /* Called for each way in which the whole tag matches, with the facts filled in. */
    void (*found)(void *context, const TagReading *reading);
    void *context;
} TemplateMatcher;

/* The readings' texts live in the arena. False when the template has so many ways to match that
 * not all were tried. */
bool template_match(Arena *arena, const Template *template, const char *tag,
                    const TemplateMatcher *matcher);

#endif
