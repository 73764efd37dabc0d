/* An allocator may call dlsym before anything is set up, so the way there calls no function. */
#include "shim/loader/linker.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stddef.h>

#include "shim/base/module.h"

static bool same_text(const char *left, const char *right)
{
    while (*left && *left == *right)
        left++, right++;
    return *left == *right;
}

static const void *dynamic_table(const struct link_map *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        ElfW(Addr) address = entry->d_un.d_ptr;
        if (entry->d_tag == tag) /* a read-only dynamic section is not relocated */
            return (const void *)(address < object->l_addr ? address + object->l_addr : address);
    }
    return NULL;
}

/* Follows one chain of the object's GNU hash table. */
static void *defined_in(const struct link_map *object, const char *name)
{
    const uint32_t *table = dynamic_table(object, DT_GNU_HASH);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *strings = dynamic_table(object, DT_STRTAB);
    if (!table || !symbols || !strings || table[0] == 0)
        return NULL;
    uint32_t bucket_count = table[0], first_symbol = table[1], filter_words = table[2], hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)&table[4] + filter_words);
    const uint32_t *chain = buckets + bucket_count;
    for (uint32_t i = buckets[hash % bucket_count]; i >= first_symbol && i > 0; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF && same_text(strings + symbols[i].st_name, name))
            return (void *)(object->l_addr + symbols[i].st_value);
        if (chain[i - first_symbol] & 1)
            break;
    }
    return NULL;
}

/* With both lookup functions hooked, neither can be asked for the other. */
void *gs_real_function(void *_Atomic *cache, const char *name)
{
    void *found = atomic_load_explicit(cache, memory_order_relaxed);
    if (found)
        return found;
    bool past_us = false;
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        void *here = object->l_ld == _DYNAMIC ? NULL : defined_in(object, name);
        past_us |= object->l_ld == _DYNAMIC;
        found = here ? here : found;
        if (here && past_us)
            break;
    }
    atomic_store_explicit(cache, found, memory_order_relaxed);
    return found;
}

bool gs_next_reaches_us(uintptr_t bias, const char *name)
{
    bool past_asker = false;
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        if (object->l_ld == _DYNAMIC)
            return past_asker;
        if (past_asker && defined_in(object, name))
            break;
        past_asker |= object->l_addr == bias;
    }
    return false;
}

static void *_Atomic real_dlsym, *_Atomic real_dlvsym;

void *gs_real_lookup(const char *version)
{
    return version ? gs_real_function(&real_dlvsym, "dlvsym")
                   : gs_real_function(&real_dlsym, "dlsym");
}

void *gs_dlsym(void *handle, const char *name)
{
    return gs_dlvsym(handle, name, NULL);
}

void *gs_dlvsym(void *handle, const char *name, const char *version)
{
    void *(*look_up)(void *, const char *, const char *) = gs_real_lookup(version);
    return look_up(handle, name, version);
}

void *gs_dlvsym_near(const void *address, const char *name, const char *version)
{
    struct gs_module module;
    bool is_library = gs_module_of(address, &module) && !module.is_program;
    void *handle = is_library ? gs_module_open(&module) : NULL;
    if (!handle)
        return NULL;
    void *found = gs_dlvsym(handle, name, version);
    dlclose(handle);
    return found;
}
