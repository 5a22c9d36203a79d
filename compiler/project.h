/* The blocks that stand apart from lanes: project, CI systems, registries, arches and gates. */
#ifndef VSPEC_COMPILER_PROJECT_H
#define VSPEC_COMPILER_PROJECT_H

#include "compiler/model.h"

void project_read(Compiler *compiler);

#endif
