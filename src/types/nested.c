/* A nested value is stored as it is held, so this layout must not change: a count of parts, a word
 * for each that says where it ends and whether it is NULL, and then the parts. Words are 32 bits,
 * nothing is aligned, and a part is its physical value, or the bytes if that is a Slice. */
#include "types/nested.h"

#include "types/order.h"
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

Value nested_get(TypeId type, Slice value, uint32_t index)
{
    uint32_t end = word_at(value, index + 1);
    Value part = {.is_null = (end & NULL_BIT) != 0};
    if (part.is_null)
        return part;
    size_t start =
        index == 0 ? WORD * (nested_count(value) + 1) : word_at(value, index) & ~NULL_BIT;
    if (type_physical(nested_part_type(type, index).id) == PHYSICAL_BYTES)
        part.bytes = (Slice){value.data + start, end - start};
    else
        memcpy(&part, value.data + start, end - start);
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
