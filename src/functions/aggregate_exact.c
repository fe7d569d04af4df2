/* Counts, and the sums and averages of integers, decimals and intervals. Each sum is wide enough
 * for 2^63 values of its type, so only a result can be out of range. */
#include "functions/accumulate.h"
#include "functions/aggregates/bits.h"
#include "types/decimal.h"
#include "types/interval.h"
#include "types/text.h"

static void count_rows(char *const *states, size_t offset, const Vector *arg,
                       const int64_t *weights, uint32_t count)
{
    const uint8_t *nulls = arg != NULL ? arg->nulls : NULL;
    for (uint32_t i = 0; i < count; i++) {
        int64_t counts = nulls == NULL ? 1 : 1 - nulls[i]; /* FILTER would defeat a branch. */
        *(int64_t *)(states[i] + offset) += weights == NULL ? counts : counts * weights[i];
    }
}

static void merge_counts(void *state, const void *other)
{
    *(int64_t *)state += *(const int64_t *)other;
}

static bool finish_count(const void *state, Value *out, UNUSED Error *err)
{
    *out = (Value){.i64 = *(const int64_t *)state};
    return true;
}

typedef struct IntegerSum {
    int64_t count;
    Int128 sum;
} IntegerSum;

static inline void add_integer(void *state, const Value *value, int64_t weight)
{
    IntegerSum *total = state;
    total->count += weight;
    total->sum += (Int128)value->i64 * weight;
}
UPDATE(add_integer, I64)

static inline void add_boolean(void *state, const Value *value, int64_t weight)
{
    add_integer(state, &(Value){.i64 = value->boolean}, weight);
}
UPDATE(add_boolean, BOOL)

static void merge_integers(void *state, const void *other)
{
    IntegerSum *total = state;
    total->count += ((const IntegerSum *)other)->count;
    total->sum += ((const IntegerSum *)other)->sum;
}

static bool sum_as_bigint(const void *state, Value *out, Error *err)
{
    const IntegerSum *total = state;
    *out = (Value){.i64 = (int64_t)total->sum, .is_null = total->count == 0};
    return out->i64 == total->sum || value_out_of_range(TYPE_BIGINT, err);
}

static bool sum_as_decimal(const void *state, Value *out, UNUSED Error *err)
{
    const IntegerSum *total = state;
    *out = (Value){.decimal = {total->sum, 0}, .is_null = total->count == 0};
    return true;
}

static bool average_integers(const void *state, Value *out, UNUSED Error *err)
{
    const IntegerSum *total = state;
    *out = (Value){.is_null = total->count == 0};
    if (!out->is_null)
        out->f64 = (double)total->sum / (double)total->count;
    return true;
}

static bool all_true(const void *state, Value *out, UNUSED Error *err)
{
    const IntegerSum *total = state;
    *out = (Value){.boolean = total->sum == total->count, .is_null = total->count == 0};
    return true;
}

static bool any_true(const void *state, Value *out, UNUSED Error *err)
{
    const IntegerSum *total = state;
    *out = (Value){.boolean = total->sum > 0, .is_null = total->count == 0};
    return true;
}

typedef struct DecimalSum {
    int64_t count;
    uint64_t limbs[WIDE_DECIMAL_LIMBS]; /* In two's complement, at the greatest scale. */
    /* A sum shows as many fraction digits as the longest of its terms, and that one may be
     * retracted. These counts wrap; the worst that can come of it is a sum short of some zeros. */
    uint32_t terms_of_scale[DECIMAL_MAX_SCALE + 2];
} DecimalSum;

