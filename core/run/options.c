#include "core/run/options.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/util.h"

#define STORED(member, type) .offset = offsetof(struct gs_options, member), .kind = GS_OPTION_##type

/* Choices are in the order of their enum. */
const struct gs_option gs_option_table[] = {
    {"out", "GEMMSCOPE_OUT", "DIR", "gemmscope-traces", NULL, "the folder for traces",
     STORED(out, TEXT)},
    {"verify", "GEMMSCOPE_VERIFY", "off|on|full", "off", "on",
     "check each result; full repeats the whole product in higher precision",
     STORED(verify, CHOICE)},
    {"verify-budget", "GEMMSCOPE_VERIFY_BUDGET", "PERCENT", NULL, NULL,
     "check a sample of the calls, within this share of run time", STORED(verify_budget, NUMBER),
     .least = 0.001, .most = 100},
    {"verify-memory", "GEMMSCOPE_VERIFY_MEMORY", "MIB", "256", NULL,
     "the most memory that checks use in each CUDA context", STORED(verify_memory, NUMBER),
     .least = 1, .most = 1 << 20},
    {"stop-on", "GEMMSCOPE_STOP_ON", "wrong|nan", NULL, NULL,
     "end the program, with status 5, at the first such result; implies --verify",
     STORED(stop_on, LIST)},
    {"fingerprint", "GEMMSCOPE_FINGERPRINT", "off|on", "off", "on",
     "hash each call's operands and result, so that diff can say where two runs part",
     STORED(fingerprint, CHOICE)},
    {"fix", "GEMMSCOPE_FIX", "defects|speed|refusals|batch-invariance", NULL,
     "defects,speed,refusals", "change calls in place, to cure what these kinds of finding say",
     STORED(fix, LIST)},
    {"fix-memory", "GEMMSCOPE_FIX_MEMORY", "MIB", "1024", NULL,
     "the most memory that changed calls use in each CUDA context", STORED(fix_memory, NUMBER),
     .least = 2, .most = 1 << 14},
    {"layers", "GEMMSCOPE_LAYERS", "auto|off|on", "auto", "on",
     "name each call's layer, pass and step; auto does so with --verify or --fingerprint",
     STORED(layers, CHOICE)},
    {"timing", "GEMMSCOPE_TIMING", "sampled|all|off", "sampled", NULL, "which calls get a GPU time",
     STORED(timing, CHOICE)},
    {"clock", "GEMMSCOPE_CLOCK", "auto|events", "auto", NULL,
     "events keeps even --timing=all from using CUPTI", STORED(clock, CHOICE)},
    {"max-size", "GEMMSCOPE_MAX_SIZE", "MIB", "256", NULL,
     "the size limit of each process's trace; --fingerprint raises it to 2048",
     STORED(max_size, NUMBER), .least = 4, .most = 1 << 24},
    {"command-line", "GEMMSCOPE_COMMAND_LINE", "off|on", "off", "on",
     "record the program's arguments, which may hold keys", STORED(command_line, CHOICE)},
    {"run-id", "GEMMSCOPE_RUN", "NAME", NULL, NULL, "the name that this run's processes share",
     STORED(run, TEXT)},
};
const size_t gs_option_count = GS_COUNT(gs_option_table);

static bool parse_choice(const char *choices, const char *text, size_t text_length, int *chosen)
{
    for (int index = 0;; index++) {
        size_t length = strcspn(choices, "|");
        if (length == text_length && strncmp(choices, text, length) == 0) {
            *chosen = index;
            return true;
        }
        if (!choices[length])
            return false;
        choices += length + 1;
    }
}

static bool parse_list(const char *choices, const char *text, int *bits)
{
    int all = 0, chosen;
    do {
        size_t length = strcspn(text, ",");
        if (!parse_choice(choices, text, length, &chosen))
            return false;
        all |= 1 << chosen, text += length;
    } while (*text++);
    *bits = all;
    return true;
}

static bool parse_number(const struct gs_option *option, const char *text, double *number)
{
    /* The host program's locale may write 0,5. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *end;
    double value = strtod_l(text, &end, plain);
    freelocale(plain);
    if (end == text || *end || !(value >= option->least && value <= option->most))
        return false;
    *number = value;
    return true;
}

bool gs_option_parse(const struct gs_option *option, const char *text, struct gs_options *options)
{
    void *member = (char *)options + option->offset;
    if (option->kind == GS_OPTION_CHOICE)
        return parse_choice(option->value, text, strlen(text), member);
    if (option->kind == GS_OPTION_LIST)
        return parse_list(option->value, text, member);
    if (option->kind == GS_OPTION_NUMBER)
        return parse_number(option, text, member);
    if (*text)
        *(const char **)member = text;
    return *text != '\0';
}

void gs_options_reset(struct gs_options *options)
{
    *options = (struct gs_options){0};
    for (size_t i = 0; i < gs_option_count; i++)
        if (gs_option_table[i].fallback)
            gs_option_parse(&gs_option_table[i], gs_option_table[i].fallback, options);
}

void gs_options_read(struct gs_options *options,
                     void (*refuse)(const struct gs_option *option, const char *text))
{
    gs_options_reset(options);
    for (const struct gs_option *option = gs_option_table;
         option < gs_option_table + gs_option_count; option++) {
        const char *text = getenv(option->variable);
        if (text && *text && !gs_option_parse(option, text, options) && refuse)
            refuse(option, text);
    }
    if ((options->verify_budget > 0 || options->stop_on) && options->verify == GS_VERIFY_OFF)
        options->verify = GS_VERIFY_ON;
    if (options->layers == GS_LAYERS_AUTO)
        options->layers = options->verify || options->fingerprint ? GS_LAYERS_ON : GS_LAYERS_OFF;
    if (options->fingerprint && !getenv("GEMMSCOPE_MAX_SIZE"))
        options->max_size = 2048;
}

/* As the flag takes them. */
static json_t *choices_of(const struct gs_option *option, int bits)
{
    char text[64], *at = text;
    for (const char *choice = option->value; bits; bits >>= 1, choice += *choice == '|') {
        size_t length = strcspn(choice, "|");
        if (bits & 1)
            at = mempcpy(at, choice, length), *at++ = ',';
        choice += length;
    }
    return json_stringn(text, (size_t)(at - text - 1));
}

json_t *gs_options_to_json(const struct gs_options *values)
{
    json_t *options = json_object();
    for (const struct gs_option *option = gs_option_table;
         option < gs_option_table + gs_option_count; option++) {
        const void *member = (const char *)values + option->offset;
        if (option->kind == GS_OPTION_NUMBER && *(const double *)member > 0)
            json_object_set_new(options, option->flag, json_real(*(const double *)member));
        if (option->kind == GS_OPTION_CHOICE)
            json_object_set_new(options, option->flag,
                                choices_of(option, 1 << *(const int *)member));
        if (option->kind == GS_OPTION_LIST && *(const int *)member)
            json_object_set_new(options, option->flag, choices_of(option, *(const int *)member));
    }
    return options;
}
