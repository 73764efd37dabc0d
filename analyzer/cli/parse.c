#include "analyzer/cli/parse.h"

#include <getopt.h>
#include <string.h>
#include <utlist.h>

#include "analyzer/cli/help.h"
#include "analyzer/util/exit_status.h"
#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"

/* getopt_long returns this plus a flag's index. */
enum { FIRST_INDEX = 0x100 };

/* A bit for each of the flag's words that `value` names; 0 if it names anything else. */
static unsigned named_words(struct gs_pool *pool, const struct gs_flag *flag, const char *value)
{
    const char *const *words = gs_flag_words(pool, flag);
    unsigned named = 0;
    char *rest = gs_format(pool, "%s", value);
    for (const char *item; (item = strsep(&rest, flag->is_list ? "," : ""));) {
        item += flag->is_list ? strspn(item, " ") : 0;
        int place = 0;
        while (words[place] && strcmp(words[place], item) != 0)
            place++;
        if (!words[place])
            return 0;
        named |= 1U << place;
    }
    return named;
}

/* False after a line on stderr. */
static bool take(struct gs_arguments *arguments, const struct gs_flag *flag, const char *next_word)
{
    struct gs_pool *pool = arguments->pool;
    struct gs_given_flag *given = GS_NEW(pool, struct gs_given_flag, 1);
    given->flag = flag;
    given->value = optarg ? optarg : flag->bare ? flag->bare : "";
    given->words = named_words(pool, flag, given->value);
    DL_APPEND(arguments->flags, given);
    if (flag->words && !given->words) {
        const char *choices = "";
        for (const char *const *word = gs_flag_words(pool, flag); *word; word++)
            choices = gs_join(pool, choices, flag->is_list ? "," : "|", *word);
        return gs_flag_refuse(given,
                              gs_join(pool, flag->is_list ? "a list from" : "", " ", choices));
    }
    bool lacks_equals = !optarg && next_word && named_words(pool, flag, next_word);
    if (lacks_equals)
        gs_print_error("write --%s=%s, with an equals sign", flag->name, next_word);
    return !lacks_equals;
}

static int execute(struct gs_pool *pool, const struct gs_command *command, int argc, char **argv)
{
    const struct gs_flag *flags = gs_command_flags(pool, command);
    size_t count = gs_flags_count(flags);
    struct option *options = GS_NEW(pool, struct option, count + 1);
    const char *letters = command->runs_program ? "+" : "";
    for (size_t i = 0; i < count; i++) {
        int takes = flags[i].bare ? optional_argument : flags[i].value != NULL;
        options[i] = (struct option){flags[i].name, takes, NULL, FIRST_INDEX + (int)i};
        if (flags[i].letter)
            letters = gs_format(pool, "%s%c%s", letters, flags[i].letter, takes ? ":" : "");
    }

    argv[0] = gs_format(pool, "gemmscope %s", command->name); /* for getopt_long's complaints */
    struct gs_arguments arguments = {.pool = pool};
    for (int found; (found = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        const struct gs_flag *flag = flags + (found < FIRST_INDEX ? 0 : found - FIRST_INDEX);
        while (found < FIRST_INDEX && flag->name && flag->letter != found)
            flag++;
        if (!flag->name || !take(&arguments, flag, argv[optind]))
            return GS_EXIT_USAGE;
        if (gs_flag_value(&arguments, "help")) {
            gs_help_print_command(pool, command);
            return GS_EXIT_OK;
        }
    }
    arguments.operands = argv + optind;
    arguments.count = argc - optind;
    return command->run(&arguments);
}

int gs_command_execute(const struct gs_command *command, int argc, char **argv)
{
    struct gs_pool pool = {0};
    int status = execute(&pool, command, argc, argv);
    gs_pool_clear(&pool);
    return status;
}
