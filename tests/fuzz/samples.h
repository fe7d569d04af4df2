/* A column of every type, and rows for our own writers to make seeds of. */
#pragma once

#include "tests/fuzz/target.h"
#include "types/vector.h"

typedef struct Sample {
    const Column *columns; /* The first is fit to be a key. */
    int column_count;
    Batch rows;
} Sample;

const Sample *sample(void);
/* Fails unless it is a proper value of the type: one whose text and binary forms read back. */
void check_value(TypeId type, const Value *value, Arena *arena);
/* The same for every filled column. Returns the rows as text. */
Slice check_batch(const Batch *batch, Arena *arena);
