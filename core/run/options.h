/* The recording options: flags of `gemmscope run`, and the variables that the shim reads. */
#ifndef GS_CORE_RUN_OPTIONS_H
#define GS_CORE_RUN_OPTIONS_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

enum gs_verify_mode { GS_VERIFY_OFF, GS_VERIFY_ON, GS_VERIFY_FULL };
enum gs_timing_mode { GS_TIMING_SAMPLED, GS_TIMING_ALL, GS_TIMING_OFF };
enum gs_clock_choice { GS_CLOCK_AUTO, GS_CLOCK_EVENTS };
enum gs_layers_choice { GS_LAYERS_AUTO, GS_LAYERS_OFF, GS_LAYERS_ON };
enum { GS_STOP_ON_WRONG = 1, GS_STOP_ON_NAN = 2 };
enum { GS_FIX_DEFECTS = 1, GS_FIX_SPEED = 2, GS_FIX_REFUSALS = 4, GS_FIX_INVARIANCE = 8 };

/* Of a program that --stop-on has ended. */
enum { GS_STOPPED_STATUS = 5 };

struct gs_options {
    const char *out, *run;
    int verify, timing, clock, layers, stop_on, fix; /* the enums above */
    int fingerprint, command_line;
    double verify_budget;                       /* percent of run time; 0 checks every call */
    double verify_memory, fix_memory, max_size; /* MiB */
};

struct gs_option {
    const char *flag; /* without its dashes */
    const char *variable;
    const char *value;    /* for help: a word in capitals, or the choices between bars */
    const char *fallback; /* NULL for none */
    const char *bare;     /* what the flag alone means; NULL if it needs a value */
    const char *help;
    /* A list is some of the choices, between commas, and is stored as a bit for each. */
    enum { GS_OPTION_TEXT, GS_OPTION_CHOICE, GS_OPTION_LIST, GS_OPTION_NUMBER } kind;
    size_t offset;
    double least, most;
};

extern const struct gs_option gs_option_table[];
extern const size_t gs_option_count;

void gs_options_reset(struct gs_options *options);

/* False, with nothing changed, for a value that the option does not take. Keeps `text`. */
bool gs_option_parse(const struct gs_option *option, const char *text, struct gs_options *options);

/* From the variables, with what each option implies. `refuse`, if set, hears of bad values. */
void gs_options_read(struct gs_options *options,
                     void (*refuse)(const struct gs_option *option, const char *text));
/* The numbers, choices and lists, by their flags' names. */
json_t *gs_options_to_json(const struct gs_options *values);

#endif
