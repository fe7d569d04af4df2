/* Calls with OVER. */
#include "sql/coerce.h"
#include "sql/grouping/grouping.h"
#include "sql/over/call.h"
#include "sql/over/over.h"
#include "sql/unsupported.h"

typedef struct WindowFunction {
    const char *name;
    OverKind kind;
    int fewest_args, most_args;
    TypeId result; /* TYPE_UNKNOWN for that of its first argument. */
} WindowFunction;

static const WindowFunction window_functions[] = {
    {"row_number", OVER_ROW_NUMBER, 0, 0, TYPE_BIGINT},
    {"rank", OVER_RANK, 0, 0, TYPE_BIGINT},
    {"dense_rank", OVER_DENSE_RANK, 0, 0, TYPE_BIGINT},
    {"percent_rank", OVER_PERCENT_RANK, 0, 0, TYPE_DOUBLE},
    {"cume_dist", OVER_CUME_DIST, 0, 0, TYPE_DOUBLE},
    {"ntile", OVER_NTILE, 1, 1, TYPE_INTEGER},
    {"lag", OVER_LAG, 1, 3},
    {"lead", OVER_LEAD, 1, 3},
    {"first_value", OVER_FIRST_VALUE, 1, 1},
    {"last_value", OVER_LAST_VALUE, 1, 1},
    {"nth_value", OVER_NTH_VALUE, 2, 2},
};

typedef struct Binding {
    Binder binder; /* For the call's parts. */
    const Ast *ast;
    WindowCallRecord record;
    Exprs args;
    const Expr *operands[OPERAND_COUNT];
    Type type;
} Binding;

static const WindowFunction *find_function(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(window_functions); i++)
        if (strcmp(name, window_functions[i].name) == 0)
            return &window_functions[i];
    return NULL;
}

bool over_function_exists(const char *name)
{
    return find_function(name) != NULL;
}

static bool refuse_arguments(const Binding *binding, const Arguments *args)
{
    Planner *planner = binding->binder.planner;
    const char *types = "";
    for (int i = 0; i < args->count; i++) {
        TypeId type = args->exprs[i]->type.id;
        types = arena_printf(planner->arena, "%s%s%s", types, i == 0 ? "" : ", ",
                             type == TYPE_UNKNOWN ? "unknown" : type_infos[type].postgres_name);
        if (i == FUNCTION_MAX_ARGS)
            break;
    }
    return planner_fail(planner, binding->ast->position, SQLSTATE_UNDEFINED_FUNCTION,
                        "function %s(%s) does not exist", binding->ast->text, types);
}

static bool bind_number(Binding *binding, const Arguments *args, int index)
{
    Planner *planner = binding->binder.planner;
    const Expr *number = args->exprs[index];
    if (number->type.id != TYPE_UNKNOWN && !type_is_integer(number->type.id))
        return refuse_arguments(binding, args);
    if (number->type.id == TYPE_UNKNOWN)
        number =
            coerce(planner, number, (Type){TYPE_INTEGER}, CAST_IMPLICIT, args->positions[index]);
    if (number != NULL && over_is_fixed(number))
        binding->record.call.number = number;
    else
        binding->operands[OPERAND_NUMBER] = number;
    return number != NULL;
}

/* With a default, both take their common type. */
static bool bind_value(Binding *binding, const Arguments *args)
{
    Planner *planner = binding->binder.planner;
    const Expr **value = &binding->operands[OPERAND_VALUE];
    if (args->count < 3)
        return (*value = coerce_settle(planner, args->exprs[0], args->positions[0])) != NULL;
    TypeId common = TYPE_UNKNOWN;
    if (!coerce_widen(planner, &common, args->exprs[0], binding->ast->text, args->positions[0]) ||
        !coerce_widen(planner, &common, args->exprs[2], binding->ast->text, args->positions[2]))
        return refuse_arguments(binding, args);
    Type type = {common == TYPE_UNKNOWN ? TYPE_VARCHAR : common};
    *value = coerce(planner, args->exprs[0], type, CAST_IMPLICIT, args->positions[0]);
    return *value != NULL &&
           (binding->operands[OPERAND_EXTRA] =
                coerce(planner, args->exprs[2], type, CAST_IMPLICIT, args->positions[2]));
}

