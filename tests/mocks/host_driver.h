/* Between the files of the driver that computes. */
#ifndef GS_TESTS_MOCKS_HOST_DRIVER_H
#define GS_TESTS_MOCKS_HOST_DRIVER_H

#include "tests/mocks/driver.h"

struct CUfunc_st {
    const char *name;
    void (*body)(const void *parameter);
    size_t parameter_size;
};

/* Memory that the driver keeps until the process ends. It is not zeroed. */
void *host_keep(size_t size);

#endif
