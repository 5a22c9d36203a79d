#include "common/table.h"

#include <stdint.h>
#include <string.h>

typedef struct TableSlot {
    const char *key;
    const void *value;
    size_t code; /* the key's hash, so that probing and growing need not read the key */
} TableSlot;

/* FNV-1a, folded because the low bits choose the slot. */
static size_t hash(const char *key)
{
    uint64_t value = 0xcbf29ce484222325U;
    for (; *key; key++)
        value = (value ^ (unsigned char)*key) * 0x100000001b3U;
    return (size_t)(value ^ (value >> 32));
}

static TableSlot *find_slot(const Table *table, const char *key, size_t code)
{
    size_t mask = table->capacity - 1;
    TableSlot *slots = table->slots;
    size_t at = code & mask;
    while (slots[at].key && (slots[at].code != code || strcmp(slots[at].key, key) != 0))
        at = (at + 1) & mask;
    return &slots[at];
}

static void grow(Arena *arena, Table *table)
{
    Table old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : 8;
    table->slots = arena_array(arena, table->capacity, sizeof(TableSlot));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find_slot(table, old.slots[i].key, old.slots[i].code) = old.slots[i];
}

void *table_get(const Table *table, const char *key)
{
    return table->count ? (void *)find_slot(table, key, hash(key))->value : NULL;
}

void table_put(Arena *arena, Table *table, const char *key, const void *value)
{
    if (table->count * 4 >= table->capacity * 3)
        grow(arena, table);
    size_t code = hash(key);
    TableSlot *slot = find_slot(table, key, code);
    table->count += !slot->key;
    *slot = (TableSlot){key, value, code};
}

bool table_add(Arena *arena, Table *table, const char *key)
{
    if (table_get(table, key))
        return false;
    table_put(arena, table, key, key);
    return true;
}
