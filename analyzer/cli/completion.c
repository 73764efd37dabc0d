#include "analyzer/cli/completion.h"

#include <stdio.h>
#include <string.h>

static void offer(const char *typed, const char *candidate)
{
    if (strncmp(candidate, typed, strlen(typed)) == 0)
        puts(candidate);
}

/* The flag of "-o", "--out" or "--out=DIR", or NULL. */
static const struct gs_flag *flag_of(const struct gs_flag *flag, const char *word)
{
    size_t length = strcspn(word, "=");
    for (; flag->name && word[0] == '-' && length >= 2; flag++)
        if (word[1] == '-'
                ? length - 2 == strlen(flag->name) && !strncmp(word + 2, flag->name, length - 2)
                : length == 2 && word[1] == flag->letter)
            return flag;
    return NULL;
}

/* `value` lies in `typed`. */
static void offer_values(struct gs_pool *pool, const struct gs_flag *flag, const char *typed,
                         const char *value)
{
    if (flag->value && (!strcmp(flag->value, "DIR") || !strcmp(flag->value, "PATH")))
        puts(":files");
    if (flag->is_list && strchr(value, ','))
        value = strrchr(value, ',') + 1;
    for (const char *const *word = gs_flag_words(pool, flag); *word; word++)
        offer(typed, gs_format(pool, "%.*s%s", (int)(value - typed), typed, *word));
}

static void complete_arguments(struct gs_pool *pool, const struct gs_command *command,
                               char *const *word, char *const *last)
{
    const struct gs_flag *flags = gs_command_flags(pool, command), *awaiting = NULL;
    bool has_program = false, flags_ended = false;
    for (; word < last; word++) {
        bool is_value = awaiting;
        awaiting = is_value || flags_ended || strchr(*word, '=') ? NULL : flag_of(flags, *word);
        if (awaiting && (!awaiting->value || awaiting->bare))
            awaiting = NULL;
        has_program |= command->runs_program && !is_value && (flags_ended || **word != '-');
        flags_ended |= has_program || (!is_value && strcmp(*word, "--") == 0);
    }
    const char *typed = *last, *equals = strchr(typed, '=');
    const struct gs_flag *named = flag_of(flags, typed);
    if (awaiting)
        offer_values(pool, awaiting, typed, typed);
    else if (flags_ended || *typed != '-')
        puts(command->runs_program && !has_program ? ":programs" : ":files");
    else if (named && equals)
        offer_values(pool, named, typed, equals + 1);
    else
        for (; flags->name; flags++)
            offer(typed, gs_format(pool, "--%s", flags->name));
}

void gs_complete(struct gs_pool *pool, const struct gs_command *const *commands, char *const *words,
                 int count)
{
    const struct gs_command *named = count > 1 ? gs_command_named(commands, words[0]) : NULL;
    if (named) {
        complete_arguments(pool, named, words + 1, words + count - 1);
    } else if (count == 1 && *words[0] == '-') {
        offer(words[0], "--help");
        offer(words[0], "--version");
    } else if (count == 1) {
        for (const struct gs_command *const *command = commands; *command; command++)
            offer(words[0], (*command)->name);
    }
}
