#include "exec/evaluate.h"

/* A mask has a byte per row, 1 to skip it; a NULL mask skips none. */
typedef const uint8_t *Mask;

static const uint8_t none[BATCH_ROWS];

/* Each holds on to memory. Random values are remembered beyond it. */
#define REMEMBERED_RESULTS 64

typedef struct Known {
    const Expr *expr;
    Vector result;
    Mask lacking; /* The rows that it has yet to be computed for. */
} Known;

typedef struct Walk {
    Evaluation *evaluation;
    Arena *arena;
    const Vector *columns;
    uint32_t count;
    Mask outermost; /* A result made under it holds every row that any later use can need. */
    List(Known) known;
    size_t kept_count; /* Of results that went into `known`, and so outlive their first use. */
} Walk;

static bool walk(Walk *self, const Expr *expr, Mask skipped, Vector *out, Error *err);

static uint8_t *mask_copy(Mask mask, uint32_t count, Arena *arena)
{
    return mask == NULL ? arena_zeroed(arena, count) : arena_copy(arena, mask, count);
}

static bool skips_all(Mask mask, uint32_t count)
{
    return count == 0 || (mask != NULL && memchr(mask, 0, count) == NULL);
}

static bool walk_call(Walk *self, const Expr *expr, Mask skipped, Vector *out, Error *err)
{
    Arena *arena = self->arena;
    const ScalarFunction *function = expr->function;
    if (function == NULL) {
        bool ok = walk(self, expr->args[0], skipped, out, err);
        out->type = expr->type.id;
        return ok;
    }

    Vector *args = ARENA_ARRAY(arena, Vector, expr->arg_count);
    bool constant = (function->flags & FUNCTION_RANDOM) == 0;
    for (int i = 0; i < expr->arg_count; i++) {
        if (!walk(self, expr->args[i], skipped, &args[i], err))
            return false;
        constant = constant && args[i].constant;
    }

    uint32_t count = constant ? 1 : self->count;
    *out = vector_create(expr->type.id, count, arena);
    if (skipped != NULL && !constant)
        out->nulls = mask_copy(skipped, count, arena);
    for (int i = 0; i < expr->arg_count && (function->flags & FUNCTION_STRICT) != 0; i++)
        vector_add_nulls(out, &args[i], count, arena);

    Call call = {args, expr->arg_count, count, expr->type, self->evaluation->context, arena};
    if (!function->kernel(&call, out, err)) {
        self->evaluation->failed_row = call.failed_row;
        while (constant && skipped != NULL && skipped[self->evaluation->failed_row])
            self->evaluation
                ->failed_row++; /* The constant failed for the first row that needs it. */
        return false;
    }
    out->constant |= constant;
    return true;
}

static bool walk_flat(Walk *self, const Expr *expr, Mask skipped, Vector *out, Error *err)
{
    if (!walk(self, expr, skipped, out, err))
        return false;
    *out = vector_flatten(out, self->count, self->arena);
    return true;
}

static Mask nulls_of(const Vector *vector)
{
    return vector->nulls == NULL ? none : vector->nulls;
}

/* One false term decides an AND, and one true term an OR. Otherwise a NULL term makes it NULL. */
static bool walk_logic(Walk *self, const Expr *expr, Mask skipped, Vector *out, Error *err)
{
    uint32_t count = self->count;
    Arena *arena = self->arena;
    uint8_t deciding = expr->kind == EXPR_OR;
    uint8_t *decided = mask_copy(skipped, count, arena);
    uint8_t *unknown = arena_zeroed(arena, count);
    for (int i = 0; i < expr->arg_count && !skips_all(decided, count); i++) {
        ArenaMark mark = arena_mark(arena);
        size_t kept_count = self->kept_count;
        Vector term;
        if (!walk_flat(self, expr->args[i], i == 0 ? skipped : decided, &term, err))
            return false;
        const uint8_t *values = term.values;
        Mask nulls = nulls_of(&term);
        for (uint32_t row = 0; row < count; row++) {
            decided[row] |= (nulls[row] ^ 1) & (values[row] == deciding);
            unknown[row] |= nulls[row];
        }
        if (self->kept_count == kept_count) /* Or else later terms may use its results. */
            arena_rewind(arena, mark);
    }

    *out = vector_create(TYPE_BOOLEAN, count, arena);
    out->nulls = unknown;
    for (uint32_t row = 0; row < count; row++) {
        ((uint8_t *)out->values)[row] = decided[row] == deciding;
        unknown[row] &= decided[row] ^ 1;
    }
    return true;
}

