#include "stores/postgres/sql_text.h"

#include "types/decimal.h"
#include "types/nested.h"
#include "types/type_name.h"

#include <endian.h>

#define MAX_NAME_SIZE 63
#define MAX_VARCHAR_LENGTH (10 * MIB)
#define MAX_FRACTION_DIGITS 6
#define MODIFIER_OFFSET 4
#define TEXT_OID 25

bool pg_check_name(Slice name, Error *err)
{
    return (name.length > 0 && name.length <= MAX_NAME_SIZE) ||
           error_set(err, SQLSTATE_NAME_TOO_LONG,
                     "name \"%.*s\" must have 1 to %d bytes to be used in PostgreSQL",
                     (int)name.length, name.data, MAX_NAME_SIZE);
}

Slice pg_schema_of(const char *table)
{
    return (Slice){table, strcspn(table, ".")};
}

bool pg_check_table_name(const char *table, Error *err)
{
    Slice schema = pg_schema_of(table);
    if (table[schema.length] == '\0') {
        error_set(err, SQLSTATE_UNDEFINED_TOPIC, "\"%s\" does not name a table", table);
        return error_hint(err, "write its schema first, as in public.orders");
    }
    return pg_check_name(schema, err) && pg_check_name(slice_of(table + schema.length + 1), err);
}

const char *pg_quote(const char *name, Arena *arena)
{
    char *quoted = arena_alloc(arena, 2 * strlen(name) + sizeof "\"\""), *at = quoted;
    *at++ = '"';
    for (; *name != '\0'; *at++ = *name++)
        if (*name == '"')
            *at++ = '"';
    memcpy(at, "\"", sizeof "\"");
    return quoted;
}

const char *pg_quote_table(const char *table, Arena *arena)
{
    Slice schema = pg_schema_of(table);
    return arena_printf(arena, "%s.%s", pg_quote(arena_text(arena, schema), arena),
                        pg_quote(table + schema.length + 1, arena));
}

static const char *keep_take(Buffer *text, Arena *arena)
{
    const char *kept = arena_strdup(arena, buffer_text(text));
    buffer_deinit(text);
    return kept;
}

const char *pg_quote_all(const ColumnNames *names, Arena *arena)
{
    Buffer list = {0};
    list_each (name, names)
        buffer_printf(&list, "%s%s", list.length > 0 ? ", " : "", pg_quote(*name, arena));
    return keep_take(&list, arena);
}

const char *pg_type_name(Type type, Arena *arena)
{
    if (type_is_scalar_array(type.id))
        return arena_printf(arena, "%s[]", pg_type_name(nested_part_type(type.id, 0), arena));
    if (type_is_nested(type.id))
        return "jsonb";
    switch (type.id) {
    case TYPE_TINYINT:
        return "smallint";
    case TYPE_UNKNOWN:
    case TYPE_VARCHAR:
        return type.modified && (size_t)type.precision <= MAX_VARCHAR_LENGTH
                   ? arena_printf(arena, "varchar(%d)", type.precision)
                   : "text";
    case TYPE_DECIMAL:
        return type.modified ? arena_printf(arena, "numeric(%d, %d)", type.precision, type.scale)
                             : "numeric";
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return type.modified ? arena_printf(arena, "%s(%d)", type_short_name(type.id),
                                            MIN(type.precision, MAX_FRACTION_DIGITS))
                             : type_short_name(type.id);
    default:
        return type_infos[type.id].postgres_name;
    }
}

Type pg_type_of(uint32_t oid, int32_t modifier)
{
    Type type = {0};
    if (!type_from_oid(oid, &type.id, &(Error){0}) || type.id == TYPE_UNKNOWN ||
        type_is_for_catalog(type.id))
        return (Type){TYPE_VARCHAR};
    int32_t stated = modifier - MODIFIER_OFFSET, precision = stated >> 16, scale = stated & 0xffff;
    if (type.id == TYPE_VARCHAR && stated > 0)
        return (Type){type.id, true, stated};
    if (type.id == TYPE_DECIMAL && stated > 0 && precision <= DECIMAL_MAX_DIGITS &&
        scale <= precision)
        return (Type){type.id, true, precision, scale};
    return type;
}

const char *pg_unnest(size_t array_count, Arena *arena)
{
    Buffer call = {0};
    for (size_t i = 1; i <= array_count; i++)
        buffer_printf(&call, "%s$%zu::text[]", i == 1 ? "unnest(" : ", ", i);
    buffer_append_byte(&call, ')');
    return keep_take(&call, arena);
}

void pg_array_begin(Buffer *array, size_t count)
{
    /* Dimensions, flags, the elements' type, and then the length and first subscript. */
    const uint32_t words[] = {1, 0, TEXT_OID, (uint32_t)count, 1};
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        buffer_append_u32(array, htobe32(words[i]));
}

void pg_array_add(Buffer *array, Slice element)
{
    buffer_append_u32(array, htobe32((uint32_t)element.length));
    buffer_append_slice(array, element);
}

size_t pg_array_open_element(Buffer *array)
{
    buffer_append_u32(array, 0);
    return array->length;
}

void pg_array_close_element(Buffer *array, size_t opened_at, bool is_null)
{
    uint32_t size = htobe32(is_null ? UINT32_MAX : (uint32_t)(array->length - opened_at));
    memcpy(array->data + opened_at - sizeof size, &size, sizeof size);
}
