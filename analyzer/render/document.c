#include "analyzer/render/document.h"

#include <utlist.h>

#include "core/base/util.h"

json_t *gs_count_json(uint64_t number)
{
    return json_integer((json_int_t)GS_MIN(number, (uint64_t)INT64_MAX));
}

json_t *gs_whole_json(double value)
{
    return value > 0 ? gs_count_json((uint64_t)GS_MIN(value + 0.5, 0x1p63)) : NULL;
}

char *gs_json_text(const json_t *value, size_t flags)
{
    return gs_allocated(json_dumps(value, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6)));
}

void gs_json_print(FILE *out, const json_t *value)
{
    char *text = gs_json_text(value, 0);
    fputs(text, out);
    free(text);
}

void gs_document_add_list(struct gs_document *document, const char *key, gs_describer *describe)
{
    struct gs_list *list = GS_NEW(&document->pool, struct gs_list, 1);
    *list = (struct gs_list){.key = key, .describe = describe};
    DL_APPEND(document->lists, list);
}

void gs_document_add_item(struct gs_document *document, const void *thing)
{
    struct gs_item *item = GS_NEW(&document->pool, struct gs_item, 1);
    item->thing = thing;
    DL_APPEND(document->lists->prev->items, item);
}

void gs_document_print(FILE *out, const struct gs_document *document)
{
    const char *before = "{", *key;
    json_t *value;
    json_object_foreach (document->head, key, value) {
        fprintf(out, "%s\"%s\": ", before, key);
        gs_json_print(out, value);
        before = ",\n ";
    }
    for (const struct gs_list *list = document->lists; list; list = list->next) {
        fprintf(out, "%s\"%s\": [", before, list->key);
        for (const struct gs_item *item = list->items; item; item = item->next) {
            fputs(item == list->items ? "\n  " : ",\n  ", out);
            value = list->describe(item->thing, document->context);
            gs_json_print(out, value);
            json_decref(value);
        }
        fputc(']', out);
    }
    fputs("}\n", out);
}

void gs_document_clear(struct gs_document *document)
{
    json_decref(document->head);
    gs_pool_clear(&document->pool);
}
