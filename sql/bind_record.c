/* The functions that tell of the record behind a row. Each reads a hidden column of a scan. */
#include "base/clock.h"
#include "sql/bind_parts.h"
#include "sql/coerce.h"

static const char *const function_names[RECORD_PART_COUNT] = {
    [RECORD_TIME] = "rowtime",       [RECORD_KEY] = "rowkey",
    [RECORD_METADATA] = "rowmeta",   [RECORD_HEADERS] = "rowheaders",
    [RECORD_ID] = "rowid",           [RECORD_TYPE] = "rowtype",
    [RECORD_SUBTYPE] = "rowsubtype", [RECORD_INGEST_TIME] = "rowingesttime",
    [RECORD_TRACE] = "rowtrace",
};

/* RECORD_PART_COUNT if the name is not that of one of these functions. */
static RecordPart part_named(const char *name)
{
    RecordPart part = 0;
    while (part < RECORD_PART_COUNT && strcmp(name, function_names[part]) != 0)
        part++;
    return part;
}

bool bind_is_record_function(const char *name)
{
    return part_named(name) < RECORD_PART_COUNT;
}

bool bind_names_range(const Ast *ast)
{
    return ast->kind == AST_CALL && ast->function_name == NULL && ast->args.count == 1 &&
           bind_is_record_function(ast->text);
}

/* The argument is a name, bare or in a string. */
static bool read_range_name(const Binder *binder, const Ast *call, Name *out)
{
    const Ast *argument = call->args.items[0];
    if (argument->kind != AST_COLUMN && argument->kind != AST_STRING)
        return planner_fail(binder->planner, ast_start(argument), SQLSTATE_WRONG_OBJECT,
                            "the argument of %s() must name a relation in FROM", call->text);
    *out = (Name){.name = argument->text, .position = argument->position};
    out->schema = argument->qualifier == NULL ? NULL : argument->qualifier->name;
    return binder->scope == NULL || scope_check_qualifier(binder->planner, binder->scope, out);
}

/* The one that the call names, or else the first that has records. */
static const Range *find_range(const Binder *binder, const Ast *call)
{
    Name name;
    const Name *wanted = call->args.count > 0 ? &name : NULL;
    if (wanted != NULL && !read_range_name(binder, call, &name))
        return NULL;
    for (size_t i = 0; binder->scope != NULL && i < binder->scope->ranges.count; i++) {
        const Range *range = &binder->scope->ranges.items[i];
        if (range->record_columns[RECORD_TIME] > 0 && range_matches(range, wanted))
            return range;
    }
    planner_fail(binder->planner, call->position, SQLSTATE_WRONG_OBJECT,
                 "%s() needs a stream or changelog in its own FROM clause", call->text);
    return NULL;
}

static const Expr *bind_record_part(const Binder *binder, const Ast *call, RecordPart part)
{
    const Range *range = find_range(binder, call);
    if (range == NULL)
        return NULL;
    if (range->record_columns[part] > 0)
        return bind_scope_column(binder, range->record_columns[part] - 1, call->position);
    if (part == RECORD_SUBTYPE)
        return expr_null(binder->planner, (Type){TYPE_VARCHAR});
    planner_fail(binder->planner, call->position, SQLSTATE_WRONG_OBJECT,
                 "the records of \"%s\" have no %s", range->name,
                 part == RECORD_KEY ? "declared key" : record_part_names[part]);
    if (part == RECORD_KEY && range->source != NULL)
        error_hint(binder->planner->err, "create the relation with 'key.type' or 'key.columns'");
    return NULL;
}

static const Expr *in_milliseconds(Planner *planner, const Expr *time, int position)
{
    Type bigint = {TYPE_BIGINT};
    const Expr *operands[] = {expr_cast(planner, time, bigint, NULL),
                              expr_constant(planner, bigint, (Value){.i64 = US_PER_MS})};
    return coerce_call(planner, "/", operands, 2, NULL, position);
}

const Expr *bind_record_function(const Binder *binder, const Ast *call)
{
    RecordPart part = part_named(call->text);
    const Expr *value = bind_record_part(binder, call, part);
    if (value != NULL && (part == RECORD_TIME || part == RECORD_INGEST_TIME))
        return in_milliseconds(binder->planner, value, call->position);
    return part == RECORD_SUBTYPE
               ? coerce(binder->planner, value, (Type){TYPE_VARCHAR}, CAST_EXPLICIT, call->position)
               : value;
}
