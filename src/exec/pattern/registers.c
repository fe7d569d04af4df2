/* The bytes of a cell, by kind of register:
 *   FIRST    a zero byte for each row that it has passed over; then the value
 *   LAST     the latest values, newest first, as many as it must see
 *   TOTAL    the accumulator
 *   EXTREME  the value
 *   LIST     each row's arguments, oldest first */
#include "exec/pattern/registers.h"

#include "base/hash.h"
#include "base/list.h"
#include "exec/coding.h"
#include "state/key.h"
#include "state/key_map.h"
#include "state/row.h"

typedef struct Item {
    Value value, separator;
    Slice sort_key, value_key;
    size_t place;
} Item;

typedef List(Item) Items;

SplitRow split_row(const PlanNode *input, const char *row, Arena *arena)
{
    const char **bounds = arena_alloc(arena, sizeof *bounds * (size_t)(input->column_count + 1));
    bounds[0] = row;
    for (int i = 0; i < input->column_count; i++) {
        bounds[i + 1] = bounds[i];
        rows_skip_column(&bounds[i + 1], 1, input->columns[i].type.id);
    }
    return bounds;
}

Slice cell_bytes(const Cell *cell, Arena *arena)
{
    if (cell == NULL || cell->earlier == NULL)
        return cell == NULL ? (Slice){"", 0} : cell->bytes;
    size_t length = 0;
    for (const Cell *part = cell; part != NULL; part = part->earlier)
        length += part->bytes.length;
    char *at = (char *)arena_alloc(arena, length) + length;
    for (const Cell *part = cell; part != NULL; part = part->earlier)
        at = memcpy(at - part->bytes.length, part->bytes.data, part->bytes.length);
    return (Slice){at, length};
}

static const Cell *new_cell(const Cell *earlier, Slice bytes, Arena *arena)
{
    Cell *cell = arena_alloc(arena, sizeof *cell);
    *cell = (Cell){earlier, bytes};
    return cell;
}

/* What is left after some values. */
static Slice skip_values(Slice values, int count, TypeId type)
{
    const char *at = values.data, *end = at + values.length;
    for (; count > 0 && at < end; count--)
        rows_skip_column(&at, 1, type);
    return (Slice){at, (size_t)(end - at)};
}

static Slice first_values(Slice values, int count, TypeId type)
{
    return (Slice){values.data, values.length - skip_values(values, count, type).length};
}

static int width_of(const MatchRegister *self)
{
    return self->kind == REGISTER_LIST ? LIST_ORDER + self->order_count : 1;
}

static Slice argument_of(const RowView *view, const MatchRegister *self, int variable)
{
    int column = self->columns[variable];
    if (column == REGISTER_ROW_NUMBER)
        return row_of_value(TYPE_BIGINT, &(Value){.i64 = view->number}, view->evaluation.arena);
    if (self->lag >= view->row_count)
        return ROW_NULL_COLUMN;
    SplitRow row = view->rows[self->lag];
    return (Slice){row[column], (size_t)(row[column + width_of(self)] - row[column])};
}

/* An aligned copy. */
static char *accumulator_of(const MatchRegister *self, Slice held, Arena *arena)
{
    return held.length == 0 ? arena_zeroed(arena, self->function->state_size)
                            : arena_copy(arena, held.data, held.length);
}

static Slice add_to_total(const MatchRegister *self, Slice held, Slice argument, Arena *arena)
{
    char *state = accumulator_of(self, held, arena);
    bool has_argument = self->argument != TYPE_UNKNOWN;
    Vector vector = {0};
    if (has_argument)
        vector = rows_decode_column(&argument.data, 1, self->argument, arena);
    self->function->update(&state, 0, has_argument ? &vector : NULL, NULL, 1);
    return (Slice){state, self->function->state_size};
}

static Slice key_of(TypeId type, Slice value, Arena *arena)
{
    Vector vector = rows_decode_column(&value.data, 1, type, arena);
    return *keys_encode(&(KeyPart){&vector}, 1, 1, arena);
}

static bool beats(const MatchRegister *self, Slice argument, Slice held, Arena *arena)
{
    if (slice_equals(argument, ROW_NULL_COLUMN) || held.length == 0)
        return !slice_equals(argument, ROW_NULL_COLUMN);
    int order = slice_compare(key_of(self->type, argument, arena), key_of(self->type, held, arena));
    return self->function->extreme == EXTREME_LEAST ? order < 0 : order > 0;
}

static const Cell *take_row(const RowView *view, const MatchRegister *self, const Cell *cell,
                            int variable)
{
    Arena *arena = view->evaluation.arena;
    Slice argument = argument_of(view, self, variable);
    if (self->kind == REGISTER_LIST)
        return new_cell(cell, argument, arena);
    Slice held = cell_bytes(cell, arena);
    switch (self->kind) {
    case REGISTER_FIRST:
        if (held.length > (size_t)self->offset)
            return cell;
        return new_cell(cell, held.length < (size_t)self->offset ? (Slice){"", 1} : argument,
                        arena);
    case REGISTER_LAST:
        if (self->offset > 0)
            argument = arena_join(arena, argument, first_values(held, self->offset, self->type));
        return new_cell(NULL, argument, arena);
    case REGISTER_TOTAL:
        return new_cell(NULL, add_to_total(self, held, argument, arena), arena);
    default:
        return beats(self, argument, held, arena) ? new_cell(NULL, argument, arena) : cell;
    }
}

