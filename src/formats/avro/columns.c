#include "formats/avro/columns.h"
#include "types/nested.h"

/* Named types can be shared, so a short schema may unfold into a vast type. */
#define MAX_UNFOLDED_TYPES 20000

typedef struct Unfolding {
    Arena *arena;
    const AvroType *path[NESTED_MAX_DEPTH]; /* The types around the one at hand. */
    int depth, count;
    Error *err;
} Unfolding;

static bool unfold(Unfolding *unfolding, const AvroType *type, Type *out);

static bool add_column(Unfolding *unfolding, const char *name, const AvroType *type,
                       ColumnList *out)
{
    Column column = {arena_strdup(unfolding->arena, name)};
    if (!unfold(unfolding, type, &column.type))
        return false;
    list_push_in(unfolding->arena, out, column);
    return true;
}

/* For a union of int and long, or of float and double: the wider. */
static TypeId widest_number(const AvroType *type)
{
    unsigned kinds = 0;
    list_each (branch, &type->branches)
        if ((*branch)->kind != AVRO_NULL)
            kinds |= (*branch)->meaning.form == FORM_PLAIN ? 1U << (*branch)->kind : ~0U;
    return kinds == (1U << AVRO_INT | 1U << AVRO_LONG)       ? TYPE_BIGINT
           : kinds == (1U << AVRO_FLOAT | 1U << AVRO_DOUBLE) ? TYPE_DOUBLE
                                                             : TYPE_UNKNOWN;
}

static bool unfold_nested(Unfolding *unfolding, const AvroType *type, Type *out)
{
    Type item;
    if (type->item != NULL)
        return unfold(unfolding, type->item, &item) &&
               (type->kind == AVRO_ARRAY
                    ? nested_array_type(item, out, unfolding->err)
                    : nested_map_type((Type){TYPE_VARCHAR}, item, out, unfolding->err));
    ColumnList parts = {0};
    list_each (field, &type->fields)
        if (!add_column(unfolding, field->name, field->type, &parts))
            return false;
    list_each (branch, &type->branches)
        if ((*branch)->kind != AVRO_NULL &&
            !add_column(unfolding, (*branch)->name, *branch, &parts))
            return false;
    /* No fields, or names that clash, make no STRUCT. */
    if (parts.count == 0 || !nested_struct_type(parts.items, (int)parts.count, out, &(Error){0}))
        *out = (Type){TYPE_JSON};
    return true;
}

static bool unfold(Unfolding *unfolding, const AvroType *type, Type *out)
{
    if (++unfolding->count > MAX_UNFOLDED_TYPES) {
        error_set(unfolding->err, SQLSTATE_TOO_COMPLEX,
                  "the Avro schema unfolds into more than %d types", MAX_UNFOLDED_TYPES);
        return error_hint(unfolding->err, "declare the columns that you need");
    }
    type = avro_without_null(type);
    *out = type->kind == AVRO_NULL    ? (Type){TYPE_VARCHAR}
           : type->kind == AVRO_UNION ? (Type){widest_number(type)}
                                      : type->meaning.type;
    if (out->id != TYPE_UNKNOWN)
        return true;
    bool is_endless = unfolding->depth == NESTED_MAX_DEPTH;
    for (int i = 0; i < unfolding->depth; i++)
        is_endless |= unfolding->path[i] == type;
    if (is_endless) {
        *out = (Type){TYPE_JSON};
        return true;
    }
    unfolding->path[unfolding->depth++] = type;
    bool unfolded = unfold_nested(unfolding, type, out);
    unfolding->depth--;
    return unfolded;
}

/* Of a union of records: all their fields, each name once. */
static bool add_fields(Unfolding *unfolding, const AvroType *type, ColumnList *out)
{
    list_each (branch, &type->branches)
        if (!add_fields(unfolding, *branch, out))
            return false;
    size_t earlier = out->count;
    unfolding->path[0] = type;
    unfolding->depth = 1;
    list_each (field, &type->fields) {
        if (column_find(out->items, (int)earlier, slice_of(field->name)) >= 0)
            continue;
        if (out->count == MAX_COLUMNS)
            return error_set(unfolding->err, SQLSTATE_TOO_MANY_COLUMNS,
                             "the Avro schema has more than %d fields", MAX_COLUMNS);
        if (!add_column(unfolding, field->name, field->type, out))
            return false;
    }
    return true;
}

bool avro_columns_of_type(const AvroType *type, const Layout *layout, Arena *arena, ColumnList *out,
                          Error *err)
{
    Unfolding unfolding = {arena, .err = err};
    if (layout->within != NULL) {
        const AvroField *holder = avro_field_find(avro_without_null(type), layout->within);
        if (holder == NULL || !avro_holds_records(holder->type))
            return error_set(err, SQLSTATE_INVALID_DEFINITION,
                             "the Avro schema has no record in a field \"%s\"", layout->within);
        type = holder->type;
    }
    if (!avro_holds_records(type))
        return add_column(&unfolding, layout->is_key ? "key" : "value", type, out);
    return add_fields(&unfolding, type, out) &&
           (out->count > 0 ||
            error_set(err, SQLSTATE_INVALID_DEFINITION, "the Avro schema has no fields"));
}
