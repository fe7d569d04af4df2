/* Moves frames along a partition, and gives the calls' results. */
#include "base/stint.h"
#include "exec/over/window.h"

#include "exec/coding.h"
#include "state/row.h"
#include "types/nested.h"
#include "types/order.h"

#define SQLSTATE_INVALID_NTILE "22014"
#define SQLSTATE_INVALID_NTH_VALUE "22016"

#define NO_CHOICE (-1)
#define SAVED_SIZE offsetof(CallState, kept)

static const Value null_value = {.is_null = true};

static const WindowRow *row_at(Pass *pass, int64_t index)
{
    return index >= pass->first ? &pass->rows[index - pass->first] : pass->fetch(pass, index);
}

static const Value *operand_at(Pass *pass, const WindowCall *call, Operand operand, int64_t index)
{
    int column = call->plan->columns[operand];
    if (column < 0)
        return operand == OPERAND_NUMBER ? &call->number : &null_value;
    return &row_at(pass, index)->values[column];
}

static Vector vector_of(TypeId type, const Value *value)
{
    return (Vector){.type = type, .values = (void *)value, .nulls = (uint8_t *)&value->is_null};
}

static size_t accumulator_size(const WindowCall *call)
{
    return call->method == METHOD_ACCUMULATE ? call->plan->aggregate->state_size : 0;
}

void pass_start(Pass *pass, Slice progress)
{
    int count = pass->window->plan->call_count;
    pass->states = ARENA_ARRAY(pass->arena, CallState, count);
    pass->results = ARENA_ARRAY(pass->arena, Value, count);
    pass->result_columns = ARENA_ARRAY(pass->arena, Vector, count);
    const char *at = progress.data;
    for (int i = 0; i < count; i++) {
        const WindowCall *call = &pass->window->calls[i];
        CallState *state = &pass->states[i];
        size_t size = accumulator_size(call);
        pass->result_columns[i] = vector_of(call->result_type, &pass->results[i]);
        *state = (CallState){pass->first, pass->first, pass->first, .kept = null_value,
                             .accumulator = arena_zeroed(pass->arena, size)};
        if (progress.length == 0 || !over_has_frame(call->plan->kind))
            continue;
        memcpy(state, at, SAVED_SIZE);
        memcpy(state->accumulator, at + SAVED_SIZE, size);
        at += SAVED_SIZE + size;
        state->kept = row_take_value(&at, call->value_type, pass->arena);
    }
}

Slice pass_save(const Pass *pass, Arena *arena)
{
    Buffer saved = {0};
    for (int i = 0; i < pass->window->plan->call_count; i++) {
        const WindowCall *call = &pass->window->calls[i];
        const CallState *state = &pass->states[i];
        if (!over_has_frame(call->plan->kind))
            continue;
        Vector kept = vector_of(call->value_type, &state->kept);
        buffer_append(&saved, state, SAVED_SIZE);
        buffer_append(&saved, state->accumulator, accumulator_size(call));
        buffer_append_slice(&saved, *rows_encode(&kept, 1, 1, arena));
    }
    Slice progress = arena_slice(arena, buffer_slice(&saved));
    buffer_deinit(&saved);
    return progress;
}

static bool is_candidate(const WindowCall *call, const Value *value)
{
    return !value->is_null || !call->plan->skips_nulls;
}

/* As in PostgreSQL, the later of equal values is the least or the greatest. */
static bool prefers_later(const WindowCall *call, const Value *earlier, const Value *later)
{
    if (call->plan->kind != OVER_AGGREGATE)
        return call->plan->kind == OVER_LAST_VALUE;
    int order = value_compare(call->value_type, later, earlier);
    return call->plan->aggregate->extreme == EXTREME_LEAST ? order <= 0 : order >= 0;
}

static void accumulate(Pass *pass, const WindowCall *call, CallState *state, int64_t index,
                       int64_t weight)
{
    Vector value = vector_of(call->value_type, operand_at(pass, call, OPERAND_VALUE, index));
    call->plan->aggregate->update(
        &state->accumulator, 0, call->plan->columns[OPERAND_VALUE] < 0 ? NULL : &value, &weight, 1);
}

static void extend_frame(Pass *pass, const WindowCall *call, CallState *state)
{
    int64_t index = state->end++;
    state->is_current = false;
    if (call->method == METHOD_ACCUMULATE) {
        accumulate(pass, call, state, index, 1);
        return;
    }
    bool chooses = call->method == METHOD_CHOOSE;
    if (!chooses && (call->plan->kind != OVER_NTH_VALUE || !call->is_cumulative ||
                     call->number.i64 != state->end))
        return;
    const Value *value = operand_at(pass, call, OPERAND_VALUE, index);
    if (is_candidate(call, value) &&
        (!state->has_kept || prefers_later(call, &state->kept, value))) {
        state->kept = *value;
        state->has_kept = true;
    }
}

