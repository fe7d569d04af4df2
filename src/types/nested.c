/* A nested value is stored as it is held, so this layout must not change: a count of parts, a word
 * for each that says where it ends and whether it is NULL, and then the parts. Words are 32 bits,
 * nothing is aligned, and a part is its physical value, or the bytes if that is a Slice. */
#include "types/nested.h"

#include "types/order.h"
#include "types/struct_columns.h"
#include "types/text.h"

#define WORD sizeof(uint32_t)
#define NULL_BIT (UINT32_C(1) << 31)

static uint32_t word_at(Slice value, size_t index)
{
    uint32_t word;
    memcpy(&word, value.data + index * WORD, WORD);
    return word;
}

uint32_t nested_count(Slice value)
{
    return word_at(value, 0);
}

/* Without `data` if it is NULL. */
static inline Slice part_bytes(Slice value, uint32_t index)
{
    uint32_t end = word_at(value, index + 1);
    if ((end & NULL_BIT) != 0)
        return (Slice){0};
    size_t start =
        index == 0 ? WORD * (nested_count(value) + 1) : word_at(value, index) & ~NULL_BIT;
    return (Slice){value.data + start, end - start};
}

Value nested_get(TypeId type, Slice value, uint32_t index)
{
    Slice bytes = part_bytes(value, index);
    Value part = {.is_null = bytes.data == NULL};
    if (part.is_null)
        return part;
    if (type_physical(nested_part_type(type, index).id) == PHYSICAL_BYTES)
        part.bytes = bytes;
    else
        memcpy(&part, bytes.data, bytes.length);
    return part;
}

static bool check_count(size_t count, Error *err)
{
    return count <= NESTED_MAX_PARTS ||
           error_set(err, SQLSTATE_LIMIT_EXCEEDED, "a value cannot have more than %d elements",
                     NESTED_MAX_PARTS);
}

bool nested_add(Values *parts, Value part, Arena *arena, Error *err)
{
    if (!check_count(parts->count + 1, err))
        return false;
    list_push_in(arena, parts, part);
    return true;
}

static Slice stored_part(TypeId type, const Value *parts, size_t index)
{
    TypeId id = nested_part_type(type, index).id;
    if (parts[index].is_null)
        return (Slice){0};
    return type_physical(id) == PHYSICAL_BYTES ? parts[index].bytes
                                               : (Slice){(char *)&parts[index], type_width(id)};
}

static bool pack(TypeId type, const Value *parts, size_t count, Arena *arena, Value *out,
                 Error *err)
{
    size_t end = WORD * (count + 1), size = end;
    for (size_t i = 0; i < count; i++)
        size += stored_part(type, parts, i).length;
    if (!check_count(count, err) || !value_check_room(arena, size, err))
        return false;
    char *data = arena_alloc(arena, size);
    memcpy(data, &(uint32_t){count}, WORD);
    for (size_t i = 0; i < count; i++) {
        Slice part = stored_part(type, parts, i);
        if (part.length > 0)
            memcpy(data + end, part.data, part.length);
        end += part.length;
        memcpy(data + WORD * (i + 1), &(uint32_t){end | (parts[i].is_null ? NULL_BIT : 0)}, WORD);
    }
    *out = (Value){.bytes = {data, size}};
    return true;
}

/* In these, a width of 0 stands for bytes. Callers pass constants for the usual widths. */
static size_t field_width(TypeId type)
{
    return type_physical(type) == PHYSICAL_BYTES ? 0 : type_width(type);
}

static ALWAYS_INLINE Slice field_bytes(Vector field, size_t width, uint32_t row)
{
    return width == 0 ? ((const Slice *)field.values)[row]
                      : (Slice){(const char *)field.values + row * width, width};
}

static ALWAYS_INLINE void append_field(Vector field, size_t width, size_t index,
                                       const uint16_t *rows, uint32_t count, Slice *out)
{
    for (uint32_t i = 0; i < count; i++) {
        char *data = (char *)out[rows[i]].data;
        size_t end = out[rows[i]].length;
        bool is_null = field.nulls != NULL && field.nulls[rows[i]];
        Slice part = is_null ? (Slice){0} : field_bytes(field, width, rows[i]);
        if (part.length > 0)
            memcpy(data + end, part.data, width > 0 ? width : part.length);
        out[rows[i]].length = end += part.length;
        memcpy(data + WORD * (index + 1), &(uint32_t){end | (is_null ? NULL_BIT : 0)}, WORD);
    }
}

