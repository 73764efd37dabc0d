/* The arguments that lie on the device: scalars, and arrays of pointers. */
#ifndef GS_SHIM_DEVICE_ARGUMENTS_H
#define GS_SHIM_DEVICE_ARGUMENTS_H

#include "shim/inspector.h"

/* Under --verify, reads them back and inspects them. The footprints must have been found sound. */
void gs_device_arguments_check(struct gs_inspector *inspector,
                               const struct gs_footprint *footprints, size_t count);

#endif
