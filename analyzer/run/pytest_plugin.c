#include "analyzer/run/pytest_plugin.h"

#include <limits.h>
#include <stdlib.h>

#include "analyzer/model/model.h"
#include "analyzer/run/preload.h"
#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"

static bool append_to(struct gs_pool *pool, const char *variable, const char *separator,
                      const char *entry)
{
    return setenv(variable, gs_join(pool, getenv(variable), separator, entry), 1) == 0;
}

/* As a JSON array, to which the plugin adds the test and the trace. NULL if it cannot be one. */
static char *report_command(const struct gs_arguments *arguments)
{
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return NULL;
    const char *kinds = NULL;
    json_t *words = json_pack("[sss]", self, "report", "--only-failing");
    GS_EACH (given, arguments->flags) {
        if (gs_flag_is(given, "fail-tests"))
            kinds = gs_join(arguments->pool, kinds, ",", given->value);
        if (gs_flag_is(given, "accept"))
            json_array_append_new(
                words, gs_text_to_json(gs_format(arguments->pool, "--accept=%s", given->value)));
    }
    json_array_append_new(words, json_string(gs_format(arguments->pool, "--fail-on=%s", kinds)));
    char *text = json_dumps(words, JSON_ENSURE_ASCII);
    json_decref(words);
    return text;
}

bool gs_pytest_plugin_arm(const struct gs_arguments *arguments)
{
    struct gs_pool *pool = arguments->pool;
    const char *folder = gs_installed_path(pool, "gemmscope-python");
    if (!folder)
        return false;
    const char *verify = getenv("GEMMSCOPE_VERIFY");
    if (!verify || strcmp(verify, "full") != 0)
        setenv("GEMMSCOPE_VERIFY", "on", 1);
    char *command = report_command(arguments);
    bool armed = command && setenv("GEMMSCOPE_PYTEST_REPORT", command, 1) == 0 &&
                 append_to(pool, "PYTHONPATH", ":", folder) &&
                 append_to(pool, "PYTEST_PLUGINS", ",", "pytest_gemmscope");
    free(command);
    if (!armed)
        gs_print_error("--fail-tests cannot tell pytest where this command is");
    return armed;
}