static bool bind_function(Binding *binding, const WindowFunction *function)
{
    Planner *planner = binding->binder.planner;
    const Ast *ast = binding->ast;
    OverCall *call = &binding->record.call;
    Arguments args;
    if (!bind_arguments(&binding->binder, ast, &args))
        return false;
    if (args.count < function->fewest_args || args.count > function->most_args)
        return refuse_arguments(binding, &args);
    if (ast->filter != NULL)
        return refuse_feature("FILTER on a window function that is no aggregate", ast->position,
                              planner->err);
    call->kind = function->kind;
    call->skips_nulls = ast->ignores_nulls;
    binding->type.id = function->result;
    if (function->result != TYPE_UNKNOWN)
        return args.count == 0 || bind_number(binding, &args, 0);

    if (!bind_value(binding, &args) || (args.count > 1 && !bind_number(binding, &args, 1)))
        return false;
    if (args.count == 1 && !over_has_frame(call->kind))
        call->number = expr_constant(planner, (Type){TYPE_INTEGER}, (Value){.i64 = 1});
    binding->type.id = binding->operands[OPERAND_VALUE]->type.id;
    return true;
}

static bool bind_as_aggregate(Binding *binding)
{
    Aggregation bound;
    if (!bind_aggregation(&binding->binder, binding->ast, &bound))
        return false;
    OverCall *call = &binding->record.call;
    call->kind = OVER_AGGREGATE;
    call->aggregate = bound.function;
    call->skips_nulls = !(bound.function->flags & AGGREGATE_KEEPS_NULLS);
    if (call->skips_nulls && (bound.function->flags & (AGGREGATE_FIRST | AGGREGATE_LAST)))
        call->kind = bound.function->flags & AGGREGATE_FIRST ? OVER_FIRST_VALUE : OVER_LAST_VALUE;
    binding->operands[OPERAND_VALUE] = bound.argument;
    binding->operands[OPERAND_EXTRA] = bound.separator;
    binding->operands[OPERAND_FILTER] = bound.filter;
    binding->type = bound.type;
    return true;
}

static bool bind_callee(Binding *binding)
{
    Planner *planner = binding->binder.planner;
    const Ast *ast = binding->ast;
    const WindowFunction *function = find_function(ast->text);
    if (ast->distinct || ast->order_by.count > 0)
        return refuse_feature(ast->distinct ? "DISTINCT in a window function"
                                            : "an aggregate's ORDER BY in a window function",
                              ast->position, planner->err);
    if (ast->ignores_nulls && (function == NULL || (function->kind != OVER_FIRST_VALUE &&
                                                    function->kind != OVER_LAST_VALUE)))
        return refuse_feature("IGNORE NULLS in a window function other than first_value and "
                              "last_value",
                              ast->position, planner->err);
    if (function != NULL && ast->function_name == NULL)
        return bind_function(binding, function);
    if (aggregate_exists(ast->text) && ast->function_name == NULL)
        return bind_as_aggregate(binding);
    if (function_exists(ast->text) || ast->function_name != NULL)
        return planner_fail(planner, ast->position, SQLSTATE_WRONG_OBJECT,
                            "OVER specified, but %s is not a window function nor an aggregate "
                            "function",
                            ast->text);
    Arguments args;
    return bind_arguments(&binding->binder, ast, &args) && refuse_arguments(binding, &args);
}

static bool bind_key(Binding *binding, const Ast *ast, const char *comparison)
{
    Planner *planner = binding->binder.planner;
    int position = ast_start(ast);
    const Expr *key = coerce_settle(planner, bind_expression(&binding->binder, ast), position);
    if (key == NULL || !coerce_check_comparable(planner, key, comparison, position))
        return false;
    list_push_in(planner->arena, &binding->args, key);
    return true;
}