static ALWAYS_INLINE void take_values(Vector out, Vector arm, size_t width, Mask passed,
                                      uint32_t count)
{
    size_t stride = arm.constant ? 0 : 1;
    Mask nulls = nulls_of(&arm);
    uint16_t rows[BATCH_ROWS];
    for (uint32_t i = 0, taken = rows_without(passed, count, rows); i < taken; i++) {
        size_t row = rows[i], from = row * stride;
        memcpy((char *)out.values + row * width, (const char *)arm.values + from * width, width);
        out.nulls[row] = nulls[from];
    }
}

/* Evaluates an arm of a CASE or COALESCE into the rows that are not `passed` over. */
static bool take_arm(Walk *self, const Expr *expr, Mask passed, Vector *out, Error *err)
{
    Vector arm;
    if (!walk(self, expr, passed, &arm, err))
        return false;
    if (arm.constant && vector_is_null(&arm, 0))
        return true;
    size_t width = type_width(out->type);
    if (width == sizeof(int64_t)) /* A constant width turns each memcpy into a move. */
        take_values(*out, arm, sizeof(int64_t), passed, self->count);
    else if (width == sizeof(Slice))
        take_values(*out, arm, sizeof(Slice), passed, self->count);
    else
        take_values(*out, arm, width, passed, self->count);
    return true;
}

static Vector unfilled(TypeId type, uint32_t count, Arena *arena)
{
    Vector vector = vector_create(type, count, arena);
    vector.nulls = memset(arena_alloc(arena, count), 1, count);
    return vector;
}

static bool walk_coalesce(Walk *self, const Expr *expr, Mask skipped, Vector *out, Error *err)
{
    uint8_t *done = mask_copy(skipped, self->count, self->arena);
    *out = unfilled(expr->type.id, self->count, self->arena);
    for (int i = 0; i < expr->arg_count; i++) {
        if (!take_arm(self, expr->args[i], i == 0 ? skipped : done, out, err))
            return false;
        Mask nulls = out->nulls;
        for (uint32_t row = 0, count = self->count; row < count; row++)
            done[row] |= nulls[row] ^ 1;
    }
    return true;
}

static bool walk_case(Walk *self, const Expr *expr, Mask skipped, Vector *out, Error *err)
{
    uint32_t count = self->count;
    uint8_t *done = mask_copy(skipped, count, self->arena);
    uint8_t *passed = arena_alloc(self->arena, count);
    *out = unfilled(expr->type.id, count, self->arena);
    for (int i = 0; i + 1 < expr->arg_count; i += 2) {
        Vector condition;
        if (!walk_flat(self, expr->args[i], i == 0 ? skipped : done, &condition, err))
            return false;
        const uint8_t *values = condition.values;
        Mask nulls = nulls_of(&condition);
        for (uint32_t row = 0; row < count; row++) {
            passed[row] = done[row] | nulls[row] | (values[row] == 0);
            done[row] |= passed[row] ^ 1;
        }
        if (!take_arm(self, expr->args[i + 1], passed, out, err))
            return false;
    }
    return expr->arg_count % 2 == 0 ||
           take_arm(self, expr->args[expr->arg_count - 1], done, out, err);
}

static bool compute(Walk *self, const Expr *expr, Mask skipped, Vector *out, Error *err)
{
    switch (expr->kind) {
    case EXPR_COLUMN:
        *out = self->columns[expr->index];
        return true;
    case EXPR_CONSTANT:
        *out = vector_constant(expr->type.id, &expr->value, self->arena);
        return true;
    case EXPR_PARAMETER:
        *out =
            vector_constant(expr->type.id, &self->evaluation->parameters[expr->index], self->arena);
        return true;
    case EXPR_CALL:
        return walk_call(self, expr, skipped, out, err);
    case EXPR_AND:
    case EXPR_OR:
        return walk_logic(self, expr, skipped, out, err);
    case EXPR_COALESCE:
        return walk_coalesce(self, expr, skipped, out, err);
    case EXPR_CASE:
        return walk_case(self, expr, skipped, out, err);
    default:
        UNREACHABLE();
    }
}

