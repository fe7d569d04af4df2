/* Names each operator's state by what it holds: which rows, and its columns in order, each traced
 * back to the sources. Aliases and the shape of the projections in between play no part, nor do the
 * settings that can be changed while a query runs. Checkpoints store these names, so the hashing
 * must never change. */
#include "sql/node.h"

#include <inttypes.h>

typedef struct Meaning {
    Node *node;    /* The one to read in its place, which may be itself. */
    uint64_t rows; /* What they are rows of. */
    const uint64_t *columns;
    uint64_t whole;    /* Of the rows, the columns and the key. */
    uint64_t settings; /* What else must be equal for two nodes to do the same work. */
} Meaning;

typedef struct Tracer {
    Planner *planner;
    Meaning *meanings;     /* By Node.place. */
    const Meaning **slots; /* Those so far, hashed by `whole`. */
    size_t slot_count;
} Tracer;

static const char *const kind_names[] = {[PLAN_VALUES] = "values",
                                         [PLAN_SERIES] = "series",
                                         [PLAN_SCAN_TOPIC] = "topic",
                                         [PLAN_SCAN_VIEW] = "view",
                                         [PLAN_SCAN_SYSTEM] = "system",
                                         [PLAN_SCAN_REMOTE] = "remote",
                                         [PLAN_FILTER] = "filter",
                                         [PLAN_PROJECT] = "project",
                                         [PLAN_UNION] = "union",
                                         [PLAN_REPEAT] = "repeat",
                                         [PLAN_OUTPUT] = "output",
                                         [PLAN_REFUSE] = "refuse",
                                         [PLAN_UPSERT] = "upsert",
                                         [PLAN_AGGREGATE] = "aggregate",
                                         [PLAN_SORT] = "sort",
                                         [PLAN_JOIN] = "join",
                                         [PLAN_RANK] = "rank",
                                         [PLAN_OVER] = "over",
                                         [PLAN_SESSION] = "session",
                                         [PLAN_EXPIRE] = "expire",
                                         [PLAN_MATCH] = "match",
                                         [PLAN_NET] = "net",
                                         [PLAN_APPEND] = "append",
                                         [PLAN_WORKING] = "working",
                                         [PLAN_RECURSION] = "recursion",
                                         [PLAN_PROCESS] = "process",
                                         [PLAN_LINK] = "link"};

static uint64_t add_all(uint64_t meaning, const uint64_t *parts, int count)
{
    for (int i = 0; i < count; i++)
        meaning = meaning_add(meaning, parts[i]);
    return meaning;
}

static void keep_apart(Meaning *self)
{
    self->settings = meaning_add(self->settings, (uint64_t)self->node->place + 1);
}

/* The expression may be NULL. */
static uint64_t trace_expr(Meaning *self, const Expr *expr, const uint64_t *columns)
{
    if (expr == NULL)
        return 0;
    if (expr_facts(expr)->volatility & FUNCTION_RANDOM)
        keep_apart(self);
    return expr_meaning(expr, columns);
}

static void add_expr(Meaning *self, const Expr *expr, const uint64_t *columns)
{
    self->rows = meaning_add(self->rows, trace_expr(self, expr, columns));
}

/* For the columns from `first` on, which the node makes itself. */
static void trace_own_columns(const Meaning *self, uint64_t *columns, int first)
{
    const PlanNode *node = &self->node->plan;
    for (int i = first; i < node->column_count; i++)
        columns[i] =
            meaning_add_type(meaning_add(self->rows, (uint64_t)(i - first)), node->columns[i].type);
}

static void trace_scan(Meaning *self, const PlanNode *node, uint64_t *columns)
{
    const ScanPlan *scan = &node->scan;
    const SourceOptions *options = &scan->options;
    const Relation *relation = scan->relation;
    /* Those that are built in have no id. */
    uint64_t id =
        relation->schema != NULL ? (uint64_t)relation->id : meaning_add_text(0, relation->name);
    const uint64_t source[] = {id, options->start, (uint64_t)options->start_at, options->bounded,
                               (uint64_t)scan->time_column};
    const uint64_t settings[] = {(uint64_t)options->allowed_latency_us,
                                 (uint64_t)options->idle_timeout_us, options->idle_advance,
                                 options->on_error};
    self->rows = add_all(self->rows, source, LENGTH_OF(source));
    self->settings = add_all(0, settings, LENGTH_OF(settings));
    if (scan->lookup != NULL || scan->range != NULL || node->kind == PLAN_SCAN_REMOTE)
        keep_apart(self);
    for (int i = 0; i < node->column_count; i++)
        columns[i] = meaning_add_type(meaning_add(self->rows, (uint64_t)scan->columns[i]),
                                      node->columns[i].type);
}

