#include "analyzer/cli/command.h"

#include <getopt.h>
#include <string.h>

#include "analyzer/cli/help.h"
#include "analyzer/util/exit_status.h"
#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"
#include "core/run/options.h"

/* getopt_long returns this plus a flag's index. */
enum { FIRST_INDEX = 0x100 };

static size_t count_flags(const struct gs_flag *flags)
{
    size_t count = 0;
    while (flags[count].name)
        count++;
    return count;
}

static struct gs_flag recording_flag(struct gs_pool *pool, size_t index)
{
    const struct gs_option *option = &gs_option_table[index];
    return (struct gs_flag){
        option->flag,
        option->value,
        GS_RECORDING_FLAG + (int)index,
        .help = gs_format(pool, "%s (%s%s%s)", option->help, option->variable,
                          option->fallback ? "; default " : "",
                          option->fallback ? option->fallback : ""),
        .words = option->kind == GS_OPTION_CHOICE ? option->value : NULL,
        .is_optional = option->bare,
        .letter = strcmp(option->flag, "out") == 0 ? 'o' : '\0',
    };
}

const struct gs_flag *gs_command_flags(struct gs_pool *pool, const struct gs_command *command)
{
    size_t recording = command->runs_program ? gs_option_count : 0;
    size_t own = count_flags(command->flags);
    struct gs_flag *flags = GS_NEW(pool, struct gs_flag, recording + own + 2);
    for (size_t i = 0; i < recording; i++)
        flags[i] = recording_flag(pool, i);
    memcpy(flags + recording, command->flags, own * sizeof *flags);
    flags[recording + own] =
        (struct gs_flag){"help", NULL, GS_HELP_FLAG, .help = "print this help", .letter = 'h'};
    return flags;
}

const char *const *gs_flag_words(struct gs_pool *pool, const struct gs_flag *flag)
{
    char *text = gs_format(pool, "%s", flag->words ? flag->words : ""), *rest;
    const char **words = GS_NEW(pool, const char *, strlen(text) + 1), **next = words;
    for (char *word = strtok_r(text, "|", &rest); word; word = strtok_r(NULL, "|", &rest))
        *next++ = word;
    return words;
}

/* -1 if it is none of them. */
static int place_among_words(struct gs_pool *pool, const struct gs_flag *flag, const char *value)
{
    const char *const *words = gs_flag_words(pool, flag);
    for (int place = 0; value && words[place]; place++)
        if (strcmp(words[place], value) == 0)
            return place;
    return -1;
}

static bool take(struct gs_pool *pool, const struct gs_flag *flag, const char *next_word,
                 struct gs_given_flag *given)
{
    *given = (struct gs_given_flag){flag->key, optarg, place_among_words(pool, flag, optarg)};
    if (optarg && flag->words && !flag->is_list && given->word < 0)
        gs_print_error("--%s takes %s, not '%s'", flag->name, flag->words + (*flag->words == '|'),
                       optarg);
    else if (!optarg && place_among_words(pool, flag, next_word) >= 0)
        gs_print_error("write --%s=%s, with an equals sign", flag->name, next_word);
    else
        return true;
    return false;
}

static int execute(struct gs_pool *pool, const struct gs_command *command, int argc, char **argv)
{
    const struct gs_flag *flags = gs_command_flags(pool, command);
    size_t count = count_flags(flags);
    struct option *options = GS_NEW(pool, struct option, count + 1);
    const char *letters = command->runs_program ? "+" : "";
    for (size_t i = 0; i < count; i++) {
        int takes = flags[i].is_optional ? optional_argument : flags[i].value != NULL;
        options[i] = (struct option){flags[i].name, takes, NULL, FIRST_INDEX + (int)i};
        if (flags[i].letter)
            letters = gs_format(pool, "%s%c%s", letters, flags[i].letter, takes ? ":" : "");
    }

    argv[0] = gs_format(pool, "gemmscope %s", command->name); /* for getopt_long's complaints */
    struct gs_given_flag *given = GS_NEW(pool, struct gs_given_flag, (size_t)argc), *next = given;
    for (int found; (found = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        const struct gs_flag *flag = flags + (found < FIRST_INDEX ? 0 : found - FIRST_INDEX);
        while (found < FIRST_INDEX && flag->name && flag->letter != found)
            flag++;
        if (flag->key == GS_HELP_FLAG) {
            gs_help_print_command(pool, command);
            return GS_EXIT_OK;
        }
        if (!flag->name || !take(pool, flag, argv[optind], next++))
            return GS_EXIT_USAGE;
    }
    return command->run(&(struct gs_arguments){given, argv + optind, argc - optind});
}

int gs_command_execute(const struct gs_command *command, int argc, char **argv)
{
    struct gs_pool pool = {0};
    int status = execute(&pool, command, argc, argv);
    gs_pool_clear(&pool);
    return status;
}
