/*
 * Calls for the verifier to check. The same tests run on the host, against a simulated cuBLAS
 * (rig_host.c), and on a GPU against the real one (rig_library.c).
 */
#ifndef GS_TESTS_VERIFY_RIG_H
#define GS_TESTS_VERIFY_RIG_H

#include <dlfcn.h>
#include <stdio.h>

#include "tests/verify/patterns.h"
#include "verify/check/check.h"

#define RIG_DATA(X) \
    X(normal)       \
    X(same_sign)    \
    X(heavy_tailed) \
    X(sparse)       \
    X(tiny)         \
    X(huge)         \
    X(constant)     \
    X(two_valued)   \
    X(ones)         \
    X(integers)
#define RIG_DATA_CONSTANT(name) RIG_##name,
enum rig_data { RIG_DATA(RIG_DATA_CONSTANT) RIG_DATA_KINDS };
extern const char *const rig_data_names[RIG_DATA_KINDS];
enum { RIG_INTEGER_SPREAD = 30 }; /* the standard deviation of normal integers */

struct rig_types {
    const char *name;
    int a, b, c, d, compute, scale;
    bool planar, fast;
};
extern const struct rig_types rig_types[];
extern const size_t rig_type_count;
const struct rig_types *rig_types_named(const char *name);

/* Zero is the usual choice throughout: one cublasLtMatmul, NN, alpha 1, beta 0, packed. */
struct recipe {
    const char *types, *api;
    int64_t m, n, k, batch;
    int transa, transb, order, pad, skew; /* pad lengthens each ld, and skew shifts A and B */
    enum rig_data data;
    double alpha[2], beta[2];
    bool in_place, pointer_array, scaled, amax;
    int pointer_mode, epilogue, a_scale_mode, b_scale_mode, math_mode;
    uint64_t seed;
    const struct pattern *patterns; /* of A and B in place of `data`, for one plain matrix each */
};

/* In each thread, the first alone. Exits with 77 if there is no GPU for it. */
void rig_open(void);

/* The same for cmocka, which has by then said how many cases a missing GPU skips. */
static inline int rig_set_up(void **state)
{
    (void)state;
    rig_open();
    return 0;
}
extern const bool rig_is_real;
extern _Thread_local struct gs_verifier *rig_verifier;
extern _Thread_local CUstream rig_stream;
extern _Thread_local void *rig_handle; /* only in rig_library.c */
extern struct gs_cublas rig_cublas;
extern void *rig_driver; /* for dlsym */

/* Gives the thread a new verifier with so much scratch, and returns the one that it had. */
struct gs_verifier *rig_replace_verifier(size_t memory);

/* Calls a function of the driver, and exits if it fails. */
#define DRIVER(symbol, ...) \
    rig_require(#symbol, ((__typeof__(symbol) *)dlsym(rig_driver, RIG_QUOTE(symbol)))(__VA_ARGS__))
#define RIG_QUOTE(expanded) #expanded
void rig_require(const char *function, CUresult result);

/* These two return cuBLAS's status. The first chooses an algorithm, or sets the handle up. */
int rig_prepare(struct gs_call *call);
int rig_run(const struct gs_call *call);
/* Makes the call split k, and keep the partial sums as `scheme` says, if an algorithm does. */
bool rig_split(struct gs_call *call, int splits, int scheme);

/* The outputs are the same memory for every call, and C is filled anew. On the host, A and B
   last only until the next one. */
struct gs_call rig_call(const struct recipe *recipe);
void rig_print(FILE *out, const struct recipe *it, const struct gs_result *result);

void *rig_allocate(size_t bytes);
/* In stream order, between any memories. */
void rig_copy(const void *to, const void *from, size_t bytes);
/* At least `count` parts of this real type, on the device. Leave them as they are. B has arrays
   of its own, or a column of it could be a row of A. */
const char *rig_data(int type, enum rig_data data, bool of_b, size_t count);
uint64_t rig_random(uint64_t *state);
uint64_t rig_encode(int type, double value);

/* An element of a real column-order matrix on the device. */
double rig_peek(const void *base, int type, int64_t offset);
void rig_poke(const void *base, int type, int64_t offset, double value);

/* Makes the call `done`, lets `tamper` at it, and checks it as the call `asked`. */
struct trial {
    struct gs_call asked, done;
    struct gs_check check;
    void (*tamper)(const struct trial *trial);
    double amount;
    uint64_t seed;
};
struct trial rig_trial(const struct recipe *recipe);
/* False if cuBLAS refused the call. A call that was not checked has that as its outcome. */
bool rig_try(struct trial *trial, struct gs_result *result);

/* For a shim to see: passes `asked` to cuBLAS, and returns its status. Only the simulated library
   then does `done` and lets `tamper` at it. */
int rig_run_in_library(const struct trial *trial);

/* Faults for `done`. */
void rig_drop_terms(struct gs_call *call, int64_t count);
/* For `tamper`: adds `amount` to one element, or to a tile of up to 16 x 16 with random signs. */
void rig_spoil_element(const struct trial *trial);
void rig_spoil_tile(const struct trial *trial);

#endif