/* Adds the rows that this use needs and no earlier one did. */
static bool complete(Walk *self, size_t place, Mask skipped, Error *err)
{
    Known known = self->known.items[place];
    if (known.lacking == NULL)
        return true;
    uint32_t count = self->count;
    uint8_t *passed = mask_copy(skipped, count, self->arena);
    uint8_t *lacking = mask_copy(known.lacking, count, self->arena);
    for (uint32_t row = 0; row < count; row++) {
        passed[row] |= lacking[row] ^ 1;
        lacking[row] &= passed[row];
    }
    if (skips_all(passed, count))
        return true;

    Vector more, both = unfilled(known.expr->type.id, count, self->arena);
    if (!compute(self, known.expr, passed, &more, err))
        return false;
    take_values(both, known.result, type_width(both.type), known.lacking, count);
    take_values(both, more, type_width(both.type), passed, count);
    self->known.items[place] = (Known){known.expr, both, lacking};
    self->kept_count++;
    return true;
}

/* The planner makes equal subexpressions one node, which is computed once for each row that needs
 * it. That also gives a random operand one value where CASE or a function's body repeats it. */
static bool walk(Walk *self, const Expr *expr, Mask skipped, Vector *out, Error *err)
{
    if (skips_all(skipped, self->count)) {
        *out = vector_constant(expr->type.id, &(Value){.is_null = true}, self->arena);
        return true;
    }
    bool is_random = expr->function != NULL && (expr->function->flags & FUNCTION_RANDOM);
    if (expr->reuse == REUSE_NEVER && !is_random)
        return compute(self, expr, skipped, out, err);

    for (size_t i = 0; i < self->known.count; i++) {
        if (self->known.items[i].expr != expr)
            continue;
        bool ok = complete(self, i, skipped, err);
        *out = self->known.items[i].result;
        return ok;
    }
    if (!compute(self, expr, skipped, out, err))
        return false;
    bool is_whole = skipped == self->outermost;
    if (is_random ||
        (self->known.count < REMEMBERED_RESULTS && (is_whole || expr->reuse == REUSE_BY_ROW))) {
        Mask lacking = is_whole ? NULL : mask_copy(skipped, self->count, self->arena);
        list_push_in(self->arena, &self->known, ((Known){expr, *out, lacking}));
        self->kept_count++;
    }
    return true;
}

bool evaluate(Evaluation *evaluation, const Expr *const *exprs, int expr_count, const Batch *input,
              const uint8_t *skipped, Vector *out, Error *err)
{
    Walk self = {evaluation, evaluation->arena, input->columns, input->count, skipped};
    for (int i = 0; i < expr_count; i++)
        if (!walk_flat(&self, exprs[i], skipped, &out[i], err))
            return false;
    return true;
}

bool evaluate_scalar(Evaluation *evaluation, const Expr *expr, Value *out, Error *err)
{
    if (expr->kind == EXPR_CONSTANT) {
        *out = expr->value;
        return true;
    }
    Vector vector;
    if (!evaluate(evaluation, &expr, 1, &(Batch){.count = 1}, NULL, &vector, err))
        return false;
    *out = vector_get(&vector, 0);
    return true;
}

bool evaluate_values(Evaluation *evaluation, const PlanNode *values, int first, uint32_t count,
                     Batch *out, Error *err)
{
    Arena *arena = evaluation->arena;
    Vector *columns = ARENA_ARRAY(arena, Vector, values->column_count);
    for (int i = 0; i < values->column_count; i++)
        columns[i] = vector_create(values->columns[i].type.id, count, arena);
    size_t at = (size_t)first * (size_t)values->column_count;
    for (uint32_t row = 0; row < count; row++) {
        for (int i = 0; i < values->column_count; i++) {
            Value value;
            if (!evaluate_scalar(evaluation, values->values.cells[at++], &value, err))
                return false;
            vector_set(&columns[i], row, &value, count, arena);
        }
    }
    *out = (Batch){.count = count, .column_count = values->column_count, .columns = columns};
    return true;
}
