#include "analyzer/util/map.h"

#include <xxhash.h>

/* Numbers that count up get neighbouring buckets, since a trace uses them in about that order. */
static unsigned hash_of(const struct gs_key *key)
{
    const uint64_t coarse[] = {key->high, key->low >> 6};
    return (unsigned)(XXH3_64bits(coarse, sizeof coarse) + key->low);
}

#define HASH_FUNCTION(key, size, hash) ((hash) = hash_of((const struct gs_key *)(key)))
#define uthash_malloc(size) gs_allocated(malloc(size))
#include <uthash.h>

/* In a large map each step along a chain misses the cache, so the table grows early. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

struct gs_map_item {
    struct gs_key key;
    void *value;
    UT_hash_handle hh;
};

struct gs_key gs_key_of(struct gs_key seed, const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, size, XXH3_64bits(&seed, sizeof seed));
    return GS_KEY(hash.high64, hash.low64);
}

struct gs_key gs_key_of_text(struct gs_key seed, const char *text)
{
    return gs_key_of(seed, text, text ? strlen(text) : 0);
}

static struct gs_map_item *find(const struct gs_map *map, struct gs_key key)
{
    struct gs_map_item *item;
    HASH_FIND(hh, map->items, &key, sizeof key, item);
    return item;
}

void *gs_map_get(const struct gs_map *map, struct gs_key key)
{
    struct gs_map_item *item = find(map, key);
    return item ? item->value : NULL;
}

void **gs_map_slot(struct gs_map *map, struct gs_key key)
{
    struct gs_map_item *item = find(map, key);
    if (!item) {
        item = GS_NEW(&map->pool, struct gs_map_item, 1);
        item->key = key;
        HASH_ADD(hh, map->items, key, sizeof key, item);
    }
    return &item->value;
}

void *gs_map_object(struct gs_map *map, struct gs_key key, size_t size)
{
    void **slot = gs_map_slot(map, key);
    return *slot ? *slot : (*slot = gs_pool_alloc(&map->pool, 1, size));
}

bool gs_map_add(struct gs_map *map, struct gs_key key)
{
    void **slot = gs_map_slot(map, key);
    bool added = !*slot;
    *slot = map;
    return added;
}

void gs_map_clear(struct gs_map *map)
{
    HASH_CLEAR(hh, map->items);
    gs_pool_clear(&map->pool);
}
