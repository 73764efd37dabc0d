/* A JSON object whose lists are made an item at a time, so that memory stays small. */
#ifndef GS_ANALYZER_RENDER_DOCUMENT_H
#define GS_ANALYZER_RENDER_DOCUMENT_H

#include <jansson.h>
#include <stdint.h>

#include "analyzer/util/pool.h"

typedef json_t *gs_describer(const void *thing, const void *context);

struct gs_list {
    const char *key;
    gs_describer *describe;
    struct gs_item {
        const void *thing;
        struct gs_item *prev, *next;
    } * items;
    struct gs_list *prev, *next;
};

struct gs_document {
    json_t *head;        /* the keys that come before the lists */
    const void *context; /* for the describers */
    struct gs_list *lists;
    struct gs_pool pool;
};

void gs_document_add_list(struct gs_document *document, const char *key, gs_describer *describe);
/* To the last list. */
void gs_document_add_item(struct gs_document *document, const void *thing);
/* With one line for each key and for each item. */
void gs_document_print(FILE *out, const struct gs_document *document);
void gs_document_clear(struct gs_document *document);

json_t *gs_count_json(uint64_t number);
/* Rounded; NULL for zero, which stands for a figure that was not measured. */
json_t *gs_whole_json(double value);

/* As reports spell it. The caller frees the text. */
char *gs_json_text(const json_t *value, size_t flags);
void gs_json_print(FILE *out, const json_t *value);

#endif
