#include "sql/expr_pool.h"

#include "base/hash.h"
#include "sql/parser.h"

#define MAX_INLINED_SIZE 200

bool type_holds_event_time(TypeId type)
{
    return type == TYPE_BIGINT || type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ;
}

bool type_equals(Type left, Type right)
{
    return left.id == right.id && left.modified == right.modified &&
           (!left.modified || (left.precision == right.precision && left.scale == right.scale));
}

uint64_t meaning_add(uint64_t meaning, uint64_t part)
{
    const uint64_t both[] = {meaning, part};
    return hash_bytes((Slice){(const char *)both, sizeof both});
}

uint64_t meaning_add_text(uint64_t meaning, const char *text)
{
    return meaning_add(meaning, hash_bytes(slice_of(text)));
}

uint64_t meaning_add_type(uint64_t meaning, Type type)
{
    meaning = meaning_add_text(meaning, type.id == TYPE_UNKNOWN ? "" : type_infos[type.id].name);
    if (!type.modified)
        return meaning;
    return meaning_add(meaning_add(meaning, (uint64_t)type.precision), (uint64_t)type.scale);
}

/* Of a constant that is not NULL. */
static Slice value_bytes(const Expr *constant)
{
    TypeId type = constant->type.id;
    if (type == TYPE_UNKNOWN || type_physical(type) == PHYSICAL_BYTES)
        return constant->value.bytes;
    return (Slice){(const char *)&constant->value, type_width(type)};
}

static bool has_value(const Expr *expr)
{
    return expr->kind == EXPR_CONSTANT && !expr->value.is_null;
}

/* Of all but the arguments. */
static uint64_t own_meaning(const Expr *expr)
{
    uint64_t meaning = meaning_add_type((uint64_t)expr->index << 8 | expr->kind, expr->type);
    if (has_value(expr))
        return meaning_add(meaning, hash_bytes(value_bytes(expr)));
    /* A cast is told by its types. */
    bool named = expr->function != NULL && !expr_facts(expr)->is_cast;
    return named ? meaning_add_text(meaning, expr->function->name) : meaning;
}

uint64_t expr_meaning(const Expr *expr, const uint64_t *columns)
{
    if (expr->kind == EXPR_COLUMN)
        return columns[expr->index];
    uint64_t meaning = own_meaning(expr);
    for (int i = 0; i < expr->arg_count; i++)
        meaning = meaning_add(meaning, expr_meaning(expr->args[i], columns));
    return meaning;
}

static bool same(const Expr *left, const Expr *right)
{
    if (expr_facts(left)->hash != expr_facts(right)->hash || left->kind != right->kind ||
        !type_equals(left->type, right->type) || left->index != right->index ||
        left->function != right->function || left->arg_count != right->arg_count ||
        has_value(left) != has_value(right))
        return false;
    for (int i = 0; i < left->arg_count; i++)
        if (left->args[i] != right->args[i])
            return false;
    return !has_value(left) || slice_equals(value_bytes(left), value_bytes(right));
}

static const Expr **find_slot(const ExprPool *pool, const Expr *expr)
{
    for (size_t at = expr_facts(expr)->hash;; at++) {
        const Expr **slot = &pool->slots[at & (pool->capacity - 1)];
        if (*slot == NULL || same(*slot, expr))
            return slot;
    }
}

static void grow(ExprPool *pool, Arena *arena)
{
    ExprPool old = *pool;
    pool->capacity = MAX(old.capacity * 4, 64);
    pool->slots = ARENA_ARRAY(arena, const Expr *, pool->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i] != NULL)
            *find_slot(pool, old.slots[i]) = old.slots[i];
}

static void gather_facts(ExprFacts *facts)
{
    const Expr *expr = &facts->expr;
    facts->hash = own_meaning(expr);
    facts->size = 1;
    facts->last_column = expr->kind == EXPR_COLUMN ? expr->index : -1;
    if (expr->function != NULL)
        facts->volatility = expr->function->flags & (FUNCTION_CLOCK | FUNCTION_RANDOM);
    for (int i = 0; i < expr->arg_count; i++) {
        const ExprFacts *arg = expr_facts(expr->args[i]);
        facts->hash = meaning_add(facts->hash, arg->hash);
        facts->size = MIN(facts->size + arg->size, INT32_MAX);
        facts->depth = MAX(facts->depth, arg->depth + 1);
        facts->last_column = MAX(facts->last_column, arg->last_column);
        facts->volatility |= arg->volatility;
        facts->is_costly |=
            arg->is_costly || (expr->function != NULL && arg->expr.type.id != TYPE_UNKNOWN &&
                               type_physical(arg->expr.type.id) == PHYSICAL_BYTES);
    }
}

