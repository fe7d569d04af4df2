/* sys.query_nodes and sys.query_edges. */
#include "commands/relations.h"
#include "commands/sys_queries.h"
#include "runtime/graph_report.h"

#include <math.h>

/* More digits than these would be noise. */
#define SIGNIFICANT_DIGITS 4

static void put_measure(Filling *filling, double number)
{
    if (!isfinite(number)) {
        put_null(filling);
        return;
    }
    double scale = number == 0 ? 1 : pow(10, MAX(SIGNIFICANT_DIGITS - ceil(log10(number)), 0));
    put_double(filling, round(number * scale) / scale);
}

static const char *label_of(Filling *filling, const QueryEntry *query, const NodeReport *node)
{
    return node->label ?: query_relation_name(filling, query, node->relation_id);
}

static const Column node_columns[] = {
    {"query_id", {TYPE_VARCHAR}},      {"query_name", {TYPE_VARCHAR}},
    {"node_id", {TYPE_INTEGER}},       {"kind", {TYPE_VARCHAR}},
    {"label", {TYPE_VARCHAR}},         {"detail", {TYPE_VARCHAR}},
    {"relation_name", {TYPE_VARCHAR}}, {"records_in", {TYPE_BIGINT}},
    {"records_out", {TYPE_BIGINT}},    {"state_bytes", {TYPE_BIGINT}},
    {"instances", {TYPE_INTEGER}},     {"needed_instances", {TYPE_INTEGER}},
    {"busy_share", {TYPE_DOUBLE}},     {"is_bottleneck", {TYPE_BOOLEAN}},
};

static bool fill_query_nodes(Filling *filling, const QueryEntry *query, Error *err UNUSED)
{
    GraphReport graph = runtime_query_graph(filling->task->runtime, query, filling->arena);
    list_each (node, &graph.nodes) {
        const Relation *relation = snapshot_relation_by_id(filling->snapshot, node->relation_id);
        put_text(filling, query->id);
        put_text(filling, query->name);
        put_integer(filling, node - graph.nodes.items + 1);
        put_text(filling, node->kind);
        put_text(filling, label_of(filling, query, node));
        put_text(filling, node->detail ?: relation == NULL ? NULL : relation_noun(relation));
        put_text(filling, node->relation_id == 0
                              ? NULL
                              : query_relation_name(filling, query, node->relation_id));
        put_integer(filling, node->records_in);
        put_integer(filling, node->records_out);
        put_integer(filling, node->state_bytes);
        put_integer(filling, node->instances);
        put_integer(filling, node->needed_instances);
        put_measure(filling, node->busy_share);
        put_boolean(filling, node->is_bottleneck);
    }
    return true;
}

static const Column edge_columns[] = {
    {"query_id", {TYPE_VARCHAR}},
    {"query_name", {TYPE_VARCHAR}},
    {"from_node", {TYPE_INTEGER}},
    {"to_node", {TYPE_INTEGER}},
    {"from_label", {TYPE_VARCHAR}},
    {"to_label", {TYPE_VARCHAR}},
    {"produce_rate", {TYPE_DOUBLE}},
    {"process_rate", {TYPE_DOUBLE}},
    {"throughput_ratio", {TYPE_DOUBLE}},
    {"queue_length", {TYPE_BIGINT}},
    {"average_queue_length", {TYPE_DOUBLE}},
    {"queue_ms", {TYPE_DOUBLE}},
    {"processing_ms", {TYPE_DOUBLE}},
    {"round_trip_ms", {TYPE_DOUBLE}},
    {"sent", {TYPE_BIGINT}},
    {"acknowledged", {TYPE_BIGINT}},
    {"dropped", {TYPE_BIGINT}},
    {"instances", {TYPE_INTEGER}},
    {"needed_instances", {TYPE_INTEGER}},
};

static bool fill_query_edges(Filling *filling, const QueryEntry *query, Error *err UNUSED)
{
    GraphReport graph = runtime_query_graph(filling->task->runtime, query, filling->arena);
    list_each (edge, &graph.edges) {
        const NodeReport *consumer = &list_at(&graph.nodes, edge->to);
        put_text(filling, query->id);
        put_text(filling, query->name);
        put_integer(filling, (int64_t)edge->from + 1);
        put_integer(filling, (int64_t)edge->to + 1);
        put_text(filling, label_of(filling, query, &graph.nodes.items[edge->from]));
        put_text(filling, label_of(filling, query, consumer));
        put_measure(filling, edge->produce_rate);
        put_measure(filling, edge->process_rate);
        put_measure(filling,
                    edge->produce_rate > 0 ? edge->process_rate / edge->produce_rate : NAN);
        put_integer(filling, edge->queue_length);
        put_measure(filling, edge->average_queue_length);
        put_measure(filling, edge->queue_ms);
        put_measure(filling, edge->processing_ms);
        put_measure(filling, edge->round_trip_ms);
        put_integer(filling, edge->sent);
        put_integer(filling, edge->acknowledged);
        put_integer(filling, edge->dropped);
        put_integer(filling, consumer->instances);
        put_integer(filling, consumer->needed_instances);
    }
    return true;
}

static bool fill_nodes(Filling *filling, Error *err)
{
    return queries_fill_each(filling, fill_query_nodes, err);
}

static bool fill_edges(Filling *filling, Error *err)
{
    return queries_fill_each(filling, fill_query_edges, err);
}

const SystemTable query_nodes_table = {SYSTEM_RELATION("query_nodes", node_columns), fill_nodes};
const SystemTable query_edges_table = {SYSTEM_RELATION("query_edges", edge_columns), fill_edges};
