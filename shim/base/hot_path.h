/*
 * The real call evicts our code from the processor's caches, so what a call costs follows the pages
 * and branches that it touches more than its instructions. Its usual path is therefore compiled as
 * a few straight functions that lie together.
 */
#ifndef GS_SHIM_BASE_HOT_PATH_H
#define GS_SHIM_BASE_HOT_PATH_H

/* Holds all that it calls, except what is rare. */
#define GS_USUAL __attribute__((hot, flatten, noinline))
#define GS_RARE __attribute__((cold, noinline))

#endif
