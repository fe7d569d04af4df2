/* The statistics of a query's graph. Times in a queue follow from its Level, by Little's law. */
#include "runtime/graph.h"

#include <math.h>

#define NS_PER_MS 1e6
#define NS_PER_SECOND 1e9
/* A queue is a backlog if it has lasted from one tick to the next, and holds this much work. */
#define BACKLOG_SECONDS 0.5
/* A new query, or a long step, brings two ticks close together, and rates over that would be wild.
 */
#define SHORTEST_PERIOD_US (500 * US_PER_MS)

static void level_set(Level *level, int64_t length, int64_t now_us)
{
    level->row_ns += (double)level->length * (double)(now_us - level->since_us) * NS_PER_US;
    level->length = length;
    level->since_us = now_us;
}

static int64_t total_position(const Source *source)
{
    int64_t position = 0;
    list_each (partition, &source->partitions)
        position += partition->position;
    return position;
}

/* A file's positions are bytes, so its rows are reckoned by the size of those read so far. */
static int64_t unread_rows(Edge *edge)
{
    const Source *source = edge->input == NULL ? NULL : edge->input->source;
    if (source == NULL || source->topic == NULL)
        return 0;
    int64_t lag = source_lag(source);
    if (lag == 0 || !source->topic->topic->store->class->holds_files)
        return lag;
    if (edge->first_rows == 0) {
        edge->first_rows = edge->gauge->inputs[0].rows;
        edge->first_position = total_position(source);
    }
    double rows = (double)(edge->gauge->inputs[0].rows - edge->first_rows);
    double bytes = (double)(total_position(source) - edge->first_position);
    return rows > 0 && bytes > 0 ? (int64_t)ceil((double)lag * rows / bytes) : 1;
}

static void catch_up(const Query *query)
{
    Graph *graph = query->graph;
    int64_t now_us = graph->now_us = clock_steady_us();
    if (query->job->flow != NULL)
        meter_read_rows(query->job->flow);
    list_each (edge, &graph->edges) {
        if (edge->kind == EDGE_FROM_SOURCE) {
            level_set(&edge->waiting, unread_rows(edge), now_us);
        } else if (edge->gauge->has_load) {
            level_set(&edge->waiting, edge->gauge->load.queue_length, now_us);
        } else if (edge->is_committed) {
            int64_t written = edge->gauge->inputs[0].rows - edge->gauge->inputs[0].dropped;
            level_set(&edge->waiting, edge->waiting.length + written - edge->rows_seen, now_us);
            level_set(&edge->under_way, edge->under_way.length, now_us);
            level_set(&edge->sink_at_work, edge->under_way.length > 0, now_us);
            edge->rows_seen = written;
        }
    }
}

static int64_t queue_length(const Edge *edge)
{
    return edge->waiting.length + edge->under_way.length;
}

static bool leads_to_view(const Query *query, const Edge *edge)
{
    return edge->kind == EDGE_TO_SINK && query->job->setup.flow.result_is_sink;
}

static EdgeTotals totals_of(const Query *query, const Edge *edge)
{
    const Gauge *gauge = edge->gauge;
    if (gauge->has_load) {
        const OperatorLoad *load = &gauge->load;
        return (EdgeTotals){load->sent,
                            load->acknowledged,
                            load->dropped,
                            (double)load->queue_us * NS_PER_US,
                            (double)(load->queue_us + load->round_trip_us) * NS_PER_US,
                            edge->waiting.row_ns};
    }
    if (leads_to_view(query, edge)) {
        int64_t changes = query->graph->has_stepped
                              ? query->facts.counters.records_out - query->graph->first_records_out
                              : 0;
        return (EdgeTotals){changes, changes};
    }
    const InputTotals *input = &gauge->inputs[edge->side];
    /* An operator may set aside rows that it has made, and so more than it was given. */
    int64_t dropped = MIN(input->dropped, input->rows);
    int64_t sent = input->rows + (edge->kind == EDGE_FROM_SOURCE ? edge->waiting.length : 0);
    double queue_ns = input->queue_ns + edge->waiting.row_ns + edge->under_way.row_ns;
    return (EdgeTotals){sent,
                        sent - dropped - queue_length(edge),
                        dropped,
                        queue_ns,
                        input->round_trip_ns + edge->waiting.row_ns + edge->under_way.row_ns,
                        queue_ns};
}

