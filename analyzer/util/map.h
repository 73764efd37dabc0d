/* Pointers by a key of two numbers, which is often a 128-bit hash of a longer value. */
#ifndef GS_ANALYZER_UTIL_MAP_H
#define GS_ANALYZER_UTIL_MAP_H

#include <stdbool.h>
#include <stdint.h>

#include "analyzer/util/pool.h"

struct gs_key {
    uint64_t high, low;
};

/* All zeros is an empty map. */
struct gs_map {
    struct gs_map_item *items;
    struct gs_pool pool;
};

/* A key for these bytes. Chain calls through `seed` for a value in several pieces. */
struct gs_key gs_key_of(struct gs_key seed, const void *bytes, size_t size);
struct gs_key gs_key_of_text(struct gs_key seed, const char *text);
#define GS_KEY(high, low) ((struct gs_key){(uint64_t)(high), (uint64_t)(low)})
#define gs_text_key(text) gs_key_of_text(GS_KEY(0, 0), text)

/* NULL if the key is absent. */
void *gs_map_get(const struct gs_map *map, struct gs_key key);
/* Where the key's value is kept. A new key's is NULL. */
void **gs_map_slot(struct gs_map *map, struct gs_key key);
/* The key's own object, which is zeroed when the key is new and lives as long as the map. */
void *gs_map_object(struct gs_map *map, struct gs_key key, size_t size);
#define GS_MAP_OBJECT(map, key, type) ((type *)gs_map_object(map, key, sizeof(type)))
/* True only the first time for each key: the map as a set. */
bool gs_map_add(struct gs_map *map, struct gs_key key);
void gs_map_clear(struct gs_map *map);

#endif
