#include "types/type_name.h"

#include "base/suggest.h"
#include "types/decimal.h"

#define MAX_FRACTION_DIGITS 9
#define REAL_MANTISSA_BITS 24
#define DOUBLE_MANTISSA_BITS 53
#define LENGTH_HEADER_SIZE 4 /* PostgreSQL counts it into a modifier. */

static const struct {
    const char *name;
    TypeId type;
    uint32_t other_oid; /* If PostgreSQL has a type of its own by this name. */
} spellings[] = {
    {"boolean", TYPE_BOOLEAN},
    {"bool", TYPE_BOOLEAN},
    {"tinyint", TYPE_TINYINT},
    {"smallint", TYPE_SMALLINT},
    {"int2", TYPE_SMALLINT},
    {"integer", TYPE_INTEGER},
    {"int", TYPE_INTEGER},
    {"int4", TYPE_INTEGER},
    {"bigint", TYPE_BIGINT},
    {"int8", TYPE_BIGINT},
    {"decimal", TYPE_DECIMAL},
    {"dec", TYPE_DECIMAL},
    {"numeric", TYPE_DECIMAL},
    {"real", TYPE_REAL},
    {"float4", TYPE_REAL},
    {"double", TYPE_DOUBLE},
    {"double precision", TYPE_DOUBLE},
    {"float", TYPE_DOUBLE},
    {"float8", TYPE_DOUBLE},
    {"varchar", TYPE_VARCHAR},
    {"character varying", TYPE_VARCHAR},
    {"char varying", TYPE_VARCHAR},
    {"character", TYPE_VARCHAR},
    {"char", TYPE_VARCHAR},
    {"string", TYPE_VARCHAR},
    {"text", TYPE_VARCHAR, 25},
    {"name", TYPE_VARCHAR, 19},
    {"bpchar", TYPE_VARCHAR, 1042},
    {"varbinary", TYPE_VARBINARY},
    {"bytea", TYPE_VARBINARY},
    {"bytes", TYPE_VARBINARY},
    {"date", TYPE_DATE},
    {"time", TYPE_TIME},
    {"time without time zone", TYPE_TIME},
    {"timestamp", TYPE_TIMESTAMP},
    {"timestamp without time zone", TYPE_TIMESTAMP},
    {"timestamptz", TYPE_TIMESTAMPTZ},
    {"timestamp_ltz", TYPE_TIMESTAMPTZ},
    {"timestamp with time zone", TYPE_TIMESTAMPTZ},
    {"timestamp with local time zone", TYPE_TIMESTAMPTZ},
    {"interval", TYPE_INTERVAL},
    {"uuid", TYPE_UUID},
    {"json", TYPE_JSON},
    {"jsonb", TYPE_JSON, 3802},
};

static const char *const unsupported[] = {
    "array", "map", "struct", "row", "timetz", "time with time zone", "serial", "bigserial",
};

static bool find_spelling(const char *name, TypeId *out, Error *err)
{
    for (size_t i = 0; i < LENGTH_OF(spellings); i++) {
        if (strcmp(spellings[i].name, name) == 0) {
            *out = spellings[i].type;
            return true;
        }
    }
    for (size_t i = 0; i < LENGTH_OF(unsupported); i++) {
        if (strcmp(unsupported[i], name) == 0)
            return error_set(err, SQLSTATE_NOT_SUPPORTED, "type \"%s\" is not supported", name);
    }
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < LENGTH_OF(spellings); i++)
        suggestion_consider(&suggestion, spellings[i].name);
    error_set(err, SQLSTATE_UNDEFINED_OBJECT, "type \"%s\" does not exist", name);
    return suggestion_hint(&suggestion, err);
}

static bool check_modifier(const char *name, const char *what, int32_t value, int32_t least,
                           int32_t most, Error *err)
{
    return (value >= least && value <= most) ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "%s %d of type %s must be between %d and %d", what, value, name, least, most);
}

static bool has_fraction_digits(TypeId type)
{
    return type == TYPE_TIME || type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ ||
           type == TYPE_INTERVAL;
}

bool type_from_name(const char *name, const int32_t *modifiers, int modifier_count, Type *out,
                    Error *err)
{
    TypeId id = TYPE_UNKNOWN;
    if (!find_spelling(name, &id, err))
        return false;
    *out = (Type){id};
    if (modifier_count == 0)
        return true;
    int32_t precision = modifiers[0];
    if (modifier_count == 1 && strcmp(name, "float") == 0) {
        out->id = precision <= REAL_MANTISSA_BITS ? TYPE_REAL : TYPE_DOUBLE;
        return check_modifier(name, "precision", precision, 1, DOUBLE_MANTISSA_BITS, err);
    }
    *out = (Type){id, true, precision, modifier_count > 1 ? modifiers[1] : 0};
    if (modifier_count <= 2 && id == TYPE_DECIMAL)
        return check_modifier(name, "precision", precision, 1, DECIMAL_MAX_DIGITS, err) &&
               check_modifier(name, "scale", out->scale, 0, precision, err);
    if (modifier_count == 1 && (id == TYPE_VARCHAR || id == TYPE_VARBINARY))
        return check_modifier(name, "length", precision, 1, INT32_MAX, err);
    if (modifier_count == 1 && has_fraction_digits(id))
        return check_modifier(name, "precision", precision, 0, MAX_FRACTION_DIGITS, err);
    return error_set(err, SQLSTATE_SYNTAX_ERROR, "too many modifiers for type \"%s\"", name);
}

const char *type_to_name(Type type, Arena *arena)
{
    const char *name = type_infos[type.id].name;
    if (!type.modified)
        return name;
    if (type.id == TYPE_DECIMAL)
        return arena_printf(arena, "%s(%d,%d)", name, type.precision, type.scale);
    return arena_printf(arena, "%s(%d)", name, type.precision);
}

bool type_from_oid(uint32_t oid, TypeId *out, Error *err)
{
    *out = TYPE_UNKNOWN;
    if (oid == 0 || oid == type_infos[TYPE_UNKNOWN].oid)
        return true;
    for (size_t i = 0; i < LENGTH_OF(spellings); i++) {
        TypeId type = spellings[i].type;
        if (type != TYPE_TINYINT &&
            (type_infos[type].oid == oid || spellings[i].other_oid == oid)) {
            *out = type;
            return true;
        }
    }
    return error_set(err, SQLSTATE_NOT_SUPPORTED, "type with OID %u is not supported", oid);
}

int32_t type_wire_modifier(Type type)
{
    if (!type.modified || type.id == TYPE_VARBINARY || type.id == TYPE_INTERVAL)
        return -1;
    if (type.id == TYPE_DECIMAL)
        return (type.precision << 16 | type.scale) + LENGTH_HEADER_SIZE;
    if (type.id == TYPE_VARCHAR)
        return MIN(type.precision, (int32_t)MAX_VALUE_SIZE) + LENGTH_HEADER_SIZE;
    return MIN(type.precision, 6);
}
