#include "analyzer/cli/command.h"

#include <string.h>

#include "analyzer/util/messages.h"

size_t gs_flags_count(const struct gs_flag *flags)
{
    size_t count = 0;
    while (flags[count].name)
        count++;
    return count;
}

static struct gs_flag recording_flag(struct gs_pool *pool, size_t index)
{
    const struct gs_option *option = &gs_option_table[index];
    bool is_list = option->kind == GS_OPTION_LIST;
    return (struct gs_flag){
        option->flag,
        is_list ? "KINDS" : option->value,
        .help = gs_format(pool, "%s (%s%s%s)", option->help, option->variable,
                          option->fallback ? "; default " : "",
                          option->fallback ? option->fallback : ""),
        .words = is_list || option->kind == GS_OPTION_CHOICE ? option->value : NULL,
        .is_list = is_list,
        .bare = option->bare,
        .option = option,
        .letter = strcmp(option->flag, "out") == 0 ? 'o' : '\0',
    };
}

const struct gs_flag *gs_command_flags(struct gs_pool *pool, const struct gs_command *command)
{
    size_t recording = command->runs_program ? gs_option_count : 0;
    size_t own = gs_flags_count(command->flags);
    struct gs_flag *flags = GS_NEW(pool, struct gs_flag, recording + own + 2);
    for (size_t i = 0; i < recording; i++)
        flags[i] = recording_flag(pool, i);
    memcpy(flags + recording, command->flags, own * sizeof *flags);
    flags[recording + own] = (struct gs_flag){"help", NULL, "print this help", .letter = 'h'};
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

bool gs_flag_is(const struct gs_given_flag *given, const char *name)
{
    return strcmp(given->flag->name, name) == 0;
}

bool gs_flag_refuse(const struct gs_given_flag *given, const char *wanted)
{
    gs_print_error("--%s takes %s, not '%s'", given->flag->name, wanted, given->value);
    return false;
}

static struct gs_given_flag last_named(const struct gs_arguments *arguments, const char *name)
{
    struct gs_given_flag last = {0};
    for (const struct gs_given_flag *given = arguments->flags; given; given = given->next)
        if (gs_flag_is(given, name))
            last = *given;
    return last;
}

const char *gs_flag_value(const struct gs_arguments *arguments, const char *name)
{
    return last_named(arguments, name).value;
}

int gs_flag_choice(const struct gs_arguments *arguments, const char *name)
{
    unsigned words = last_named(arguments, name).words;
    return words ? __builtin_ctz(words) : 0;
}

const struct gs_command *gs_command_named(const struct gs_command *const *commands,
                                          const char *name)
{
    while (*commands && strcmp((*commands)->name, name) != 0)
        commands++;
    return *commands;
}
