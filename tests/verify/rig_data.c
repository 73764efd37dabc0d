/* Operands. Each type and kind of data has one long array, and calls take pieces of it. */
#include <stdlib.h>

#include "tests/verify/rig.h"
#include "verify/plan/tolerance.h"

#define NAME(name) #name,
const char *const rig_data_names[] = {RIG_DATA(NAME)};

uint64_t rig_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

static double uniform(uint64_t *state)
{
    return ((double)(rig_random(state) >> 11) + 0.5) * 0x1p-53;
}

static double normal(uint64_t *state)
{
    double radius = sqrt(-2 * log(uniform(state)));
    return radius * cos(2 * M_PI * uniform(state));
}

static double draw(int type, enum rig_data data, uint64_t *state)
{
    struct gs_storage storage = gs_storage_of(type);
    bool wide_range = storage.largest > 1e30, integer = storage.unit == 0;
    double unit = integer ? RIG_INTEGER_SPREAD : 1;
    switch (data) {
    case RIG_normal:
        return unit * normal(state);
    case RIG_same_sign:
        return (integer ? 126 : 1) * uniform(state);
    case RIG_heavy_tailed:
        return normal(state) * exp((wide_range ? 4 : 1.5) * fmin(normal(state), 4));
    case RIG_sparse:
        return uniform(state) < 0.05 ? unit * normal(state) : 0;
    case RIG_tiny:
        return normal(state) * (wide_range ? sqrt(storage.floor) : integer ? 1 : 8 * storage.floor);
    case RIG_huge:
        return normal(state) * (wide_range         ? sqrt(storage.largest) / 64
                                : type == GS_R_16F ? 30
                                                   : storage.largest / 8);
    case RIG_constant:
        return integer ? 127 : 0.7;
    case RIG_two_valued:
        return unit * (uniform(state) < 0.1 ? 0.9 : -0.1);
    case RIG_ones:
        return 1;
    default:
        return (double)(rig_random(state) % 7) - 3;
    }
}

void rig_require(const char *function, CUresult result)
{
    if (result == CUDA_SUCCESS)
        return;
    fprintf(stderr, "%s failed with %d\n", function, result);
    exit(1);
}

struct gs_verifier *rig_replace_verifier(size_t memory)
{
    /* A verifier lasts as long as its context. */
    static struct gs_verifier *volatile made[8];
    static size_t count;
    struct gs_verifier *before = rig_verifier;
    if (count == GS_COUNT(made) || !(rig_verifier = made[count++] = gs_verifier_create(memory, 0)))
        abort();
    return before;
}

void *rig_allocate(size_t bytes)
{
    CUdeviceptr address;
    if (gs_cu.MemAlloc(&address, bytes) != CUDA_SUCCESS) {
        fprintf(stderr, "cannot allocate %zu bytes on the device\n", bytes);
        exit(1);
    }
    return (void *)address;
}

void rig_copy(const void *to, const void *from, size_t bytes)
{
    gs_cu.MemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, rig_stream);
}

static const char *find_data(int type, enum rig_data data, bool of_b, size_t count)
{
    /* Twice a prime, so that no shape falls in step with the period. */
    const size_t period = rig_is_real ? 2 * 131071 : 2 * 32749;
    static struct {
        char *base;
        size_t count;
    } arrays[2][GS_R_4F_E2M1 + 1][RIG_DATA_KINDS];
    if (count <= arrays[of_b][type][data].count)
        return arrays[of_b][type][data].base;

    size_t bits = (size_t)gs_type_bits(type), length = period;
    while (length < count)
        length *= 4;
    unsigned char *bytes = calloc(period + 1, 8);
    uint64_t state = (uint64_t)type << 8 | data << 1 | of_b;
    for (size_t i = 0; i < period; i++) {
        uint64_t raw =
            rig_encode(type, draw(type, data, &state)) << i * bits % 8 | bytes[i * bits / 8];
        memcpy(bytes + i * bits / 8, &raw, sizeof raw);
    }
    char *base = rig_allocate(length * bits / 8);
    rig_copy(base, bytes, period * bits / 8);
    for (size_t done = period * bits / 8; done < length * bits / 8; done *= 2)
        rig_copy(base + done, base, done);
    gs_cu.StreamSynchronize(rig_stream);
    free(bytes);
    arrays[of_b][type][data].count = length;
    return arrays[of_b][type][data].base = base;
}

const char *rig_data(int type, enum rig_data data, bool of_b, size_t count)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const char *found = find_data(type, data, of_b, count);
    pthread_mutex_unlock(&lock);
    return found;
}

double rig_peek(const void *base, int type, int64_t offset)
{
    uint64_t raw = 0;
    int64_t bytes = gs_type_bits(type) / 8;
    rig_copy(&raw, ((const char *)base + offset * bytes), (size_t)bytes);
    return gs_type_decode(gs_type_of(type), raw);
}

void rig_poke(const void *base, int type, int64_t offset, double value)
{
    uint64_t raw = rig_encode(type, value);
    int64_t bytes = gs_type_bits(type) / 8;
    rig_copy(((const char *)base + offset * bytes), &raw, (size_t)bytes);
}
