/* The command's exit statuses, with their meanings for the man page. */
#ifndef GS_ANALYZER_UTIL_EXIT_STATUS_H
#define GS_ANALYZER_UTIL_EXIT_STATUS_H

#include "core/run/options.h"

#define GS_EXITS(X)                                                               \
    X(OK, "done, and --fail-on passed if it was given")                           \
    X(ERROR, "the input could not be read, or the output written")                \
    X(USAGE, "a bad command or option")                                           \
    X(FINDINGS, "there is a finding of a kind in --fail-on that is not accepted") \
    X(BLIND, "there is none, but too little was seen to be sure")                 \
    X(STOPPED, "--stop-on ended the program")

#define GS_EXIT_CONSTANT(name, meaning) GS_EXIT_##name,
enum { GS_EXITS(GS_EXIT_CONSTANT) };
_Static_assert((int)GS_EXIT_STOPPED == GS_STOPPED_STATUS, "the shim exits with it");

#endif
