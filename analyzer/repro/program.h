/* A standalone C program that makes one call. Only numbers and cuBLAS's names go into its text. */
#ifndef GS_ANALYZER_REPRO_PROGRAM_H
#define GS_ANALYZER_REPRO_PROGRAM_H

#include "analyzer/cublas/platform.h"

void gs_program_print(FILE *out, const struct gs_call *call, struct gs_platform platform,
                      int64_t status);

#endif
