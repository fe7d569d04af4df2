/* Sums, means and variances of floating-point numbers.
 *
 * Every finite double is a multiple of 2^-1074, so a long enough integer holds any sum of them
 * exactly. Adding to it is associative, a retraction leaves no residue, and the result is rounded
 * just once. An addition touches three limbs, and more only as far as it carries. */
#include "functions/accumulate.h"
#include "types/limbs.h"
#include "types/number.h"

#include <math.h>

/* 2,098 bits for the range of doubles, 63 for their count and one for the sign. */
#define SUM_LIMBS 34
#define SQUARE_LIMBS (2 * SUM_LIMBS)

typedef struct FloatSum {
    int64_t count;
    int64_t rising, falling; /* How many are infinite each way. NaN counts as both. */
    uint64_t limbs[SUM_LIMBS];
} FloatSum;

typedef struct Moments {
    FloatSum sum;
    uint64_t squares[SQUARE_LIMBS]; /* In units of 2^-2148. */
} Moments;

/* Adds magnitude * 2^shift * weight. */
static ALWAYS_INLINE void add_shifted(uint64_t *limbs, int count, UInt128 magnitude, int shift,
                                      bool negative, int64_t weight)
{
    uint64_t term[4] = {(uint64_t)magnitude, (uint64_t)(magnitude >> 64)};
    limbs_multiply_small(term, LENGTH_OF(term), UINT64_C(1) << shift % 64);
    limbs_multiply_small(term, LENGTH_OF(term), integer_magnitude(weight));
    limbs_add(limbs + shift / 64, count - shift / 64, term, LENGTH_OF(term),
              negative != (weight < 0));
}

static inline void add_float(void *state, const Value *value, int64_t weight)
{
    FloatSum *total = state;
    double number = value->f64;
    total->count += weight;
    if (UNLIKELY(!isfinite(number))) {
        total->rising += number < 0 ? 0 : weight;
        total->falling += number > 0 ? 0 : weight;
        return;
    }
    BinaryFloat split = double_split(number);
    add_shifted(total->limbs, SUM_LIMBS, split.mantissa, split.exponent - DOUBLE_LEAST_EXPONENT,
                number < 0, weight);
}
UPDATE(add_float, F64)

static inline void add_moments(void *state, const Value *value, int64_t weight)
{
    Moments *moments = state;
    add_float(&moments->sum, value, weight);
    if (!isfinite(value->f64))
        return;
    BinaryFloat split = double_split(value->f64);
    add_shifted(moments->squares, SQUARE_LIMBS, (UInt128)split.mantissa * split.mantissa,
                2 * (split.exponent - DOUBLE_LEAST_EXPONENT), false, weight);
}
UPDATE(add_moments, F64)

static void merge_floats(void *state, const void *other)
{
    FloatSum *total = state;
    const FloatSum *more = other;
    total->count += more->count;
    total->rising += more->rising;
    total->falling += more->falling;
    limbs_add(total->limbs, SUM_LIMBS, more->limbs, SUM_LIMBS, false);
}

static void merge_moments(void *state, const void *other)
{
    Moments *moments = state;
    const Moments *more = other;
    merge_floats(&moments->sum, &more->sum);
    limbs_add(moments->squares, SQUARE_LIMBS, more->squares, SQUARE_LIMBS, false);
}

/* A magnitude's top 64 bits, in units of 2^*exponent. The lowest is set if any below it is, so
 * that rounding them gives what rounding the whole would. */
static uint64_t leading_bits(const uint64_t *limbs, int count, int *exponent)
{
    int top = MAX(limbs_used(limbs, count), 1) - 1;
    int spare = __builtin_clzll(limbs[top] | 1);
    UInt128 window = ((UInt128)limbs[top] << 64 | (top > 0 ? limbs[top - 1] : 0)) << spare;
    bool inexact = (uint64_t)window != 0 || limbs_used(limbs, top - 1) > 0;
    *exponent = 64 * top - spare;
    return (uint64_t)(window >> 64) | inexact;
}

static bool finite_result(double number, Value *out, Error *err)
{
    out->f64 = number;
    return isfinite(number) ||
           error_set(err, SQLSTATE_NUMERIC_OUT_OF_RANGE, "value out of range: overflow");
}

static bool finish_sum(const FloatSum *total, TypeId type, int64_t divisor, Value *out, Error *err)
{
    *out = (Value){.is_null = total->count == 0};
    if (total->count == 0 || total->rising != 0 || total->falling != 0) {
        out->f64 = total->falling == 0 ? INFINITY : total->rising == 0 ? -INFINITY : NAN;
        return true;
    }
    uint64_t limbs[SUM_LIMBS];
    memcpy(limbs, total->limbs, sizeof limbs);
    double sign = limbs_take_sign(limbs, SUM_LIMBS) ? -1 : 1;
    int exponent;
    uint64_t bits = leading_bits(limbs, SUM_LIMBS, &exponent);
    exponent += DOUBLE_LEAST_EXPONENT;
    if (type == TYPE_REAL)
        return finite_result(sign * ldexpf((float)bits, exponent), out, err);
    return finite_result(sign * ldexp((double)bits / (double)divisor, exponent), out, err);
}

