#include "types/type_name.h"

#include "base/suggest.h"
#include "types/decimal.h"
#include "types/nested.h"

#define MAX_FRACTION_DIGITS 9
#define REAL_MANTISSA_BITS 24
#define DOUBLE_MANTISSA_BITS 53
#define LENGTH_HEADER_SIZE 4 /* PostgreSQL counts it into a modifier. */

static const struct {
    const char *name;
    TypeId type;
    uint32_t other_oid, other_array_oid; /* If PostgreSQL has a type of its own by this name. */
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
    {"varchar", TYPE_VARCHAR, .other_array_oid = 1015},
    {"character varying", TYPE_VARCHAR},
    {"char varying", TYPE_VARCHAR},
    {"character", TYPE_VARCHAR},
    {"char", TYPE_VARCHAR},
    {"string", TYPE_VARCHAR},
    {"text", TYPE_VARCHAR, 25, 1009},
    {"name", TYPE_VARCHAR, 19, 1003},
    {"bpchar", TYPE_VARCHAR, 1042, 1014},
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
    {"jsonb", TYPE_JSON, 3802, 3807},
    {"aclitem", TYPE_VARCHAR},
    {"pg_node_tree", TYPE_VARCHAR},
    {"oid", TYPE_OID},
    {"\"char\"", TYPE_CHAR},
    {"regclass", TYPE_REGCLASS},
    {"regnamespace", TYPE_REGNAMESPACE},
    {"regproc", TYPE_REGPROC},
    {"regprocedure", TYPE_REGPROC},
    {"regrole", TYPE_REGROLE},
    {"regtype", TYPE_REGTYPE},
};

static const char *const unsupported[] = {
    "row", "timetz", "time with time zone", "serial", "bigserial",
};

static bool find_spelling(const char *name, TypeId *out, Error *err)
{
    for (size_t i = 0; i < LENGTH_OF(spellings); i++) {
        if (strcmp(spellings[i].name, name) == 0) {
            *out = spellings[i].type;
            return true;
        }
    }
    if (strcmp(name, "int2vector") == 0 || strcmp(name, "oidvector") == 0) {
        *out = nested_vector(name[0] == 'o' ? TYPE_OID : TYPE_SMALLINT);
        return true;
    }
    for (size_t i = 0; i < LENGTH_OF(unsupported); i++) {
        if (strcmp(unsupported[i], name) == 0)
            return error_set(err, SQLSTATE_NOT_SUPPORTED, "type \"%s\" is not supported", name);
    }
    if (strcmp(name, "array") == 0 || strcmp(name, "map") == 0 || strcmp(name, "struct") == 0) {
        error_set(err, SQLSTATE_SYNTAX_ERROR, "type \"%s\" needs the types of its parts", name);
        return error_hint(err, "write ARRAY<T>, MAP<K, V> or STRUCT<name T, ...>");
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

const char *type_short_name(TypeId type)
{
    static const char *const names[TYPE_COUNT] = {
        [TYPE_BOOLEAN] = "bool",        [TYPE_SMALLINT] = "int2",
        [TYPE_INTEGER] = "int4",        [TYPE_BIGINT] = "int8",
        [TYPE_REAL] = "float4",         [TYPE_DOUBLE] = "float8",
        [TYPE_VARCHAR] = "varchar",     [TYPE_TIME] = "time",
        [TYPE_TIMESTAMP] = "timestamp", [TYPE_TIMESTAMPTZ] = "timestamptz",
        [TYPE_CHAR] = "char",
    };
    return names[type] != NULL ? names[type] : type_infos[type].postgres_name;
}

uint32_t type_array_oid(TypeId element)
{
    static const uint32_t oids[TYPE_COUNT] = {
        [TYPE_BOOLEAN] = 1000,   [TYPE_TINYINT] = 1005,     [TYPE_SMALLINT] = 1005,
        [TYPE_INTEGER] = 1007,   [TYPE_BIGINT] = 1016,      [TYPE_DECIMAL] = 1231,
        [TYPE_REAL] = 1021,      [TYPE_DOUBLE] = 1022,      [TYPE_VARCHAR] = 1009,
        [TYPE_VARBINARY] = 1001, [TYPE_DATE] = 1182,        [TYPE_TIME] = 1183,
        [TYPE_TIMESTAMP] = 1115, [TYPE_TIMESTAMPTZ] = 1185, [TYPE_INTERVAL] = 1187,
        [TYPE_UUID] = 2951,      [TYPE_JSON] = 199,         [TYPE_OID] = 1028,
        [TYPE_CHAR] = 1002,      [TYPE_REGCLASS] = 2210,    [TYPE_REGNAMESPACE] = 4090,
        [TYPE_REGPROC] = 1008,   [TYPE_REGROLE] = 4097,     [TYPE_REGTYPE] = 2211,
    };
    return oids[element];
}

bool type_from_oid(uint32_t oid, TypeId *out, Error *err)
{
    *out = TYPE_UNKNOWN;
    if (oid == 0 || oid == type_infos[TYPE_UNKNOWN].oid)
        return true;
    for (size_t i = 0; i < LENGTH_OF(spellings); i++) {
        TypeId type = spellings[i].type;
        if (type == TYPE_TINYINT)
            continue;
        if (type_infos[type].oid == oid || spellings[i].other_oid == oid)
            *out = type;
        else if (type_array_oid(type) == oid || spellings[i].other_array_oid == oid)
            *out = nested_scalar_array(type);
        if (*out != TYPE_UNKNOWN)
            return true;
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
