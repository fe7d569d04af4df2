/* Scans of relations, with all their columns; pruning comes later. */
#include "sql/event_properties.h"
#include "sql/expansion.h"
#include "sql/keys.h"
#include "sql/relational/remote_table.h"
#include "sql/statement.h"
#include "sql/time/time.h"
#include "sql/tracing.h"
#include "sql/unsupported.h"
#include "types/nested.h"

/* A persistent query's own properties can be altered, so the runtime applies those. */
static bool apply_query_properties(Planner *planner, SourceOptions *options)
{
    static const PropertySpec name[] = {{"query.name", PROPERTY_TEXT}, {0}};
    static const PropertySpec *const tables[] = {source_tuning_properties, name, NULL};
    const Properties *properties = &planner->outermost->query_properties;
    return planner->target != TARGET_CLIENT ||
           (properties_check(properties, tables, planner->err) &&
            source_options_apply(options, properties, planner->err));
}

static bool reads_topic(const Relation *relation)
{
    return relation->kind == RELATION_STREAM || relation->kind == RELATION_CHANGELOG;
}

static bool configure(Planner *planner, ScanPlan *scan, const From *from)
{
    const Relation *relation = scan->relation;
    Error *err = planner->err;
    scan->options = source_options_default();
    if (!source_options_apply(&scan->options, &relation->properties, err) ||
        !source_options_apply(&scan->options, &from->properties, err) ||
        !apply_query_properties(planner, &scan->options))
        return false;
    if (!reads_topic(relation) && (scan->options.start != START_EARLIEST || scan->options.bounded))
        return error_set(err, SQLSTATE_WRONG_OBJECT,
                         "relation \"%s\" is read from no topic, and so has no positions",
                         relation->name);
    const char *time = properties_text(&from->properties, "timestamp",
                                       properties_text(&relation->properties, "timestamp", NULL));
    scan->time_column = SCAN_RECORD_TIME;
    return time == NULL || time_names_arrival(time) ||
           resolve_time_column(relation->columns, relation->column_count, time, &scan->time_column,
                               err);
}

typedef struct Extra {
    Column column;
    int source;
    Role role;
} Extra;

/* `extras` become hidden columns. */
static Node *make_scan(Planner *planner, PlanKind kind, ScanPlan scan, const Extra *extras,
                       int extra_count)
{
    const Relation *relation = scan.relation;
    int own = relation->column_count, count = own + extra_count;
    Column *columns = ARENA_ARRAY(planner->arena, Column, count);
    int *sources = ARENA_ARRAY(planner->arena, int, count);
    Node *node = node_source(planner, kind, columns, count);
    for (int i = 0; i < count; i++) {
        columns[i] = i < own ? relation->columns[i] : extras[i - own].column;
        sources[i] = i < own ? i : extras[i - own].source;
        node->roles[i] = i < own ? ROLE_NONE : extras[i - own].role;
    }
    node->visible_count = own;
    node->plan.scan = scan;
    node->plan.scan.columns = sources;
    if (scan.time_column >= 0)
        node->roles[scan.time_column] = ROLE_TIME_COLUMN;
    return node;
}

typedef List(Extra) Extras;

static void add_part(Planner *planner, Extras *extras, RecordPart part, Type type, int source)
{
    Role role = part == RECORD_TIME ? ROLE_RECORD_TIME : ROLE_NONE;
    list_push_in(planner->arena, extras, ((Extra){{record_part_names[part], type}, source, role}));
}

