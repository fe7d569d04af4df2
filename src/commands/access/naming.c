#include "commands/access/naming.h"

#include "commands/entities/entity.h"
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/schema_objects.h"
#include "commands/sql_functions.h"
#include "sql/link/domains.h"
#include "sql/process/resolve.h"

static bool means_current_role(const char *name)
{
    return strcmp(name, "current_user") == 0 || strcmp(name, "current_role") == 0;
}

static const RoleEntry *resolve(const PlanContext *context, const char *name, int position,
                                bool is_token, Error *err)
{
    const RoleEntry *role = snapshot_role(context->snapshot, name);
    if (role != NULL && (role->kind == ROLE_TOKEN) == is_token)
        return role;
    error_set(err, SQLSTATE_UNDEFINED_OBJECT, "%s \"%s\" does not exist",
              is_token ? "API token" : "role", name);
    error_at(err, position);
    return NULL;
}

const RoleEntry *resolve_role(const PlanContext *context, const Name *name, Error *err)
{
    return resolve(context, means_current_role(name->name) ? context->actor->name : name->name,
                   name->position, false, err);
}

const RoleEntry *resolve_altered_role(const Analysis *analysis, const PlanContext *context,
                                      Error *err)
{
    Name name = analysis->statement->name;
    name.name = name.name ?: snapshot_role_by_id(context->snapshot, analysis->login_id)->name;
    return resolve_role(context, &name, err);
}

const RoleEntry *resolve_token(const PlanContext *context, const Name *name, Error *err)
{
    return resolve(context, name->name, name->position, true, err);
}

const RoleEntry *resolve_token_role(const PlanContext *context, const Statement *create, Error *err)
{
    Name name = {.name = properties_text(&create->properties, TOKEN_ROLE_PROPERTY, "current_role")};
    return resolve_role(context, &name, err);
}

bool role_check_new_name(const CatalogSnapshot *snapshot, const char *name, bool *taken, Error *err)
{
    const RoleEntry *other = snapshot_role(snapshot, name);
    *taken = other != NULL;
    if (*taken)
        return error_set(err, SQLSTATE_DUPLICATE_OBJECT, "%s \"%s\" already exists",
                         other->kind == ROLE_TOKEN ? "API token" : "role", name);
    bool reserved = means_current_role(name) || strcmp(name, "session_user") == 0 ||
                    strcmp(name, NO_ROLE) == 0 ||
                    slice_starts_with(slice_of(name), slice_of("pg_"));
    return !reserved ||
           error_set(err, SQLSTATE_RESERVED_NAME, "role name \"%s\" is reserved", name);
}

static const Relation *resolve_stored(const PlanContext *context, const Name *name, Error *err)
{
    const Relation *relation = resolve_relation(context, name, err);
    if (relation == NULL || relation->schema != NULL)
        return relation;
    error_set(err, SQLSTATE_WRONG_OBJECT, "system relation \"%s\" has no owner and no grants",
              relation->name);
    return NULL;
}

static const Relation *resolve_indexed(const PlanContext *context, const Name *name, Error *err)
{
    const SchemaEntry *schema = resolve_schema_holding(context, name, OBJECT_INDEX, err);
    const RelationIndex *index =
        schema == NULL ? NULL : snapshot_index(context->snapshot, schema, name->name);
    if (schema != NULL && index == NULL)
        error_set(err, SQLSTATE_UNDEFINED_OBJECT, "index \"%s\" does not exist", name->name);
    return index == NULL ? NULL : index->relation;
}

static bool found(SecurableKind kind, const void *entry, Securable *out)
{
    if (entry != NULL)
        *out = securable_of(kind, entry);
    return entry != NULL;
}

bool resolve_securable(const PlanContext *context, const Statement *statement, ObjectKind kind,
                       const Name *name, Securable *out, Error *err)
{
    const CatalogSnapshot *snapshot = context->snapshot;
    switch (kind) {
    case OBJECT_ORGANIZATION:
        *out = ORGANIZATION;
        return true;
    case OBJECT_DATABASE:
        return found(SECURABLE_DATABASE, resolve_database(context, name, err), out);
    case OBJECT_SCHEMA:
        return found(SECURABLE_SCHEMA, resolve_schema(context, name, err), out);
    case OBJECT_STORE:
        return found(SECURABLE_STORE, resolve_store(snapshot, name->name, err), out);
    case OBJECT_SCHEMA_REGISTRY:
        return found(SECURABLE_REGISTRY, resolve_registry(snapshot, name->name, err), out);
    case OBJECT_DESCRIPTOR_SOURCE:
        return found(SECURABLE_DESCRIPTOR_SOURCE,
                     resolve_descriptor_source(snapshot, name->name, err), out);
    case OBJECT_FUNCTION:
        return found(SECURABLE_FUNCTION, resolve_function(context, name, statement, err), out);
    case OBJECT_PROCESSOR:
        return found(SECURABLE_FUNCTION, resolve_processor(context, name, err), out);
    case OBJECT_DOMAIN:
        return found(SECURABLE_DOMAIN, resolve_domain(context, name, err), out);
    case OBJECT_QUERY:
        return found(SECURABLE_QUERY, resolve_query(snapshot, statement, err), out);
    case OBJECT_ROLE:
    case OBJECT_USER:
        return found(SECURABLE_ROLE, resolve_role(context, name, err), out);
    case OBJECT_INDEX:
        return found(SECURABLE_RELATION, resolve_indexed(context, name, err), out);
    default:
        return found(SECURABLE_RELATION, resolve_stored(context, name, err), out);
    }
}

static bool resolve_topic(const CatalogSnapshot *snapshot, const char *store_name, const char *name,
                          Securable *out, Error *err)
{
    const StoreEntry *store = resolve_store(snapshot, store_name, err);
    return store != NULL && (found(SECURABLE_TOPIC, snapshot_topic(snapshot, store, name), out) ||
                             entity_refuse_missing(&(NamedEntity){name, store}, err));
}

static bool add_all_in(const PlanContext *context, ObjectKind kind, const Name *name,
                       Securables *out, Error *err)
{
    const SchemaEntry *schema = resolve_schema(context, name, err);
    list_each (relation, &context->snapshot->relations)
        if (kind == OBJECT_RELATION && (*relation)->schema == schema)
            list_push_in(context->arena, out, securable_of(SECURABLE_RELATION, *relation));
    list_each (function, &context->snapshot->functions)
        if (kind == OBJECT_FUNCTION && (*function)->schema == schema && !(*function)->is_processor)
            list_push_in(context->arena, out, securable_of(SECURABLE_FUNCTION, *function));
    return schema != NULL;
}

bool resolve_securables(const PlanContext *context, const Statement *statement,
                        const char *default_store, Securables *out, Error *err)
{
    *out = (Securables){0};
    list_each (name, &statement->names) {
        Securable object;
        if (statement->all_in_schemas) {
            if (!add_all_in(context, statement->object, name, out, err))
                return false;
        } else if (statement->object == OBJECT_ENTITY
                       ? resolve_topic(context->snapshot, statement->store ?: default_store,
                                       name->name, &object, err)
                       : resolve_securable(context, statement, statement->object, name, &object,
                                           err)) {
            list_push_in(context->arena, out, object);
        } else {
            return false;
        }
    }
    return true;
}
