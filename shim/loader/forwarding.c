#include "shim/loader/forwarding.h"

#include <cuda.h>
#include <errno.h>

_Thread_local bool gs_in_driver;

typedef int six_words(void *, void *, void *, void *, void *, void *);

int gs_forward(void *real, void *const word[6], gs_hook_action *after)
{
    int result = ((six_words *)real)(word[0], word[1], word[2], word[3], word[4], word[5]);
    int saved_errno = errno;
    if (after && result == CUDA_SUCCESS)
        after(word);
    errno = saved_errno;
    return result;
}

int gs_forward_once(void *real, void *const word[6], gs_hook_action *after)
{
    if (gs_in_driver)
        return gs_forward(real, word, NULL);
    gs_in_driver = true;
    int result = gs_forward(real, word, after);
    gs_in_driver = false;
    return result;
}
