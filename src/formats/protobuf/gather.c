#include "formats/protobuf/gather.h"

#include "types/excerpt.h"

/* Enough for the cells of a value with as many parts as one can have. */
#define MAX_SCRATCH_SIZE (256 * MIB)

static uint32_t add_cell(CellPlan *plan, Cell blank, Arena *arena)
{
    list_push_in(arena, &plan->blank, blank);
    return (uint32_t)plan->blank.count - 1;
}

static Cell blank_cell(const ProtoMessage *message, const ProtoField *field)
{
    if (field->repeated || (field->has_presence && message->meaning != MEANING_MAP_ENTRY))
        return (Cell){0};
    return (Cell){{field->number, proto_field_wire(field), .data = ""}};
}

const CellPlan *cell_plan_create(const ProtoMessage *message, const bool *wanted, Arena *arena)
{
    size_t count = message->fields.count;
    uint32_t highest = count == 0 ? 0 : message->by_number[count - 1]->number;
    CellPlan *plan = ARENA_NEW(arena, CellPlan);
    plan->message = message;
    plan->dense_count = (uint32_t)MIN(highest + 1, 16 * count + 1);
    plan->dense = ARENA_ARRAY(arena, Slot, plan->dense_count);
    add_cell(plan, (Cell){0}, arena);

    /* An unwanted member of a oneof still displaces a wanted one. */
    uint32_t *oneof_cells = ARENA_ARRAY(arena, uint32_t, message->oneof_count + 1);
    for (size_t i = 0; i < count; i++) {
        int oneof = message->fields.items[i].oneof;
        if (oneof != 0 && oneof_cells[oneof] == 0 && (wanted == NULL || wanted[i]))
            oneof_cells[oneof] = add_cell(plan, (Cell){0}, arena);
    }
    for (size_t i = 0; i < count; i++) {
        const ProtoField *field = message->by_number[i];
        Slot slot = {oneof_cells[field->oneof]};
        if (wanted == NULL || wanted[field - message->fields.items]) {
            slot.chains = field->repeated || field->message != NULL;
            if (field->oneof == 0)
                slot.cell = add_cell(plan, blank_cell(message, field), arena);
        }
        if (field->number < plan->dense_count)
            plan->dense[field->number] = slot;
        else if (slot.cell != 0)
            list_push_in(arena, &plan->sparse, ((SparseSlot){field->number, slot}));
    }
    return plan;
}

Slot cell_plan_search(const CellPlan *plan, uint32_t number)
{
    for (size_t low = 0, high = plan->sparse.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const SparseSlot *candidate = &plan->sparse.items[middle];
        if (candidate->number == number)
            return candidate->slot;
        if (candidate->number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return (Slot){0};
}

bool reading_wrong_wire(Reading *reading, const ProtoField *field, WireType found)
{
    return error_set(&reading->err, SQLSTATE_INVALID_BINARY,
                     "invalid Protobuf: field \"%s\" has wire type %d, which is not that of %s",
                     field->name, (int)found, proto_field_type_name(field));
}

bool cell_chain(Reading *reading, Cell *cell, WireField field)
{
    if (reading->scratch.size > MAX_SCRATCH_SIZE)
        return error_set(&reading->err, SQLSTATE_LIMIT_EXCEEDED,
                         "a Protobuf record has too many elements");
    Cell *added = arena_alloc(&reading->scratch, sizeof *added);
    *added = (Cell){field};
    (cell->next == NULL ? cell : cell->last)->next = added;
    cell->last = added;
    return true;
}

bool gather_bytes(Reading *reading, const CellPlan *plan, Slice bytes, Cell *cells)
{
    for (const char *at = bytes.data, *end = at + bytes.length, *after; at < end; at = after) {
        WireField field;
        after = wire_read_field(at, end, &field);
        if (UNLIKELY(after == NULL))
            return error_set(
                &reading->err, SQLSTATE_INVALID_BINARY,
                "invalid Protobuf: a field of message \"%s\" is malformed or cut short: %s",
                plan->message->name, excerpt_of((Slice){at, (size_t)(end - at)}).text);
        if (!gather_field(reading, plan, field, cells))
            return false;
    }
    return true;
}

bool gather_message(Reading *reading, const ProtoField *field, const CellPlan *plan,
                    const Cell *cell, Gathered *out)
{
    if (!proto_check_depth(++reading->depth, &reading->err))
        return false;
    *out = (Gathered){plan, .mark = arena_mark(&reading->scratch)};
    out->cells = arena_copy(&reading->scratch, plan->blank.items, plan->blank.count * sizeof(Cell));
    for (; cell != NULL; cell = cell->next) {
        if (cell->field.type != WIRE_SIZED && cell->field.type != WIRE_GROUP)
            return reading_wrong_wire(reading, field, cell->field.type);
        if (!gather_bytes(reading, plan, wire_bytes(&cell->field), out->cells))
            return false;
    }
    return true;
}

void gathered_release(Reading *reading, const Gathered *gathered)
{
    arena_rewind(&reading->scratch, gathered->mark);
    reading->depth--;
}

bool elements_next(Reading *reading, Elements *elements)
{
    const ProtoField *field = elements->field;
    WireField *element = &elements->element.field;
    while (elements->packed.length == 0) {
        if (elements->rest == NULL)
            return false;
        *element = elements->rest->field;
        elements->rest = elements->rest->next;
        if (element->type != WIRE_SIZED || !proto_field_is_packable(field))
            return true;
        elements->packed = wire_bytes(element);
    }
    const char *end = elements->packed.data + elements->packed.length;
    element->type = proto_field_wire(field);
    const char *after = wire_read_payload(elements->packed.data, end, element);
    elements->failed = after == NULL;
    if (elements->failed)
        return error_set(&reading->err, SQLSTATE_INVALID_BINARY,
                         "invalid Protobuf: packed field \"%s\" is cut short", field->name);
    elements->packed = (Slice){after, (size_t)(end - after)};
    return true;
}
