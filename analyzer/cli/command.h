/* A subcommand's one description. Parsing, --help, the man page and completion all read it. */
#ifndef GS_ANALYZER_CLI_COMMAND_H
#define GS_ANALYZER_CLI_COMMAND_H

#include <stdbool.h>

#include "analyzer/util/pool.h"

struct gs_flag {
    const char *name;  /* without its dashes; NULL ends a table */
    const char *value; /* what help calls its value; NULL if it takes none */
    int key;           /* how the command knows it */
    bool is_list;      /* of its words, between commas */
    bool is_optional;  /* its value, which then needs an equals sign */
    char letter;       /* its short form */
    const char *help;
    const char *words; /* the values that it takes, between bars, if they can be listed */
};

/* For a table's X macro, to make `words`. */
#define GS_FLAG_WORD(name) "|" #name

/* Recording option i has the key GS_RECORDING_FLAG + i. */
enum { GS_HELP_FLAG = 0x100, GS_RECORDING_FLAG };

struct gs_given_flag {
    int key; /* 0 ends the list */
    const char *value;
    int word; /* the value's place among the flag's words, unless it is a list */
};

struct gs_arguments {
    const struct gs_given_flag *flags;
    char **operands; /* ends with NULL */
    int count;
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

/* Ends with NULL. */
const char *const *gs_flag_words(struct gs_pool *pool, const struct gs_flag *flag);

/* Parses and runs, and returns the exit status. argv[0] is the command's name. */
int gs_command_execute(const struct gs_command *command, int argc, char **argv);

#endif