bool structs_from_columns(TypeId type, const Vector *fields, const uint16_t *rows, uint32_t count,
                          Arena *arena, Slice *out)
{
    uint32_t field_count = (uint32_t)nested_type(type)->part_count;
    size_t header = WORD * (field_count + 1), fixed = header, texts[BATCH_ROWS], total = 0;
    memset(texts, 0, count * sizeof *texts);
    for (const Vector *field = fields; field < fields + field_count; field++) {
        size_t width = field_width(field->type);
        fixed += width;
        for (uint32_t i = 0; width == 0 && i < count; i++)
            texts[i] += vector_is_null(field, rows[i]) ? 0 : field_bytes(*field, 0, rows[i]).length;
    }
    for (uint32_t i = 0; i < count; i++)
        total += fixed + texts[i];
    Error ignored;
    if (!value_check_room(arena, total, &ignored))
        return false;

    char *data = arena_alloc(arena, total);
    for (uint32_t i = 0; i < count; data += fixed + texts[i++])
        out[rows[i]] = (Slice){memcpy(data, &field_count, WORD), header};
    for (size_t i = 0; i < field_count; i++) {
        if (field_width(fields[i].type) == sizeof(int64_t))
            append_field(fields[i], sizeof(int64_t), i, rows, count, out);
        else
            append_field(fields[i], field_width(fields[i].type), i, rows, count, out);
    }
    return true;
}

void structs_to_column(const Slice *structs, uint32_t count, uint32_t field, Arena *arena,
                       Vector *out)
{
    size_t width = field_width(out->type);
    for (uint32_t row = 0; row < count; row++) {
        if (out->nulls != NULL && out->nulls[row])
            continue;
        Slice part = part_bytes(structs[row], field);
        if (part.data == NULL)
            vector_set_null(out, row, count, arena);
        else if (width == 0)
            ((Slice *)out->values)[row] = part;
        else if (width == sizeof(int64_t))
            memcpy((int64_t *)out->values + row, part.data, sizeof(int64_t));
        else
            memcpy((char *)out->values + row * width, part.data, width);
    }
}

/* Of equal keys, the one given later comes later. */
static int compare_keys(const void *left, const void *right, void *type)
{
    const Value *first = *(const Value *const *)left, *second = *(const Value *const *)right;
    int order = value_compare(*(TypeId *)type, first, second);
    return order != 0 ? order : (first > second) - (first < second);
}

bool nested_build(TypeId type, const Value *parts, size_t count, Arena *arena, Value *out,
                  Error *err)
{
    if (nested_kind(type) != NESTED_MAP)
        return pack(type, parts, count, arena, out, err);
    size_t entries = count / 2, kept = 0;
    const Value **keys = ARENA_ARRAY(arena, const Value *, entries);
    for (size_t i = 0; i < entries; i++) {
        keys[i] = &parts[2 * i];
        if (keys[i]->is_null)
            return error_set(err, SQLSTATE_NULL_NOT_ALLOWED, "the key of a MAP cannot be NULL");
    }
    TypeId key_type = nested_part_type(type, 0).id;
    qsort_r((void *)keys, entries, sizeof *keys, compare_keys, &key_type);
    Value *sorted = arena_alloc(arena, count * sizeof *sorted);
    for (size_t i = 0; i < entries; i++) {
        if (i + 1 < entries && value_compare(key_type, keys[i], keys[i + 1]) == 0)
            continue;
        sorted[kept++] = keys[i][0];
        sorted[kept++] = keys[i][1];
    }
    return pack(type, sorted, kept, arena, out, err);
}

bool nested_find_key(TypeId type, Slice map, const Value *key, Value *out)
{
    for (uint32_t low = 0, high = nested_count(map) / 2; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        Value candidate = nested_get(type, map, 2 * middle);
        int order = value_compare(nested_part_type(type, 0).id, key, &candidate);
        if (order == 0) {
            *out = nested_get(type, map, 2 * middle + 1);
            return true;
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

int value_compare(TypeId type, const Value *left, const Value *right)
{
    if (left->is_null || right->is_null)
        return left->is_null - right->is_null;
    if (!type_is_nested(type))
        return order_values(type_physical(type), left, right);
    uint32_t left_count = nested_count(left->bytes), right_count = nested_count(right->bytes);
    for (uint32_t i = 0; i < MIN(left_count, right_count); i++) {
        Value first = nested_get(type, left->bytes, i), second = nested_get(type, right->bytes, i);
        int order = value_compare(nested_part_type(type, i).id, &first, &second);
        if (order != 0)
            return order;
    }
    return (left_count > right_count) - (left_count < right_count);
}
