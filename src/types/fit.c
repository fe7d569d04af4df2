/* Holds values to their type's modifier: the 10 and 2 of DECIMAL(10,2). */
#include "types/text.h"

#include "types/datetime.h"
#include "types/decimal.h"
#include "types/scan.h"
#include "types/utf8.h"

static bool fit_decimal(Type type, Decimal *number, Error *err)
{
    if (decimal_fits(*number, type) ||
        (decimal_round(*number, type.scale, ROUND_HALF_AWAY, number) &&
         decimal_fits(*number, type)))
        return true;
    error_set(err, SQLSTATE_NUMERIC_OUT_OF_RANGE, "numeric field overflow");
    return error_detail(err, "a DECIMAL(%d,%d) must round to an absolute value less than 10^%d",
                        type.precision, type.scale, type.precision - type.scale);
}

/* The standard lets text lose trailing spaces, and nothing else. */
static bool fit_string(Type type, Slice *string, Error *err)
{
    if (string->length <= (size_t)type.precision)
        return true;
    if (type.id == TYPE_VARCHAR) {
        Slice excess = utf8_skip(*string, type.precision);
        string->length -= excess.length;
        while (scan_char(&excess, ' '))
            continue;
        if (excess.length == 0)
            return true;
    }
    return error_set(err, SQLSTATE_STRING_TOO_LONG, "value too long for type %s(%d)",
                     type_infos[type.id].postgres_name, type.precision);
}

/* Halves round away from `origin_us`. */
static bool fit_fraction(Type type, int64_t origin_us, int64_t *us)
{
    if (type.precision >= 6)
        return true;
    int64_t unit = (int64_t)powers_of_ten[6 - type.precision];
    int64_t rest = floor_modulo(*us, unit);
    bool up = *us >= origin_us ? rest >= unit / 2 : rest > unit / 2;
    return !__builtin_add_overflow(*us, up ? unit - rest : -rest, us);
}

bool value_fit(Type type, Value *value, Error *err)
{
    if (!type.modified || value->is_null)
        return true;
    switch (type.id) {
    case TYPE_DECIMAL:
        return fit_decimal(type, &value->decimal, err);
    case TYPE_VARCHAR:
    case TYPE_VARBINARY:
        return fit_string(type, &value->bytes, err);
    case TYPE_TIME:
        return fit_fraction(type, 0, &value->i64);
    case TYPE_INTERVAL:
        return fit_fraction(type, 0, &value->interval.us) || value_out_of_range(type.id, err);
    default:
        return (fit_fraction(type, POSTGRES_EPOCH_DAYS * US_PER_DAY, &value->i64) &&
                timestamp_in_range(value->i64)) ||
               value_out_of_range(type.id, err);
    }
}
