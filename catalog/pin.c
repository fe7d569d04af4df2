#include "catalog/entry.h"

static void pin(CatalogSnapshot *pins, Table table, const void *entry)
{
    snapshot_add(pins, table, (Entry *)entry);
}

static void pin_relation(CatalogSnapshot *pins, const Relation *relation)
{
    if (relation == NULL)
        return;
    pin(pins, TABLE_RELATIONS, relation);
    pin(pins, TABLE_SCHEMAS, relation->schema);
    pin(pins, TABLE_DATABASES, relation->schema->database);
    if (relation->topic != NULL) {
        pin(pins, TABLE_TOPICS, relation->topic);
        pin(pins, TABLE_STORES, relation->topic->store);
    }
}

const CatalogSnapshot *snapshot_pin_query(const CatalogSnapshot *snapshot, const QueryEntry *query)
{
    CatalogSnapshot *pins = snapshot_create(snapshot->version);
    pin(pins, TABLE_QUERIES, query);
    pin_relation(pins, snapshot_relation_by_id(snapshot, query->sink_id));
    for (int i = 0; i < query->source_count; i++)
        pin_relation(pins, snapshot_relation_by_id(snapshot, query->source_ids[i]));
    return pins;
}
