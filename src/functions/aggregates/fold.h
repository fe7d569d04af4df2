/* The `fold` of each aggregate that depends on the order of its rows. */
#pragma once

#include "functions/aggregate.h"

bool fold_first(const AggregateRows *rows, Arena *arena, Value *out, Error *err);
bool fold_last(const AggregateRows *rows, Arena *arena, Value *out, Error *err);
bool fold_joined(const AggregateRows *rows, Arena *arena, Value *out, Error *err);
bool fold_array(const AggregateRows *rows, Arena *arena, Value *out, Error *err);
/* The values are JSON. */
bool fold_json_array(const AggregateRows *rows, Arena *arena, Value *out, Error *err);
