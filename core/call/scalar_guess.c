#include "core/call/scalar_guess.h"

static size_t size_of(int64_t type)
{
    return (size_t)gs_type_of(type).bits / 8;
}

/* Of a complex type, the real part. */
static double value_at(const struct gs_scalar_bytes *scalar, size_t offset, int64_t type)
{
    uint64_t raw = 0;
    if (offset + size_of(type) > scalar->size)
        return NAN;
    memcpy(&raw, scalar->bytes + offset, size_of(type));
    return gs_type_decode(gs_type_of(type), raw);
}

/* Whether it is the type's nearest value to a number of so many digits, of a usual size. */
static bool is_plain(double value, int64_t type, int digits)
{
    double size = fabs(value);
    if (!(size >= 1e-4 && size <= 1e4))
        return false;
    double scale = pow(10, digits - 1 - floor(log10(size)));
    int fraction_bits = gs_type_of(type).exponent_bits ? gs_type_of(type).fraction_bits : 52;
    return fabs(round(size * scale) / scale - size) <=
           ldexp(fraction_bits == 52 ? 2 : 0.5, ilogb(size) - fraction_bits);
}

/* Both scalars cannot be so wide if they lie so close. */
static bool would_collide(const struct gs_scalar_bytes *scalar, const struct gs_scalar_bytes *other,
                          int64_t type)
{
    return other->address > scalar->address && other->address - scalar->address < size_of(type);
}

static bool is_power_of_two(double value)
{
    int exponent;
    return fabs(frexp(value, &exponent)) == 0.5 && exponent >= -4 && exponent <= 2;
}

/* The call reads the low end of a wider number, and so of the other scalar too. A zero there is
   told from a real zero by what follows it: the top of 1.0 is no number that anyone writes. */
static bool is_low_end(const struct gs_scalar_bytes *scalar, const struct gs_scalar_bytes *other,
                       int64_t type, int64_t wider)
{
    double read = value_at(scalar, 0, type), meant = value_at(scalar, 0, wider);
    double partner = value_at(other, 0, wider);
    if (would_collide(other, scalar, wider) ||
        !(other->size < size_of(wider) || partner == 0 || is_power_of_two(partner) ||
          is_plain(partner, wider, 1)))
        return false;
    if (read == 0)
        return (is_power_of_two(meant) || (fabs(meant) <= 10 && is_plain(meant, wider, 2))) &&
               !is_plain(value_at(scalar, size_of(type), type), type, 2);
    return is_plain(meant, wider, 3) && !is_plain(read, type, 2) && !is_power_of_two(read);
}

/* The call reads a number of another kind, or a narrower one with what follows it. */
static bool is_misread(const struct gs_scalar_bytes *scalar, int64_t type, int64_t other)
{
    double read = fabs(value_at(scalar, 0, type));
    if (!is_plain(value_at(scalar, 0, other), other, 2))
        return false;
    if (!gs_type_of(type).exponent_bits)
        return read >= 0x1p23;
    if (size_of(type) == 8)
        return read < 0x1p-1022 || !isfinite(read);
    /* A small subnormal: nothing follows the other number's bytes. */
    return size_of(type) == 4 && (read < 0x1p-133 || (isnan(read) && other == GS_R_32I));
}

static bool guess_one(const struct gs_scalar_bytes *scalar, const struct gs_scalar_bytes *other,
                      int64_t type, bool may_be_zero, struct gs_scalar_guess *guess)
{
    static const int64_t candidates[] = {GS_R_32F, GS_R_64F, GS_R_32I, GS_R_16F, GS_R_16BF};
    guess->read = value_at(scalar, 0, type);
    if (scalar->size < size_of(type) || (guess->read == 0 && may_be_zero))
        return false;
    for (size_t i = 0; i < GS_COUNT(candidates); i++) {
        int64_t candidate = guess->type = candidates[i];
        guess->meant = value_at(scalar, 0, candidate);
        bool wider = size_of(candidate) > size_of(type),
             floating = gs_type_of(candidate).exponent_bits;
        if (would_collide(scalar, other, candidate))
            continue;
        bool packed = would_collide(scalar, other, type) &&
                      other->address - scalar->address == size_of(candidate);
        if (wider ? floating && is_low_end(scalar, other, type, candidate)
                  : is_misread(scalar, type, candidate) ||
                        (packed && is_plain(guess->meant, candidate, 2)))
            return true;
    }
    return false;
}

bool gs_scalar_guess(const struct gs_scalar_bytes *alpha, const struct gs_scalar_bytes *beta,
                     int64_t type, struct gs_scalar_guess *guess)
{
    if (size_of(type) < 2)
        return false;
    guess->scalar = GS_POINTER_alpha;
    if (guess_one(alpha, beta, type, false, guess))
        return true;
    guess->scalar = GS_POINTER_beta;
    return guess_one(beta, alpha, type, true, guess);
}
