/* What leaves a node has its visible columns, then the name of its flow, and then the hidden
 * columns that follow a row, such as its event time. */
#include "sql/application/pipeline.h"

#include "catalog/access.h"
#include "sql/application/assembly.h"
#include "sql/application/flows.h"
#include "sql/coerce.h"
#include "sql/defaults.h"
#include "sql/process/process.h"
#include "sql/relational/logic.h"
#include "sql/statement.h"

typedef struct Outflow {
    Node *rows;
    FlowSet flows; /* Those that its rows may be in. */
} Outflow;

typedef struct Pipeline {
    Planner *planner;
    FlowGraph graph;
    Outflow *outflows; /* By FlowNode.place. */
} Pipeline;

static const Expr *flow_of(Planner *planner, const Node *rows)
{
    return node_column(planner, rows, rows->visible_count);
}

static const Expr *is_in(const Pipeline *self, const Node *rows, FlowSet flows)
{
    Planner *planner = self->planner;
    Exprs tests = {0};
    for (size_t i = 0; i < self->graph.names.count; i++) {
        const Expr *sides[] = {flow_of(planner, rows),
                               logic_text(planner, self->graph.names.items[i])};
        if (flows >> i & 1)
            list_push_in(planner->arena, &tests, coerce_call(planner, "=", sides, 2, NULL, 0));
    }
    return logic_connect(planner, EXPR_OR, &tests);
}

static Node *project_visible(Planner *planner, const Node *rows, const Outputs *outputs, int count)
{
    Node *node = node_project(planner, rows, outputs);
    node->visible_count = count;
    return node;
}

static int find_hidden(const Node *rows, Role role)
{
    for (int i = rows->visible_count; role != ROLE_NONE && i < rows->plan.column_count; i++)
        if (rows->roles[i] == role)
            return i;
    return -1;
}

static const Node *rows_before(const Pipeline *self, const FlowEdge *edge)
{
    return self->outflows[edge->from->place].rows;
}

/* Adds those that all of the node's inputs have, in the order of the first. */
static void carry_hidden(const Pipeline *self, const FlowNode *node, const Node *rows,
                         Outputs *outputs)
{
    const Node *first = rows_before(self, &list_at(&node->inputs, 0));
    for (int i = first->visible_count; i < first->plan.column_count; i++) {
        bool is_common = true;
        list_each (edge, &node->inputs)
            is_common = is_common && find_hidden(rows_before(self, edge), first->roles[i]) >= 0;
        if (is_common)
            outputs_add(self->planner, outputs,
                        node_column(self->planner, rows, find_hidden(rows, first->roles[i])),
                        first->plan.columns[i].name);
    }
}

static bool check_shares_column(Planner *planner, const FlowEdge *edge, const Node *rows,
                                const Relation *target)
{
    for (int i = 0; i < target->column_count; i++)
        if (columns_find(rows->plan.columns, rows->visible_count, target->columns[i].name) >= 0)
            return true;
    planner_fail(planner, edge->from->name.position, SQLSTATE_INVALID_DEFINITION,
                 "\"%s\" and \"%s\" have no column in common", edge->from->name.name, target->name);
    return error_hint(planner->err, "the nodes of a flow are matched by their columns' names");
}

/* The rows that take the edge, in the target's columns. After their flow comes their origin. */
static Node *take_edge(const Pipeline *self, const FlowNode *node, const FlowEdge *edge,
                       const Relation *target)
{
    Planner *planner = self->planner;
    Outflow before = self->outflows[edge->from->place];
    Node *rows = (before.flows & ~edge->flows) == 0
                     ? before.rows
                     : node_filter(planner, before.rows, is_in(self, before.rows, edge->flows));
    if (!check_shares_column(planner, edge, rows, target))
        return NULL;
    Outputs outputs = {0};
    for (int i = 0; i < target->column_count; i++) {
        const Column *column = &target->columns[i];
        int found = columns_find(rows->plan.columns, rows->visible_count, column->name);
        const Expr *value = found < 0 ? default_bind(planner, target, i, node->name.position)
                                      : coerce_to_column(planner, node_column(planner, rows, found),
                                                         column, node->name.position);
        if (value == NULL) {
            error_prefix(planner->err, "%s >> %s", edge->from->name.name, node->name.name);
            return NULL;
        }
        outputs_add(planner, &outputs, value, column->name);
    }
    outputs_add(planner, &outputs, flow_of(planner, rows), FLOW_FIELD);
    outputs_add(planner, &outputs, logic_text(planner, edge->from->name.name), ORIGIN_FIELD);
    carry_hidden(self, node, rows, &outputs);
    return project_visible(planner, rows, &outputs, target->column_count);
}

