#include "sql/relational/logic.h"

#include "sql/coerce.h"
#include "types/nested.h"

const Expr *logic_boolean(Planner *planner, bool truth)
{
    return expr_constant(planner, (Type){TYPE_BOOLEAN}, (Value){.boolean = truth});
}

const Expr *logic_bigint(Planner *planner, int64_t number)
{
    return expr_constant(planner, (Type){TYPE_BIGINT}, (Value){.i64 = number});
}

const Expr *logic_text(Planner *planner, const char *text)
{
    Value value = text == NULL ? (Value){.is_null = true} : (Value){.bytes = slice_of(text)};
    return expr_constant(planner, (Type){TYPE_VARCHAR}, value);
}

const Expr *logic_call(Planner *planner, const char *name, const Expr *first, const Expr *second)
{
    const Expr *call =
        coerce_call(planner, name, (const Expr *[]){first, second}, 1 + (second != NULL), NULL, 0);
    INVARIANT(call != NULL);
    return call;
}

const Expr *logic_not(Planner *planner, const Expr *expr)
{
    return logic_is_call(expr, "not") ? expr->args[0] : logic_call(planner, "not", expr, NULL);
}

const Expr *logic_is_null(Planner *planner, const Expr *expr)
{
    return logic_call(planner, "is_null", expr, NULL);
}

static const Expr *comparable(Planner *planner, const Expr *expr)
{
    return type_holds_json(expr->type.id) ? expr_cast(planner, expr, (Type){TYPE_VARBINARY}, NULL)
                                          : expr;
}

const Expr *logic_same(Planner *planner, const Expr *left, const Expr *right)
{
    return logic_not(planner, logic_call(planner, "is_distinct_from", comparable(planner, left),
                                         comparable(planner, right)));
}

static const Expr *compound(Planner *planner, ExprKind kind, Type type,
                            const ScalarFunction *function, const Expr *const *args, size_t count)
{
    return expr_compound(planner, kind, type, function,
                         arena_copy(planner->arena, args, count * sizeof(const Expr *)),
                         (int)count);
}

const Expr *logic_combine(Planner *planner, ExprKind kind, const Expr *first, const Expr *second)
{
    if (first == NULL || second == NULL)
        return first != NULL ? first : second;
    return compound(planner, kind, first->type, NULL, (const Expr *[]){first, second}, 2);
}

const Expr *logic_connect(Planner *planner, ExprKind kind, const Exprs *terms)
{
    if (terms->count <= 1)
        return terms->count == 1 ? terms->items[0] : NULL;
    return compound(planner, kind, (Type){TYPE_BOOLEAN}, NULL, terms->items, terms->count);
}

const Expr *logic_all(Planner *planner, const Exprs *conjuncts)
{
    return logic_connect(planner, EXPR_AND, conjuncts);
}

const Expr *logic_if(Planner *planner, const Expr *condition, const Expr *then,
                     const Expr *otherwise)
{
    if (condition == NULL)
        return then;
    return compound(planner, EXPR_CASE, then->type, NULL,
                    (const Expr *[]){condition, then, otherwise}, 2 + (otherwise != NULL));
}

const Expr *logic_field(Planner *planner, const Expr *record, int index)
{
    const Expr *args[] = {record, logic_bigint(planner, index)};
    return compound(planner, EXPR_CALL, nested_type(record->type.id)->parts[index].type,
                    &function_struct_field, args, LENGTH_OF(args));
}

const Expr *logic_raise(Planner *planner, Type type, const char *sqlstate, const char *message,
                        const Expr *anchor)
{
    const Expr *args[] = {logic_text(planner, sqlstate), logic_text(planner, message), anchor};
    return compound(planner, EXPR_CALL, type, &function_raise_error, args, LENGTH_OF(args));
}

const Expr *logic_placeholder(Planner *planner, ExprKind kind, Type type, int index,
                              const Exprs *args)
{
    ExprFacts model = {.expr = {kind, type, index, .arg_count = (int)args->count}};
    return expr_with_args(planner, &model.expr, args->items);
}

const Expr *logic_shift(Planner *planner, const Expr *expr, int places)
{
    if (expr_facts(expr)->last_column < 0)
        return expr;
    if (expr->kind == EXPR_COLUMN)
        return expr_column(planner, expr->index + places, expr->type);
    const Expr **args = ARENA_ARRAY(planner->arena, const Expr *, expr->arg_count);
    for (int i = 0; i < expr->arg_count; i++)
        args[i] = logic_shift(planner, expr->args[i], places);
    return expr_with_args(planner, expr, args);
}

int logic_find(const Exprs *list, const Expr *expr)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == expr)
            return (int)i;
    return -1;
}

const Expr *logic_substitute(Planner *planner, const Expr *expr, const Exprs *from, const Exprs *to)
{
    int place = logic_find(from, expr);
    if (place >= 0)
        return to->items[place];
    const Expr **args = ARENA_ARRAY(planner->arena, const Expr *, expr->arg_count);
    bool changed = false;
    for (int i = 0; i < expr->arg_count; i++) {
        args[i] = logic_substitute(planner, expr->args[i], from, to);
        changed |= args[i] != expr->args[i];
    }
    return changed ? expr_with_args(planner, expr, args) : expr;
}

