/* The nodes and edges of a query's graph: its sources, its operators and its sinks. */
#include "runtime/graph.h"
#include "runtime/outlet.h"
#include "sql/planner.h"

#include <math.h>

#define NO_NODE SIZE_MAX

static const char *kind_of(const Gauge *gauge)
{
    static const char *const kinds[] = {
        [PLAN_VALUES] = "values",  [PLAN_SERIES] = "series",       [PLAN_SCAN_TOPIC] = "scan",
        [PLAN_SCAN_VIEW] = "scan", [PLAN_SCAN_REMOTE] = "scan",    [PLAN_WORKING] = "recursion",
        [PLAN_FILTER] = "filter",  [PLAN_PROJECT] = "project",     [PLAN_UNION] = "union",
        [PLAN_REPEAT] = "repeat",  [PLAN_UPSERT] = "upsert",       [PLAN_AGGREGATE] = "aggregate",
        [PLAN_SORT] = "sort",      [PLAN_JOIN] = "join",           [PLAN_RANK] = "rank",
        [PLAN_OVER] = "over",      [PLAN_SESSION] = "session",     [PLAN_EXPIRE] = "expire",
        [PLAN_MATCH] = "match",    [PLAN_PROCESS] = "processor",   [PLAN_NET] = "net",
        [PLAN_APPEND] = "append",  [PLAN_RECURSION] = "recursion", [PLAN_REFUSE] = "refuse",
        [PLAN_LINK] = "link",
    };
    if (gauge->is_mirror)
        return "mirror";
    return (gauge->node->kind < LENGTH_OF(kinds) ? kinds[gauge->node->kind] : NULL) ?: "operator";
}

static size_t add_node(Graph *graph, const Gauge *gauge, NodeReport node)
{
    list_push_in(&graph->arena, &graph->gauges, gauge);
    list_push_in(&graph->arena, &graph->report.nodes, node);
    return graph->gauges.count - 1;
}

static size_t find_relation(const Graph *graph, const char *kind, int64_t relation_id)
{
    const NodeReport *nodes = graph->report.nodes.items;
    for (size_t i = 0; i < graph->report.nodes.count; i++)
        if (nodes[i].relation_id == relation_id && strcmp(nodes[i].kind, kind) == 0)
            return i;
    return NO_NODE;
}

static size_t include_relation(Graph *graph, const char *kind, int64_t relation_id)
{
    size_t node = find_relation(graph, kind, relation_id);
    return node != NO_NODE ? node
                           : add_node(graph, NULL, (NodeReport){kind, .relation_id = relation_id});
}

static void add_edge(Graph *graph, Edge edge)
{
    list_push_in(&graph->arena, &graph->edges, edge);
    EdgeReport report = {edge.from, edge.to, .queue_ms = NAN, .round_trip_ms = NAN,
                         .processing_ms = NAN};
    list_push_in(&graph->arena, &graph->report.edges, report);
}

static const Input *input_of(const Query *query, const PlanNode *scan)
{
    list_each (input, &query->inputs)
        if (input->scan == scan)
            return input;
    return NULL;
}

static size_t add_operator(Graph *graph, const Query *query, const Gauge *gauge,
                           const size_t *nodes)
{
    const PlanNode *plan = gauge->node;
    NodeReport report = {kind_of(gauge)};
    report.detail = gauge->is_mirror ? "Keep a copy" : plan_explain_node(plan, &graph->arena);
    report.label = plan_node_title(plan, &graph->arena);
    size_t source = NO_NODE;
    if (strcmp(report.kind, "scan") == 0) {
        report.relation_id = plan->scan.relation->id;
        source = include_relation(graph, "source", report.relation_id);
    }
    size_t node = add_node(graph, gauge, report);
    if (source != NO_NODE)
        add_edge(graph,
                 (Edge){EDGE_FROM_SOURCE, source, node, gauge, .input = input_of(query, plan)});
    for (int side = 0; side < 2; side++)
        if (gauge->sources[side] >= 0)
            add_edge(graph, (Edge){EDGE_INNER, nodes[gauge->sources[side]], node, gauge, side});
    return node;
}

static bool is_output(const Gauge *gauge)
{
    return gauge->node == NULL || gauge->node->kind == PLAN_OUTPUT;
}

/* Whether it comes after an output or a refusal, which pass on no rows. */
static bool follows_end(const Meter *meter, const Gauge *gauge, const size_t *nodes)
{
    int source = gauge->sources[0];
    return source >= 0 &&
           (nodes[source] == NO_NODE || meter->gauges[source].node->kind == PLAN_REFUSE);
}

static void add_sink(Graph *graph, const Query *query, const QueryEntry *entry, const Gauge *gauge,
                     size_t from)
{
    int part = gauge->node == NULL ? 0 : gauge->node->part;
    const Relation *sink = plan_output(query->plan, part)->sink;
    size_t node = include_relation(graph, "sink", sink != NULL ? sink->id : entry->sink_id);
    add_edge(graph,
             (Edge){EDGE_TO_SINK, from, node, gauge,
                    .is_committed = query->outlets != NULL && query->outlets[part].outbox != NULL});
}

static void publish(Query *query, Graph *graph)
{
    pthread_mutex_lock(&query->runtime->status_lock);
    query->graph = graph;
    pthread_mutex_unlock(&query->runtime->status_lock);
}

void query_build_graph(Query *query, const QueryEntry *entry)
{
    Graph *graph = NEW(Graph);
    const Meter *meter = graph->meter = meter_attach(query->job->flow, &graph->arena);
    /* What only joins a plan's outputs into one root carries no rows, and gets no node. */
    size_t *nodes = ARENA_ARRAY(&graph->arena, size_t, meter->count);
    for (size_t i = 0; i < meter->count; i++) {
        const Gauge *gauge = &meter->gauges[i];
        bool is_hidden = is_output(gauge) || follows_end(meter, gauge, nodes);
        nodes[i] = is_hidden ? NO_NODE : add_operator(graph, query, gauge, nodes);
    }
    for (const Gauge *gauge = meter->gauges; gauge < meter->gauges + meter->count; gauge++)
        if (is_output(gauge) && nodes[gauge->sources[0]] != NO_NODE)
            add_sink(graph, query, entry, gauge, nodes[gauge->sources[0]]);
    graph->busy_ns_at_tick = ARENA_ARRAY(&graph->arena, double, graph->gauges.count);
    graph->tick_us = clock_steady_us();
    graph->sampled_progress = UINT64_MAX;
    publish(query, graph);
}

void query_drop_graph(Query *query)
{
    Graph *graph = query->graph;
    if (graph == NULL)
        return;
    publish(query, NULL);
    arena_deinit(&graph->arena);
    free(graph);
}

static void copy_report(const GraphReport *report, Arena *arena, GraphReport *out)
{
    list_each (node, &report->nodes) {
        NodeReport copy = *node;
        copy.label = arena_strdup(arena, node->label);
        copy.detail = arena_strdup(arena, node->detail);
        list_push_in(arena, &out->nodes, copy);
    }
    list_each (edge, &report->edges)
        list_push_in(arena, &out->edges, *edge);
}

GraphReport runtime_query_graph(Runtime *runtime, const QueryEntry *entry, Arena *arena)
{
    GraphReport report = {0};
    pthread_mutex_lock(&runtime->status_lock);
    list_each (query, &runtime->queries)
        if ((*query)->graph != NULL && strcmp((*query)->id, entry->id) == 0)
            copy_report(&(*query)->graph->report, arena, &report);
    pthread_mutex_unlock(&runtime->status_lock);
    return report;
}
