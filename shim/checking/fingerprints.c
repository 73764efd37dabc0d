#include "shim/checking/fingerprints.h"

#include <inttypes.h>
#include <math.h>

#include "core/trace/print.h"
#include "shim/output/output.h"

static _Atomic bool is_full;

bool gs_fingerprints_have_room(void)
{
    return !is_full;
}

static char *put_hex(char *at, uint64_t value, int digits)
{
    while (digits-- > 0)
        *at++ = "0123456789abcdef"[value >> 4 * digits & 15];
    return at;
}

static char *put_sketch(char *at, const double sums[GS_SKETCH_SUMS])
{
    for (int i = 0; i < GS_SKETCH_SUMS; i++) {
        float value = (float)(!isfinite(sums[0]) ? INFINITY : i == 0 ? sqrt(sums[0]) : sums[i]);
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        at = put_hex(at, bits, 8);
    }
    return at;
}

void gs_fingerprint_write(const struct gs_live_series *series, uint32_t step,
                          const struct gs_fingerprint *fingerprint)
{
#define KEY(name) ",\"" #name "\":\"",
    static const char *const hashes[] = {GS_HASHES(KEY)}, *const sketches[] = {GS_SKETCHES(KEY)};
    static uint64_t written;
    if (!gs_output_has_room_for_fingerprints()) {
        if (!atomic_exchange(&is_full, true))
            gs_output_notice(false, "fingerprints",
                             "fingerprints stop%s after %" PRIu64
                             " calls, for lack of room; raise --max-size for more",
                             gs_place_in_words(&(struct gs_call_place){.step = step}).text,
                             written);
        return;
    }
    char line[512],
        *at = GS_PUT_KEY(GS_PUT(line, GS_LINE_START(fingerprint)), "series", series->number);
    if (step)
        at = GS_PUT_KEY(at, "step", step);
    for (int i = 0; i < GS_HASH_COUNT; i++)
        if (fingerprint->hashes[i])
            at = GS_PUT(put_hex(stpcpy(at, hashes[i]), fingerprint->hashes[i], 16), "\"");
    for (int i = 0; i < GS_SKETCH_COUNT; i++)
        if (!(fingerprint->sketches[i][0] < 0))
            at = GS_PUT(put_sketch(stpcpy(at, sketches[i]), fingerprint->sketches[i]), "\"");
    gs_output_add_text(GS_RECORD_fingerprint, line, GS_PUT(at, "}\n"));
    written++;
}
