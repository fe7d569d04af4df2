/* Refuses a query whose rows could come back to it. */
#include "commands/queries.h"

/* Rows flow from one place to another. A place is a topic's id, or a view's id negated. */
typedef struct Flow {
    int64_t from, to;
    bool followed;
} Flow;

typedef List(Flow) Flows;

static int64_t place_of(const Relation *relation)
{
    return relation->topic != NULL ? relation->topic->id : -relation->id;
}

static int compare_flows(const void *left_flow, const void *right_flow)
{
    int64_t left = ((const Flow *)left_flow)->from, right = ((const Flow *)right_flow)->from;
    return (left > right) - (left < right);
}

static void add_flow(Flows *flows, const Relation *source, const Relation *sink, Arena *arena)
{
    list_push_in(arena, flows, ((Flow){place_of(source), place_of(sink)}));
}

/* A query is taken to pass each of its sources to each of its sinks. */
static Flows flows_of_others(const CatalogSnapshot *snapshot, const QueryEntry *replaced,
                             Arena *arena)
{
    Flows flows = {0};
    list_each (at, &snapshot->queries) {
        const QueryEntry *query = *at;
        bool flows_on = query->state != QUERY_TERMINATED && !query->internal && query != replaced;
        for (int i = 0; flows_on && i < query->source_count; i++)
            for (int j = 0; j < query_sink_count(query); j++)
                add_flow(&flows, snapshot_relation_by_id(snapshot, query->source_ids[i]),
                         snapshot_relation_by_id(snapshot, query_sink_id(query, j)), arena);
    }
    return flows;
}

static void sort_flows(Flows *flows)
{
    if (flows->count > 0)
        qsort(flows->items, flows->count, sizeof(Flow), compare_flows);
}

static size_t first_flow_from(const Flows *flows, int64_t place)
{
    size_t low = 0, high = flows->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (flows->items[middle].from < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const Relation *find_scanned(const Scans *scans, int64_t place)
{
    list_each (scan, scans)
        if (place_of((*scan)->relation) == place)
            return (*scan)->relation;
    return NULL;
}

/* The source that rows written to the sink would come back to, by one flow or more; or NULL. */
static const Relation *follow(Flows *flows, const Relation *sink, const Scans *scans, Arena *arena)
{
    list_each (flow, flows)
        flow->followed = false;
    List(int64_t) reached = {0};
    list_push_in(arena, &reached, place_of(sink));
    while (reached.count > 0) {
        int64_t place = reached.items[--reached.count];
        for (size_t i = first_flow_from(flows, place);
             i < flows->count && flows->items[i].from == place && !flows->items[i].followed; i++) {
            const Relation *source = find_scanned(scans, flows->items[i].to);
            if (source != NULL)
                return source;
            flows->items[i].followed = true;
            list_push_in(arena, &reached, flows->items[i].to);
        }
    }
    return NULL;
}

static bool check_unreached(const Relation *sink, const Relation *source, Error *err)
{
    if (source == NULL)
        return true;
    error_set(err, SQLSTATE_INVALID_DEFINITION, "the query would form a cycle");
    return error_detail(err, "rows written to \"%s\" reach \"%s\", which the query reads",
                        sink->name, source->name);
}

/* The query would wait for itself to catch up before it read these. */
static const Relation *awaited_by(const PlanNode *node)
{
    if (node->kind == PLAN_SCAN_VIEW)
        return node->scan.relation;
    if (node->kind != PLAN_JOIN || node->join.timing != JOIN_TEMPORAL)
        return NULL;
    for (node = node->right; node->input != NULL;)
        node = node->input;
    return node->scan.relation;
}

static bool check_not_awaited(const PlanNodes *nodes, const Relation *sink, Error *err)
{
    list_each (node, nodes) {
        const Relation *awaited = awaited_by(*node);
        if (awaited == NULL || place_of(awaited) != place_of(sink))
            continue;
        error_set(err, SQLSTATE_NOT_SUPPORTED,
                  "looking up \"%s\" in the query that writes it is not supported", awaited->name);
        return error_hint(err, "write it in a query of its own");
    }
    return true;
}

/* One part may read what another writes, as long as no row can come back to where it was. */
static bool check_parts(const Plan *plan, Arena *arena, Error *err)
{
    Flows flows = {0};
    Scans *scans = ARENA_ARRAY(arena, Scans, plan->part_count);
    for (int i = 0; i < plan->part_count; i++) {
        scans[i] = plan_scans(plan->parts[i], arena);
        list_each (scan, &scans[i])
            add_flow(&flows, (*scan)->relation, plan->parts[i]->sink, arena);
    }
    sort_flows(&flows);
    PlanNodes nodes = plan_nodes(plan, arena);
    for (int i = 0; i < plan->part_count; i++) {
        const Relation *sink = plan->parts[i]->sink;
        if (!check_unreached(sink, follow(&flows, sink, &scans[i], arena), err) ||
            !check_not_awaited(&nodes, sink, err))
            return false;
    }
    return true;
}

bool query_check_no_cycle(Task *task, const QueryDraft *draft, Error *err)
{
    Arena *arena = &task->arena;
    const Plan *plan = draft->plan;
    Scans scans = plan_scans(plan, arena);
    Flows flows = flows_of_others(task->context.snapshot, draft->predecessor, arena);
    sort_flows(&flows);
    for (int i = 0; i < plan_output_count(plan); i++) {
        const Relation *sink = plan->part_count > 0 ? plan->parts[i]->sink : draft->sink;
        if (!check_unreached(sink, follow(&flows, sink, &scans, arena), err))
            return false;
    }
    return plan->part_count > 0
               ? check_parts(plan, arena, err)
               : check_unreached(draft->sink, find_scanned(&scans, place_of(draft->sink)), err);
}
