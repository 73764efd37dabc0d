/* What each PyTorch module is called in its model. All of this needs the GIL. */
#ifndef GS_SHIM_PLACES_LAYER_NAMES_H
#define GS_SHIM_PLACES_LAYER_NAMES_H

#include "shim/places/steps.h"

/* Equal ones are one pointer, which lives as long as the process. */
struct gs_layer_name {
    uint64_t hash;
    const char *model; /* the class of the outermost module */
    char path[];       /* within that; empty for the model itself */
};

/* What we know of the module at one address. It too lives as long as the process. */
struct gs_known_module {
    void *_Atomic weak_reference;
    const struct gs_layer_name *layer; /* NULL for a stray */
    uint32_t serial;
    uint32_t model, survey; /* the numbers of its model, and of the last look at that */
    bool is_stray;          /* it is called from a model that does not hold it */
    bool was_called;
    struct gs_step_counter counter;
};

/* For a module that `caller`, which may be NULL, is calling. NULL when there is no room. */
struct gs_known_module *gs_module_known(void *module, const struct gs_known_module *caller,
                                        void *module_class);

#endif
