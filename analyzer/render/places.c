#include "analyzer/render/places.h"

#include "analyzer/model/layer_names.h"
#include "analyzer/util/text.h"

static const char *after_words(struct gs_pool *pool, const char *words, const char *text)
{
    return text ? gs_format(pool, "%s %s", words, text) : NULL;
}

/* To follow "in". */
static const char *where_text(struct gs_pool *pool, const struct gs_where *where)
{
    const char *text = gs_where_text(pool, where);
    return where->pass && !where->layer ? after_words(pool, "the", text) : text;
}

const char *gs_layers_text(struct gs_attribution *attribution, size_t most)
{
    struct gs_pool *pool = &attribution->seen.pool;
    size_t count = gs_mentions_count(attribution->layers);
    if (count == 0)
        return NULL;
    const char *text =
        gs_mentions_text(pool, gs_layers_fold(&attribution->seen, attribution->layers), most);
    if (count > 1)
        text = gs_format(pool, "%s: %s", gs_counted(count, "layer").text, text);
    struct gs_where pass = {0};
    for (enum gs_pass one = GS_FORWARD; one < GS_PASSES; one++)
        pass.pass = attribution->passes == 1U << one ? one : pass.pass;
    return gs_join(pool, text, ", ", gs_where_text(pool, &pass));
}

static const char *layer_lines(struct gs_attribution *attribution, const struct gs_where *where,
                               size_t most)
{
    struct gs_pool *pool = &attribution->seen.pool;
    const struct gs_mention *layers = attribution->layers;
    if (!layers || (!layers->next && where->layer))
        return after_words(pool, "in", where_text(pool, where));
    const char *first = where->layer || where->step ? where_text(pool, where) : NULL;
    return gs_join(pool, after_words(pool, "first in", first), "\n",
                   after_words(pool, "in", gs_layers_text(attribution, most)));
}

static const char *named(struct gs_pool *pool, const char *noun, const struct gs_mention *names,
                         size_t most)
{
    return names ? gs_format(pool, "in %s%s %s", noun, names->next ? "s" : "",
                             gs_mentions_text(pool, names, most))
                 : NULL;
}

/* A region's name begins with that of its test, which has a line of its own. */
static const char *region_line(const struct gs_attribution *attribution, struct gs_pool *pool,
                               size_t most)
{
    struct gs_map seen = {0};
    struct gs_mention *regions = NULL;
    GS_EACH (region, attribution->regions) {
        const char *name = region->text, *test = region->thing;
        size_t length = test && strncmp(name, test, strlen(test)) == 0 ? strlen(test) : 0;
        if (length && !name[length])
            continue;
        gs_mention_once(&seen, &regions, length && name[length] == '/' ? name + length + 1 : name,
                        NULL);
    }
    const char *line = named(pool, "region", regions, most);
    gs_map_clear(&seen);
    return line;
}

/* Why the layers say less than one would hope. */
static const char *limit_line(const struct gs_attribution *attribution)
{
    if (attribution->compiled_in_layer)
        return "in compiled code, so the layer is the compiled module as a whole";
    if (attribution->compiled_without_layer)
        return "in compiled code, which has no module";
    return attribution->backward_without_layers
               ? "in a layer that `gemmscope run --layers` would name"
               : NULL;
}

const char *gs_place_lines(struct gs_attribution *attribution, const struct gs_finding *finding,
                           size_t most)
{
    struct gs_pool *pool = &attribution->seen.pool;
    const char *lines[] = {
        layer_lines(attribution, finding ? &finding->where : &(struct gs_where){0}, most),
        finding && !finding->by_fingerprints
            ? after_words(pool, "after a clean product in", where_text(pool, &finding->after))
            : NULL,
        limit_line(attribution),
        named(pool, "test", attribution->tests, most),
        region_line(attribution, pool, most),
    };
    const char *text = NULL;
    for (size_t i = 0; i < GS_COUNT(lines); i++)
        text = gs_join(pool, text, "\n", lines[i]);
    return text;
}