static void trace_source(Meaning *self, const PlanNode *node, uint64_t *columns)
{
    if (node->kind == PLAN_SERIES) {
        add_expr(self, node->series.start, NULL);
        add_expr(self, node->series.stop, NULL);
        add_expr(self, node->series.step, NULL);
    } else if (node->kind == PLAN_VALUES) {
        self->rows = meaning_add(self->rows, (uint64_t)node->values.row_count);
        for (int i = 0; i < node->values.row_count * node->column_count; i++) {
            const ExprFacts *cell = expr_facts(node->values.cells[i]);
            self->rows = meaning_add(self->rows, cell->hash);
            if (cell->volatility & FUNCTION_RANDOM)
                keep_apart(self);
        }
    } else if (node->kind == PLAN_WORKING) {
        self->rows = meaning_add(self->rows, (uint64_t)node->recursion.number);
    } else {
        trace_scan(self, node, columns);
        return;
    }
    trace_own_columns(self, columns, 0);
}

static void trace_aggregate(Meaning *self, const AggregatePlan *aggregate, const uint64_t *input,
                            uint64_t *columns)
{
    self->rows = add_all(meaning_add(self->rows, aggregate->emit), input, aggregate->key_count);
    self->settings = meaning_add(self->settings, (uint64_t)aggregate->ttl_us);
    if (aggregate->slicing != SLICING_NONE)
        self->rows =
            meaning_add(meaning_add(self->rows, aggregate->slicing), (uint64_t)aggregate->slice_us);
    for (int i = 0; i < aggregate->key_count; i++)
        columns[i] = i < aggregate_plain_key_count(aggregate)
                         ? input[i]
                         : meaning_add(self->rows, (uint64_t)i);
    for (int i = 0; i < aggregate->call_count; i++)
        columns[aggregate->key_count + i] =
            aggregate_call_meaning(&aggregate->calls[i], self->rows, input);
}

static void trace_sort(Meaning *self, const SortPlan *sort, const uint64_t *input)
{
    for (int i = 0; i < sort->key_count; i++) {
        const SortKey *key = &sort->keys[i];
        const uint64_t parts[] = {input[key->column], key->descending, key->nulls_first};
        self->rows = add_all(self->rows, parts, LENGTH_OF(parts));
    }
    add_expr(self, sort->limit, NULL);
    add_expr(self, sort->offset, NULL);
}

static void trace_join(Planner *planner, Meaning *self, const Meaning *const inputs[2],
                       uint64_t *columns)
{
    const PlanNode *node = &self->node->plan;
    const JoinPlan *join = &node->join;
    const uint64_t parts[] = {join->kind, join->timing, join->emit, (uint64_t)join->lower_us,
                              (uint64_t)join->upper_us};
    self->rows = add_all(self->rows, parts, LENGTH_OF(parts));
    for (int i = 0; i < join->key_count; i++)
        self->rows = meaning_add(self->rows, join->nulls_match != NULL && join->nulls_match[i]);
    INVARIANT(inputs[1] != NULL);
    List(uint64_t) pair = {0};
    for (int side = 0; side < 2; side++) {
        const Meaning *input = inputs[side];
        for (int i = 0; i < input->node->plan.column_count; i++)
            list_push_in(planner->arena, &pair, meaning_add(input->columns[i], (uint64_t)side));
        self->rows = add_all(self->rows, input->columns, join->key_count);
        if (join->timing != JOIN_ORDINARY && join->time_columns[side] >= 0)
            self->rows = meaning_add(self->rows, input->columns[join->time_columns[side]]);
        self->settings = meaning_add(self->settings, (uint64_t)join->ttl_us[side]);
    }
    add_expr(self, join->condition, pair.items);
    for (int i = 0; i < node->column_count; i++) {
        bool is_mark = join->kind == JOIN_MARK && join->columns[i] == node->input->column_count;
        columns[i] = is_mark ? self->rows : pair.items[join->columns[i]];
    }
}

/* For a node that gives its input's columns, or only columns of its own, or the one and the other.
 */
static void trace_passing(Meaning *self, const uint64_t *input, uint64_t *columns)
{
    const PlanNode *node = &self->node->plan;
    if (node->kind == PLAN_FILTER)
        add_expr(self, node->predicate, input);
    else if (node->kind == PLAN_SORT)
        trace_sort(self, &node->sort, input);
    else if (node->kind == PLAN_NET)
        self->rows = meaning_add(self->rows, node->net_keeps_rows);
    bool shaped = node->kind == PLAN_REPEAT || (node->kind >= PLAN_RANK && node->kind < PLAN_NET);
    if (shaped)
        self->rows =
            add_all(meaning_add(self->rows, node->shape.meaning), input, node->shape.own_count);
    /* How long it keeps rows is not in its meaning. */
    if (node->kind == PLAN_EXPIRE || node->kind == PLAN_LINK)
        keep_apart(self);
    int passed = shaped && !node->shape.passes_input ? 0 : node->input->column_count;
    for (int i = 0; i < passed; i++)
        columns[i] = input[i];
    trace_own_columns(self, columns, passed);
}

