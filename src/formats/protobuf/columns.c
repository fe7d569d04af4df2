#include "formats/protobuf/columns.h"

#include "formats/protobuf/leaf.h"

/* A message that is used twice is spelled out twice, so a small schema can make a vast type. */
#define MAX_EXPANDED_FIELDS 10000
/* Each message may take two levels of a type: an ARRAY and a STRUCT. */
#define MAX_EXPANDED_DEPTH (NESTED_MAX_DEPTH / 2 - 1)

typedef struct Expansion {
    Arena *arena;
    Error *err;
    const ProtoMessage *path[MAX_EXPANDED_DEPTH];
    int depth, field_count;
} Expansion;

static bool type_of_field(Expansion *expansion, const ProtoField *field, Type *out);

static bool columns_of(Expansion *expansion, const ProtoMessage *message, ColumnList *out)
{
    *out = (ColumnList){0};
    expansion->path[expansion->depth++] = message;
    list_each (field, &message->fields) {
        Column column = {field->name};
        if (++expansion->field_count > MAX_EXPANDED_FIELDS || out->count == MAX_COLUMNS) {
            error_set(expansion->err, SQLSTATE_TOO_MANY_COLUMNS,
                      "Protobuf message \"%s\" has too many fields to make columns of",
                      expansion->path[0]->name);
            return error_hint(expansion->err, "list the columns that you need");
        }
        if (!type_of_field(expansion, field, &column.type))
            return false;
        list_push_in(expansion->arena, out, column);
    }
    expansion->depth--;
    return true;
}

static bool needs_json(const Expansion *expansion, const ProtoMessage *message)
{
    for (int i = 0; i < expansion->depth; i++)
        if (expansion->path[i] == message)
            return true;
    bool is_struct_or_list = message->meaning == MEANING_WRAPPER && message->file != NULL &&
                             message->fields.items[0].repeated;
    return expansion->depth == MAX_EXPANDED_DEPTH || message->fields.count == 0 ||
           message->meaning == MEANING_JSON_VALUE || is_struct_or_list;
}

static bool type_of_element(Expansion *expansion, const ProtoField *field, Type *out)
{
    *out = leaf_type(field);
    if (out->id != TYPE_UNKNOWN)
        return true;
    *out = (Type){TYPE_JSON};
    if (needs_json(expansion, field->message))
        return true;
    ColumnList parts;
    if (!columns_of(expansion, field->message, &parts))
        return false;
    if (field->message->meaning != MEANING_WRAPPER)
        return nested_struct_type(parts.items, (int)parts.count, out, expansion->err);
    *out = list_at(&parts, 0).type;
    return true;
}

static bool type_of_field(Expansion *expansion, const ProtoField *field, Type *out)
{
    Type element;
    if (proto_field_is_map(field)) {
        const ProtoField *key = field->message->fields.items;
        return type_of_element(expansion, key + 1, &element) &&
               nested_map_type(leaf_type(key), element, out, expansion->err);
    }
    if (!field->repeated)
        return type_of_element(expansion, field, out);
    return type_of_element(expansion, field, &element) &&
           nested_array_type(element, out, expansion->err);
}

bool proto_columns_of_message(const ProtoMessage *message, Arena *arena, ColumnList *out,
                              Error *err)
{
    if (message->fields.count == 0)
        return error_set(err, SQLSTATE_INVALID_DEFINITION, "Protobuf message \"%s\" has no fields",
                         message->name);
    return columns_of(&(Expansion){arena, err}, message, out);
}
