/* JSON_VALUE, JSON_QUERY and JSON_EXISTS. A path is "$" and then steps: .name, ."name", ['name'],
 * [n], [last], .* and [*]. A document that is not JSON is an error of the kind that ON ERROR
 * governs, while a bad path always fails. */
#include "base/list.h"
#include "functions/json.h"
#include "functions/tables.h"
#include "types/scan.h"

#define SQLSTATE_NO_JSON_ITEM "22035"
#define SQLSTATE_JSON_SCALAR_REQUIRED "2203F"

typedef enum StepKind {
    STEP_MEMBER,
    STEP_ELEMENT,
    STEP_ALL_MEMBERS,
    STEP_ALL_ELEMENTS,
} StepKind;

typedef struct PathStep {
    StepKind kind;
    Slice name;
    int64_t index;
} PathStep;

typedef struct Search {
    List(PathStep) steps;
    bool has_wildcard;
    List(Token) matches;
    Arena *arena;
} Search;

static bool is_name_character(char byte)
{
    return strchr(".[]()?*\"'", byte) == NULL && !char_is_space(byte);
}

static bool take_quoted(Slice *rest, Arena *arena, Slice *out)
{
    char quote = scan_peek(*rest);
    size_t length = 1;
    while (length < rest->length && rest->data[length] != quote)
        length += quote == '"' && rest->data[length] == '\\' ? 2 : 1;
    if (length >= rest->length)
        return false;
    Slice quoted = scan_take(rest, length + 1);
    *out = (Slice){quoted.data + 1, length - 1};
    Token token;
    Error ignored;
    return quote == '\'' ||
           (json_parse(quoted, &token, &ignored) && json_unquote(&token, arena, out));
}

static bool take_step(Slice *rest, Arena *arena, PathStep *step)
{
    bool dotted = scan_char(rest, '.'), bracketed = scan_char(rest, '['), ok = true;
    scan_spaces(rest);
    *step = (PathStep){STEP_MEMBER};
    if (scan_char(rest, '*')) {
        step->kind = bracketed ? STEP_ALL_ELEMENTS : STEP_ALL_MEMBERS;
    } else if (scan_peek(*rest) == '"' || scan_peek(*rest) == '\'') {
        ok = take_quoted(rest, arena, &step->name);
    } else if (bracketed) {
        *step = (PathStep){STEP_ELEMENT, .index = -1};
        ok = scan_word(rest, "last") || scan_digits(rest, 18, &step->index) > 0;
    } else {
        step->name = scan_while(rest, is_name_character);
        ok = step->name.length > 0;
    }
    scan_spaces(rest);
    return ok && (bracketed ? scan_char(rest, ']') : dotted);
}

static bool compile_path(Search *search, Slice path, Error *err)
{
    Slice rest = slice_trim(path);
    if (scan_word(&rest, "lax") || scan_word(&rest, "strict"))
        scan_spaces(&rest);
    search->steps.count = 0;
    search->has_wildcard = false;
    bool ok = scan_char(&rest, '$');
    while (ok && rest.length > 0) {
        PathStep step;
        ok = take_step(&rest, search->arena, &step) && search->steps.count < JSON_MAX_DEPTH;
        search->has_wildcard |= step.kind >= STEP_ALL_MEMBERS;
        list_push_in(search->arena, &search->steps, step);
    }
    if (ok)
        return true;
    if (rest.length > 0 && strchr("?(.,:", scan_peek(rest)) != NULL)
        error_set(
            err, SQLSTATE_NOT_SUPPORTED,
            "filters, methods, ranges and descendants are not supported in JSON path \"%.*s\"",
            SLICE_PRINTF(path));
    else
        error_set(err, SQLSTATE_SYNTAX_ERROR, "invalid JSON path \"%.*s\"", SLICE_PRINTF(path));
    return error_hint(err, "write a path such as $.items[0].price, $['odd name'] or $.items[*]");
}

static void follow(Search *search, Token at, size_t done)
{
    for (; done < search->steps.count && at.kind != TOKEN_ABSENT; done++) {
        const PathStep *step = &search->steps.items[done];
        if (step->kind == STEP_MEMBER) {
            at = json_member(&at, step->name, search->arena);
        } else if (step->kind == STEP_ELEMENT) {
            at = json_element(&at, step->index);
        } else {
            JsonWalk walk = json_walk(&at);
            while (walk.is_object == (step->kind == STEP_ALL_MEMBERS) && json_next(&walk))
                follow(search, walk.value, done + 1);
            return;
        }
    }
    if (at.kind != TOKEN_ABSENT)
        list_push_in(search->arena, &search->matches, at);
}