static void trace_operator(Planner *planner, Meaning *self, const Meaning *const inputs[2],
                           uint64_t *columns)
{
    const PlanNode *node = &self->node->plan;
    const uint64_t *input = inputs[0]->columns;
    switch (node->kind) {
    case PLAN_PROJECT:
        self->rows = inputs[0]->rows;
        for (int i = 0; i < node->column_count; i++)
            columns[i] = trace_expr(self, node->projections[i], input);
        break;
    case PLAN_UNION:
        INVARIANT(inputs[1] != NULL);
        for (int i = 0; i < node->column_count; i++)
            columns[i] = meaning_add(input[i], inputs[1]->columns[i]);
        break;
    case PLAN_RECURSION:
        self->rows = meaning_add(self->rows, (uint64_t)node->recursion.number);
        trace_own_columns(self, columns, 0);
        break;
    case PLAN_OUTPUT:
    case PLAN_REFUSE:
        keep_apart(self);
        break;
    case PLAN_AGGREGATE:
        trace_aggregate(self, &node->aggregate, input, columns);
        break;
    case PLAN_JOIN:
        trace_join(planner, self, inputs, columns);
        break;
    default:
        trace_passing(self, input, columns);
    }
}

static uint64_t add_layout(uint64_t meaning, const Meaning *subject)
{
    const PlanNode *node = &subject->node->plan;
    meaning = add_all(meaning, subject->columns, node->column_count);
    meaning = meaning_add(meaning_add(meaning, node->append_only), node->keyed);
    for (int i = 0; i < node->key_count; i++)
        meaning = meaning_add(meaning, (uint64_t)node->key_columns[i]);
    return meaning;
}

static void trace(Tracer *tracer, Meaning *self)
{
    PlanNode *node = &self->node->plan;
    const PlanNode **links[] = {&node->input, &node->right};
    const Meaning *inputs[2] = {0};
    uint64_t kind = meaning_add_text(0, kind_names[node->kind]);
    self->rows = kind;
    for (int side = 0; side < 2 && *links[side] != NULL; side++) {
        inputs[side] = &tracer->meanings[((const Node *)*links[side])->place];
        *links[side] = &inputs[side]->node->plan;
        self->rows = meaning_add(self->rows, inputs[side]->rows);
        self->settings = meaning_add(self->settings, inputs[side]->settings);
    }
    uint64_t *columns = ARENA_ARRAY(tracer->planner->arena, uint64_t, node->column_count);
    self->columns = columns;
    if (inputs[0] == NULL)
        trace_source(self, node, columns);
    else
        trace_operator(tracer->planner, self, inputs, columns);

    /* An operator may store its inputs' rows, and by their keys. */
    self->whole = add_layout(meaning_add(self->rows, kind), self);
    for (int side = 0; side < 2 && inputs[side] != NULL; side++)
        self->whole = add_layout(self->whole, inputs[side]);
    for (int side = 0; side < 2 && node->kind == PLAN_JOIN; side++)
        self->whole = meaning_add(
            self->whole, (uint64_t)node->join.ttl_us[side]); /* Rows are kept by periods of it. */
    if (node->kind == PLAN_AGGREGATE && node->aggregate.ttl_us > 0)
        self->whole = meaning_add_text(self->whole, "deadlines");
}

static bool needs_name(PlanKind kind)
{
    return kind >= PLAN_UPSERT || kind == PLAN_VALUES || kind == PLAN_SERIES ||
           kind == PLAN_SCAN_VIEW;
}

/* An earlier node that does the same work takes this one's place. */
static void name_or_merge(Tracer *tracer, Meaning *self)
{
    size_t at = self->whole % tracer->slot_count;
    int namesakes = 0;
    for (; tracer->slots[at] != NULL; at = (at + 1) % tracer->slot_count) {
        const Meaning *earlier = tracer->slots[at];
        if (earlier->whole == self->whole && earlier->settings == self->settings) {
            self->node = earlier->node;
            return;
        }
        namesakes += earlier->whole == self->whole;
    }
    tracer->slots[at] = self;
    PlanNode *node = &self->node->plan;
    if (needs_name(node->kind))
        node->identity = arena_printf(tracer->planner->arena, "%s-%016" PRIx64,
                                      kind_names[node->kind], self->whole + (uint64_t)namesakes);
}

void node_name_state(Planner *planner, Node *root)
{
    Nodes nodes = node_list(planner, root);
    Tracer tracer = {planner, ARENA_ARRAY(planner->arena, Meaning, nodes.count),
                     ARENA_ARRAY(planner->arena, const Meaning *, nodes.count * 2),
                     nodes.count * 2};
    for (size_t i = 0; i < nodes.count; i++) {
        tracer.meanings[i].node = nodes.items[i];
        trace(&tracer, &tracer.meanings[i]);
        name_or_merge(&tracer, &tracer.meanings[i]);
    }
    node_list(planner, root);
}
