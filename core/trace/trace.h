/* The trace format of docs/trace-format.md: core's structs as JSON. */
#ifndef GS_CORE_TRACE_TRACE_H
#define GS_CORE_TRACE_TRACE_H

#include <jansson.h>

#include "core/call/problem.h"
#include "core/trace/records.h"
#include "core/trace/totals.h"

enum { GS_TRACE_FORMAT = 1 };

/* Writing. Each gives a whole line for the caller to free, or NULL when out of memory. */
char *gs_problem_line(uint32_t number, const struct gs_problem *problem);
char *gs_variant_line(uint32_t number, uint32_t problem, const struct gs_variant *variant,
                      int64_t api);
/* Of a `totals` or a `checkpoint`. A time of 0 is left out, and totals of nothing give NULL. */
char *gs_totals_line(enum gs_record record, uint32_t series, const struct gs_totals *totals,
                     uint64_t since, uint64_t time);

/* A field's value, in the manner of core/trace/print.h: cuBLAS's name where we know one, else the
 * number.
 */
char *gs_put_value(char *at, enum gs_set set, int64_t value);
/* A number, or "nan", "inf" or "-inf", which JSON lacks. */
json_t *gs_real_to_json(double value);
/* Bytes from outside, such as a path; what is not UTF-8 has '?' for each byte past ASCII. */
json_t *gs_text_to_json(const char *text);

/*
 * Reading. Each returns NULL, or the key whose value is not what the format says. An absent key
 * means the default, and unknown keys are passed over. The caller frees problem->groups.
 */
const char *gs_problem_from_json(const json_t *object, struct gs_problem *problem);
const char *gs_variant_from_json(const json_t *object, struct gs_variant *variant);
/* Adds to `totals`; a bad line adds nothing. */
const char *gs_totals_from_json(const json_t *object, struct gs_totals *totals);

bool gs_value_from_json(enum gs_set set, const json_t *json, int64_t *value);
bool gs_real_from_json(const json_t *json, double *value);

#endif
