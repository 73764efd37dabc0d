#include "core/cublas/api.h"

#define SIGNATURE_FACTS(signature, kind, traits) \
    KIND_##signature = GS_KIND_##kind, TRAITS_##signature = (traits),
enum { GS_SIGNATURES(SIGNATURE_FACTS) };

#define API_ROW(name, signature, bits, input, output, compute, scale) \
    {#name,                                                           \
     GS_SIGNATURE_##signature,                                        \
     (enum gs_api_kind)KIND_##signature,                              \
     TRAITS_##signature,                                              \
     bits,                                                            \
     GS_##input,                                                      \
     GS_##output,                                                     \
     GS_##compute,                                                    \
     GS_##scale},
const struct gs_api gs_apis[GS_API_COUNT] = {GS_APIS(API_ROW)};

int gs_api_find(const char *name)
{
    for (int api = 0; api < GS_API_COUNT; api++)
        if (strcmp(gs_apis[api].name, name) == 0)
            return api;
    return -1;
}
