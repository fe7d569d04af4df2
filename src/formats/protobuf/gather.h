/* The first step of reading a message: one pass that checks every tag and length, and notes in a
 * cell where each wanted field is. Nothing is converted or copied.
 *
 * The wire's rules for fields that occur twice all follow from how cells are filled. A scalar
 * overwrites its cell. The members of a oneof share one. A repeated field or a message keeps a
 * chain of occurrences, and gathering each of a message's into the same cells merges them. */
#pragma once

#include "formats/protobuf/schema.h"

typedef struct Cell {
    WireField field; /* Its number is 0 while the cell is empty. */
    struct Cell *next, *last;
} Cell;

typedef struct Slot {
    uint32_t cell : 31; /* Cell 0 takes all that is not wanted. */
    uint32_t chains : 1;
} Slot;

typedef struct SparseSlot {
    uint32_t number;
    Slot slot;
} SparseSlot;

struct CellPlan {
    const ProtoMessage *message;
    Slot *dense; /* By field number. */
    uint32_t dense_count;
    List(SparseSlot) sparse; /* For larger numbers, in order. */
    List(Cell) blank;        /* The cells of an empty message: zero, where missing means that. */
};

/* `wanted` has a flag for each field as declared; NULL stands for all. */
const CellPlan *cell_plan_create(const ProtoMessage *message, const bool *wanted, Arena *arena);
Slot cell_plan_search(const CellPlan *plan, uint32_t number);

static ALWAYS_INLINE Slot cell_plan_slot(const CellPlan *plan, uint32_t number)
{
    return LIKELY(number < plan->dense_count) ? plan->dense[number]
                                              : cell_plan_search(plan, number);
}

/* What is gathered for a wanted field, or NULL if it is missing. */
static inline const Cell *cell_of(const CellPlan *plan, const Cell *cells, const ProtoField *field)
{
    const Cell *cell = &cells[cell_plan_slot(plan, field->number).cell];
    return cell->field.number == field->number ? cell : NULL;
}

/* The work on one record, which stops at its first fault. One thread at a time. */
typedef struct Reading {
    Arena *arena;  /* For values. */
    Arena scratch; /* For cells. */
    int depth;
    Error err;
} Reading;

/* Sets the error, and returns false. */
bool reading_wrong_wire(Reading *reading, const ProtoField *field, WireType found);
MUST_CHECK bool cell_chain(Reading *reading, Cell *cell, WireField field);

/* These add to cells that began as the plan's blank ones. */
MUST_CHECK bool gather_bytes(Reading *reading, const CellPlan *plan, Slice bytes, Cell *cells);

MUST_CHECK static ALWAYS_INLINE bool gather_field(Reading *reading, const CellPlan *plan,
                                                  WireField field, Cell *cells)
{
    Slot slot = cell_plan_slot(plan, field.number);
    Cell *cell = &cells[slot.cell];
    if (UNLIKELY(slot.chains && cell->field.number == field.number))
        return cell_chain(reading, cell, field);
    cell->field = field;
    cell->next = NULL;
    return true;
}

/* A message within a message, from when it is gathered until its cells are given back. */
typedef struct Gathered {
    const CellPlan *plan;
    Cell *cells;
    ArenaMark mark;
} Gathered;

MUST_CHECK bool gather_message(Reading *reading, const ProtoField *field, const CellPlan *plan,
                               const Cell *cell, Gathered *out);
void gathered_release(Reading *reading, const Gathered *gathered);

static inline const Cell *gathered_cell(const Gathered *gathered, const ProtoField *field)
{
    return cell_of(gathered->plan, gathered->cells, field);
}

/* Goes through a repeated field, packed or not. Start from `(Elements){field, cell}`. */
typedef struct Elements {
    const ProtoField *field;
    const Cell *rest;
    Slice packed;
    Cell element;
    bool failed;
} Elements;

/* Sets `element`. False after the last, or with `failed` set. */
bool elements_next(Reading *reading, Elements *elements);
