/* Relations and indexes, by id and by name. */
#include "commands/pg_catalog/objects.h"
#include "commands/pg_catalog/pg_catalog.h"
#include "commands/pg_catalog/registry.h"

#define KEY_SUFFIX "_pkey"

bool relation_shows_key(const Relation *relation)
{
    for (int i = 0; i < relation->key_count; i++)
        if (relation->key_columns[i] >= relation->column_count - relation->hidden_count)
            return false;
    return relation->key_count > 0;
}

static bool is_in_sight(const Viewer *viewer, const Relation *relation)
{
    return relation != NULL && relation->schema->database == viewer->database;
}

static Class of_relation(uint32_t oid, const Relation *relation)
{
    return (Class){oid, relation->name, relation,
                   .column_count = relation->column_count - relation->hidden_count};
}

static Class of_stored(const Viewer *viewer, const Relation *relation)
{
    return is_in_sight(viewer, relation) ? of_relation(oid_of(OID_RELATION, relation->id), relation)
                                         : (Class){0};
}

static Class of_key(const Viewer *viewer, const Relation *relation)
{
    if (!is_in_sight(viewer, relation) || !relation_shows_key(relation))
        return (Class){0};
    return (Class){oid_of(OID_KEY, relation->id),
                   arena_printf(viewer->arena, "%s" KEY_SUFFIX, relation->name),
                   relation,
                   true,
                   true,
                   relation->key_columns,
                   relation->key_count};
}

static Class of_index(const Viewer *viewer, const RelationIndex *index)
{
    if (index == NULL || !is_in_sight(viewer, index->relation))
        return (Class){0};
    return (Class){
        oid_of(OID_INDEX, index->id), index->name, index->relation, true, false, index->columns,
        index->column_count};
}

static void add(const Viewer *viewer, Classes *all, Class class)
{
    if (class.oid != 0 && viewer_sees_relation(viewer, class.relation))
        list_push_in(viewer->arena, all, class);
}

Classes classes_list(const Viewer *viewer)
{
    Classes all = {0};
    list_each (entry, &pg_registry()->relations)
        add(viewer, &all, of_relation(entry->oid, entry->relation));
    list_each (relation, &viewer->snapshot->relations) {
        add(viewer, &all, of_stored(viewer, *relation));
        add(viewer, &all, of_key(viewer, *relation));
    }
    list_each (index, &viewer->snapshot->indexes)
        add(viewer, &all, of_index(viewer, *index));
    return all;
}

Class class_find(const Viewer *viewer, uint32_t oid)
{
    const CatalogSnapshot *snapshot = viewer->snapshot;
    if (oid_entry(OID_RELATION, oid) >= 0)
        return of_stored(viewer, snapshot_relation_by_id(snapshot, oid_entry(OID_RELATION, oid)));
    if (oid_entry(OID_KEY, oid) >= 0)
        return of_key(viewer, snapshot_relation_by_id(snapshot, oid_entry(OID_KEY, oid)));
    list_each (entry, &pg_registry()->relations)
        if (entry->oid == oid)
            return of_relation(oid, entry->relation);
    list_each (index, &snapshot->indexes)
        if (oid_of(OID_INDEX, (*index)->id) == oid)
            return of_index(viewer, *index);
    return (Class){0};
}

static Class find_stored(const Viewer *viewer, const SchemaEntry *schema, const char *name)
{
    Class class = of_stored(viewer, snapshot_relation(viewer->snapshot, schema, name));
    if (class.oid == 0)
        class = of_index(viewer, snapshot_index(viewer->snapshot, schema, name));
    size_t stem = strlen(name) - MIN(strlen(name), strlen(KEY_SUFFIX));
    if (class.oid != 0 || strcmp(name + stem, KEY_SUFFIX) != 0)
        return class;
    return of_key(viewer, snapshot_relation(viewer->snapshot, schema,
                                            arena_text(viewer->arena, (Slice){name, stem})));
}

static Class find_on_path(const Viewer *viewer, const char *name)
{
    list_each (schema, &viewer->analysis->context.search_path) {
        Class class = class_named(viewer, *schema, name);
        if (class.oid != 0)
            return class;
    }
    return (Class){0};
}

/* By name, as a statement has its own copy of a relation of schema sys. */
static uint32_t built_in_oid(const Relation *relation)
{
    list_each (entry, &pg_registry()->relations)
        if (strcmp(entry->relation->name, relation->name) == 0 &&
            strcmp(relation_schema_name(entry->relation), relation_schema_name(relation)) == 0)
            return entry->oid;
    return 0;
}

Class class_named(const Viewer *viewer, const char *schema, const char *name)
{
    const Relation *built_in = pg_catalog_find(schema ?: PG_CATALOG_NAME, name);
    if (built_in != NULL)
        return of_relation(built_in_oid(built_in), built_in);
    if (schema == NULL)
        return find_on_path(viewer, name);
    const SchemaEntry *stored = viewer->database == NULL
                                    ? NULL
                                    : snapshot_schema(viewer->snapshot, viewer->database, schema);
    return stored == NULL ? (Class){0} : find_stored(viewer, stored, name);
}

bool class_is_visible(const Viewer *viewer, const Class *class)
{
    return class_named(viewer, NULL, class->name).oid == class->oid;
}

static uint32_t origin_oid(const PlanContext *context, const Relation *relation)
{
    if (relation->schema == NULL)
        return built_in_oid(relation);
    /* pg_class has only the session's database. */
    return strcmp(relation->schema->database->name, context->database) == 0
               ? oid_of(OID_RELATION, relation->id)
               : 0;
}

const Attribute *pg_catalog_attributes(const PlanContext *context, const Plan *plan)
{
    if (plan->origins == NULL)
        return NULL;
    Attribute *attributes = ARENA_ARRAY(context->arena, Attribute, plan->column_count);
    for (int i = 0; i < plan->column_count; i++) {
        const ColumnOrigin *origin = &plan->origins[i];
        uint32_t oid = origin->relation == NULL ? 0 : origin_oid(context, origin->relation);
        if (oid != 0)
            attributes[i] = (Attribute){oid, (uint16_t)(origin->column + 1)};
    }
    return attributes;
}
