#include "formats/protobuf/binding.h"

#include "formats/convert.h"
#include "formats/protobuf/leaf.h"
#include "types/nested.h"
#include "types/type_name.h"

static bool bind(Binder *binder, const ProtoField *field, Type type, bool is_element, Binding *out);

static bool mismatch(Binder *binder, const Binding *binding)
{
    const ProtoField *field = binding->field;
    const char *sql = type_to_name(binding->type, binder->arena);
    const char *proto =
        proto_field_describe(field, field->repeated && !binding->is_element, binder->arena);
    return error_set(binder->err, SQLSTATE_DATATYPE_MISMATCH,
                     "Protobuf field \"%s\" of type %s cannot be %s %s", field->name, proto,
                     binder->for_writing ? "written from" : "read as", sql);
}

static bool bind_converted(Binder *binder, BindingKind kind, TypeId held, Binding *out)
{
    TypeId from = binder->for_writing ? out->type.id : held;
    Type to = binder->for_writing ? (Type){held} : out->type;
    out->kind = kind;
    out->held = held;
    out->converts = !conversion_is_free(from, to);
    return conversion_check(from, to, binder->err) || mismatch(binder, out);
}

static bool bind_leaf(Binder *binder, Binding *out)
{
    bool numbered = out->field->type == PROTO_ENUM && type_is_number(out->type.id);
    TypeId held = numbered ? TYPE_INTEGER : leaf_type(out->field).id;
    return bind_converted(binder, BINDING_LEAF, held, out) &&
           leaf_default(out->field, held, binder->arena, &out->fallback, binder->err);
}

static void add_parts(Binder *binder, BindingKind kind, int count, Binding *out)
{
    out->kind = kind;
    out->part_count = count;
    out->parts = ARENA_ARRAY(binder->arena, Binding, count);
}

static bool bind_map(Binder *binder, Binding *out)
{
    const ProtoMessage *entry = out->field->message;
    add_parts(binder, BINDING_MAP, 2, out);
    out->cells = entry->all_cells;
    for (uint32_t i = 0; i < 2; i++)
        if (!bind(binder, &entry->fields.items[i], nested_part_type(out->type.id, i), false,
                  &out->parts[i]))
            return false;
    return true;
}

static bool bind_repeated(Binder *binder, Binding *out)
{
    NestedKind kind = nested_kind(out->type.id);
    bool is_map = proto_field_is_map(out->field);
    if (kind == NESTED_ARRAY) {
        add_parts(binder, BINDING_ARRAY, 1, out);
        return bind(binder, out->field, nested_part_type(out->type.id, 0), true, out->parts);
    }
    if (is_map && kind == NESTED_MAP)
        return bind_map(binder, out);
    if (out->type.id == TYPE_JSON || out->type.id == TYPE_VARCHAR ||
        (is_map && kind == NESTED_STRUCT))
        return bind_converted(binder, BINDING_JSON, TYPE_JSON, out);
    return mismatch(binder, out);
}

static bool bind_message(Binder *binder, Binding *out)
{
    const ProtoMessage *message = out->field->message;
    TypeId type = out->type.id;
    if (message->meaning == MEANING_WRAPPER) {
        add_parts(binder, BINDING_WRAPPER, 1, out);
        out->cells = message->all_cells;
        return bind(binder, message->fields.items, out->type, false, out->parts);
    }
    if (message->meaning == MEANING_JSON_VALUE)
        return bind_converted(binder, BINDING_JSON, TYPE_JSON, out);
    /* A STRUCT also gives the exact fields of a timestamp or the like. */
    if (nested_kind(type) == NESTED_STRUCT)
        return binding_of_columns(binder, message, nested_type(type)->parts,
                                  nested_type(type)->part_count, NULL, out);
    if (leaf_type(out->field).id != TYPE_UNKNOWN)
        return bind_leaf(binder, out);
    return type == TYPE_JSON || type == TYPE_VARCHAR
               ? bind_converted(binder, BINDING_JSON, TYPE_JSON, out)
               : mismatch(binder, out);
}

static bool bind(Binder *binder, const ProtoField *field, Type type, bool is_element, Binding *out)
{
    *out = (Binding){
        .type = type, .field = field, .is_element = is_element, .fallback = {.is_null = true}};
    bool bound = proto_check_depth(++binder->depth, binder->err) &&
                 (field->repeated && !is_element ? bind_repeated(binder, out)
                  : field->message != NULL       ? bind_message(binder, out)
                                                 : bind_leaf(binder, out));
    binder->depth--;
    return bound;
}

static bool order_parts(Binder *binder, const ProtoMessage *message, Binding *out)
{
    int *order = ARENA_ARRAY(binder->arena, int, out->part_count), count = 0;
    int *users = ARENA_ARRAY(binder->arena, int, message->fields.count); /* From 1. */
    for (int i = 0; i < out->part_count; i++) {
        const Binding *part = &out->parts[i];
        if (part->kind == BINDING_NONE)
            return proto_no_such_field(message, part->name, binder->err);
        int *user = &users[part->field - message->fields.items];
        if (*user != 0)
            return error_set(binder->err, SQLSTATE_DUPLICATE_COLUMN,
                             "\"%s\" and \"%s\" would both be written to Protobuf field \"%s\"",
                             out->parts[*user - 1].name, part->name, part->field->name);
        *user = i + 1;
    }
    for (size_t i = 0; i < message->fields.count; i++) {
        const ProtoField *field = message->by_number[i];
        int user = users[field - message->fields.items];
        if (user != 0)
            order[count++] = user - 1;
        else if (field->required)
            return error_set(binder->err, SQLSTATE_UNDEFINED_COLUMN,
                             "there is no column for required Protobuf field \"%s.%s\"",
                             message->name, field->name);
    }
    out->order = order;
    return true;
}

bool binding_of_columns(Binder *binder, const ProtoMessage *message, const Column *columns,
                        int count, const bool *wanted, Binding *out)
{
    bool *used = ARENA_ARRAY(binder->arena, bool, message->fields.count);
    add_parts(binder, BINDING_STRUCT, count, out);
    for (int i = 0; i < count; i++) {
        const ProtoField *field = wanted == NULL || wanted[i]
                                      ? proto_message_field(message, slice_of(columns[i].name))
                                      : NULL;
        if (field != NULL) {
            used[field - message->fields.items] = true;
            if (!bind(binder, field, columns[i].type, false, &out->parts[i]))
                return false;
        }
        out->parts[i].name = columns[i].name;
    }
    out->cells = cell_plan_create(message, used, binder->arena);
    return !binder->for_writing || order_parts(binder, message, out);
}