static bool bind_window(Binding *binding)
{
    Planner *planner = binding->binder.planner;
    const AstWindow *window = binding->ast->over;
    WindowCallRecord *record = &binding->record;
    binding->binder.clause = "window definitions";
    if (window->partition_by.count + window->order_by.count > MAX_COLUMNS)
        return planner_fail(planner, window->position, SQLSTATE_TOO_MANY_COLUMNS,
                            "a window can have at most %d keys", MAX_COLUMNS);
    for (size_t i = 0; i < window->partition_by.count; i++)
        if (!bind_key(binding, window->partition_by.items[i], "equality"))
            return false;
    record->partition_count = (int)binding->args.count;
    SortKey *keys = ARENA_ARRAY(planner->arena, SortKey, window->order_by.count);
    for (size_t i = 0; i < window->order_by.count; i++) {
        OrderItem item = window->order_by.items[i];
        keys[i] = (SortKey){(int)binding->args.count, item.descending, item.nulls_first};
        if (!bind_key(binding, item.expr, "ordering"))
            return false;
    }
    record->keys = keys;
    record->key_count = (int)window->order_by.count;

    /* A function that has no use for the frame still has it checked. */
    OverCall *call = &record->call;
    bool uses_frame = call->kind > OVER_CUME_DIST;
    if (call->kind == OVER_CUME_DIST) {
        call->unit = FRAME_RANGE;
        call->bounds[FRAME_END].kind = BOUND_CURRENT;
    }
    return over_bind_frame(&binding->binder, window,
                           record->key_count > 0 ? binding->args.items[keys[0].column] : NULL,
                           uses_frame ? call : &(OverCall){0},
                           uses_frame ? binding->operands : (const Expr *[2]){0});
}

static uint64_t add_constant(uint64_t meaning, const Expr *expr)
{
    return meaning_add(meaning, expr == NULL ? 0 : expr_meaning(expr, NULL));
}

uint64_t over_call_meaning(const OverCall *call)
{
    uint64_t meaning = meaning_add_text(call->kind, call->aggregate ? call->aggregate->name : "");
    meaning = add_constant(meaning_add(meaning, call->unit * 2 + call->skips_nulls), call->number);
    for (FrameSide side = FRAME_START; side <= FRAME_END; side++)
        meaning =
            add_constant(meaning_add(meaning, call->bounds[side].kind), call->bounds[side].offset);
    for (int i = 0; i < OPERAND_COUNT; i++)
        meaning = meaning_add(meaning, (uint64_t)call->columns[i]);
    return meaning;
}

/* Equal calls get one record, and so become one expression. Gives -1 after an error. */
static int add_record(Planner *planner, WindowCallRecord record)
{
    record.meaning = meaning_add(over_call_meaning(&record.call), (uint64_t)record.partition_count);
    for (int i = 0; i < record.key_count; i++)
        record.meaning = meaning_add(record.meaning,
                                     record.keys[i].descending * 2U + record.keys[i].nulls_first);
    if (planner->window_calls == NULL)
        planner->window_calls = ARENA_NEW(planner->arena, WindowCalls);
    WindowCalls *calls = planner->window_calls;
    for (size_t i = 0; i < calls->records.count; i++)
        if (calls->records.items[i].meaning == record.meaning &&
            calls->records.items[i].call.aggregate == record.call.aggregate)
            return (int)i;
    if (calls->records.count == MAX_COLUMNS) {
        planner_fail(planner, record.position, SQLSTATE_TOO_MANY_COLUMNS,
                     "a statement can have at most %d different window calls", MAX_COLUMNS);
        return -1;
    }
    list_push_in(planner->arena, &calls->records, record);
    return (int)calls->records.count - 1;
}

const Expr *over_bind(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    if (!binder->allows_windows) {
        bool in_aggregate = strstr(binder->clause, "aggregate") != NULL;
        planner_fail(planner, ast->position,
                     in_aggregate ? SQLSTATE_GROUPING_ERROR : SQLSTATE_WINDOWING_ERROR,
                     "window functions are not allowed in %s", binder->clause);
        return NULL;
    }
    Binding binding = {
        *binder, ast, {arena_strdup(planner->arena, ast->text), .position = ast->position}};
    binding.binder.allows_windows = false;
    binding.binder.clause = "a window function's arguments";
    if (!bind_callee(&binding) || !bind_window(&binding))
        return NULL;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        binding.record.call.columns[i] = binding.operands[i] == NULL ? -1 : (int)binding.args.count;
        if (binding.operands[i] != NULL)
            list_push_in(planner->arena, &binding.args, binding.operands[i]);
    }
    int index = add_record(planner, binding.record);
    ExprFacts call = {
        {EXPR_WINDOW_CALL, binding.type, index, .arg_count = (int)binding.args.count}};
    return index < 0 ? NULL : expr_with_args(planner, &call.expr, binding.args.items);
}
