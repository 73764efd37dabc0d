#include "analyzer/commands/request.h"

void gs_request_open(struct gs_request *request, char *const *paths, int count)
{
    *request = (struct gs_request){.input = {paths, count, .filter = &request->filter}};
}

bool gs_request_take_flag(struct gs_request *request, const struct gs_given_flag *flag)
{
    if (flag->key >= GS_FILTER_FLAG)
        return gs_filter_add(&request->filter, flag->key, flag->value);
    if (gs_is_gate_flag(flag->key))
        return gs_gate_take_flag(&request->gate, flag->key, flag->value);
    return gs_input_take_flag(&request->input, flag->key, flag->value);
}

void gs_request_clear(struct gs_request *request)
{
    gs_filter_clear(&request->filter);
    gs_gate_clear(&request->gate);
}
