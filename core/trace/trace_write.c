#include <stdlib.h>

#include "core/trace/trace.h"

#define RECORD_NAME(name) #name,
const char *const gs_record_names[] = {GS_RECORDS(RECORD_NAME)};

json_t *gs_real_to_json(double value)
{
    if (isfinite(value))
        return json_real(value);
    return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

json_t *gs_text_to_json(const char *text)
{
    json_t *json = json_string(text);
    char *plain = json || !text ? NULL : strdup(text);
    if (!plain)
        return json;
    for (char *byte = plain; *byte; byte++)
        if ((unsigned char)*byte > 127)
            *byte = '?';
    json = json_string(plain);
    free(plain);
    return json;
}