static void report_node_totals(const Query *query, size_t index)
{
    NodeReport *node = &query->graph->report.nodes.items[index];
    const Gauge *gauge = query->graph->gauges.items[index];
    node->records_in = 0;
    node->records_out = gauge == NULL ? 0 : gauge->rows_out;
    node->state_bytes = gauge == NULL || query->job->finished ? 0 : (int64_t)gauge->state_size;
}

static void report_totals(const Query *query)
{
    Graph *graph = query->graph;
    NodeReport *nodes = graph->report.nodes.items;
    for (size_t i = 0; i < graph->report.nodes.count; i++)
        report_node_totals(query, i);
    for (size_t i = 0; i < graph->edges.count; i++) {
        const Edge *edge = &graph->edges.items[i];
        EdgeReport *report = &graph->report.edges.items[i];
        EdgeTotals totals = totals_of(query, edge);
        report->sent = totals.sent;
        report->acknowledged = totals.acknowledged;
        report->dropped = totals.dropped;
        report->queue_length = queue_length(edge);
        nodes[edge->to].records_in += totals.acknowledged + totals.dropped;
        if (edge->kind != EDGE_INNER)
            nodes[edge->from].records_out = totals.sent;
        if (leads_to_view(query, edge))
            nodes[edge->to].state_bytes = (int64_t)view_size(query->job->setup.flow.result);
    }
}

static void sample(const Query *query)
{
    Graph *graph = query->graph;
    if (graph->sampled_progress != query->progress && query->job->flow != NULL)
        meter_read_state(query->job->flow);
    graph->sampled_progress = query->progress;
}

void graph_note_step(Query *query)
{
    Graph *graph = query->graph;
    if (graph == NULL)
        return;
    if (!graph->has_stepped) /* Only now have its counters surely been restored. */
        graph->first_records_out = query->facts.counters.records_out;
    graph->has_stepped = true;
    meter_keep_step(graph->meter, query->job->yield.busy_us);
    if (graph->meter->weight == 0)
        return;
    graph->lane_count = MAX(graph->lane_count, graph->meter->lane_count);
    catch_up(query);
}

void graph_note_commit(Query *query)
{
    if (query->graph == NULL)
        return;
    catch_up(query);
    list_each (edge, &query->graph->edges) {
        if (edge->is_committed) {
            edge->under_way.length += edge->waiting.length;
            edge->sink_at_work.length = edge->under_way.length > 0;
            edge->waiting.length = 0;
        }
    }
}

void graph_note_delivery(Query *query)
{
    if (query->graph == NULL)
        return;
    catch_up(query);
    list_each (edge, &query->graph->edges)
        edge->under_way.length = edge->sink_at_work.length = 0;
    sample(query);
    pthread_mutex_lock(&query->runtime->status_lock);
    report_totals(query);
    pthread_mutex_unlock(&query->runtime->status_lock);
}

/* What a node has done since the last tick. */
typedef struct Work {
    double busy_ns, rows;
} Work;

static double finished_since_tick(const Edge *edge, EdgeTotals now)
{
    return (double)(now.acknowledged + now.dropped - edge->at_tick.acknowledged -
                    edge->at_tick.dropped);
}

static Work *measure_work(const Query *query)
{
    Graph *graph = query->graph;
    Work *work = NEW_ARRAY(Work, graph->gauges.count);
    list_each (edge, &graph->edges) {
        work[edge->to].rows += finished_since_tick(edge, totals_of(query, edge));
        if (edge->kind == EDGE_TO_SINK)
            work[edge->to].busy_ns += (double)edge->gauge->busy_ns + edge->sink_at_work.row_ns;
    }
    for (size_t i = 0; i < graph->gauges.count; i++) {
        const Gauge *gauge = graph->gauges.items[i];
        double total_ns = gauge == NULL     ? work[i].busy_ns
                          : gauge->has_load ? (double)gauge->load.processing_us * NS_PER_US
                                            : (double)gauge->busy_ns;
        work[i].busy_ns = total_ns - graph->busy_ns_at_tick[i];
        graph->busy_ns_at_tick[i] = total_ns;
    }
    return work;
}