static inline void add_decimal(void *state, const Value *value, int64_t weight)
{
    DecimalSum *total = state;
    UInt128 magnitude = decimal_magnitude(value->decimal);
    UInt128 power = powers_of_ten[DECIMAL_MAX_SCALE - value->decimal.scale];
    uint64_t term[5] = {0};
    limbs_multiply(term, (uint64_t[]){(uint64_t)magnitude, (uint64_t)(magnitude >> 64)},
                   (uint64_t[]){(uint64_t)power, (uint64_t)(power >> 64)}, 2);
    limbs_multiply_small(term, LENGTH_OF(term), integer_magnitude(weight));
    limbs_add(total->limbs, WIDE_DECIMAL_LIMBS, term, LENGTH_OF(term),
              (value->decimal.coefficient < 0) != (weight < 0));
    total->count += weight;
    total->terms_of_scale[value->decimal.scale] += (uint32_t)weight;
}
UPDATE(add_decimal, DECIMAL)

static void merge_decimals(void *state, const void *other)
{
    DecimalSum *total = state;
    const DecimalSum *more = other;
    total->count += more->count;
    limbs_add(total->limbs, WIDE_DECIMAL_LIMBS, more->limbs, WIDE_DECIMAL_LIMBS, false);
    for (int scale = 0; scale <= DECIMAL_MAX_SCALE; scale++)
        total->terms_of_scale[scale] += more->terms_of_scale[scale];
}

static WideDecimal exact_sum(const DecimalSum *total)
{
    WideDecimal wide = {.scale = DECIMAL_MAX_SCALE};
    memcpy(wide.limbs, total->limbs, sizeof wide.limbs);
    wide.negative = limbs_take_sign(wide.limbs, WIDE_DECIMAL_LIMBS);
    int scale = DECIMAL_MAX_SCALE;
    while (scale > 0 && total->terms_of_scale[scale] == 0)
        scale--;
    WideDecimal shortened = wide;
    shortened.scale = scale;
    return limbs_scale(shortened.limbs, WIDE_DECIMAL_LIMBS, scale - DECIMAL_MAX_SCALE) ? shortened
                                                                                       : wide;
}

static bool sum_decimals(const void *state, Value *out, Error *err)
{
    const DecimalSum *total = state;
    *out = (Value){.is_null = total->count == 0};
    WideDecimal wide = exact_sum(total);
    return decimal_narrow(wide, wide.scale, &out->decimal) || value_out_of_range(TYPE_DECIMAL, err);
}

static bool average_decimals(const void *state, Value *out, Error *err)
{
    const DecimalSum *total = state;
    *out = (Value){.is_null = total->count == 0};
    if (out->is_null)
        return true;
    WideDecimal wide = exact_sum(total);
    int64_t scale = wide.scale;
    Decimal sum;
    if (decimal_narrow(wide, scale, &sum) && sum.scale == scale)
        return decimal_divide(sum, (Decimal){total->count, 0}, &out->decimal) ||
               value_out_of_range(TYPE_DECIMAL, err);
    /* The quotient of so long a sum has enough digits at its scale. One more decides the rounding.
     */
    limbs_multiply_small(wide.limbs, WIDE_DECIMAL_LIMBS, 10);
    wide.scale++;
    limbs_divide(wide.limbs, WIDE_DECIMAL_LIMBS, integer_magnitude(total->count));
    return decimal_narrow(wide, scale, &out->decimal) || value_out_of_range(TYPE_DECIMAL, err);
}

typedef struct IntervalSum {
    int64_t count;
    Int128 months, days, us;
} IntervalSum;

static void merge_intervals(void *state, const void *other)
{
    IntervalSum *total = state;
    const IntervalSum *more = other;
    *total = (IntervalSum){total->count + more->count, total->months + more->months,
                           total->days + more->days, total->us + more->us};
}

static inline void add_interval(void *state, const Value *value, int64_t weight)
{
    Interval term = value->interval;
    Int128 times = weight;
    merge_intervals(
        state, &(IntervalSum){weight, term.months * times, term.days * times, term.us * times});
}
UPDATE(add_interval, INTERVAL)

static bool sum_intervals(const void *state, Value *out, Error *err)
{
    const IntervalSum *total = state;
    *out = (Value){.is_null = total->count == 0};
    return interval_from_fields(total->months, total->days, total->us, &out->interval) ||
           value_out_of_range(TYPE_INTERVAL, err);
}

