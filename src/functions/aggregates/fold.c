/* Aggregates over a list of rows in order. */
#include "functions/aggregates/fold.h"

#include "types/nested.h"
#include "types/text.h"

bool fold_first(const AggregateRows *rows, Arena *arena UNUSED, Value *out, Error *err UNUSED)
{
    *out = (Value){.is_null = true};
    for (size_t i = 0; i < rows->count && out->is_null; i++)
        *out = rows->values[i];
    return true;
}

bool fold_last(const AggregateRows *rows, Arena *arena UNUSED, Value *out, Error *err UNUSED)
{
    *out = (Value){.is_null = true};
    for (size_t i = rows->count; i > 0 && out->is_null; i--)
        *out = rows->values[i - 1];
    return true;
}

static bool take_text(Buffer *text, Arena *arena, Value *out, Error *err)
{
    bool fits = value_check_size(text->length, err);
    if (fits)
        out->bytes = arena_slice(arena, buffer_slice(text));
    buffer_deinit(text);
    return fits;
}

/* As in PostgreSQL, a row's separator goes before its value. */
bool fold_joined(const AggregateRows *rows, Arena *arena, Value *out, Error *err)
{
    Buffer text = {0};
    *out = (Value){.is_null = true};
    for (size_t i = 0; i < rows->count && text.length <= MAX_VALUE_SIZE; i++) {
        if (rows->values[i].is_null)
            continue;
        if (!out->is_null && !rows->separators[i].is_null)
            buffer_append_slice(&text, rows->separators[i].bytes);
        buffer_append_slice(&text, rows->values[i].bytes);
        out->is_null = false;
    }
    return take_text(&text, arena, out, err);
}

bool fold_array(const AggregateRows *rows, Arena *arena, Value *out, Error *err)
{
    *out = (Value){.is_null = rows->count == 0};
    return out->is_null || nested_build(rows->result, rows->values, rows->count, arena, out, err);
}

bool fold_json_array(const AggregateRows *rows, Arena *arena, Value *out, Error *err)
{
    Buffer text = {0};
    *out = (Value){.is_null = rows->count == 0};
    for (size_t i = 0; i < rows->count && text.length <= MAX_VALUE_SIZE; i++) {
        const Value *value = &rows->values[i];
        buffer_append_text(&text, i == 0 ? "[" : ", ");
        buffer_append_slice(&text, value->is_null ? slice_of("null") : value->bytes);
    }
    buffer_append_byte(&text, ']');
    return take_text(&text, arena, out, err);
}

static Value fold_extreme(const AggregateFunction *function, const AggregateRows *rows)
{
    int direction = function->extreme == EXTREME_LEAST ? -1 : 1;
    Value best = {.is_null = true};
    for (size_t i = 0; i < rows->count; i++) {
        const Value *value = &rows->values[i];
        if (!value->is_null &&
            (best.is_null || value_compare(rows->type, value, &best) == direction))
            best = *value;
    }
    return best;
}

bool aggregate_fold(const AggregateFunction *function, const AggregateRows *rows, Arena *arena,
                    Value *out, Error *err)
{
    if (function->fold != NULL)
        return function->fold(rows, arena, out, err);
    if (function->update == NULL) {
        *out = fold_extreme(function, rows);
        return true;
    }
    char *state = arena_zeroed(arena, function->state_size);
    if (rows->values == NULL)
        function->update(&state, 0, NULL, &(int64_t){(int64_t)rows->count}, 1);
    for (size_t i = 0; rows->values != NULL && i < rows->count; i++) {
        Value value = rows->values[i];
        if (!value.is_null)
            function->update(&state, 0, &(Vector){rows->type, .values = &value}, NULL, 1);
    }
    return function->finish(state, out, err);
}
