#include "shim/trace/header.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/run/launcher.h"
#include "core/trace/trace.h"
#include "shim/base/host.h"
#include "shim/base/module.h"
#include "shim/base/session.h"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static json_t *read_command(void)
{
    json_t *command = json_array();
    FILE *file = fopen("/proc/self/cmdline", "re");
    char *word = NULL;
    size_t size = 0;
    /* Words past these would not fit a line that readers take. */
    for (ssize_t room = 64 << 10, length;
         file && (length = getdelim(&word, &size, 0, file)) > 0 && (room -= length) > 0;)
        json_array_append_new(command, gs_text_to_json(word));
    free(word);
    if (file)
        fclose(file);
    return command;
}

static bool is_interpreter(const char *program)
{
    static const char *const names[] = {"python", "pypy", "julia", "node", "ruby", "perl", "lua"};
    for (size_t i = 0; i < GS_COUNT(names); i++)
        if (starts_with(program, names[i]))
            return true;
    return false;
}

/* The first word that is no option, if it is a file or Python's module. Any other may be a key. */
static json_t *find_script(const char *program, const json_t *command)
{
    bool python = starts_with(program, "py");
    for (size_t i = 1; is_interpreter(program) && i < json_array_size(command); i++) {
        const char *word = json_string_value(json_array_get(command, i));
        size_t length = strlen(word);
        struct stat file;
        if (word[0] != '-') {
            bool is_file = (length > 3 && strcmp(word + length - 3, ".py") == 0) ||
                           (stat(word, &file) == 0 && S_ISREG(file.st_mode));
            return is_file ? json_string(basename(word)) : NULL;
        }
        const char *valued = word[1] == '-' ? NULL : strpbrk(word, python ? "cmWX" : "eE");
        if (length == 1 || (valued && !strchr("mWX", *valued)))
            break; /* the script is on stdin, or in this argument */
        if (valued && *valued == 'm')
            return valued[1] ? json_string(valued + 1)
                             : json_incref(json_array_get(command, i + 1));
        i += valued && !valued[1];
    }
    return NULL;
}

static json_t *read_environment(void)
{
    static const char *const names[] = {
        "NVIDIA_TF32_OVERRIDE",
        "CUBLAS_EMULATE_SINGLE_PRECISION",
        "CUBLAS_EMULATE_DOUBLE_PRECISION",
        "CUBLAS_EMULATION_STRATEGY",
        "CUBLAS_EMULATION_SPECIAL_VALUES_SUPPORT_MASK",
        "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT",
        "CUBLAS_WORKSPACE_CONFIG",
        "CUBLAS_BATCH_INVARIANCE_FLAGS",
        "CUBLASLT_HEURISTICS_CACHE_CAPACITY",
        "CUBLASLT_WORKSPACE_SIZE",
    };
    json_t *environment = json_object();
    for (size_t i = 0; i < GS_COUNT(names); i++)
        if (getenv(names[i]))
            json_object_set_new(environment, names[i], gs_text_to_json(getenv(names[i])));
    return environment;
}

static json_t *find_frameworks(void)
{
    static const char *const marks[][2] = {{"pytorch", "/libtorch_cuda"},
                                           {"jax", "/jaxlib/"},
                                           {"cupy", "/cupy/"},
                                           {"ggml", "/libggml"}};
    json_t *frameworks = json_array();
    struct gs_module module;
    for (size_t i = 0; i < GS_COUNT(marks); i++)
        if (gs_module_named(marks[i][1], 0, &module))
            json_array_append_new(frameworks, json_string(marks[i][0]));
    return frameworks;
}

/* With LD_PRELOAD alone, a run is all that descends from the first process that had us loaded. */
static json_t *name_run(const struct gs_launch *launch)
{
    if (gs_session.options.run || launch->launcher)
        return gs_text_to_json(gs_session.options.run ? gs_session.options.run : launch->run);
    pid_t first = getpid();
    for (pid_t parent = getppid();
         parent > 0 && gs_process_has_variable(parent, "LD_PRELOAD", "libgemmscope");
         parent = gs_process_parent(parent))
        first = parent;
    char run[GS_RUN_ID_SIZE];
    gs_run_id_of_process(first, run);
    return json_string(run);
}

json_t *gs_header_make(void)
{
    char host[256] = "", started[32], path[PATH_MAX] = "";
    gethostname(host, sizeof host - 1);
    /* Not argv[0]: programs write their status there. */
    const char *program =
        readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? basename(path) : "unknown";
    uint64_t now = gs_clock_ns(CLOCK_REALTIME);
    strftime(started, sizeof started, "%FT%TZ",
             gmtime_r(&(time_t){(time_t)(now / GS_SECOND)}, &(struct tm){0}));

    struct gs_launch launch = gs_launch_detect();
    json_t *command = read_command();
    json_t *header = json_pack(
        "{si ss so so* sO* so si so ss sI so so so}", "format", GS_TRACE_FORMAT, "gemmscope",
        GS_VERSION, "program", gs_text_to_json(program), "script", find_script(program, command),
        "command", gs_session.options.command_line ? command : NULL, "host", gs_text_to_json(host),
        "pid", (int)getpid(), "run", name_run(&launch), "started", started, "started_ns",
        (json_int_t)now, "options", gs_options_to_json(&gs_session.options), "environment",
        read_environment(), "frameworks", find_frameworks());
    json_decref(command);
    if (launch.launcher)
        json_object_update_new(header, json_pack("{ss so* sI sI}", "launcher", launch.launcher,
                                                 "job", gs_text_to_json(launch.job), "rank",
                                                 (json_int_t)launch.rank, "ranks",
                                                 (json_int_t)launch.ranks));
    return header;
}
