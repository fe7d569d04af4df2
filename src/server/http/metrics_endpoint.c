/* GET /metrics, in Prometheus's text format. All that is said of queries comes from schema sys, so
 * a login sees just the queries that it could list. */
#include "config.h"
#include "server/http/endpoints.h"
#include "server/http/lookup.h"

#include <inttypes.h>

typedef struct Metric {
    const char *name;       /* Without the prefix. A counter's ends in "_total". */
    const char *expression; /* In SQL. A NULL gives no sample. */
    const char *help;
} Metric;

/* The metrics that one table gives. Each list ends with a zeroed entry. */
typedef struct Family {
    const char *labels; /* A select list. */
    const char *table;
    const Metric *metrics;
} Family;

#define SECONDS_SINCE(time) \
    "extract(epoch FROM now())::DOUBLE - extract(epoch FROM " time ")::DOUBLE"
#define QUERY_LABELS "q.name AS query, q.version::VARCHAR AS version"
#define LIVE "q.state <> 'TERMINATED'"

static const Metric query_metrics[] = {
    {"query_records_in_total", "records_in", "Records that the query has read."},
    {"query_records_out_total", "records_out", "Records that the query has written."},
    {"query_records_in_per_second", "records_in_per_second", "Records read in the last second."},
    {"query_records_out_per_second", "records_out_per_second",
     "Records written in the last second."},
    {"query_lag", "lag", "What the query has yet to read: records, or bytes of files."},
    {"query_watermark_delay_seconds", SECONDS_SINCE("watermark"),
     "How far the watermark is behind the clock."},
    {"query_state_bytes", "state_bytes", "The memory that the query's state takes."},
    {"query_checkpoints_total", "checkpoints", "Checkpoints that the query has committed."},
    {"query_checkpoint_duration_seconds", "checkpoint_ms / 1000", "How long the last one took."},
    {"query_checkpoint_age_seconds", SECONDS_SINCE("last_checkpoint"), "Time since the last one."},
    {"query_restarts_total", "restarts", "RESTART statements, and recoveries from faults."},
    {"query_late_records_total", "late", "Rows that came behind the watermark."},
    {"query_bad_records_total", "bad", "Records that could not be decoded or evaluated."},
    {0},
};

static const Metric state_metrics[] = {
    {"query_state", "(q.state = s.state)::INTEGER", "1 for the state that the query is in."},
    {0},
};

static const Metric node_metrics[] = {
    {"node_busy_ratio", "busy_share", "The part of its instances' time that the node was at work."},
    {"node_instances", "instances", "The workers or processes that run the node."},
    {"node_needed_instances", "needed_instances", "How many it would take to keep up."},
    {"node_queue_length", "e.queue_length", "Rows that wait for the node."},
    {0},
};

static const Family families[] = {
    {QUERY_LABELS, "sys.queries q WHERE " LIVE, query_metrics},
    {QUERY_LABELS ", s.state",
     "sys.queries q, (VALUES ('NEW'), ('RUNNING'), ('RESTARTING'), ('ERRORED'), ('STOPPED'), "
     "('COMPLETED')) s (state) WHERE " LIVE,
     state_metrics},
    {QUERY_LABELS ", n.node_id::VARCHAR AS node, n.kind",
     "sys.queries q JOIN sys.query_nodes n ON n.query_id = q.id JOIN (SELECT query_id, to_node, "
     "sum(queue_length)::BIGINT AS queue_length FROM sys.query_edges GROUP BY query_id, to_node) e "
     "ON e.query_id = q.id AND e.to_node = n.node_id",
     node_metrics},
};

static void put_heading(Buffer *out, const char *name, const char *help)
{
    const char *suffix = strrchr(name, '_');
    buffer_printf(out, "# HELP millrace_%s %s\n# TYPE millrace_%s %s\n", name, help, name,
                  suffix != NULL && strcmp(suffix, "_total") == 0 ? "counter" : "gauge");
}

static void put_label_value(const char *text, Buffer *out)
{
    for (; *text != '\0'; text++) {
        if (*text == '\\' || *text == '"' || *text == '\n')
            buffer_append_byte(out, '\\');
        buffer_append_byte(out, *text == '\n' ? (char)'n' : *text);
    }
}

/* A row's strings are its labels. */
static void put_sample(const Metric *metric, json_t *row, Buffer *out)
{
    const json_t *value = json_object_get(row, metric->name);
    if (!json_is_number(value))
        return;
    buffer_printf(out, "millrace_%s", metric->name);
    char separator = '{';
    const char *label;
    json_t *text;
    json_object_foreach(row, label, text)
    {
        if (!json_is_string(text))
            break;
        buffer_printf(out, "%c%s=\"", separator, label);
        put_label_value(json_string_value(text), out);
        buffer_append_byte(out, '"');
        separator = ',';
    }
    buffer_printf(out, "} %.15g\n", json_number_value(value));
}

static void put_server_metrics(const HttpServer *http, Buffer *out)
{
    const Clients *clients = http->clients;
    put_heading(out, "build_info", "1, with the server's version.");
    buffer_append_text(out, "millrace_build_info{version=\"" PACKAGE_VERSION "\"} 1\n");
    put_heading(out, "connections", "Open connections, by either protocol.");
    buffer_printf(out, "millrace_connections %d\n", clients->count);
    put_heading(out, "max_connections", "The limit on those.");
    buffer_printf(out, "millrace_max_connections %d\n", clients->config.max_connections);
    put_heading(out, "state_limit_bytes", "The limit on the state of all queries together.");
    buffer_printf(out, "millrace_state_limit_bytes %zu\n",
                  runtime_memory_limit(clients->services.runtime));
    put_heading(out, "http_answers_total", "HTTP requests that have been answered, by status.");
    for (int digit = HTTP_OK / 100; digit < STATUS_CLASS_COUNT; digit++)
        buffer_printf(out, "millrace_http_answers_total{status=\"%dxx\"} %" PRIu64 "\n", digit,
                      http->answer_counts[digit]);
}

static void answer(Request *request, json_t *results)
{
    Buffer *out = &request->output;
    put_server_metrics(request->http, out);
    for (size_t i = 0; i < LENGTH_OF(families); i++) {
        const json_t *rows = json_array_get(results, i);
        for (const Metric *metric = families[i].metrics; metric->name != NULL; metric++) {
            put_heading(out, metric->name, metric->help);
            for (size_t row = 0; row < json_array_size(rows); row++)
                put_sample(metric, json_array_get(rows, row), out);
        }
    }
    request_answer(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
}

bool handle_metrics(Request *request)
{
    Buffer sql = {0};
    for (size_t i = 0; i < LENGTH_OF(families); i++) {
        buffer_printf(&sql, "SELECT %s", families[i].labels);
        for (const Metric *metric = families[i].metrics; metric->name != NULL; metric++)
            buffer_printf(&sql, ", %s AS %s", metric->expression, metric->name);
        buffer_printf(&sql, " FROM %s;", families[i].table);
    }
    const char *text = arena_text(&request->arena, buffer_slice(&sql));
    buffer_deinit(&sql);
    return lookup_start(request, text, answer);
}
