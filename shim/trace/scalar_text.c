#include "shim/trace/scalar_text.h"

#include "core/trace/print.h"
#include "core/trace/trace.h"

static json_t *scalar_to_json(const struct gs_scalar *scalar, int64_t type)
{
    double parts[2];
    if (!scalar->known)
        return json_null();
    gs_scalar_decode(scalar, type, parts);
    if (gs_type_of(type).parts == 2)
        return json_pack("[oo]", gs_real_to_json(parts[0]), gs_real_to_json(parts[1]));
    return gs_real_to_json(parts[0]);
}

/* Programs use few values, so each is formatted once. */
static char *put_scalar(char *at, const struct gs_scalar *scalar, int32_t type)
{
    static struct {
        struct gs_scalar scalar;
        int32_t type;
        size_t size;
        char text[64];
    } recent[8];
    static size_t next;
    size_t i = 0;
    while (i < GS_COUNT(recent) && !(recent[i].size && recent[i].type == type &&
                                     memcmp(&recent[i].scalar, scalar, sizeof *scalar) == 0))
        i++;
    if (i == GS_COUNT(recent)) {
        i = next++ % GS_COUNT(recent);
        json_t *json = scalar_to_json(scalar, type);
        recent[i].size =
            json_dumpb(json, recent[i].text, sizeof recent[i].text, JSON_COMPACT | JSON_ENCODE_ANY);
        recent[i].scalar = *scalar;
        recent[i].type = type;
        json_decref(json);
    }
    return recent[i].size ? mempcpy(at, recent[i].text, recent[i].size) : GS_PUT(at, "null");
}

char *gs_put_scalars(char *at, const struct gs_scalar *alpha, const struct gs_scalar *beta,
                     int32_t type)
{
    at = put_scalar(GS_PUT(at, ",\"alpha\":"), alpha, type);
    return put_scalar(GS_PUT(at, ",\"beta\":"), beta, type);
}
