#include "formats/protobuf/encode.h"

#include "formats/convert.h"
#include "formats/protobuf/binding.h"
#include "formats/protobuf/json_form.h"

typedef struct ProtoEncoder {
    Binding root;
    Slice indexes;
} ProtoEncoder;

/* Converts the value in place. */
static bool write_value(Writing *writing, const Binding *binding, Value *value);

static void write_path(const ProtoMessage *message, int length, Buffer *out)
{
    if (message->parent == NULL)
        wire_write_varint(wire_zigzag(length), out);
    else
        write_path(message->parent, length + 1, out);
    wire_write_varint(wire_zigzag(message->index), out);
}

/* A count and then the indexes; the first message of a file is a count of zero for short. */
static Slice message_indexes(const ProtoMessage *message, Arena *arena)
{
    if (message->parent == NULL && message->index == 0)
        return (Slice){"", 1};
    Buffer path = {0};
    write_path(message, 1, &path);
    Slice indexes = arena_slice(arena, buffer_slice(&path));
    buffer_deinit(&path);
    return indexes;
}

const void *proto_encoder_create(const Layout *layout, const ProtoMessage *message, bool framed,
                                 Arena *arena, Error *err)
{
    ProtoEncoder *encoder = ARENA_NEW(arena, ProtoEncoder);
    Binder binder = {.for_writing = true, arena, err};
    if (framed)
        encoder->indexes = message_indexes(message, arena);
    return binding_of_columns(&binder, message, layout->columns, layout->column_count, NULL,
                              &encoder->root)
               ? encoder
               : NULL;
}

static ALWAYS_INLINE bool write_part(Writing *writing, const Binding *whole, int index,
                                     Value *value, const ProtoField ***chosen)
{
    const Binding *part = &whole->parts[index];
    if (UNLIKELY(part->field->required || part->field->oneof != 0) &&
        !writing_note_field(writing, whole->cells->message, part->field, !value->is_null, chosen))
        return false;
    if (LIKELY(part->kind == BINDING_LEAF && !part->converts))
        return value->is_null || leaf_write(writing, part->field, part->held, value);
    return value->is_null || write_value(writing, part, value);
}

static bool write_struct(Writing *writing, const Binding *binding, Slice value)
{
    const ProtoField **chosen = NULL;
    for (int i = 0; i < binding->part_count; i++) {
        int index = binding->order[i];
        Value part = nested_get(binding->type.id, value, (uint32_t)index);
        if (!write_part(writing, binding, index, &part, &chosen))
            return false;
    }
    return true;
}

/* An element cannot be left out, so NULL needs a wrapper to be left empty. */
static bool write_element(Writing *writing, const Binding *whole, uint32_t index, Slice value)
{
    const Binding *part = &whole->parts[index % (uint32_t)whole->part_count];
    Value element = nested_get(whole->type.id, value, index);
    if (element.is_null &&
        !(part->kind == BINDING_WRAPPER && proto_field_is_nullable(part->parts->field)))
        return error_set(writing->err, SQLSTATE_NULL_NOT_ALLOWED,
                         "Protobuf field \"%s\" cannot hold a NULL element", whole->field->name);
    return write_value(writing, part, &element);
}

static bool write_array(Writing *writing, const Binding *binding, Slice value)
{
    uint32_t count = nested_count(value);
    bool packs = binding->field->packed && count > 0;
    WireOpening run =
        packs ? wire_open(binding->field->number, WIRE_SIZED, writing->out) : (WireOpening){0};
    for (uint32_t i = 0; i < count; i++)
        if (!write_element(writing, binding, i, value))
            return false;
    if (packs)
        wire_close(run, writing->out);
    return true;
}

static bool write_map(Writing *writing, const Binding *binding, Slice value)
{
    for (uint32_t i = 0, count = nested_count(value); i < count; i += 2) {
        WireOpening entry;
        if (!writing_open(writing, binding->field, &entry) ||
            !write_element(writing, binding, i, value) ||
            !write_element(writing, binding, i + 1, value))
            return false;
        writing_close(writing, entry);
    }
    return true;
}

static bool write_message(Writing *writing, const Binding *binding, Value *value)
{
    WireOpening opening;
    if (!writing_open(writing, binding->field, &opening))
        return false;
    bool written = binding->kind == BINDING_STRUCT
                       ? write_struct(writing, binding, value->bytes)
                       : value->is_null || write_value(writing, binding->parts, value);
    writing_close(writing, opening);
    return written;
}

static bool write_value(Writing *writing, const Binding *binding, Value *value)
{
    if (binding->converts && !value_convert(binding->type.id, (Type){binding->held}, value,
                                            &writing->scratch, writing->err))
        return false;
    Token json;
    switch (binding->kind) {
    case BINDING_LEAF:
        /* JSON's null converts to NULL. */
        return value->is_null ? error_set(writing->err, SQLSTATE_NULL_NOT_ALLOWED,
                                          "Protobuf field \"%s\" cannot hold JSON's null",
                                          binding->field->name)
                              : leaf_write(writing, binding->field, binding->held, value);
    case BINDING_JSON:
        json = json_token(value->bytes);
        return json_form_write(writing, binding->field, binding->is_element, &json);
    case BINDING_ARRAY:
        return write_array(writing, binding, value->bytes);
    case BINDING_MAP:
        return write_map(writing, binding, value->bytes);
    default:
        return write_message(writing, binding, value);
    }
}

bool proto_encode(const void *opaque, const Vector *columns, uint32_t row, Buffer *out, Error *err)
{
    const ProtoEncoder *encoder = opaque;
    const Binding *root = &encoder->root;
    Writing writing = {out, .err = err};
    const ProtoField **chosen = NULL;
    buffer_append_slice(out, encoder->indexes);
    bool written = true;
    for (int i = 0; written && i < root->part_count; i++) {
        int column = root->order[i];
        Value value = vector_get(&columns[column], row);
        written = write_part(&writing, root, column, &value, &chosen) ||
                  error_prefix(err, "column \"%s\"", root->parts[column].name);
    }
    arena_deinit(&writing.scratch);
    return written;
}
