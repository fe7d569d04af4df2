#include "exec/aggregate/leaders.h"

#include "base/hash.h"

#define SLOTS_PER_ROW 4

/* In these, a width of 0 stands for text. Callers pass constants for the usual widths. */
static ALWAYS_INLINE Slice bytes_at(const Vector *column, size_t width, uint32_t row)
{
    return width == 0 ? ((const Slice *)column->values)[row]
                      : (Slice){(const char *)column->values + row * width, width};
}

static ALWAYS_INLINE void add_hashes(const Vector column, size_t width, uint32_t count,
                                     uint64_t *hashes)
{
    Slice previous = {0};
    uint64_t word = 0;
    for (uint32_t row = 0; row < count; row++) {
        if (column.nulls != NULL && column.nulls[row])
            continue;
        Slice bytes = bytes_at(&column, width, row);
        if (width == sizeof word)
            memcpy(&word, bytes.data, sizeof word);
        else if (bytes.data != previous.data || bytes.length != previous.length)
            word = hash_bytes(previous = bytes);
        hashes[row] = hash_quickly(hashes[row], word);
    }
}

static ALWAYS_INLINE void confirm(const Vector column, size_t width, uint32_t count,
                                  uint16_t *leaders)
{
    for (uint32_t row = 0; row < count; row++) {
        uint16_t leader = leaders[row];
        bool same;
        if (column.nulls != NULL && (column.nulls[row] || column.nulls[leader])) {
            same = column.nulls[row] == column.nulls[leader];
        } else {
            Slice own = bytes_at(&column, width, row), other = bytes_at(&column, width, leader);
            same = (width == 0 && own.data == other.data && own.length == other.length) ||
                   slice_equals(own, other);
        }
        if (UNLIKELY(!same))
            leaders[row] = (uint16_t)row;
    }
}

/* By their hashes alone. A slot holds the last leader that fell into it. */
static void propose(const uint64_t *hashes, uint32_t count, uint16_t *leaders)
{
    uint16_t slots[BATCH_ROWS * SLOTS_PER_ROW];
    size_t slot_count = (size_t)count * SLOTS_PER_ROW;
    memset(slots, 0, slot_count * sizeof *slots);
    for (uint32_t row = 0; row < count; row++) {
        uint16_t *slot = &slots[(hashes[row] >> 32) * slot_count >> 32];
        uint32_t keeps = -(uint32_t)(hashes[*slot] == hashes[row]); /* A branch would often miss. */
        leaders[row] = *slot = (uint16_t)((*slot & keeps) | (row & ~keeps));
    }
}

/* Most batches lie in one window, and have one day. */
static bool is_uniform(const Vector *column, uint32_t count)
{
    size_t width = type_width(column->type);
    return count <= 1 ||
           (column->nulls == NULL &&
            memcmp(column->values, (const char *)column->values + width, (count - 1) * width) == 0);
}

static size_t width_of(const Vector *column)
{
    return type_physical(column->type) == PHYSICAL_BYTES ? 0 : type_width(column->type);
}

static void pair_rows(const Batch *batch, const int *columns, int column_count, uint16_t *leaders)
{
    uint32_t count = batch->count;
    uint64_t hashes[BATCH_ROWS];
    memset(hashes, 0, count * sizeof *hashes);
    for (int i = 0; i < column_count; i++) {
        const Vector *column = &batch->columns[columns[i]];
        if (is_uniform(column, count))
            continue;
        if (width_of(column) == sizeof(uint64_t))
            add_hashes(*column, sizeof(uint64_t), count, hashes);
        else
            add_hashes(*column, width_of(column), count, hashes);
    }
    propose(hashes, count, leaders);
    for (int i = 0; i < column_count; i++) {
        const Vector *column = &batch->columns[columns[i]];
        if (width_of(column) == sizeof(uint64_t))
            confirm(*column, sizeof(uint64_t), count, leaders);
        else
            confirm(*column, width_of(column), count, leaders);
    }
}

/* The usual key is one number, which needs just one pass. */
static void find_numbers(const uint64_t *numbers, uint32_t count, Leaders *out)
{
    uint16_t slots[BATCH_ROWS * SLOTS_PER_ROW];
    size_t slot_count = (size_t)count * SLOTS_PER_ROW;
    memset(slots, 0, slot_count * sizeof *slots);
    uint32_t leader_count = 0;
    for (uint32_t row = 0; row < count; row++) {
        uint16_t *slot = &slots[(hash_quickly(0, numbers[row]) >> 32) * slot_count >> 32];
        uint32_t keeps = -(uint32_t)(numbers[*slot] == numbers[row]);
        uint16_t leader = *slot = (uint16_t)((*slot & keeps) | (row & ~keeps));
        out->rows[leader_count] = (uint16_t)row;
        out->places[row] = (uint16_t)leader_count;
        out->places[row] = out->places[leader];
        leader_count += leader == row;
    }
    out->count = leader_count;
}

void leaders_find(const Batch *batch, const int *columns, int column_count, Leaders *out)
{
    /* Leaves out the columns at either end in which all rows are alike. */
    while (column_count > 0 && is_uniform(&batch->columns[*columns], batch->count))
        columns++, column_count--;
    while (column_count > 1 && is_uniform(&batch->columns[columns[column_count - 1]], batch->count))
        column_count--;
    if (column_count == 0) {
        memset(out->places, 0, batch->count * sizeof *out->places);
        out->rows[0] = 0;
        out->count = batch->count > 0;
        return;
    }
    const Vector *first = &batch->columns[*columns];
    if (column_count == 1 && first->nulls == NULL && width_of(first) == sizeof(uint64_t)) {
        find_numbers(first->values, batch->count, out);
        return;
    }
    uint16_t leaders[BATCH_ROWS];
    pair_rows(batch, columns, column_count, leaders);
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->count; row++) {
        out->rows[count] = (uint16_t)row;
        out->places[row] = (uint16_t)count;
        count += leaders[row] == row;
    }
    for (uint32_t row = 0; row < batch->count; row++)
        out->places[row] = out->places[leaders[row]];
    out->count = count;
}
