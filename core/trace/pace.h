/* What a process has done so far, as a `pace` record has it. The host is its threads that call
   cuBLAS. */
#ifndef GS_CORE_TRACE_PACE_H
#define GS_CORE_TRACE_PACE_H

#define GS_PACE_COUNTERS(X)                                                                    \
    X(time)                                                                                    \
    X(active)    /* when a call or a wait last ended */                                        \
    X(calls)     /* products that ran */                                                       \
    X(spared)    /* those of them that the program timed */                                    \
    X(launches)  /* of kernels, cuBLAS's too, and of graphs */                                 \
    X(problems)  /* different products */                                                      \
    X(cpu_ns)    /* the host's, which a wait that spins uses too */                            \
    X(wait_ns)   /* for a GPU, in synchronizations and copies to the host */                   \
    X(launch_ns) /* in those launches, which wait when the GPU's queue is full; an estimate */ \
    X(host_ns)   /* inside cuBLAS */                                                           \
    X(first_ns)  /* of that, in each problem's first call and first query */                   \
    X(stall_ns)  /* in long spans of other work just after a new problem's first call */       \
    X(other_ns)  /* on the GPU, in kernels outside the calls */                                \
    X(graphs_ns) /* and in graphs that were timed whole */

#endif
