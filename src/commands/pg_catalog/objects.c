/* The viewer, and the schemas that it sees. */
#include "commands/pg_catalog/objects.h"

#include "functions/array.h"
#include "functions/quote.h"
#include "types/nested.h"

static const Namespace built_in[] = {
    {PG_CATALOG_OID, PG_CATALOG_NAME},
    {13000, INFORMATION_SCHEMA_NAME},
    {13001, SYSTEM_SCHEMA_NAME},
};

Viewer viewer_of(const Analysis *analysis, Arena *arena)
{
    const CatalogSnapshot *snapshot = analysis->context.snapshot;
    return (Viewer){analysis, snapshot, snapshot_database(snapshot, analysis->context.database),
                    actor_create(snapshot, analysis->user, NULL, arena), arena};
}

const char *viewer_spell(const Viewer *viewer, const char *schema, const char *name,
                         bool is_visible)
{
    name = quote_name(name, viewer->arena);
    return is_visible
               ? name
               : arena_printf(viewer->arena, "%s.%s", quote_name(schema, viewer->arena), name);
}

bool answer_schemas(const Viewer *viewer, Row *row)
{
    const SchemaNames *path = &viewer->analysis->context.search_path;
    Value *schemas = ARENA_ARRAY(viewer->arena, Value, path->count + 1);
    bool adds_catalog = row->args[0].boolean;
    schemas[0] = text_value(PG_CATALOG_NAME);
    for (size_t i = 0; i < path->count; i++) {
        schemas[i + 1] = text_value(path->items[i]);
        adds_catalog &= strcmp(path->items[i], PG_CATALOG_NAME) != 0;
    }
    return row_nested(row, schemas + !adds_catalog, path->count + adds_catalog);
}

Namespaces namespaces_list(const Viewer *viewer)
{
    Namespaces all = {0};
    for (size_t i = 0; i < LENGTH_OF(built_in); i++)
        list_push_in(viewer->arena, &all, built_in[i]);
    list_each (schema, &viewer->snapshot->schemas) {
        Namespace one = {oid_of(OID_SCHEMA, (*schema)->id), (*schema)->name, *schema};
        if ((*schema)->database == viewer->database)
            list_push_in(viewer->arena, &all, one);
    }
    return all;
}

uint32_t namespace_oid(const Viewer *viewer, const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(built_in); i++)
        if (strcmp(built_in[i].name, name) == 0)
            return built_in[i].oid;
    const SchemaEntry *schema =
        viewer->database == NULL ? NULL : snapshot_schema(viewer->snapshot, viewer->database, name);
    return schema == NULL ? 0 : oid_of(OID_SCHEMA, schema->id);
}

const char *namespace_name(const Viewer *viewer, uint32_t oid)
{
    Namespaces all = namespaces_list(viewer);
    list_each (namespace, &all)
        if (namespace->oid == oid)
            return namespace->name;
    return NULL;
}

void put_array(Filling *filling, TypeId type, const Value *elements, size_t count)
{
    Value array;
    if (!nested_build(type, elements, count, filling->arena, &array, &(Error){0}))
        array.is_null = true; /* Past the limit on a value. */
    put_value(filling, array);
}