static const Expr *intern(Planner *planner, Expr expr, bool is_cast)
{
    ExprFacts facts = {.expr = expr, .is_cast = is_cast};
    gather_facts(&facts);
    if (facts.volatility & FUNCTION_RANDOM)
        return arena_copy(planner->arena, &facts, sizeof facts);
    ExprPool *pool = &planner->pool;
    if (pool->count * 2 >= pool->capacity)
        grow(pool, planner->arena);
    const Expr **slot = find_slot(pool, &facts.expr);
    if (*slot == NULL) {
        *slot = arena_copy(planner->arena, &facts, sizeof facts);
        pool->count++;
    }
    return *slot;
}

const Expr *expr_column(Planner *planner, int index, Type type)
{
    return intern(planner, (Expr){EXPR_COLUMN, type, index}, false);
}

const Expr *expr_constant(Planner *planner, Type type, Value value)
{
    return intern(planner, (Expr){EXPR_CONSTANT, type, .value = value}, false);
}

const Expr *expr_null(Planner *planner, Type type)
{
    return expr_constant(planner, type, (Value){.is_null = true});
}

const Expr *expr_parameter(Planner *planner, int index, Type type)
{
    return intern(planner, (Expr){EXPR_PARAMETER, type, index}, false);
}

const Expr *expr_compound(Planner *planner, ExprKind kind, Type type,
                          const ScalarFunction *function, const Expr *const *args, int arg_count)
{
    Expr expr = {kind, type, .function = function, .args = args, .arg_count = arg_count};
    return intern(planner, expr, false);
}

const Expr *expr_cast(Planner *planner, const Expr *operand, Type type,
                      const ScalarFunction *function)
{
    if (function == NULL && operand->kind == EXPR_CONSTANT)
        return expr_constant(planner, type, operand->value);
    const Expr **args = ARENA_NEW(planner->arena, const Expr *);
    args[0] = operand;
    Expr expr = {EXPR_CALL, type, .function = function, .args = args, .arg_count = 1};
    return intern(planner, expr, true);
}

const Expr *expr_with_args(Planner *planner, const Expr *expr, const Expr *const *args)
{
    Expr copy = *expr;
    copy.args = args;
    copy.reuse = REUSE_NEVER;
    return intern(planner, copy, expr_facts(expr)->is_cast);
}

const Expr *expr_replace_columns(Planner *planner, const Expr *expr, const Expr *const *columns)
{
    if (expr_facts(expr)->last_column < 0)
        return expr;
    if (expr->kind == EXPR_COLUMN)
        return columns[expr->index];
    const Expr **args = ARENA_ARRAY(planner->arena, const Expr *, expr->arg_count);
    for (int i = 0; i < expr->arg_count; i++)
        args[i] = expr_replace_columns(planner, expr->args[i], columns);
    return expr_with_args(planner, expr, args);
}

const Expr *expr_inline(Planner *planner, const Expr *expr, const Expr *const *columns)
{
    const ExprFacts *inlined = expr_facts(expr_replace_columns(planner, expr, columns));
    bool modest = inlined->size <= MAX(expr_facts(expr)->size, MAX_INLINED_SIZE);
    bool shallow = inlined->depth <= MAX(expr_facts(expr)->depth, MAX_NESTING);
    return modest && shallow && !(inlined->volatility & FUNCTION_RANDOM) ? &inlined->expr : NULL;
}

void expr_note_use(const Expr *expr, const void *user)
{
    ExprFacts *facts = (ExprFacts *)expr;
    /* What reads no column is computed once for a whole batch anyway. */
    if (expr->arg_count == 0 || facts->last_column < 0)
        return;
    if (facts->seen_by == user) {
        facts->expr.reuse = facts->is_costly ? REUSE_BY_ROW : REUSE_IF_WHOLE;
        return;
    }
    facts->seen_by = user;
    for (int i = 0; i < expr->arg_count; i++)
        expr_note_use(expr->args[i], user);
}

void expr_mark_columns(const Expr *expr, bool *used)
{
    if (expr->kind == EXPR_COLUMN)
        used[expr->index] = true;
    for (int i = 0; i < expr->arg_count; i++)
        expr_mark_columns(expr->args[i], used);
}

int expr_source_column(const Expr *expr)
{
    while (expr_facts(expr)->is_cast &&
           (expr->function == NULL ||
            (type_is_integer(expr->type.id) && type_is_integer(expr->args[0]->type.id))))
        expr = expr->args[0];
    return expr->kind == EXPR_COLUMN ? expr->index : -1;
}
