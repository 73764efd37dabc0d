/* A subcommand's one description. Parsing, --help, the man page and completion all read it. */
#ifndef GS_ANALYZER_CLI_COMMAND_H
#define GS_ANALYZER_CLI_COMMAND_H

#include <stdbool.h>

#include "analyzer/util/pool.h"
#include "core/run/options.h"

struct gs_flag {
    const char *name;  /* without its dashes; NULL ends a table */
    const char *value; /* what help calls its value; NULL if it takes none */
    const char *help;
    const char *words; /* the values that it takes, between bars, if they can be listed */
    const char *bare;  /* what it means alone; if set, a value needs an equals sign */
    bool is_list;      /* of its words, between commas */
    char letter;       /* its short form */
    const struct gs_option *option; /* if it is a recording option */
};

/* For a table's X macro, to make `words`. */
#define GS_FLAG_WORD(name) "|" #name

struct gs_given_flag {
    const struct gs_flag *flag;
    const char *value;
    unsigned words; /* a bit for each of the flag's words that the value names */
    struct gs_given_flag *prev, *next;
};

struct gs_arguments {
    struct gs_given_flag *flags; /* in the order given */
    char **operands;             /* ends with NULL */
    int count;
    struct gs_pool *pool; /* lasts as long as the command runs */
};

struct gs_command {
    const char *name, *summary, *operands;
    const char *about, *examples; /* a newline parts paragraphs, and examples */
    const struct gs_flag *flags;
    bool runs_program; /* it also takes the recording options, and its flags end at an operand */
    int (*run)(const struct gs_arguments *arguments);
};

/* All that it takes: the recording options, its own flags and --help. */
const struct gs_flag *gs_command_flags(struct gs_pool *pool, const struct gs_command *command);

size_t gs_flags_count(const struct gs_flag *flags);

/* Ends with NULL. */
const char *const *gs_flag_words(struct gs_pool *pool, const struct gs_flag *flag);

bool gs_flag_is(const struct gs_given_flag *given, const char *name);
/* Says on stderr what the flag takes in place of its value, and returns false. */
bool gs_flag_refuse(const struct gs_given_flag *given, const char *wanted);
/* Of the last flag with this name: its value, which is empty if it takes none; else NULL. */
const char *gs_flag_value(const struct gs_arguments *arguments, const char *name);
/* That value's place among the flag's words. The first word is the default. */
int gs_flag_choice(const struct gs_arguments *arguments, const char *name);

/* `commands` ends with NULL. NULL if none has this name. */
const struct gs_command *gs_command_named(const struct gs_command *const *commands,
                                          const char *name);

#endif
