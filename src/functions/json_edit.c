/* The functions that give a changed copy of a JSON value. An object or array that they change is
 * written as PostgreSQL's jsonb prints it; what lies within it stays as it was written. */
#include "functions/array.h"
#include "functions/json_parts.h"
#include "functions/tables.h"
#include "types/json_value.h"
#include "types/number.h"
#include "types/text.h"

/* Into the arena. Sorts an object's members. */
static bool assemble(Row *row, bool is_object, JsonParts parts, Token *out)
{
    if (is_object)
        json_parts_settle(&parts, row->call->arena);
    Buffer *text = &row->text;
    text->length = 0;
    buffer_append_byte(text, is_object ? '{' : '[');
    list_each (part, &parts) {
        buffer_append_text(text, part == parts.items ? "" : ", ");
        if (is_object) {
            json_write_string(part->name, text);
            buffer_append_text(text, ": ");
        }
        if (!row_append(row, token_text(&part->value)))
            return false;
    }
    if (!row_append(row, slice_of(is_object ? "}" : "]")))
        return false;
    *out = json_token(arena_slice(row->call->arena, buffer_slice(text)));
    return true;
}

/* Whatever is of type JSON must be readable again, and an edit may make it deeper. */
static bool return_token(Row *row, const Token *token)
{
    return text_check_json(token_text(token), row->err) && row_bytes(row, token_text(token));
}

static bool return_parts(Row *row, bool is_object, JsonParts parts)
{
    Token whole;
    return assemble(row, is_object, parts, &whole) && return_token(row, &whole);
}

static bool refuse(Row *row, const char *message)
{
    return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE, "%s", message);
}

static bool concatenate(Row *row)
{
    Token sides[] = {json_token(row->args[0].bytes), json_token(row->args[1].bytes)};
    bool merges = token_is_object(&sides[0]) && token_is_object(&sides[1]);
    JsonParts parts = {0};
    for (size_t i = 0; i < LENGTH_OF(sides); i++) {
        if (!merges && !token_is_array(&sides[i]))
            list_push_in(row->call->arena, &parts, ((JsonPart){.value = sides[i]}));
        else if (!json_parts_read(row, &sides[i], &parts))
            return false;
    }
    return return_parts(row, merges, parts);
}
ROW_KERNEL(concatenate)

static int compare_texts(const void *left, const void *right)
{
    return value_compare(TYPE_VARCHAR, left, right);
}

static bool delete_names(Row *row)
{
    Token whole = json_token(row->args[0].bytes);
    if (whole.kind != TOKEN_NESTED)
        return refuse(row, "cannot delete from scalar");
    Value one = row->args[1];
    Values names = type_is_nested(row_type(row, 1)) ? row_parts(row, 1) : (Values){&one, 1};
    if (names.count == 0)
        return row_identity(row);
    qsort(names.items, names.count, sizeof(Value), compare_texts);
    JsonParts parts = {0}, kept = {0};
    if (!json_parts_read(row, &whole, &parts))
        return false;
    list_each (part, &parts) {
        Value name = {.bytes = part->name};
        bool has_name =
            token_is_object(&whole) || (token_is_string(&part->value) &&
                                        json_unquote(&part->value, row->call->arena, &name.bytes));
        if (!has_name || !bsearch(&name, names.items, names.count, sizeof(Value), compare_texts))
            list_push_in(row->call->arena, &kept, *part);
    }
    return return_parts(row, token_is_object(&whole), kept);
}
ROW_KERNEL(delete_names)

static bool delete_element(Row *row)
{
    Token whole = json_token(row->args[0].bytes);
    if (!token_is_array(&whole))
        return refuse(row, token_is_object(&whole) ? "cannot delete from object using integer index"
                                                   : "cannot delete from scalar");
    JsonParts parts = {0};
    if (!json_parts_read(row, &whole, &parts))
        return false;
    int64_t index = row->args[1].i64 + (row->args[1].i64 < 0 ? (int64_t)parts.count : 0);
    if (index >= 0 && index < (int64_t)parts.count)
        list_remove(&parts, (size_t)index);
    return return_parts(row, false, parts);
}
ROW_KERNEL(delete_element)

/* An object or array on the way along a path, and the part of it that the path names. */
typedef struct Level {
    bool is_object;
    JsonParts parts;
    int64_t index; /* Negative if it would come before them all; else maybe past their end. */
} Level;