static bool sum_reals(const void *state, Value *out, Error *err)
{
    return finish_sum(state, TYPE_REAL, 1, out, err);
}

static bool sum_doubles(const void *state, Value *out, Error *err)
{
    return finish_sum(state, TYPE_DOUBLE, 1, out, err);
}

static bool average_floats(const void *state, Value *out, Error *err)
{
    return finish_sum(state, TYPE_DOUBLE, ((const FloatSum *)state)->count, out, err);
}

/* (n * sum(x^2) - sum(x)^2) / (n * (n - is_sample)), in which the subtraction is exact. */
static bool finish_spread(const Moments *state, bool is_sample, bool take_root, Value *out,
                          Error *err)
{
    int64_t count = state->sum.count;
    *out = (Value){.f64 = NAN, .is_null = count <= is_sample};
    if (out->is_null || state->sum.rising != 0 || state->sum.falling != 0)
        return true;
    Moments moments = *state;
    uint64_t squared_sum[SQUARE_LIMBS];
    limbs_take_sign(moments.sum.limbs, SUM_LIMBS);
    limbs_multiply(squared_sum, moments.sum.limbs, moments.sum.limbs, SUM_LIMBS);
    limbs_multiply_small(moments.squares, SQUARE_LIMBS, count);
    limbs_add(moments.squares, SQUARE_LIMBS, squared_sum, SQUARE_LIMBS, true);
    int exponent;
    double scaled = (double)leading_bits(moments.squares, SQUARE_LIMBS, &exponent) /
                    ((double)count * (double)(count - is_sample));
    exponent += 2 * DOUBLE_LEAST_EXPONENT;
    return finite_result(take_root ? ldexp(sqrt(ldexp(scaled, exponent % 2)), exponent / 2)
                                   : ldexp(scaled, exponent),
                         out, err);
}

static bool sample_variance(const void *state, Value *out, Error *err)
{
    return finish_spread(state, true, false, out, err);
}

static bool population_variance(const void *state, Value *out, Error *err)
{
    return finish_spread(state, false, false, out, err);
}

static bool sample_deviation(const void *state, Value *out, Error *err)
{
    return finish_spread(state, true, true, out, err);
}

static bool population_deviation(const void *state, Value *out, Error *err)
{
    return finish_spread(state, false, true, out, err);
}

/* clang-format off */
#define OF_FLOATS EXTREME_NONE, sizeof(FloatSum), add_float_rows, merge_floats
#define SPREAD \
    TYPE_DOUBLE, TYPE_DOUBLE, EXTREME_NONE, sizeof(Moments), add_moments_rows, merge_moments

const AggregateFunction float_aggregates[] = {
    {"sum", TYPE_DOUBLE, TYPE_DOUBLE, OF_FLOATS, sum_doubles,
     "The exact sum, rounded once, and so the same in any order.",
     {"sum(CAST(x AS DOUBLE))" OVER("(1e20), (1), (-1e20)"), "1"}},
    {"sum", TYPE_REAL, TYPE_REAL, OF_FLOATS, sum_reals},
    {"avg", TYPE_DOUBLE, TYPE_DOUBLE, OF_FLOATS, average_floats,
     "The mean, from the exact sum.", {"avg(CAST(x AS DOUBLE))" OVER("(1), (2)"), "1.5"}},
    {"var_samp", SPREAD, sample_variance,
     "The variance of a sample.", {"var_samp(x)" OVER("(1), (3), (5)"), "4"}},
    {"variance", SPREAD, sample_variance,
     "The same as var_samp.", {"variance(x)" OVER("(1), (3), (5)"), "4"}},
    {"var_pop", SPREAD, population_variance,
     "The variance of a population.", {"var_pop(x)" OVER("(1), (5)"), "4"}},
    {"stddev_samp", SPREAD, sample_deviation,
     "The standard deviation of a sample.", {"stddev_samp(x)" OVER("(1), (3), (5)"), "2"}},
    {"stddev", SPREAD, sample_deviation,
     "The same as stddev_samp.", {"stddev(x)" OVER("(1), (3), (5)"), "2"}},
    {"stddev_pop", SPREAD, population_deviation,
     "The standard deviation of a population.", {"stddev_pop(x)" OVER("(1), (5)"), "2"}},
    {0},
};
/* clang-format on */