/* NULL for a bad path. A bad document has no matches, and sets row->err. */
static const Search *search_document(Row *row, bool *is_json)
{
    Search *search = row_memo(row, sizeof *search);
    search->arena = row->call->arena;
    if (row_changed(row, 1) && !compile_path(search, row->args[1].bytes, row->err))
        return NULL;
    search->matches.count = 0;
    Token document;
    *is_json = row_type(row, 0) == TYPE_JSON;
    if (*is_json)
        document = json_token(row->args[0].bytes);
    else
        *is_json = json_parse(row->args[0].bytes, &document, row->err);
    if (*is_json)
        follow(search, document, 0);
    return search;
}

static bool json_exists(Row *row)
{
    bool is_json;
    const Search *search = search_document(row, &is_json);
    return search != NULL && row_boolean(row, search->matches.count > 0);
}
ROW_KERNEL(json_exists)

static bool return_scalar(Row *row, const Search *search)
{
    if (search->matches.count == 1 && search->matches.items[0].kind != TOKEN_NESTED)
        return row_token(row, &search->matches.items[0]);
    return error_set(row->err, SQLSTATE_JSON_SCALAR_REQUIRED,
                     "JSON path \"%.*s\" does not lead to a single scalar",
                     SLICE_PRINTF(row->args[1].bytes));
}

static bool json_value(Row *row)
{
    bool is_json, has_clauses = row->call->arg_count > 2;
    const Search *search = search_document(row, &is_json);
    if (search == NULL)
        return false;
    if (!is_json || search->matches.count > 0)
        return (is_json && return_scalar(row, search)) ||
               (!(has_clauses && row->args[3].boolean) && row_null(row));
    if (has_clauses && row->args[2].boolean)
        return error_set(row->err, SQLSTATE_NO_JSON_ITEM, "JSON path \"%.*s\" matches nothing",
                         SLICE_PRINTF(row->args[1].bytes));
    return row_null(row);
}
ROW_KERNEL(json_value)

static bool json_query(Row *row)
{
    Slice wrapper = row->call->arg_count > 2 ? row->args[2].bytes : slice_of("without");
    bool always = slice_is_word(wrapper, "with"), never = slice_is_word(wrapper, "without"),
         is_json;
    if (!always && !never && !slice_is_word(wrapper, "conditional"))
        return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE, "unknown wrapper \"%.*s\"",
                         SLICE_PRINTF(wrapper));
    const Search *search = search_document(row, &is_json);
    if (search == NULL || search->matches.count == 0)
        return search != NULL && row_null(row);
    const Token *matches = search->matches.items;
    if (!search->has_wildcard && !always && (never || matches->kind == TOKEN_NESTED))
        return matches->kind == TOKEN_NESTED ? row_token(row, matches) : row_null(row);
    for (size_t i = 0; i < search->matches.count; i++) {
        buffer_append_byte(&row->text, i == 0 ? '[' : ',');
        buffer_append_slice(&row->text, token_text(&matches[i]));
    }
    buffer_append_byte(&row->text, ']');
    return row_text(row);
}
ROW_KERNEL(json_query)

/* clang-format off */
const ScalarFunction json_path_functions[] = {
    {"json_value", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR), json_value_kernel,
     "The scalar at a path; NULL if there is none or the document is not JSON, unless ERROR ON "
     "EMPTY or ERROR ON ERROR is given. A path is $ and then steps: .name, ['name'], [0], [last], "
     ".* and [*].", {"JSON_VALUE('{\"a\": [7, 8]}', '$.a[1]' RETURNING INTEGER)", "8"}},
    {"json_value", GIVES_TEXT(TYPE_JSON, TYPE_VARCHAR), json_value_kernel},
    {"json_value", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR, TYPE_BOOLEAN, TYPE_BOOLEAN),
     json_value_kernel},
    {"json_value", GIVES_TEXT(TYPE_JSON, TYPE_VARCHAR, TYPE_BOOLEAN, TYPE_BOOLEAN),
     json_value_kernel},
    {"json_query", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR), json_query_kernel,
     "The object or array at a path, or an array of all that a path with * matches. A scalar gives "
     "NULL, unless WITH [CONDITIONAL] WRAPPER puts it in an array.",
     {"JSON_QUERY('[{\"a\": 7}, {\"a\": 8}]', '$[*].a' RETURNING ARRAY<VARCHAR>)", "{7,8}"}},
    {"json_query", GIVES_TEXT(TYPE_JSON, TYPE_VARCHAR), json_query_kernel},
    {"json_query", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR), json_query_kernel},
    {"json_query", GIVES_TEXT(TYPE_JSON, TYPE_VARCHAR, TYPE_VARCHAR), json_query_kernel},
    {"json_exists", {TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_BOOLEAN, FUNCTION_STRICT, json_exists_kernel,
     "Whether the document is JSON and has anything at the path.",
     {"JSON_EXISTS('{\"a\": null}', '$.a')", "t"}},
    {"json_exists", {TYPE_JSON, TYPE_VARCHAR}, TYPE_BOOLEAN, FUNCTION_STRICT, json_exists_kernel},
    {0},
};
/* clang-format on */