const Expr *logic_relabel(Planner *planner, const Expr *expr, Type type)
{
    return type_equals(expr->type, type) ? expr : expr_cast(planner, expr, type, NULL);
}

const Expr *logic_unlabel(const Expr *expr)
{
    while (expr->kind == EXPR_CALL && expr->function == NULL &&
           !type_is_nested(expr->args[0]->type.id))
        expr = expr->args[0];
    return expr;
}

void logic_collect(Planner *planner, const Expr *expr, bool (*wanted)(const Expr *), Exprs *found)
{
    if (!wanted(expr)) {
        for (int i = 0; i < expr->arg_count; i++)
            logic_collect(planner, expr->args[i], wanted, found);
    } else if (found->count <= MAX_COLUMNS && logic_find(found, expr) < 0) {
        list_push_in(planner->arena, found, expr);
    }
}

static bool has_conjunct(const Expr *predicate, const Expr *conjunct)
{
    for (int i = 0; predicate->kind == EXPR_AND && i < predicate->arg_count; i++)
        if (has_conjunct(predicate->args[i], conjunct))
            return true;
    return predicate == conjunct;
}

/* An equality that every arm has may be all that keeps a join from being a cross product. */
static void add_common_equalities(Planner *planner, Exprs *conjuncts, const Expr *either)
{
    enum {
        MAX_TRIED = 16
    };
    const Expr *first = either->args[0];
    for (int i = 0; first->kind == EXPR_AND && i < MIN(first->arg_count, MAX_TRIED); i++) {
        const Expr *candidate = first->args[i];
        bool common = logic_is_call(candidate, "=") && logic_cannot_fail(candidate);
        for (int arm = 1; common && arm < either->arg_count; arm++)
            common = has_conjunct(either->args[arm], candidate);
        if (common)
            list_push_in(planner->arena, conjuncts, candidate);
    }
}

void logic_add_conjuncts(Planner *planner, Exprs *conjuncts, const Expr *predicate)
{
    if (predicate == NULL || predicate == logic_boolean(planner, true))
        return;
    if (predicate->kind == EXPR_OR)
        add_common_equalities(planner, conjuncts, predicate);
    if (predicate->kind != EXPR_AND)
        list_push_in(planner->arena, conjuncts, predicate);
    for (int i = 0; predicate->kind == EXPR_AND && i < predicate->arg_count; i++)
        logic_add_conjuncts(planner, conjuncts, predicate->args[i]);
}

bool logic_is_call(const Expr *expr, const char *name)
{
    return expr->function != NULL && strcmp(expr->function->name, name) == 0;
}

bool logic_is_equality(const Expr *expr, const Expr *operands[2], bool *nulls_match)
{
    *nulls_match = logic_is_call(expr, "not") && logic_is_call(expr->args[0], "is_distinct_from");
    if (*nulls_match)
        expr = expr->args[0];
    else if (!logic_is_call(expr, "="))
        return false;
    operands[0] = expr->args[0];
    operands[1] = expr->args[1];
    TypeId left = operands[0]->type.id, right = operands[1]->type.id;
    return expr_facts(expr)->volatility == 0 &&
           (left == right || (type_is_integer(left) && type_is_integer(right)));
}

bool logic_contains(const Expr *expr, ExprKind kind)
{
    for (int i = 0; i < expr->arg_count && expr->kind != kind; i++)
        if (logic_contains(expr->args[i], kind))
            return true;
    return expr->kind == kind;
}

bool logic_reads(const Expr *expr, int from, int to)
{
    if (expr_facts(expr)->last_column < from)
        return false;
    for (int i = 0; i < expr->arg_count; i++)
        if (logic_reads(expr->args[i], from, to))
            return true;
    return expr->kind == EXPR_COLUMN && expr->index < to;
}

static bool becomes_null(const Expr *expr, int from, int to)
{
    if (expr->kind != EXPR_CALL)
        return expr->kind == EXPR_COLUMN && expr->index >= from && expr->index < to;
    if (expr->function == NULL || logic_is_call(expr, "in"))
        return becomes_null(expr->args[0], from, to);
    for (int i = 0; i < expr->arg_count && (expr->function->flags & FUNCTION_STRICT); i++)
        if (becomes_null(expr->args[i], from, to))
            return true;
    return false;
}

bool logic_rejects_nulls(const Expr *expr, int from, int to)
{
    if (expr->kind == EXPR_AND || expr->kind == EXPR_OR) {
        int count = 0;
        for (int i = 0; i < expr->arg_count; i++)
            count += logic_rejects_nulls(expr->args[i], from, to);
        return expr->kind == EXPR_AND ? count > 0 : count == expr->arg_count;
    }
    if (logic_is_call(expr, "not") && logic_is_call(expr->args[0], "is_null"))
        expr = expr->args[0]->args[0];
    return becomes_null(expr, from, to);
}

bool logic_cannot_fail(const Expr *expr)
{
    static const char *const names[] = {"=",  "<>", "<",   "<=",      ">",
                                        ">=", "in", "not", "is_null", "is_distinct_from"};
    bool safe = expr->function == NULL && expr->kind != EXPR_SUBQUERY;
    for (size_t i = 0; i < LENGTH_OF(names) && !safe; i++)
        safe = logic_is_call(expr, names[i]);
    for (int i = 0; i < expr->arg_count && safe; i++)
        safe = logic_cannot_fail(expr->args[i]);
    return safe;
}
