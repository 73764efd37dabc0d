#include "core/call/placement.h"

#define NAME(name, words) #name,
const char *const gs_place_names[GS_PLACE_COUNT] = {GS_PLACES(NAME)};
