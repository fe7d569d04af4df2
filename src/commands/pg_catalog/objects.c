/* The viewer, and the schemas that it sees. */
#include "commands/pg_catalog/objects.h"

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

bool viewer_searches(const Viewer *viewer, const char *schema)
{
    return strcmp(schema, PG_CATALOG_NAME) == 0 ||
           strcmp(schema, viewer->analysis->context.schema) == 0;
}

const char *viewer_spell(const Viewer *viewer, const char *schema, const char *name)
{
    name = quote_name(name, viewer->arena);
    return viewer_searches(viewer, schema)
               ? name
               : arena_printf(viewer->arena, "%s.%s", quote_name(schema, viewer->arena), name);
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
