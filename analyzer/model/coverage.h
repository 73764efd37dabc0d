/* How a run's GPU time divides between the calls seen and all else, and how busy its GPUs were. */
#ifndef GS_ANALYZER_MODEL_COVERAGE_H
#define GS_ANALYZER_MODEL_COVERAGE_H

#include "analyzer/model/model.h"

/* Each figure is 0 where it is not known. */
struct gs_coverage {
    double inside_ns, total_ns;
    double rest_of_graphs_ns;   /* of graphs that were timed whole, less their products */
    size_t unsampled_processes; /* that ran calls and add nothing to those */
    int64_t wall_ns;            /* from the first cuBLAS call to the last line of any trace */
    double busy;
};

/* Whether the GPU time of most that the process launched outside its calls is known. */
bool gs_others_are_timed(const struct gs_process *process);

struct gs_coverage gs_coverage_of(const struct gs_model *model);

#endif
