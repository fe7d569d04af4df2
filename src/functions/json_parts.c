#include "functions/json_parts.h"

#include "base/stint.h"
#include "functions/array.h"
#include "functions/row_sets.h"
#include "types/json_value.h"
#include "types/text.h"

bool json_parts_read(Row *row, const Token *container, JsonParts *out)
{
    Arena *arena = row->call->arena;
    for (JsonWalk walk = json_walk(container); json_next(&walk);) {
        JsonPart part = {.value = walk.value};
        if (walk.is_object && !json_unquote(&walk.key, arena, &part.name))
            return error_set(row->err, SQLSTATE_INVALID_TEXT,
                             "the name of a JSON member holds half a surrogate pair");
        if (out->count == NESTED_MAX_PARTS)
            return error_set(row->err, SQLSTATE_LIMIT_EXCEEDED,
                             "cannot take apart a JSON value of more than %d parts",
                             NESTED_MAX_PARTS);
        list_push_in(arena, out, part);
    }
    return container->length < MIB || stint_check(row->err);
}

static int compare_names(Slice left, Slice right)
{
    return left.length != right.length ? (left.length > right.length) - (left.length < right.length)
                                       : slice_compare(left, right);
}

static int by_name_and_place(const void *left, const void *right)
{
    const JsonPart *first = *(const JsonPart *const *)left;
    const JsonPart *second = *(const JsonPart *const *)right;
    return compare_names(first->name, second->name) ?: (first > second) - (first < second);
}

void json_parts_settle(JsonParts *members, Arena *arena)
{
    size_t count = members->count;
    if (count < 2)
        return;
    const JsonPart **sorted = ARENA_ARRAY(arena, const JsonPart *, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &members->items[i];
    qsort((void *)sorted, count, sizeof *sorted, by_name_and_place);
    *members = (JsonParts){0};
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || !slice_equals(sorted[i]->name, sorted[i + 1]->name))
            list_push_in(arena, members, *sorted[i]);
}

/* As -> gives it for JSON, and ->> for VARCHAR. */
static bool value_of(Row *row, Type type, const Token *token, Value *out)
{
    if (type.id == TYPE_JSON) {
        *out = (Value){.bytes = token_text(token)};
        return true;
    }
    *out = (Value){.is_null = token->kind == TOKEN_NULL};
    return out->is_null || value_from_json(type, token, row->call->arena, out, row->err);
}

static bool member_of(Row *row, Type type, const JsonPart *member, Value *out)
{
    Value fields[2] = {{.bytes = member->name}};
    *out = fields[0];
    return text_check_encoding(member->name, row->err) &&
           (type.id == TYPE_VARCHAR ||
            (value_of(row, nested_part_type(type.id, 1), &member->value, &fields[1]) &&
             nested_build(type.id, fields, LENGTH_OF(fields), row->call->arena, out, row->err)));
}

enum {
    MEMBERS = 1,
    SETTLED = 2,
};

static bool list_parts(Row *row)
{
    Token whole = json_token(row->args[0].bytes);
    bool of_members = row->option & MEMBERS;
    if (of_members ? !token_is_object(&whole) : !token_is_array(&whole))
        return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE, "cannot extract %s from %s",
                         of_members ? "members" : "elements",
                         token_is_object(&whole)  ? "an object"
                         : token_is_array(&whole) ? "an array"
                                                  : "a scalar");
    JsonParts parts = {0};
    if (!json_parts_read(row, &whole, &parts))
        return false;
    if (row->option & SETTLED)
        json_parts_settle(&parts, row->call->arena);
    Type type = nested_part_type(row->call->result.id, 0);
    Value *values = ARENA_ARRAY(row->call->arena, Value, parts.count);
    for (size_t i = 0; i < parts.count; i++)
        if (!(of_members ? member_of(row, type, &parts.items[i], &values[i])
                         : value_of(row, type, &parts.items[i].value, &values[i])))
            return false;
    return row_nested(row, values, parts.count);
}
ROW_KERNEL_WITH(elements, list_parts, 0)
ROW_KERNEL_WITH(members, list_parts, MEMBERS)
ROW_KERNEL_WITH(settled_members, list_parts, MEMBERS | SETTLED)

const ScalarFunction function_json_elements = {"json_elements", .flags = FUNCTION_STRICT,
                                               .kernel = elements_kernel};
const ScalarFunction function_json_members = {"json_members", .flags = FUNCTION_STRICT,
                                              .kernel = members_kernel};
const ScalarFunction function_jsonb_members = {"jsonb_members", .flags = FUNCTION_STRICT,
                                               .kernel = settled_members_kernel};
