/* pg_proc: built-in functions, and those of users. */
#include "commands/pg_catalog/objects.h"
#include "commands/pg_catalog/registry.h"
#include "sql/search_path.h"
#include "types/nested.h"

#define INTERNAL_LANGUAGE_OID 12
#define SQL_LANGUAGE_OID 14

/* Clients tell an array type by these. */
static const Procedure array_readers[] = {
    {ARRAY_IN_OID, "array_in", PG_CATALOG_NAME, .result = {TYPE_ELEMENTS}},
    {ARRAY_RECV_OID, "array_recv", PG_CATALOG_NAME, .result = {TYPE_ELEMENTS}},
};

static Procedure of_built_in(const Viewer *viewer, size_t index)
{
    if (index >= pg_registry()->function_count || pg_registry()->functions[index].is_operator)
        return (Procedure){0};
    const FunctionDescription *function = &pg_registry()->functions[index];
    Column *parameters = ARENA_ARRAY(viewer->arena, Column, function->argument_count);
    for (int i = 0; i < function->argument_count; i++)
        parameters[i] = (Column){"", {function->argument_types[i]}};
    return (Procedure){FIRST_BUILT_IN_FUNCTION_OID + (uint32_t)index,
                       function->name,
                       PG_CATALOG_NAME,
                       parameters,
                       function->argument_count,
                       {function->result_type},
                       function->is_aggregate,
                       function->summary};
}

static Procedure of_stored(const Viewer *viewer, const FunctionEntry *function)
{
    if (function == NULL || function->is_processor ||
        function->schema->database != viewer->database)
        return (Procedure){0};
    return (Procedure){oid_of(OID_FUNCTION, function->id),
                       function->name,
                       function->schema->name,
                       function->parameters,
                       function->parameter_count,
                       function->result,
                       false,
                       viewer_sees_function(viewer, function) ? function->description : NULL,
                       function};
}

bool viewer_sees_procedure(const Viewer *viewer, const Procedure *procedure)
{
    return procedure->oid != 0 &&
           (procedure->entry == NULL || viewer_sees_function(viewer, procedure->entry));
}

static void add(const Viewer *viewer, Procedures *all, Procedure procedure)
{
    if (viewer_sees_procedure(viewer, &procedure))
        list_push_in(viewer->arena, all, procedure);
}

Procedures procedures_list(const Viewer *viewer)
{
    Procedures all = {0};
    for (size_t i = 0; i < LENGTH_OF(array_readers); i++)
        add(viewer, &all, array_readers[i]);
    for (size_t i = 0; i < pg_registry()->function_count; i++)
        add(viewer, &all, of_built_in(viewer, i));
    list_each (function, &viewer->snapshot->functions)
        add(viewer, &all, of_stored(viewer, *function));
    return all;
}

Procedure procedure_find(const Viewer *viewer, uint32_t oid)
{
    for (size_t i = 0; i < LENGTH_OF(array_readers); i++)
        if (array_readers[i].oid == oid)
            return array_readers[i];
    int64_t id = oid_entry(OID_FUNCTION, oid);
    return id < 0 ? of_built_in(viewer, oid - FIRST_BUILT_IN_FUNCTION_OID)
                  : of_stored(viewer, snapshot_function_by_id(viewer->snapshot, id));
}

bool procedure_is_visible(const Viewer *viewer, const Procedure *procedure)
{
    if (procedure->entry == NULL)
        return true;
    PlanContext context = viewer->analysis->context;
    context.arena = viewer->arena;
    Name found = search_path_complete(&context, &(Name){.name = procedure->name}, OBJECT_FUNCTION);
    return strcmp(found.schema ?: context.schema, procedure->schema) == 0;
}

static void put_parameters(Filling *filling, const Procedure *procedure)
{
    int count = procedure->parameter_count;
    Value *types = ARENA_ARRAY(filling->arena, Value, count);
    Value *names = ARENA_ARRAY(filling->arena, Value, count);
    bool any_named = false;
    for (int i = 0; i < count; i++) {
        types[i].i64 = pg_type_oid(procedure->parameters[i].type.id);
        names[i] = text_value(procedure->parameters[i].name);
        any_named |= names[i].bytes.length > 0;
    }
    put_integer(filling, count);
    put_array(filling, nested_vector(TYPE_OID), types, count);
    if (any_named)
        put_array(filling, nested_scalar_array(TYPE_VARCHAR), names, count);
    else
        put_null(filling);
}

static bool fill_procedures(Filling *filling, Error *err UNUSED)
{
    Viewer viewer = viewer_filling(filling);
    Procedures procedures = procedures_list(&viewer);
    list_each (procedure, &procedures) {
        const FunctionEntry *entry = procedure->entry;
        put_integer(filling, procedure->oid);
        put_text(filling, procedure->name);
        put_integer(filling, namespace_oid(&viewer, procedure->schema));
        put_integer(filling, role_oid(&viewer, entry == NULL ? NULL : entry->owner));
        put_integer(filling, entry == NULL ? INTERNAL_LANGUAGE_OID : SQL_LANGUAGE_OID);
        put_text(filling, procedure->is_aggregate ? "a" : "f");
        put_integer(filling, pg_type_oid(procedure->result.id));
        put_parameters(filling, procedure);
        put_text(filling, entry == NULL                          ? procedure->name
                          : viewer_sees_function(&viewer, entry) ? entry->sql
                                                                 : NULL);
        put_acl(filling, &viewer, SECURABLE_FUNCTION, entry);
    }
    return true;
}

/* clang-format off */
const PgTable pg_procedure_tables[] = {
    {"pg_proc", 1255,
     "oid oid, proname name, pronamespace oid, proowner oid, prolang oid, prokind char, "
     "prorettype oid, pronargs int2, proargtypes oidvector, proargnames text[], prosrc text, "
     "proacl aclitem[]",
     "procost real=1, prorows real=0, provariadic oid=0, prosecdef bool=f, proleakproof bool=f, "
     "proisstrict bool=f, proretset bool=f, provolatile char=v, proparallel char=s, "
     "pronargdefaults int2=0, proallargtypes oid[], proargmodes \"char\"[], proargdefaults text, "
     "probin text, prosqlbody text, proconfig text[], tableoid oid=1255", fill_procedures},
    {0},
};
/* clang-format on */