static bool average_intervals(const void *state, Value *out, Error *err)
{
    double count = (double)((const IntervalSum *)state)->count;
    return sum_intervals(state, out, err) &&
           (out->is_null || interval_scale(out->interval, 1, count, &out->interval) ||
            value_out_of_range(TYPE_INTERVAL, err));
}

/* clang-format off */
#define COUNTING EXTREME_NONE, sizeof(int64_t), count_rows, merge_counts
#define OF_BOOLEANS EXTREME_NONE, sizeof(IntegerSum), add_boolean_rows, merge_integers
#define OF_BITS EXTREME_NONE, sizeof(BitCounts), bits_count, bits_merge_counts
#define OF_PARITIES EXTREME_NONE, sizeof(BitParity), bits_toggle, bits_merge_parities
#define OF_INTEGERS EXTREME_NONE, sizeof(IntegerSum), add_integer_rows, merge_integers
#define OF_DECIMALS EXTREME_NONE, sizeof(DecimalSum), add_decimal_rows, merge_decimals
#define OF_INTERVALS EXTREME_NONE, sizeof(IntervalSum), add_interval_rows, merge_intervals

const AggregateFunction exact_aggregates[] = {
    {"count", TYPE_UNKNOWN, TYPE_BIGINT, COUNTING, finish_count,
     "The number of rows.", {"count(*)" OVER("(1), (NULL)"), "2"}},
    {"count", TYPE_ANY, TYPE_BIGINT, COUNTING, finish_count,
     "The number of values that are not NULL.", {"count(x)" OVER("(1), (NULL)"), "1"}},
    {"bool_and", TYPE_BOOLEAN, TYPE_BOOLEAN, OF_BOOLEANS, all_true,
     "Whether all are true.", {"bool_and(x)" OVER("(true), (false)"), "f"}},
    {"every", TYPE_BOOLEAN, TYPE_BOOLEAN, OF_BOOLEANS, all_true,
     "The same as bool_and.", {"every(x)" OVER("(true), (true)"), "t"}},
    {"bool_or", TYPE_BOOLEAN, TYPE_BOOLEAN, OF_BOOLEANS, any_true,
     "Whether any is true.", {"bool_or(x)" OVER("(true), (false)"), "t"}},
    {"bit_and", TYPE_SAME_INTEGER, TYPE_SAME_INTEGER, OF_BITS, bits_in_all,
     "The bits that all values have.", {"bit_and(x)" OVER("(6), (3)"), "2"}},
    {"bit_or", TYPE_SAME_INTEGER, TYPE_SAME_INTEGER, OF_BITS, bits_in_any,
     "The bits that any value has.", {"bit_or(x)" OVER("(6), (3)"), "7"}},
    {"bit_xor", TYPE_SAME_INTEGER, TYPE_SAME_INTEGER, OF_PARITIES, bits_in_odd,
     "The bits that an odd number of values have.", {"bit_xor(x)" OVER("(6), (3)"), "5"}},
    {"sum", TYPE_INTEGER, TYPE_BIGINT, OF_INTEGERS, sum_as_bigint,
     "The sum; NULL if there are no values.", {"sum(x)" OVER("(1), (2)"), "3"}},
    {"sum", TYPE_BIGINT, TYPE_DECIMAL, OF_INTEGERS, sum_as_decimal},
    {"sum", TYPE_DECIMAL, TYPE_DECIMAL, OF_DECIMALS, sum_decimals},
    {"sum", TYPE_INTERVAL, TYPE_INTERVAL, OF_INTERVALS, sum_intervals},
    {"avg", TYPE_BIGINT, TYPE_DOUBLE, OF_INTEGERS, average_integers,
     "The mean.", {"avg(x)" OVER("(1), (2)"), "1.5"}},
    {"avg", TYPE_DECIMAL, TYPE_DECIMAL, OF_DECIMALS, average_decimals},
    {"avg", TYPE_INTERVAL, TYPE_INTERVAL, OF_INTERVALS, average_intervals},
    {0},
};
/* clang-format on */
