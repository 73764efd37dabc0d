#include "analyzer/cli/help.h"

#include <string.h>

#include "analyzer/util/exit_status.h"
#include "analyzer/util/text.h"

static const char purpose[] =
    "Record a program's cuBLAS calls, and say which failed, are wrong or are slow.";
static const char examples[] =
    "gemmscope run -- python train.py      # what ran, what failed, and where the time went\n"
    "gemmscope run --verify -- ./solver    # whether the results are right\n"
    "gemmscope replay                      # try the newest run's fixes on this GPU\n"
    "gemmscope report --format json        # the newest run again, for a script";

enum { HELP_COLUMN = 24 };

static const char *spelling(struct gs_pool *pool, const struct gs_flag *flag)
{
    const char *letter = flag->letter ? gs_format(pool, "-%c, ", flag->letter) : "";
    if (flag->bare)
        return gs_format(pool, "%s--%s[=%s]", letter, flag->name, flag->value);
    return gs_format(pool, "%s--%s%s%s", letter, flag->name, flag->value ? " " : "",
                     flag->value ? flag->value : "");
}

static const char *meaning(struct gs_pool *pool, const struct gs_flag *flag)
{
    const char *text = flag->help, *separator = ": ";
    for (const char *const *word = gs_flag_words(pool, flag); *word && flag->words != flag->value;
         word++, separator = flag->is_list ? "," : ", ")
        text = gs_format(pool, "%s%s%s", text, separator, *word);
    return text;
}

static void print_examples(FILE *out, const char *text)
{
    fputs("\nExamples:\n", out);
    gs_put_wrapped(out, 2, 2, text);
}

void gs_help_print_overview(FILE *out, const struct gs_command *const *commands)
{
    fprintf(out, "Usage: gemmscope COMMAND [OPTION]...\n%s\n\n", purpose);
    for (const struct gs_command *const *command = commands; *command; command++)
        fprintf(out, "  %-8s %s\n", (*command)->name, (*command)->summary);
    print_examples(out, examples);
    fputs("\n`gemmscope COMMAND --help` lists a command's options; --version gives the version.\n",
          out);
}

void gs_help_print_command(struct gs_pool *pool, const struct gs_command *command)
{
    printf("Usage: gemmscope %s [OPTION]... %s\n", command->name, command->operands);
    gs_put_wrapped(stdout, 0, 0, command->about);
    putchar('\n');
    for (const struct gs_flag *flag = gs_command_flags(pool, command); flag->name; flag++) {
        const char *left = spelling(pool, flag);
        if (strlen(left) + 4 <= HELP_COLUMN) {
            gs_put_wrapped(stdout, 2, HELP_COLUMN,
                           gs_format(pool, "%-*s%s", HELP_COLUMN - 2, left, meaning(pool, flag)));
        } else {
            printf("  %s\n", left);
            gs_put_wrapped(stdout, HELP_COLUMN, HELP_COLUMN, meaning(pool, flag));
        }
    }
    print_examples(stdout, command->examples);
}

/* A request and then lines of text, in characters that can be pasted into a shell. */
static void put_roff(const char *request, const char *text, const char *between_lines)
{
    printf("%s\\&", request);
    for (; *text; text++) {
        static const char special[] = "-'`\\";
        static const char *const escapes[] = {"\\-", "\\(aq", "\\(ga", "\\e"};
        const char *found = strchr(special, *text);
        if (*text == '\n')
            printf("\n%s\\&", between_lines);
        else if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void put_roff_examples(const char *text)
{
    put_roff(".PP\n.EX\n", text, "");
    puts(".EE");
}

static void put_roff_command(struct gs_pool *pool, const struct gs_command *command)
{
    put_roff(".SS ",
             gs_format(pool, "gemmscope %s [OPTION]... %s", command->name, command->operands), "");
    put_roff("", command->about, ".PP\n");
    for (const struct gs_flag *flag = gs_command_flags(pool, command);
         strcmp(flag->name, "help") != 0; flag++) {
        put_roff(".TP\n.B ", spelling(pool, flag), "");
        put_roff("", meaning(pool, flag), "");
    }
    put_roff_examples(command->examples);
}

void gs_help_print_manual(struct gs_pool *pool, const struct gs_command *const *commands)
{
    puts(".TH GEMMSCOPE 1 \"\" \"gemmscope " GS_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\ngemmscope \\- trace, check and tune cuBLAS calls\n"
         ".SH SYNOPSIS\n.B gemmscope\nCOMMAND [OPTION]...\n.br\n"
         ".B gemmscope\n[COMMAND] \\-\\-help\n.br\n.B gemmscope\n\\-\\-version");
    put_roff(".SH DESCRIPTION\n", purpose, "");
    put_roff_examples(examples);
    puts(".SH COMMANDS");
    for (const struct gs_command *const *command = commands; *command; command++)
        put_roff_command(pool, *command);
    puts(".SH EXIT STATUS\n.B run\ngives its program's status, unless that is 0.");
#define PUT_EXIT(name, text) put_roff(gs_format(pool, ".TP\n.B %d\n", GS_EXIT_##name), text, "");
    GS_EXITS(PUT_EXIT)
    puts(".SH ENVIRONMENT\nThe recording options of\n.B run\nname their variables. They also set up"
         "\n.B libgemmscope.so\nwhen LD_PRELOAD loads it without the command.\n"
         ".SH SEE ALSO\nThe manual, in\n.I share/doc/gemmscope\nof the installation.");
}