static double ms_per_row(double ns, double rows)
{
    return rows > 0 ? MAX(ns, 0) / rows / NS_PER_MS : NAN;
}

/* Returns whether it has a backlog. */
static bool report_edge(Edge *edge, EdgeTotals now, Work work, double elapsed_ns, EdgeReport *out)
{
    const EdgeTotals *then = &edge->at_tick;
    double finished = finished_since_tick(edge, now);
    out->produce_rate = (double)MAX(now.sent - then->sent, 0) * NS_PER_SECOND / elapsed_ns;
    out->process_rate = MAX(finished, 0) * NS_PER_SECOND / elapsed_ns;
    out->average_queue_length = MAX(now.length_ns - then->length_ns, 0) / elapsed_ns;
    out->queue_ms = ms_per_row(now.queue_ns - then->queue_ns, finished);
    out->processing_ms = finished > 0 ? ms_per_row(work.busy_ns, work.rows) : NAN;
    out->round_trip_ms = ms_per_row(now.round_trip_ns - then->round_trip_ns, finished) +
                         (edge->kind == EDGE_FROM_SOURCE ? out->processing_ms : 0);
    bool has_backlog =
        edge->queued_at_tick > 0 && (double)out->queue_length > out->process_rate * BACKLOG_SECONDS;
    edge->at_tick = now;
    edge->queued_at_tick = out->queue_length;
    return has_backlog;
}

/* How many times as fast it would have to be, to take rows as fast as its sources get them. */
static double shortfall(const Graph *graph)
{
    double produced = 0, processed = 0;
    for (size_t i = 0; i < graph->edges.count; i++) {
        if (graph->edges.items[i].kind == EDGE_FROM_SOURCE) {
            produced += graph->report.edges.items[i].produce_rate;
            processed += graph->report.edges.items[i].process_rate;
        }
    }
    return processed > 0 ? MAX(produced / processed, 1) : 1;
}

static void report_nodes(const Query *query, const Work *work, double elapsed_ns, bool has_backlog)
{
    const Graph *graph = query->graph;
    bool runs = query_state_is_active(query->state);
    double demand = shortfall(graph);
    NodeReport *busiest = NULL;
    for (size_t i = 0; i < graph->gauges.count; i++) {
        NodeReport *node = &graph->report.nodes.items[i];
        const Gauge *gauge = graph->gauges.items[i];
        double at_work = work[i].busy_ns / elapsed_ns;
        if (gauge != NULL && gauge->has_load) {
            node->instances = query->job->finished ? 0 : gauge->load.instances;
            node->needed_instances = query->job->finished ? 0 : gauge->load.needed_instances;
        } else {
            node->instances = !runs ? 0 : gauge == NULL ? 1 : MAX(graph->lane_count, 1);
            at_work = gauge == NULL ? MIN(at_work, 1) : at_work;
            node->needed_instances = (int)MIN(ceil(at_work * demand), INT32_MAX);
        }
        node->busy_share = MIN(at_work / MAX(node->instances, 1), 1);
        node->is_bottleneck = false;
        if (node->busy_share > (busiest == NULL ? 0 : busiest->busy_share))
            busiest = node;
    }
    if (runs && has_backlog && busiest != NULL)
        busiest->is_bottleneck = true;
}

void graph_tick(Query *query)
{
    Graph *graph = query->graph;
    if (graph == NULL)
        return;
    catch_up(query);
    if (graph->now_us - graph->tick_us < SHORTEST_PERIOD_US)
        return;
    double elapsed_ns = (double)(graph->now_us - graph->tick_us) * NS_PER_US;
    sample(query);
    Work *work = measure_work(query);

    pthread_mutex_lock(&query->runtime->status_lock);
    report_totals(query);
    bool has_backlog = false;
    for (size_t i = 0; i < graph->edges.count; i++) {
        Edge *edge = &graph->edges.items[i];
        has_backlog |= report_edge(edge, totals_of(query, edge), work[edge->to], elapsed_ns,
                                   &graph->report.edges.items[i]);
    }
    report_nodes(query, work, elapsed_ns, has_backlog);
    pthread_mutex_unlock(&query->runtime->status_lock);

    free(work);
    graph->tick_us = graph->now_us;
    graph->lane_count = 0;
    meter_pace(graph->meter);
}
