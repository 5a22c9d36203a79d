/* What one run knows about itself. The strings are borrowed. */
#ifndef VSPEC_PLAN_FACTS_H
#define VSPEC_PLAN_FACTS_H

#include "plan/version.h"

typedef enum {
    FACT_VERSION = 1 << 0,
    FACT_COMMIT = 1 << 1,
    FACT_BRANCH = 1 << 2,
    FACT_PR = 1 << 3,
    FACT_DATE = 1 << 4,
    FACT_BUILD_NUMBER = 1 << 5,
    FACT_BUILD_URL = 1 << 6,
    FACT_BUILD_PIPELINE = 1 << 7,
    FACT_INPUTS = 1 << 8,
} Fact;

typedef unsigned FactSet;

enum {
    COMMIT_DIGITS = 40,
    INPUTS_DIGITS = 16
};

/* NULL or 0 stands for unknown. */
typedef struct {
    const Version *version;
    const char *commit;
    const char *branch;
    const char *pr;
    const char *build_number;
    const char *build_url;
    const char *build_pipeline;
    int64_t date; /* seconds since 1970 */
    int64_t commit_time;
    /* Facts that this kind of run never has. An optional part leaves those out, whereas a fact
     * that is merely unknown is an error. */
    FactSet absent;
} Facts;

#endif
