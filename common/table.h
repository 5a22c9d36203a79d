/* A hash table from strings to pointers, in an arena. It copies neither keys nor values, and has
 * no order: keep a VEC beside it where order matters. */
#ifndef VSPEC_COMMON_TABLE_H
#define VSPEC_COMMON_TABLE_H

#include "common/arena.h"

/* Zeroed, it is empty. */
typedef struct {
    struct TableSlot *slots;
    size_t count;
    size_t capacity;
} Table;

/* NULL when the key is absent. */
void *table_get(const Table *table, const char *key);
void table_put(Arena *arena, Table *table, const char *key, const void *value);
/* For a table used as a set: true when the key is new. */
bool table_add(Arena *arena, Table *table, const char *key);

#endif
