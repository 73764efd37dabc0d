#include "shim/kernels.h"

#include <stdio.h>
#include <xxhash.h>

#include "shim/map.h"
#include "shim/output.h"

enum { MOST_KERNELS = 4096, LONGEST_NAME = 2048 };

struct times {
    uint64_t inside, outside;
};

/* All under the output lock. Kernels past the limit share the last number. */
static struct {
    struct times pending, written;
} kernels[MOST_KERNELS + 1];
static uint32_t kernel_count;
static struct gs_map numbers = {.bits = 13}, uses = {.bits = 17};

uint32_t gs_kernel_name_hash(const char *name)
{
    return name ? (uint32_t)XXH3_64bits(name, strlen(name)) | 1 : 0;
}

static uint32_t number_of(const char *name)
{
    uint64_t hash = XXH3_64bits(name, strlen(name));
    uint32_t number = (uint32_t)gs_map_get(&numbers, hash);
    if (number || kernel_count == MOST_KERNELS)
        return number ? number : MOST_KERNELS;
    bool has_room = kernel_count + 1 < MOST_KERNELS && gs_output_fullness() < GS_RESERVE;
    number = kernel_count = has_room ? kernel_count + 1 : MOST_KERNELS;
    char text[LONGEST_NAME];
    snprintf(text, sizeof text, "%s", has_room ? name : "(further kernels)");
    gs_map_put(&numbers, hash, number);
    gs_output_add(GS_RECORD_kernel,
                  json_pack("{si so}", "kernel", number, "name", gs_text_to_json(text)));
    return number;
}

void gs_kernels_add(const struct gs_kernel_run *run, const struct gs_series *series)
{
    if (strncmp(run->name, "gemmscope_", strlen("gemmscope_")) == 0)
        return; /* a check's */
    gs_output_lock();
    uint32_t number = number_of(run->name);
    *(series ? &kernels[number].pending.inside : &kernels[number].pending.outside) +=
        run->end - run->start;
    uint64_t use = series ? gs_mix(0, (uint64_t)series->number << 32 | number) : 0;
    if (series && !gs_map_get(&uses, use) && gs_output_fullness() < 1 && gs_map_put(&uses, use, 1))
        gs_output_add(GS_RECORD_series_kernel,
                      json_pack("{si si s[iii] s[iii]}", "series", series->number, "kernel", number,
                                "grid", run->grid[0], run->grid[1], run->grid[2], "block",
                                run->block[0], run->block[1], run->block[2]));
    gs_output_unlock();
}

static void add_line(uint32_t number, struct times times)
{
    if (times.inside || times.outside)
        gs_output_add(GS_RECORD_kernel_totals,
                      json_pack("{si sI sI}", "kernel", number, "inside_ns",
                                (json_int_t)times.inside, "outside_ns", (json_int_t)times.outside));
}

void gs_kernels_add_pending(void)
{
    for (uint32_t number = 1; number <= kernel_count; number++) {
        add_line(number, kernels[number].pending);
        kernels[number].written.inside += kernels[number].pending.inside;
        kernels[number].written.outside += kernels[number].pending.outside;
        kernels[number].pending = (struct times){0, 0};
    }
}

void gs_kernels_add_written(void)
{
    for (uint32_t number = 1; number <= kernel_count; number++)
        add_line(number, kernels[number].written);
}

void gs_kernels_forget(void)
{
    kernel_count = 0; /* a child runs no kernels */
}