static bool enter(Row *row, const Token *container, const Value *step, size_t number, Level *out)
{
    *out = (Level){token_is_object(container)};
    if (step->is_null)
        return error_set(row->err, SQLSTATE_NULL_NOT_ALLOWED,
                         "path element at position %zu is null", number);
    if (!json_parts_read(row, container, &out->parts))
        return false;
    if (out->is_object) {
        json_parts_settle(&out->parts, row->call->arena);
        while (out->index < (int64_t)out->parts.count &&
               !slice_equals(out->parts.items[out->index].name, step->bytes))
            out->index++;
        return true;
    }
    if (integer_parse(step->bytes, &out->index) != NUMBER_OK)
        return error_set(row->err, SQLSTATE_INVALID_TEXT,
                         "path element at position %zu is not an integer", number);
    out->index += out->index < 0 ? (int64_t)out->parts.count : 0;
    return true;
}

static bool has_part(const Level *level)
{
    return level->index >= 0 && level->index < (int64_t)level->parts.count;
}

static void add_part(Row *row, Level *level, JsonPart part)
{
    JsonParts *parts = &level->parts;
    list_push_in(row->call->arena, parts, part);
    if (level->index < 0) {
        memmove(parts->items + 1, parts->items, (parts->count - 1) * sizeof part);
        parts->items[0] = part;
    }
}

/* Puts the third argument at the path; without one, deletes what is there. */
static bool edit_path(Row *row)
{
    bool deletes = row->call->arg_count == 2;
    bool creates = !deletes && (row->call->arg_count == 3 || row->args[3].boolean);
    Token at = json_token(row->args[0].bytes);
    if (at.kind != TOKEN_NESTED)
        return refuse(row, deletes ? "cannot delete path in scalar" : "cannot set path in scalar");
    Values path = row_parts(row, 1);
    if (path.count == 0)
        return row_identity(row);
    List(Level) levels = {0};
    list_each (step, &path) {
        Level level;
        if (at.kind != TOKEN_NESTED)
            return row_identity(row);
        if (!enter(row, &at, step, levels.count + 1, &level))
            return false;
        list_push_in(row->call->arena, &levels, level);
        if (has_part(&level))
            at = level.parts.items[level.index].value;
        else if (!creates || levels.count < path.count)
            return row_identity(row);
    }
    if (!deletes)
        at = json_token(row->args[2].bytes);
    for (size_t i = levels.count; i-- > 0;) {
        Level *level = &levels.items[i];
        if (!has_part(level))
            add_part(row, level, (JsonPart){path.items[i].bytes, at});
        else if (deletes && i + 1 == levels.count)
            list_remove(&level->parts, (size_t)level->index);
        else
            level->parts.items[level->index].value = at;
        /* Each level is copied whole. */
        if (!assemble(row, level->is_object, level->parts, &at) ||
            !value_check_room(row->call->arena, at.length, row->err))
            return false;
    }
    return return_token(row, &at);
}
ROW_KERNEL(edit_path)

/* clang-format off */
#define EDITS(...) {TYPE_JSON, __VA_ARGS__}, TYPE_JSON, FUNCTION_STRICT

const ScalarFunction json_edit_functions[] = {
    {"||", EDITS(TYPE_JSON) | FUNCTION_TYPED_ONLY, concatenate_kernel,
     "Merges two objects, of which the second wins. Anything else is joined into an array.",
     {"'{\"a\": 1}'::jsonb || '{\"b\": 2}'", "{\"a\": 1, \"b\": 2}"}},
    {"-", EDITS(TYPE_VARCHAR) | FUNCTION_TYPED_ONLY, delete_names_kernel,
     "Without the members of these names, these strings of an array, or the element at this index.",
     {"'{\"a\": 1, \"b\": 2}'::jsonb - 'a'", "{\"b\": 2}"}},
    {"-", EDITS(TYPE_TEXTS) | FUNCTION_TYPED_ONLY, delete_names_kernel},
    {"-", EDITS(TYPE_BIGINT) | FUNCTION_TYPED_ONLY, delete_element_kernel},
    {"#-", EDITS(TYPE_TEXTS), edit_path_kernel, "Without the value at a path.",
     {"'{\"a\": [7, 8]}'::jsonb #- '{a,0}'", "{\"a\": [8]}"}},
    {"jsonb_set", EDITS(TYPE_TEXTS, TYPE_JSON), edit_path_kernel,
     "With the value at a path replaced. Its last step is added if missing, unless the fourth "
     "argument is false.", {"jsonb_set('{\"a\": [7]}', '{a,1}', '8')", "{\"a\": [7, 8]}"}},
    {"jsonb_set", EDITS(TYPE_TEXTS, TYPE_JSON, TYPE_BOOLEAN), edit_path_kernel},
    {0},
};
/* clang-format on */