static bool gather(const Pipeline *self, const FlowNode *node, const Relation *target, Outflow *out)
{
    Nodes arms = {0};
    *out = (Outflow){0};
    list_each (edge, &node->inputs) {
        Node *arm = take_edge(self, node, edge, target);
        if (arm == NULL)
            return false;
        list_push_in(self->planner->arena, &arms, arm);
        out->flows |= edge->flows & self->outflows[edge->from->place].flows;
    }
    out->rows = node_union(self->planner, arms.items, arms.count);
    return true;
}

/* A source's rows start in the default flow, or else in the only one that leaves it. */
static bool plan_source(const Pipeline *self, const FlowNode *node, Outflow *out)
{
    Planner *planner = self->planner;
    FlowSet preferred = (FlowSet)1 << self->graph.default_flow;
    out->flows = node->leaving & preferred ? preferred : node->leaving;
    if (__builtin_popcountll(out->flows) > 1)
        return planner_fail(planner, node->name.position, SQLSTATE_INVALID_DEFINITION,
                            "several flows start at \"%s\", and none of them is the default",
                            node->name.name);
    Scope scope;
    From *from = ARENA_NEW(planner->arena, From);
    *from = (From){FROM_RELATION, node->name};
    if (!from_plan(planner, from, NULL, &scope))
        return false;
    const Node *rows = scope.node;
    if (!rows->plan.append_only)
        return planner_fail(planner, node->name.position, SQLSTATE_INVALID_DEFINITION,
                            "a flow cannot start at \"%s\", whose rows can be updated or deleted",
                            node->name.name);
    Outputs outputs = node_outputs(planner, rows, rows->visible_count);
    const char *flow = self->graph.names.items[__builtin_ctzll(out->flows)];
    outputs_add(planner, &outputs, logic_text(planner, flow), FLOW_FIELD);
    for (int i = rows->visible_count; i < rows->plan.column_count; i++)
        outputs_add(planner, &outputs, node_column(planner, rows, i), rows->plan.columns[i].name);
    out->rows = project_visible(planner, rows, &outputs, rows->visible_count);
    return true;
}

static bool plan_sink(const Pipeline *self, const FlowNode *node, Outflow *out)
{
    Planner *planner = self->planner;
    const Relation *sink = node->relation;
    if (sink->schema == NULL || sink->topic == NULL || sink->hidden_count > 0)
        return planner_fail(
            planner, node->name.position, SQLSTATE_WRONG_OBJECT,
            "a flow cannot write to \"%s\", which is not a stream, a changelog or a "
            "table with a primary key",
            sink->name);
    /* Before any error, or EXPLAIN, can tell of its columns. */
    const Actor *actor = planner->context->actor;
    if (actor != NULL && !actor_require(actor, PRIVILEGE_INSERT,
                                        securable_of(SECURABLE_RELATION, sink), planner->err))
        return false;
    Destination destination = {sink};
    int time_column;
    if (!gather(self, node, sink, out) ||
        !resolve_columns(sink, &(Names){0}, planner->arena, &destination.columns,
                         &destination.count, planner->err) ||
        !sink_named_time_column(sink, &sink->properties, &time_column, planner->err))
        return false;
    const Plan *part = sink_finish_topic(planner, out->rows, &destination, time_column, false);
    if (part != NULL)
        assembly_add_part(planner, part, sink);
    return part != NULL;
}

