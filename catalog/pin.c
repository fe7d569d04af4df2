#include "catalog/entry.h"

static void pin(CatalogSnapshot *pins, Table table, const void *entry)
{
    snapshot_add(pins, table, (Entry *)entry);
}

static void pin_schema(CatalogSnapshot *pins, const SchemaEntry *schema)
{
    pin(pins, TABLE_SCHEMAS, schema);
    pin(pins, TABLE_DATABASES, schema->database);
}

static void pin_function(CatalogSnapshot *pins, const FunctionEntry *function)
{
    if (function == NULL)
        return;
    pin(pins, TABLE_FUNCTIONS, function);
    pin_schema(pins, function->schema);
}

static void pin_relation(CatalogSnapshot *pins, const Relation *relation)
{
    if (relation == NULL)
        return;
    pin(pins, TABLE_RELATIONS, relation);
    pin_schema(pins, relation->schema);
    if (relation->topic != NULL) {
        pin(pins, TABLE_TOPICS, relation->topic);
        pin(pins, TABLE_STORES, relation->topic->store);
    }
}

const CatalogSnapshot *snapshot_pin_query(const CatalogSnapshot *snapshot, const QueryEntry *query)
{
    CatalogSnapshot *pins = snapshot_create(snapshot->version);
    pin(pins, TABLE_QUERIES, query);
    for (int i = 0; i < query_sink_count(query); i++)
        pin_relation(pins, snapshot_relation_by_id(snapshot, query_sink_id(query, i)));
    for (int i = 0; i < query->source_count; i++)
        pin_relation(pins, snapshot_relation_by_id(snapshot, query->source_ids[i]));
    for (size_t i = 0; i < query->uses.relations.count; i++)
        pin_relation(pins, snapshot_relation_by_id(snapshot, query->uses.relations.items[i]));
    for (size_t i = 0; i < query->uses.functions.count; i++)
        pin_function(pins, snapshot_function_by_id(snapshot, query->uses.functions.items[i]));
    return pins;
}