/* A choice cannot be retracted. So once a row that `kept` stands for leaves the frame, each row
 * that is left notes the best from itself on. That happens once to a row. */
static void note_choices(Pass *pass, int number)
{
    const WindowCall *call = &pass->window->calls[number];
    CallState *state = &pass->states[number];
    int64_t choice = NO_CHOICE;
    Value best = null_value;
    for (int64_t index = state->end; index-- > state->start;) {
        const Value *value = operand_at(pass, call, OPERAND_VALUE, index);
        if (is_candidate(call, value) &&
            (choice == NO_CHOICE || !prefers_later(call, value, &best))) {
            choice = index;
            best = *value;
        }
        if (index >= pass->first)
            pass->rows[index - pass->first].choices[number] = choice;
        else
            pass->annotate(pass, index, number, choice);
    }
    state->middle = state->end;
    state->kept = null_value;
    state->has_kept = false;
}

/* Whether a row is before (negative), at or after a bound of the viewer's frame. */
static int place(Pass *pass, const WindowCall *call, FrameSide side, int64_t index, int64_t viewer)
{
    const OverCall *plan = call->plan;
    BoundKind kind = plan->bounds[side].kind;
    if (kind == BOUND_NONE)
        return 0;
    if (plan->unit == FRAME_RANGE && kind != BOUND_CURRENT)
        return window_place(pass->window, call, side, row_at(pass, index), row_at(pass, viewer));
    Int128 distance = plan->unit == FRAME_ROWS
                          ? index - viewer
                          : row_at(pass, index)->group - row_at(pass, viewer)->group;
    distance += kind == BOUND_PRECEDING ? call->offsets[side] : -call->offsets[side];
    return (distance > 0) - (distance < 0);
}

static void move_frame(Pass *pass, int number, int64_t viewer)
{
    const WindowCall *call = &pass->window->calls[number];
    CallState *state = &pass->states[number];
    while (state->start < pass->count && place(pass, call, FRAME_START, state->start, viewer) < 0) {
        if (call->method == METHOD_ACCUMULATE && state->start < state->end)
            accumulate(pass, call, state, state->start, -1);
        state->start++;
        state->is_current = false;
    }
    state->end = MAX(state->end, state->start);
    if (call->method == METHOD_CHOOSE && state->start > state->middle)
        note_choices(pass, number);
    while (state->end < pass->count && place(pass, call, FRAME_END, state->end, viewer) <= 0)
        extend_frame(pass, call, state);
}

static Value choose(Pass *pass, int number)
{
    const WindowCall *call = &pass->window->calls[number];
    const CallState *state = &pass->states[number];
    int64_t choice =
        state->start < state->middle ? row_at(pass, state->start)->choices[number] : NO_CHOICE;
    if (choice == NO_CHOICE)
        return state->kept;
    const Value *earlier = operand_at(pass, call, OPERAND_VALUE, choice);
    return state->has_kept && prefers_later(call, earlier, &state->kept) ? state->kept : *earlier;
}

static bool fold(Pass *pass, const WindowCall *call, const CallState *state, Value *out, Error *err)
{
    const OverCall *plan = call->plan;
    if (!stint_check_holding(pass->arena->size, err)) /* A long frame may give a short result. */
        return false;
    size_t room = (size_t)(state->end - state->start);
    Value *values = memory_alloc(sizeof *values * (2 * room + 1)), *separators = values + room;
    AggregateRows rows = {call->value_type, call->result_type, values,
                          plan->columns[OPERAND_EXTRA] < 0 ? NULL : separators,
                          .context = pass->window->context};
    for (int64_t index = state->start; index < state->end; index++) {
        const Value *filter = operand_at(pass, call, OPERAND_FILTER, index);
        values[rows.count] = *operand_at(pass, call, OPERAND_VALUE, index);
        separators[rows.count] = *operand_at(pass, call, OPERAND_EXTRA, index);
        rows.count += is_candidate(call, &values[rows.count]) &&
                      (plan->columns[OPERAND_FILTER] < 0 || (!filter->is_null && filter->boolean));
    }
    bool ok = aggregate_fold(plan->aggregate, &rows, pass->arena, out, err);
    free(values);
    return ok;
}

static bool aggregate(Pass *pass, int number, Value *out, Error *err)
{
    const WindowCall *call = &pass->window->calls[number];
    CallState *state = &pass->states[number];
    if (state->is_current)
        return true;
    *out = (Value){0};
    state->is_current = call->method == METHOD_FOLD
                            ? fold(pass, call, state, out, err)
                            : call->plan->aggregate->finish(state->accumulator, out, err);
    return state->is_current;
}

