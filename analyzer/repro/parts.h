/* The parts of a printed program, and what they share. */
#ifndef GS_ANALYZER_REPRO_PARTS_H
#define GS_ANALYZER_REPRO_PARTS_H

#include "analyzer/cublas/extents.h"
#include "analyzer/model/model.h"
#include "analyzer/util/text.h"

struct gs_program {
    FILE *out;
    const struct gs_call *call;
    struct gs_pool pool;
};

void gs_program_operands(struct gs_program *program);
void gs_program_classic(struct gs_program *program);
void gs_program_prototype(struct gs_program *program);
void gs_program_lt(struct gs_program *program);
bool gs_program_can_check(const struct gs_problem *problem);
void gs_program_checker(struct gs_program *program);
void gs_program_check(struct gs_program *program);

/* One statement of main, broken after a comma where it is too long. */
__attribute__((format(printf, 2, 3))) void gs_statement(struct gs_program *program,
                                                        const char *format, ...);
/* The expression that the call gets for a pointer. */
const char *gs_program_pointer(struct gs_program *program, enum gs_pointer pointer);
/* alpha's or beta's parts, as the program has them for a group or for the whole call. */
void gs_program_scalar(const struct gs_call *call, enum gs_pointer scalar, int64_t group,
                       double parts[2]);
/* The bytes from one matrix of a batch of pointers to the next. */
double gs_program_slot(struct gs_extent extent);
const char *gs_program_real(struct gs_program *program, double value);

#endif
