#include "formats/protobuf/read.h"

#include "formats/convert.h"
#include "formats/protobuf/json_form.h"
#include "types/text.h"

static bool read_value(Reading *reading, RowBuilder *rows, const Binding *binding, const Cell *cell,
                       Value *out);

static bool convert(Reading *reading, const Binding *binding, Value *value)
{
    return !binding->converts ||
           value_convert(binding->held, binding->type, value, reading->arena, &reading->err);
}

static bool read_json(Reading *reading, const Binding *binding, const Cell *cell, Value *out)
{
    Buffer text = {0};
    bool read = json_form_read(reading, binding->field, binding->is_element, cell, &text) &&
                value_check_room(reading->arena, text.length, &reading->err);
    if (read)
        *out = (Value){.bytes = arena_slice(reading->arena, buffer_slice(&text))};
    buffer_deinit(&text);
    return read;
}

/* Adds the parts that a message holds to the stack. */
static bool push_parts(Reading *reading, RowBuilder *rows, const Binding *binding, const Cell *cell)
{
    Gathered gathered;
    if (!gather_message(reading, binding->field, binding->cells, cell, &gathered))
        return false;
    for (int i = 0; i < binding->part_count; i++) {
        Value part;
        if (!proto_read_part(reading, rows, &binding->parts[i], binding->cells, gathered.cells,
                             &part) ||
            !builder_add_part(rows, part, &reading->err))
            return false;
    }
    gathered_release(reading, &gathered);
    return true;
}

static bool push_element(Reading *reading, RowBuilder *rows, const Binding *array, const Cell *cell)
{
    Value element;
    return read_value(reading, rows, array->parts, cell, &element) &&
           builder_add_part(rows, element, &reading->err);
}

static bool push_elements(Reading *reading, RowBuilder *rows, const Binding *binding,
                          const Cell *cell)
{
    Elements elements = {binding->field, cell};
    while (elements_next(reading, &elements))
        if (!(binding->kind == BINDING_MAP ? push_parts : push_element)(reading, rows, binding,
                                                                        &elements.element))
            return false;
    return !elements.failed;
}

static bool read_value(Reading *reading, RowBuilder *rows, const Binding *binding, const Cell *cell,
                       Value *out)
{
    size_t first = rows->parts.count;
    switch (binding->kind) {
    case BINDING_LEAF:
        return leaf_read(reading, binding->field, binding->held, cell, out) &&
               convert(reading, binding, out);
    case BINDING_JSON:
        return read_json(reading, binding, cell, out) && convert(reading, binding, out);
    case BINDING_WRAPPER:
        if (!push_parts(reading, rows, binding, cell))
            return false;
        *out = list_at(&rows->parts, first);
        rows->parts.count = first;
        return true;
    default:
        return (binding->kind == BINDING_STRUCT ? push_parts : push_elements)(reading, rows,
                                                                              binding, cell) &&
               builder_finish_nested(rows, binding->type.id, first, out, &reading->err);
    }
}

bool proto_read_part(Reading *reading, RowBuilder *rows, const Binding *part, const CellPlan *plan,
                     const Cell *cells, Value *out)
{
    if (part->kind == BINDING_NONE) {
        *out = (Value){.is_null = true};
        return true;
    }
    const Cell *cell = cell_of(plan, cells, part->field);
    if (cell != NULL || part->field->repeated)
        return read_value(reading, rows, part, cell, out);
    if (part->field->required)
        return error_set(&reading->err, SQLSTATE_INVALID_BINARY,
                         "invalid Protobuf: required field \"%s\" is missing", part->field->name);
    *out = part->fallback;
    if (!out->is_null && type_physical(part->held) == PHYSICAL_BYTES)
        out->bytes = arena_slice(reading->arena, out->bytes); /* It may outlive the binding. */
    return convert(reading, part, out);
}