/* A processor is sent the columns of all its inputs, with NULL for those that a row's lacks. */
static bool unite_columns(const Pipeline *self, const FlowNode *node, Relation *out)
{
    List(Column) columns = {0};
    list_each (edge, &node->inputs) {
        const Node *rows = rows_before(self, edge);
        for (int i = 0; i < rows->visible_count; i++) {
            const Column *column = &rows->plan.columns[i];
            size_t at = 0;
            while (at < columns.count && strcmp(columns.items[at].name, column->name) != 0)
                at++;
            if (at == columns.count)
                list_push_in(self->planner->arena, &columns,
                             ((Column){column->name, {column->type.id}}));
            if (columns.items[at].type.id != column->type.id)
                return planner_fail(self->planner, node->name.position, SQLSTATE_DATATYPE_MISMATCH,
                                    "the inputs of \"%s\" differ in the type of column \"%s\"",
                                    node->name.name, column->name);
        }
    }
    *out = (Relation){
        .name = node->name.name, .columns = columns.items, .column_count = (int)columns.count};
    return columns.count <= MAX_COLUMNS ||
           planner_fail(self->planner, node->name.position, SQLSTATE_TOO_MANY_COLUMNS,
                        "the inputs of \"%s\" have more than %d columns", node->name.name,
                        MAX_COLUMNS);
}

/* A program may name any flow, and a row in one that leads nowhere must not just vanish. */
static void refuse_strays(const Pipeline *self, const FlowNode *node, Node *rows)
{
    Planner *planner = self->planner;
    const Expr *goes_on = is_in(self, rows, node->leaving);
    const Node *strays = node_filter(planner, rows, logic_not(planner, goes_on));
    const Expr *words[] = {
        logic_text(planner, arena_printf(planner->arena, "no edge leaves \"%s\" in flow \"",
                                         node->name.name)),
        flow_of(planner, strays),
        logic_text(planner, "\""),
    };
    assembly_add_refusal(planner, strays,
                         coerce_call(planner, "concat", words, LENGTH_OF(words), NULL, 0),
                         "Refuse rows whose flow ends here");
}

static bool plan_processor(const Pipeline *self, const FlowNode *node, Outflow *out)
{
    Planner *planner = self->planner;
    if (node->inputs.count == 0 || node->leaving == 0) {
        planner_fail(planner, node->name.position, SQLSTATE_INVALID_DEFINITION,
                     "no edge %s processor \"%s\"", node->leaving == 0 ? "leaves" : "leads to",
                     node->name.name);
        return error_hint(
            planner->err,
            "flows begin and end in streams; one in a BLACKHOLE store discards its rows");
    }
    Relation sent;
    if (!unite_columns(self, node, &sent) || !gather(self, node, &sent, out))
        return false;
    ProcessCall call = {node->processor, node_column(planner, out->rows, sent.column_count + 1),
                        flow_of(planner, out->rows), node->name.position};
    *out = (Outflow){process_plan(planner, out->rows, &call), ~(FlowSet)0};
    if (out->rows == NULL)
        return false;
    out->rows->shared = true;
    refuse_strays(self, node, out->rows);
    return true;
}

static bool plan_node(const Pipeline *self, const FlowNode *node, Outflow *out)
{
    if (node->processor != NULL)
        return plan_processor(self, node, out);
    return node->inputs.count == 0 ? plan_source(self, node, out) : plan_sink(self, node, out);
}

const Plan *plan_pipeline(const PlanContext *outer, const Statement *pipeline, Error *err)
{
    PlanContext context = *outer;
    context.assembly = &(Assembly){0};
    context.query_properties = outer->query_properties ?: &pipeline->properties;
    Planner planner;
    Pipeline self = {&planner};
    if (!assembly_begin_planner(&planner, &context, pipeline->position, err) ||
        !flow_graph_read(&context, pipeline, &self.graph, err))
        return NULL;
    self.outflows = ARENA_ARRAY(context.arena, Outflow, self.graph.nodes.count);
    list_each (node, &self.graph.nodes) {
        Outflow *out = &self.outflows[(*node)->place];
        if (!plan_node(&self, *node, out))
            return NULL;
        out->rows->shared = true;
    }
    return assembly_finish(&planner);
}