Cells registers_take_row(const RowView *view, Cells cells, int variable)
{
    const MatchPlan *plan = view->node->match;
    const Cell **taken =
        arena_alloc(view->evaluation.arena, sizeof(Cell *) * (size_t)plan->register_count);
    for (int i = 0; i < plan->register_count; i++) {
        const MatchRegister *self = &plan->registers[i];
        bool ignores =
            self->kind == REGISTER_CURRENT || self->columns[variable] == REGISTER_IGNORES;
        taken[i] = ignores ? cells[i] : take_row(view, self, cells[i], variable);
    }
    return taken;
}

/* Reads one row's arguments, and says whether the aggregate takes them. */
static bool read_item(const MatchRegister *self, const Column *columns, const char **at, Item *item,
                      Arena *arena)
{
    Vector *parts = ARENA_ARRAY(arena, Vector, width_of(self));
    for (int i = 0; i < width_of(self); i++)
        parts[i] = rows_decode_column(at, 1, columns[i].type.id, arena);
    item->value = vector_get(&parts[LIST_VALUE], 0);
    item->separator = vector_get(&parts[LIST_SEPARATOR], 0);

    KeyPart *keys = ARENA_ARRAY(arena, KeyPart, self->order_count + 1);
    for (int i = 0; i < self->order_count; i++)
        keys[i] = (KeyPart){&parts[self->order[i].column], self->order[i].descending,
                            self->order[i].nulls_first};
    keys[self->order_count] = (KeyPart){&parts[LIST_VALUE]};
    if (self->order_count > 0 || self->distinct)
        item->sort_key = *keys_encode(keys, self->order_count + self->distinct, 1, arena);
    if (self->distinct)
        item->value_key = *keys_encode(&keys[self->order_count], 1, 1, arena);

    Value filter = vector_get(&parts[LIST_FILTER], 0);
    return !filter.is_null && filter.boolean &&
           (!item->value.is_null || (self->function->flags & AGGREGATE_KEEPS_NULLS) != 0);
}

static Items read_items(const RowView *view, const MatchRegister *self, Slice held)
{
    Arena *arena = view->evaluation.arena;
    const int *column = self->columns;
    while (*column == REGISTER_IGNORES)
        column++;
    Items items = {0};
    KeyMap seen = {.arena = arena};
    for (const char *at = held.data; at < held.data + held.length;) {
        Item item = {.place = items.count};
        if (!read_item(self, &view->node->input->columns[*column], &at, &item, arena))
            continue;
        if (self->distinct) {
            uint64_t hash = hash_bytes(item.value_key);
            if (key_map_find(&seen, hash, item.value_key) != NULL)
                continue;
            key_map_add_new(&seen, hash, item.value_key, 0);
        }
        list_push_in(arena, &items, item);
    }
    return items;
}

static int by_sort_key(const void *left, const void *right)
{
    const Item *a = left, *b = right;
    int order = slice_compare(a->sort_key, b->sort_key);
    return order != 0 ? order : (a->place > b->place) - (a->place < b->place);
}

static bool fold_list(const RowView *view, const MatchRegister *self, Slice held, Value *out,
                      Error *err)
{
    Arena *arena = view->evaluation.arena;
    Items items = read_items(view, self, held);
    if (items.count > 1 && (self->order_count > 0 || self->distinct))
        qsort(items.items, items.count, sizeof(Item), by_sort_key);
    Value *values = ARENA_ARRAY(arena, Value, items.count);
    Value *separators = ARENA_ARRAY(arena, Value, items.count);
    for (size_t i = 0; i < items.count; i++) {
        values[i] = items.items[i].value;
        separators[i] = items.items[i].separator;
    }
    AggregateRows rows = {self->argument, self->type,  values,
                          separators,     items.count, view->evaluation.context};
    return aggregate_fold(self->function, &rows, arena, out, err);
}

bool register_read(const RowView *view, int index, Cells cells, int variable, Slice *out,
                   Error *err)
{
    const MatchRegister *self = &view->node->match->registers[index];
    Arena *arena = view->evaluation.arena;
    Slice held = cell_bytes(cells[index], arena);
    size_t passed = MIN(held.length, (size_t)self->offset);
    Value result = {0};
    switch (self->kind) {
    case REGISTER_CURRENT:
        *out = argument_of(view, self, variable);
        break;
    case REGISTER_FIRST:
        *out = (Slice){held.data + passed, held.length - passed};
        break;
    case REGISTER_LAST:
    case REGISTER_EXTREME:
        *out = skip_values(held, self->offset, self->type);
        break;
    default:
        if (self->kind == REGISTER_LIST
                ? !fold_list(view, self, held, &result, err)
                : !self->function->finish(accumulator_of(self, held, arena), &result, err))
            return false;
        *out = row_of_value(self->type, &result, arena);
    }
    if (out->length == 0)
        *out = ROW_NULL_COLUMN;
    return true;
}