static bool nth_value(Pass *pass, const WindowCall *call, const CallState *state, int64_t index,
                      Value *out, Error *err)
{
    const Value *nth = operand_at(pass, call, OPERAND_NUMBER, index);
    if (!nth->is_null && nth->i64 <= 0)
        return error_set(err, SQLSTATE_INVALID_NTH_VALUE,
                         "argument of nth_value must be greater than zero");
    if (nth->is_null || nth->i64 > state->end - state->start)
        *out = null_value;
    else if (call->is_cumulative)
        *out = state->kept;
    else
        *out = *operand_at(pass, call, OPERAND_VALUE, state->start + nth->i64 - 1);
    return true;
}

/* The first buckets take the rows that are left over. */
static bool ntile(Pass *pass, const WindowCall *call, int64_t index, Value *out, Error *err)
{
    *out = *operand_at(pass, call, OPERAND_NUMBER, 0);
    if (out->is_null)
        return true;
    if (out->i64 <= 0)
        return error_set(err, SQLSTATE_INVALID_NTILE,
                         "argument of ntile must be greater than zero");
    int64_t size = pass->count / out->i64, larger = pass->count % out->i64;
    out->i64 = 1 + (index < larger * (size + 1) ? index / (size + 1) : (index - larger) / size);
    return true;
}

static Value shift(Pass *pass, const WindowCall *call, int64_t index)
{
    const Value *rows = operand_at(pass, call, OPERAND_NUMBER, index);
    if (rows->is_null)
        return null_value;
    Int128 target = index + (call->plan->kind == OVER_LAG ? -(Int128)rows->i64 : rows->i64);
    return target < 0 || target >= pass->count
               ? *operand_at(pass, call, OPERAND_EXTRA, index)
               : *operand_at(pass, call, OPERAND_VALUE, (int64_t)target);
}

static bool compute(Pass *pass, int number, int64_t index, Error *err)
{
    const WindowCall *call = &pass->window->calls[number];
    const WindowRow *row = row_at(pass, index);
    Value *out = &pass->results[number];
    if (over_has_frame(call->plan->kind))
        move_frame(pass, number, index);
    switch (call->plan->kind) {
    case OVER_ROW_NUMBER:
        out->i64 = index + 1;
        return true;
    case OVER_RANK:
        out->i64 = row->first_peer + 1;
        return true;
    case OVER_DENSE_RANK:
        out->i64 = row->group + 1;
        return true;
    case OVER_PERCENT_RANK:
        out->f64 = (double)row->first_peer / (double)MAX(pass->count - 1, 1);
        return true;
    case OVER_CUME_DIST:
        out->f64 = (double)pass->states[number].end / (double)pass->count;
        return true;
    case OVER_NTILE:
        return ntile(pass, call, index, out, err);
    case OVER_LAG:
    case OVER_LEAD:
        *out = shift(pass, call, index);
        return true;
    case OVER_NTH_VALUE:
        return nth_value(pass, call, &pass->states[number], index, out, err);
    default:
        if (call->method != METHOD_CHOOSE)
            return aggregate(pass, number, out, err);
        *out = choose(pass, number);
        return true;
    }
}

bool pass_compute(Pass *pass, int64_t index, Arena *arena, Slice *out, Error *err)
{
    int count = pass->window->plan->call_count;
    bool ok = true;
    for (int i = 0; i < count; i++) /* Every frame moves, even after a failure. */
        ok &= compute(pass, i, index, err);
    if (!ok)
        return false;
    *out = *rows_encode(pass->result_columns, count, 1, arena);
    /* Each row of a running string_agg repeats all before it, and is folded, encoded and kept. */
    pass->made_size += 3 * out->length;
    return out->length < KIB || stint_check_holding(pass->made_size, err);
}

void pass_skip_to(Pass *pass, int64_t index)
{
    for (int i = 0; i < pass->window->plan->call_count; i++) {
        const WindowCall *call = &pass->window->calls[i];
        CallState *state = &pass->states[i];
        if (!call->is_cumulative)
            state->start = state->end = state->middle = index;
        while (state->end < index)
            extend_frame(pass, call, state);
    }
}

int64_t pass_oldest_needed(const Pass *pass)
{
    int64_t oldest = pass->count;
    for (int i = 0; i < pass->window->plan->call_count; i++) {
        const WindowCall *call = &pass->window->calls[i];
        if (over_has_frame(call->plan->kind))
            oldest = MIN(oldest, call->is_cumulative ? pass->states[i].end : pass->states[i].start);
        else if (call->plan->kind == OVER_LAG && !call->number.is_null)
            oldest = MIN(oldest, pass->count - call->number.i64);
    }
    return MAX(oldest, 0);
}
