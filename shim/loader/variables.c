#include "shim/loader/variables.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "shim/loader/linker.h"

#define EXPORTED __attribute__((visibility("default")))
#define REAL(function)                                                \
    ({                                                                \
        static void *_Atomic cache;                                   \
        (__typeof__(&(function)))gs_real_function(&cache, #function); \
    })

/* Another thread may still be reading an old one, so all are kept, as setenv keeps its own. */
struct copy {
    struct copy *earlier;
    char text[];
};

#define NAME(name) #name,
static const char *const names[] = {GS_FOLLOWED_VARIABLES(NAME)};
static const char *_Atomic values[GS_FOLLOWED_COUNT];
static struct copy *_Atomic copies;
static _Atomic bool inherited;

static void keep(int variable, const char *text)
{
    int saved_errno = errno;
    size_t size = text ? strlen(text) + 1 : 0;
    struct copy *copy = text ? malloc(sizeof *copy + size) : NULL;
    if (copy) {
        memcpy(copy->text, text, size);
        copy->earlier = atomic_exchange(&copies, copy);
    }
    values[variable] = copy ? copy->text : NULL;
    errno = saved_errno;
}

__attribute__((constructor)) static void inherit(void)
{
    for (int i = 0; i < GS_FOLLOWED_COUNT; i++)
        keep(i, getenv(names[i]));
    inherited = true;
}

/* Another library's constructor may call cuBLAS before ours has run. */
const char *gs_variable(enum gs_followed variable)
{
    return inherited ? values[variable] : getenv(names[variable]);
}

/* The name may end in '=' and a value. */
static void follow(const char *name, const char *text, bool replaces)
{
    size_t length = strcspn(name, "=");
    for (int i = 0; i < GS_FOLLOWED_COUNT; i++)
        if (strncmp(name, names[i], length) == 0 && !names[i][length] && (replaces || !values[i]))
            keep(i, text);
}

EXPORTED int setenv(const char *name, const char *value, int replace)
{
    int result = REAL(setenv)(name, value, replace);
    if (result == 0)
        follow(name, value, replace);
    return result;
}

EXPORTED int unsetenv(const char *name)
{
    int result = REAL(unsetenv)(name);
    if (result == 0)
        follow(name, NULL, true);
    return result;
}

/* A name alone removes the variable. */
EXPORTED int putenv(char *string)
{
    int result = REAL(putenv)(string);
    const char *sign = strchr(string, '=');
    if (result == 0)
        follow(string, sign ? sign + 1 : NULL, true);
    return result;
}

EXPORTED int clearenv(void)
{
    int result = REAL(clearenv)();
    for (int i = 0; i < GS_FOLLOWED_COUNT && result == 0; i++)
        keep(i, NULL);
    return result;
}
