#include "analyzer/run/preload.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/util/messages.h"
#include "core/base/util.h"

static const char library_name[] = "libgemmscope.so";
static const char separators[] = ": ";

static const char *find_installed(struct gs_pool *pool, const char *name)
{
    char folder[PATH_MAX] = "", found[PATH_MAX];
    if (realpath("/proc/self/exe", folder))
        *strrchr(folder, '/') = '\0';
    static const char *const places[] = {".", GS_LIBDIR_FROM_BINDIR};
    for (size_t i = 0; i < GS_COUNT(places); i++)
        if (realpath(gs_format(pool, "%s/%s/%s", folder, places[i], name), found) &&
            access(found, R_OK) == 0)
            return gs_format(pool, "%s", found);
    gs_print_error("cannot find %s in %s or in %s from there", name, folder, places[1]);
    return NULL;
}

/* The loader splits at spaces and colons and expands dollars, with no way to quote them. Such a
   path is named through a descriptor that we hold for as long as the program runs. */
static const char *name_for_loader(struct gs_pool *pool, const char *path)
{
    if (!strpbrk(path, ": $"))
        return path;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    int kept = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(file);
    return gs_format(pool, "/proc/%d/fd/%d", (int)getpid(), kept);
}

const char *gs_installed_path(struct gs_pool *pool, const char *name)
{
    const char *path = find_installed(pool, name);
    return path ? name_for_loader(pool, path) : NULL;
}

/* The first entry of the list whose file's name begins so, or the list's end. */
static const char *find_entry(const char *list, const char *name)
{
    while (*(list += strspn(list, separators))) {
        size_t length = strcspn(list, separators);
        const char *slash = memrchr(list, '/', length);
        if (strncmp(slash ? slash + 1 : list, name, strlen(name)) == 0)
            break;
        list += length;
    }
    return list;
}

char *gs_preload_setting(struct gs_pool *pool)
{
    const char *list = getenv("LD_PRELOAD");
    list = list ? list : "";
    if (*find_entry(list, library_name))
        return gs_format(pool, "LD_PRELOAD=%s", list);
    const char *library = gs_installed_path(pool, library_name);
    if (!library)
        return NULL;
    /* Last, since allocators and sanitizers must stay first; but before a preloaded cuBLAS. */
    const char *rest = find_entry(list, "libcublas");
    bool needs_colon = rest > list && !strchr(separators, rest[-1]);
    return gs_format(pool, "LD_PRELOAD=%.*s%s%s%s%s", (int)(rest - list), list,
                     needs_colon ? ":" : "", library, *rest ? ":" : "", rest);
}

char *gs_sanitizer_setting(struct gs_pool *pool)
{
    const char *own = getenv("ASAN_OPTIONS");
    return gs_format(pool, "ASAN_OPTIONS=verify_asan_link_order=0%s%s", own ? ":" : "",
                     own ? own : "");
}
