/* The place of a call: its region, layer, pass and step. */
#ifndef GS_SHIM_PLACES_PLACE_H
#define GS_SHIM_PLACES_PLACE_H

#include <jansson.h>

#include "core/trace/where.h"
#include "shim/places/steps.h"

/* Each is 0 where it is unknown. */
struct gs_call_place {
    uint32_t region, layer; /* the trace's numbers */
    uint32_t step, round;
    uint32_t model; /* tells apart the modules that count steps */
    uint32_t scaler_updates, scalers_made;
    uint32_t test; /* a hash */
    uint8_t pass;
};

/* Only a product that is not being captured is part of a step. */
struct gs_call_place gs_place_of_call(bool computes, bool capturing);

/* For a captured call: what counts the launches of its graph as steps, or NULL. */
struct gs_step_counter *gs_place_counter(void);
/* Of such a launch. Its products keep the regions, layers and passes of their capture. */
struct gs_call_place gs_place_of_launch(struct gs_step_counter *counter);

json_t *gs_place_to_json(const struct gs_call_place *place);
/* Such as " in blocks.5.down, forward pass of step 26", or nothing. */
struct gs_place_text {
    char text[768];
};
struct gs_place_text gs_place_in_words(const struct gs_call_place *place);

/* At the process's first call, and in a forked child. */
void gs_places_start(void);
void gs_places_forget(void);

#endif
