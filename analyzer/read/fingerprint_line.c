#include "analyzer/read/fingerprint_line.h"

#include <stdlib.h>

enum { KEY_series = GS_HASH_COUNT + GS_SKETCH_COUNT, KEY_step, KEYS };
#define NAME(name) {#name, sizeof #name - 1},
static const struct {
    const char *name;
    size_t length;
} keys[KEYS] = {GS_HASHES(NAME) GS_SKETCHES(NAME) NAME(series) NAME(step)};

struct values {
    uint32_t hashes[GS_HASH_COUNT][2], sketches[GS_SKETCH_COUNT][GS_SKETCH_SUMS];
    uint32_t series, step;
};

/* These return the end of what they read, or NULL. */

static const char *read_words(const char *at, const char *end, uint32_t *words, int count)
{
    if (end - at < 8 * count + 2 || *at++ != '"')
        return NULL;
    bool is_bad = false;
    for (int i = 0; i < count; i++, at += 8) {
        uint32_t word = 0;
        for (int j = 0; j < 8; j++) {
            unsigned digit = (unsigned char)at[j];
            is_bad |= (digit - '0' > 9) & (digit - 'a' > 5);
            word = word << 4 | ((digit & 15) + 9 * (digit >> 6));
        }
        words[i] = word;
    }
    return is_bad || *at != '"' ? NULL : at + 1;
}

/* The line's last brace stops it. */
static const char *read_number(const char *at, uint32_t *number)
{
    const char *start = at;
    uint64_t value = 0;
    for (; *at >= '0' && *at <= '9' && value <= UINT32_MAX; at++)
        value = 10 * value + (uint64_t)(*at - '0');
    *number = (uint32_t)value;
    return at > start && value <= UINT32_MAX ? at : NULL;
}

static const char *read_member(const char *at, const char *end, struct values *values)
{
    const char *name = at + 2, *quote = name;
    if (at[0] != ',' || at[1] != '"')
        return NULL;
    while (quote < end && *quote != '"')
        quote++;
    int key = 0;
    while (key < KEYS &&
           (keys[key].length != (size_t)(quote - name) || keys[key].name[0] != *name ||
            memcmp(keys[key].name, name, keys[key].length) != 0))
        key++;
    if (key == KEYS || end - quote < 3 || quote[1] != ':')
        return NULL;
    at = quote + 2;
    if (key >= KEY_series)
        return read_number(at, key == KEY_series ? &values->series : &values->step);
    return key < GS_HASH_COUNT
               ? read_words(at, end, values->hashes[key], 2)
               : read_words(at, end, values->sketches[key - GS_HASH_COUNT], GS_SKETCH_SUMS);
}

static uint64_t hash_at(const struct values *values, int which)
{
    return (uint64_t)values->hashes[which][0] << 32 | values->hashes[which][1];
}

static uint32_t shortened(const struct values *values, int which)
{
    return (uint32_t)gs_scramble(hash_at(values, which));
}

bool gs_fingerprint_read_line(struct gs_scope *scope, const char *text, size_t length)
{
    enum { NOT_A_NUMBER = 0x7FC00000 };
    struct values values = {.sketches = {{NOT_A_NUMBER}, {NOT_A_NUMBER}}};
    const char *at = text + strlen(GS_LINE_START(fingerprint)), *end = text + length - 1;
    if (*end != '}')
        return false;
    while (at && at < end)
        at = read_member(at, end, &values);
    struct gs_series *series =
        gs_map_get(&scope->numbered, GS_KEY(GS_RECORD_series, values.series));
    if (at != end || !series || scope->process->prints.count == GS_MAX_FINGERPRINTS)
        return false;

    if (series->fingerprints++ == 0)
        series->print_index = gs_prints_add_series(&scope->process->prints, series);
    struct gs_print *print = gs_prints_add(&scope->process->prints, series->print_index);
    for (int i = 0; i < GS_OPERAND_HASH_COUNT; i++) {
        print->inputs = gs_scramble(print->inputs + hash_at(&values, i));
        print->operands[i] = (uint16_t)shortened(&values, i);
    }
    print->step = values.step, print->first_inputs = hash_at(&values, GS_HASH_in0);
    print->result = shortened(&values, GS_HASH_d),
    print->first_result = shortened(&values, GS_HASH_d0);
    for (int i = 0; i < GS_SKETCH_COUNT; i++) {
        print->norms[i] = (uint16_t)(values.sketches[i][0] >> 16);
        memcpy(print->buckets[i], &values.sketches[i][1], sizeof print->buckets[i]);
    }
    return true;
}

bool gs_fingerprint_read(struct gs_scope *scope, const json_t *record)
{
    json_t *known = json_pack("{ss}", "record", gs_record_names[GS_RECORD_fingerprint]);
    for (int key = 0; key < KEYS; key++)
        json_object_set(known, keys[key].name, json_object_get(record, keys[key].name));
    char *text = gs_allocated(json_dumps(known, JSON_COMPACT));
    bool is_sound = gs_fingerprint_read_line(scope, text, strlen(text));
    free(text);
    json_decref(known);
    return is_sound;
}