static Node *scan_records(Planner *planner, ScanPlan scan)
{
    const Relation *relation = scan.relation;
    Type metadata, headers;
    int subtype;
    if (!keys_resolve(relation, NULL, planner->arena, &scan.key, planner->err) ||
        !keys_metadata_type(&metadata, planner->err) ||
        !nested_map_type((Type){TYPE_VARCHAR}, (Type){TYPE_VARBINARY}, &headers, planner->err) ||
        !event_subtype_column(relation, &subtype, planner->err))
        return NULL;
    Extras extras = {0};
    add_part(planner, &extras, RECORD_TIME, (Type){TYPE_TIMESTAMP}, SCAN_RECORD_TIME);
    list_push_in(planner->arena, &extras,
                 ((Extra){{"event_time", {TYPE_TIMESTAMP}}, SCAN_EVENT_TIME, ROLE_STAMP}));
    add_part(planner, &extras, RECORD_METADATA, metadata, SCAN_RECORD_METADATA);
    add_part(planner, &extras, RECORD_HEADERS, headers, SCAN_RECORD_HEADERS);
    if (scan.key.type.id != TYPE_UNKNOWN)
        add_part(planner, &extras, RECORD_KEY, scan.key.type, SCAN_RECORD_KEY);
    add_part(planner, &extras, RECORD_ID, (Type){TYPE_UUID}, SCAN_EVENT_ID);
    add_part(planner, &extras, RECORD_TYPE, (Type){TYPE_VARCHAR}, SCAN_EVENT_TYPE);
    if (subtype >= 0)
        add_part(planner, &extras, RECORD_SUBTYPE, relation->columns[subtype].type, subtype);
    add_part(planner, &extras, RECORD_INGEST_TIME, (Type){TYPE_TIMESTAMP}, SCAN_INGEST_TIME);
    add_part(planner, &extras, RECORD_TRACE, (Type){TYPE_JSON}, SCAN_CHANGE_CHAIN);
    if (tracing_is_on(planner))
        list_push_in(planner->arena, &extras,
                     ((Extra){{TRACE_BASIS_NAME, {TYPE_VARBINARY}}, SCAN_TRACE_BASIS, ROLE_TRACE}));
    Node *node = make_scan(planner, PLAN_SCAN_TOPIC, scan, extras.items, (int)extras.count);
    node->watermarked = true;
    return node;
}

static Node *take_key(const Planner *planner, Node *node, const Relation *relation)
{
    node->plan.keyed = relation->keyed;
    node->plan.key_columns = relation->key_columns;
    node->plan.key_count = relation->keyed ? relation->key_count : 0;
    node->plan.append_only = !planner->continuous || relation->append_only;
    return node;
}

static Node *scan_topic(Planner *planner, ScanPlan scan)
{
    const Relation *relation = scan.relation;
    bool sorts_to_end = scan.options.bounded && planner->target == TARGET_CLIENT &&
                        planner->outermost->order_by.count > 0;
    planner->follows_topic |= relation->schema != NULL && !sorts_to_end;
    scan.options.bounded |= !planner->continuous;
    Node *node = scan_records(planner, scan);
    if (node == NULL || relation->kind == RELATION_STREAM)
        return node;
    node->plan.append_only = false;
    node = take_key(planner, node_over(planner, PLAN_UPSERT, node), relation);
    node->plan.upsert_emit = planner->continuous ? EMIT_CHANGES : EMIT_AT_END;
    return node;
}

Node *scan_table_topic(Planner *planner, const Relation *table)
{
    return scan_topic(planner, (ScanPlan){.relation = table,
                                          .options = source_options_default(),
                                          .time_column = SCAN_RECORD_TIME});
}

static Node *scan_stored(Planner *planner, const Relation *relation, const From *from)
{
    ScanPlan scan = {.relation = relation};
    if (!remote_table_check_properties(relation, from, planner->err) ||
        !configure(planner, &scan, from))
        return NULL;
    if (relation->kind == RELATION_REMOTE_TABLE)
        return make_scan(planner, PLAN_SCAN_REMOTE, scan, NULL, 0);
    if ((relation->kind == RELATION_SYSTEM && planner->continuous) ||
        (relation->schema == NULL && planner_is_persistent(planner))) {
        refuse_feature(arena_printf(planner->arena, "following a relation of schema %s",
                                    relation_schema_name(relation)),
                       from->name.position, planner->err);
        return NULL;
    }
    planner->reads_catalog |= relation->kind == RELATION_SYSTEM;
    if (relation->kind == RELATION_SYSTEM)
        return make_scan(planner, PLAN_SCAN_SYSTEM, scan, NULL, 0);
    if (reads_topic(relation))
        return scan_topic(planner, scan);
    Node *node = make_scan(planner, PLAN_SCAN_VIEW, scan, NULL, 0);
    node->reads_view = true;
    if (from != planner->whole_rows)
        node->visible_count -= relation->hidden_count;
    return take_key(planner, node, relation);
}

Node *relation_plan(Planner *planner, const Relation *relation, const From *from)
{
    expansion_note_relation(planner, relation);
    Node *node = scan_stored(planner, relation, from);
    if (node != NULL && source_options_ttl(&relation->properties, &node->ttl_us, planner->err) &&
        source_options_ttl(&from->properties, &node->ttl_us, planner->err))
        return node;
    error_at(planner->err, from->name.position);
    return NULL;
}
