/* A program that links no cuBLAS, and loads it in the ways that frameworks do. */
#include <dlfcn.h>
#include <errno.h>
#include <gemmscope.h>

#include "plugin.h"
#include "scenario.h"

static void *load(const char *path, int scope)
{
    void *library = dlopen(path, RTLD_LAZY | scope);
    CHECK(library);
    return library;
}

static const struct plugin *load_plugin(const char *path, int scope)
{
    return dlsym(load(path, scope), "plugin");
}

static void gemm_through(void *create, void *gemm, void *destroy, int m)
{
    static const float one = 1;
    cublasHandle_t handle;
    CHECK(create && gemm && destroy);
    OK(((__typeof__(cublasCreate) *)create)(&handle));
    OK(((__typeof__(cublasSgemm) *)gemm)(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, 2, 3, &one, NULL, m,
                                         NULL, 3, &one, NULL, m));
    OK(((__typeof__(cublasDestroy) *)destroy)(handle));
}

static void gemm_on_handle(void *library, int m)
{
    gemm_through(dlsym(library, "cublasCreate_v2"), dlsym(library, "cublasSgemm_v2"),
                 dlsym(library, "cublasDestroy_v2"), m);
}

/* Takes "local" or "global", and two plugins. The calls of the first have m = 1, and so on. */
SCENARIO(plugins)
{
    int scope = argument_is(0, "local") ? RTLD_LOCAL : RTLD_GLOBAL;
    for (int m = 1; m <= 2; m++)
        OK(load_plugin(arguments[m], scope)->gemm(m));
    for (int m = 1; m <= 2; m++) {
        const struct plugin *plugin = load_plugin(arguments[m], scope);
        OK(plugin->gemm(m));
        gemm_through(plugin->create_by_tail_call, plugin->gemm_by_tail_call,
                     dlsym(load(arguments[m], scope), "cublasDestroy_v2"), m);
        CHECK(plugin->products() == 3);
    }
}

/* Takes copies of libcublas, and calls the first with m = 1, and so on. */
SCENARIO(by_dlsym)
{
    for (int round = 0; round < 2; round++)
        for (int i = 0; arguments[i]; i++)
            gemm_on_handle(load(arguments[i], RTLD_LOCAL), i + 1);
}

SCENARIO(by_dlvsym)
{
    void *library = load(arguments[0], RTLD_LOCAL);
    const char *version = arguments[1];
    gemm_through(dlvsym(library, "cublasCreate_v2", version),
                 dlvsym(library, "cublasSgemm_v2", version),
                 dlvsym(library, "cublasDestroy_v2", version), 1);
}

SCENARIO(by_default_scope)
{
    CHECK(!dlsym(RTLD_DEFAULT, "cublasSgemm_v2"));
    load(arguments[0], RTLD_GLOBAL);
    gemm_on_handle(RTLD_DEFAULT, 1);
    gemm_on_handle(load(NULL, 0), 2);
}

SCENARIO(reloads)
{
    for (int i = 0; arguments[i]; i++) {
        void *library = load(arguments[i], RTLD_LOCAL);
        const struct plugin *plugin = dlsym(library, "plugin");
        OK(plugin->gemm(i + 1));
        gemm_on_handle(library, i + 1);
        OK(dlclose(library));
    }
}

static void show(const char *scope, const char *name, void *found)
{
    const char *error = dlerror();
    Dl_info place = {0};
    /* A hooked name may be ours; what matters is whether it is found. */
    if (found && strncmp(name, "cu", 2) != 0)
        dladdr(found, &place);
    printf("%s %s: %s %s, error %s, errno %d\n", scope, name, found ? "found" : "missing",
           place.dli_fname ? place.dli_fname : "", error ? error : "none", errno);
    CHECK(!dlerror());
    errno = 0;
}

static void show_lookups(const struct plugin *plugin, void *library)
{
    static const char *const names[] = {"cublasSgemm_v2",   "cublasLtMatmul", "cublasSetMathMode",
                                        "cublasZgemm3m",    "cublasGetError", "cuGraphLaunch",
                                        "cuGetProcAddress", "cuptiSubscribe", "plugin",
                                        "strverscmp",       "mock_products",  "no_such_name"};
    const struct {
        const char *name;
        void *handle;
    } scopes[] = {{"default", RTLD_DEFAULT},
                  {"next", RTLD_NEXT},
                  {"program", load(NULL, 0)},
                  {"libm", load("libm.so.6", 0)},
                  {"library", library}};
    errno = 0;
    for (size_t s = 0; s < sizeof scopes / sizeof *scopes; s++) {
        for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
            void *scope = scopes[s].handle, *found;
            show(scopes[s].name, names[n], dlsym(scope, names[n]));
            show("  version 13", names[n], dlvsym(scope, names[n], "libcublas.so.13"));
            show("  version 12", names[n], dlvsym(scope, names[n], "libcublas.so.12"));
            if (plugin) {
                plugin->look_up(scope, names[n], &found);
                show("  from the plugin", names[n], found);
            }
        }
    }
}

/* Takes a plugin. */
SCENARIO(lookups)
{
    puts("with no cuBLAS");
    show_lookups(NULL, load("libc.so.6", 0));
    puts("with a local one");
    show_lookups(load_plugin(arguments[0], RTLD_LOCAL), load(arguments[0], RTLD_LOCAL));
    puts("with a global one");
    show_lookups(load_plugin(arguments[0], RTLD_GLOBAL), load(arguments[0], RTLD_GLOBAL));
}

SCENARIO(uses_only_the_public_api)
{
    gemmscope_region_begin("idle");
    gemmscope_pause();
    gemmscope_resume();
    gemmscope_region_end();
}
