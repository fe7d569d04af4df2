/* What each kind of statement needs. */
#include "commands/access/rules.h"

#include "commands/access/authorize.h"
#include "commands/access/naming.h"
#include "commands/application/composite.h"
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/schema_objects.h"

static bool need(const Check *check, Privilege privilege, ObjectKind kind, const Name *name,
                 Error *err)
{
    Securable object;
    return !resolve_securable(check->context, check->statement, kind, name, &object, &(Error){0}) ||
           actor_require(check->actor, privilege, object, err) || error_at(err, name->position);
}

static bool need_on_target(const Check *check, Privilege privilege, Error *err)
{
    return need(check, privilege, OBJECT_RELATION, &check->statement->name, err);
}

static bool need_use_of(const Check *check, ObjectKind kind, const char *name, Error *err)
{
    return name == NULL || need(check, PRIVILEGE_USAGE, kind, &(Name){.name = name}, err);
}

static bool need_on_organization(const Check *check, Privilege privilege, Error *err)
{
    return actor_require(check->actor, privilege, ORGANIZATION, err);
}

/* It touches only the session, or it only reads, which the planner checks. What PREPARE holds is
 * analysed as a statement of its own. */
static bool anyone(const Check *check UNUSED, Error *err UNUSED)
{
    return true;
}

static bool owner(const Check *check, Error *err)
{
    const Statement *statement = check->statement;
    return need(check, PRIVILEGE_OWNERSHIP, statement->object, &statement->name, err);
}

static bool owner_of_each(const Check *check, Error *err)
{
    list_each (name, &check->statement->names)
        if (!need(check, PRIVILEGE_OWNERSHIP, check->statement->object, name, err))
            return false;
    return true;
}

static bool as_inner(const Check *check, Error *err)
{
    return authorize_statement(check->statement->inner, check->analysis, check->context, err);
}

static bool may_resume(const Check *check, Error *err)
{
    Properties all = {0};
    properties_merge(&all, check->context->arena, &check->statement->properties);
    if (check->statement->select != NULL)
        properties_merge(&all, check->context->arena, &check->statement->select->query_properties);
    const QueryEntry *query =
        query_resumes(&all) ? query_resumed(check->context->snapshot, &all, &(Error){0}) : NULL;
    return query == NULL || actor_require(check->actor, PRIVILEGE_OWNERSHIP,
                                          securable_of(SECURABLE_QUERY, query), err);
}

static bool may_insert(const Check *check, Error *err)
{
    const Statement *insert = check->statement;
    bool updates = insert->conflict.action == CONFLICT_DO_UPDATE;
    bool reads = updates || insert->returning.count > 0;
    return need_on_target(check, PRIVILEGE_INSERT, err) &&
           (!updates || need_on_target(check, PRIVILEGE_UPDATE, err)) &&
           (!reads || need_on_target(check, PRIVILEGE_SELECT, err)) && may_resume(check, err);
}

/* Its sinks, and an application's members, are checked as the change comes to them. */
static bool may_compose(const Check *check, Error *err)
{
    const QueryEntry *old = composite_namesake(check->context->snapshot, check->statement);
    return authorize_query(check->actor, NULL, err) && may_resume(check, err) &&
           (old == NULL || !check->statement->or_replace ||
            actor_require(check->actor, PRIVILEGE_OWNERSHIP, securable_of(SECURABLE_QUERY, old),
                          err));
}

static bool may_update(const Check *check, Error *err)
{
    return need_on_target(check, PRIVILEGE_UPDATE, err);
}

static bool may_delete(const Check *check, Error *err)
{
    return need_on_target(check, PRIVILEGE_DELETE, err);
}

static bool may_truncate(const Check *check, Error *err)
{
    list_each (name, &check->statement->names)
        if (!need(check, PRIVILEGE_TRUNCATE, OBJECT_RELATION, name, err))
            return false;
    return true;
}

static bool may_index(const Check *check, Error *err)
{
    return need_on_target(check, PRIVILEGE_OWNERSHIP, err);
}

/* The registry and the descriptors that the statement's properties name. */
static bool may_use_schemas(const Check *check, Error *err)
{
    static const char *const descriptors[] = {KEY_DESCRIPTOR_PROPERTY, VALUE_DESCRIPTOR_PROPERTY};
    const Properties *properties = &check->statement->properties;
    for (size_t i = 0; i < LENGTH_OF(descriptors); i++) {
        const char *name = properties_text(properties, descriptors[i], NULL);
        Descriptor found;
        if (name != NULL &&
            resolve_descriptor(check->context->snapshot, name, &found, &(Error){0}) &&
            !need_use_of(check, OBJECT_DESCRIPTOR_SOURCE, found.source->name, err))
            return false;
    }
    return need_use_of(check, OBJECT_SCHEMA_REGISTRY,
                       properties_text(properties, REGISTRY_PROPERTY, NULL), err);
}

/* A local topic is its owner's. Elsewhere, whoever may use the store has what its login has. */
static bool may_reach(const Check *check, const char *store_name, const char *topic_name,
                      Error *err)
{
    const CatalogSnapshot *snapshot = check->context->snapshot;
    const StoreEntry *store = snapshot_store(snapshot, store_name);
    const TopicEntry *topic = store != NULL && store_class_of(store)->owns_topics
                                  ? snapshot_topic(snapshot, store, topic_name)
                                  : NULL;
    return need_use_of(check, OBJECT_STORE, store_name, err) &&
           (topic == NULL ||
            actor_require(check->actor, PRIVILEGE_OWNERSHIP, securable_of(SECURABLE_TOPIC, topic),
                          err) ||
            error_hint(err, "the topic is another role's; to make your own, choose another name"));
}

static bool may_create_in(const Check *check, const SchemaEntry *schema, Error *err)
{
    Securable object = securable_of(SECURABLE_SCHEMA, schema);
    return (actor_require(check->actor, PRIVILEGE_USAGE, object, err) &&
            actor_require(check->actor, PRIVILEGE_CREATE, object, err)) ||
           error_at(err, check->statement->name.position);
}

static bool may_create_relation(const Check *check, Error *err)
{
    const Statement *create = check->statement;
    const SchemaEntry *schema = resolve_schema_of(check->context, &create->name, &(Error){0});
    if (schema == NULL)
        return true;
    ObjectKind kind = create->object;
    bool starts_query = create->select != NULL && kind != OBJECT_VIEW && kind != OBJECT_TABLE;
    if (!may_create_in(check, schema, err) || !may_use_schemas(check, err) ||
        (starts_query && !authorize_query(check->actor, NULL, err)))
        return false;
    const Relation *old = snapshot_relation(check->context->snapshot, schema, create->name.name);
    if (old != NULL) /* It stays, or is replaced on the same topic. */
        return !create->or_replace || actor_require(check->actor, PRIVILEGE_OWNERSHIP,
                                                    securable_of(SECURABLE_RELATION, old), err);
    if (kind == OBJECT_VIEW || kind == OBJECT_MATERIALIZED_VIEW)
        return true;
    if (kind == OBJECT_TABLE)
        return need_use_of(check, OBJECT_STORE,
                           properties_text(&create->properties, "store", LOCAL_STORE_NAME), err);
    return may_reach(check, properties_text(&create->properties, "store", check->analysis->store),
                     properties_text(&create->properties, "topic", create->name.name), err);
}

static bool may_create_function(const Check *check, Error *err)
{
    const Statement *create = check->statement;
    const SchemaEntry *schema = resolve_schema_of(check->context, &create->name, &(Error){0});
    bool runs_program = create->object == OBJECT_PROCESSOR;
    Name replaced = create->name; /* Never one from later in the search path. */
    replaced.schema = replaced.schema ?: check->context->schema;
    return need_on_organization(
               check, runs_program ? PRIVILEGE_CREATE_PROCESSOR : PRIVILEGE_CREATE_FUNCTION, err) &&
           (schema == NULL || may_create_in(check, schema, err)) &&
           (!create->or_replace ||
            need(check, PRIVILEGE_OWNERSHIP, runs_program ? OBJECT_PROCESSOR : OBJECT_FUNCTION,
                 &replaced, err));
}

static bool may_create_domain(const Check *check, Error *err)
{
    const SchemaEntry *schema =
        resolve_schema_of(check->context, &check->statement->name, &(Error){0});
    return schema == NULL || may_create_in(check, schema, err);
}

static bool may_create_database(const Check *check, Error *err)
{
    return need_on_organization(check, PRIVILEGE_CREATE_DATABASE, err);
}

static bool may_create_schema(const Check *check, Error *err)
{
    Name database = {.name = check->statement->name.database ?: check->context->database};
    return need(check, PRIVILEGE_CREATE, OBJECT_DATABASE, &database, err);
}

static bool may_create_store(const Check *check, Error *err)
{
    bool is_store = check->statement->object == OBJECT_STORE;
    return need_on_organization(
               check, is_store ? PRIVILEGE_CREATE_STORE : PRIVILEGE_CREATE_SCHEMA_REGISTRY, err) &&
           may_use_schemas(check, err);
}

static bool may_update_store(const Check *check, Error *err)
{
    return owner(check, err) && may_use_schemas(check, err);
}

static bool may_create_descriptor_source(const Check *check, Error *err)
{
    return need_on_organization(check, PRIVILEGE_CREATE_DESCRIPTOR_SOURCE, err);
}

static const char *store_of_entity(const Check *check)
{
    return check->statement->store ?: check->analysis->store;
}

static bool may_use_entity(const Check *check, Error *err)
{
    return may_reach(check, store_of_entity(check), check->statement->name.name, err) &&
           may_use_schemas(check, err);
}

/* To have put a relation on another store's topic is not to have made that topic. */
static bool may_change_entity(const Check *check, Error *err)
{
    const CatalogSnapshot *snapshot = check->context->snapshot;
    const StoreEntry *store = snapshot_store(snapshot, store_of_entity(check));
    if (!may_use_entity(check, err))
        return false;
    if (store == NULL || store_class_of(store)->owns_topics)
        return true;
    const TopicEntry *topic = snapshot_topic(snapshot, store, check->statement->name.name);
    return (topic != NULL && topic->is_entity && actor_is(check->actor, topic->owner)) ||
           actor_require(check->actor, PRIVILEGE_OWNERSHIP, securable_of(SECURABLE_STORE, store),
                         err);
}

static bool may_use(const Check *check, Error *err)
{
    return need(check, PRIVILEGE_USAGE, check->statement->object, &check->statement->name, err);
}

/* The rows that the role may not see are left out as they are made. */
static bool may_list(const Check *check, Error *err)
{
    return check->statement->object != OBJECT_ENTITY ||
           need_use_of(check, OBJECT_STORE, store_of_entity(check), err);
}

static bool may_describe(const Check *check, Error *err)
{
    const Statement *describe = check->statement;
    Securable object;
    if (describe->object == OBJECT_ENTITY)
        return may_use_entity(check, err);
    return !resolve_securable(check->context, describe, describe->object, &describe->name, &object,
                              &(Error){0}) ||
           actor_require_sight(check->actor, object, err);
}

static bool may_start_query(const Check *check, Error *err)
{
    const PlanContext *context = check->context;
    const QueryEntry *query = resolve_query(context->snapshot, check->statement, &(Error){0});
    return owner(check, err) &&
           (query == NULL || query_check_owner(context->snapshot, query, context->arena, err));
}

static Rule *const rules[STATEMENT_KIND_COUNT] = {
    [STATEMENT_SELECT] = anyone,
    [STATEMENT_COPY_TO] = anyone,
    [STATEMENT_DECLARE] = anyone,
    [STATEMENT_FETCH] = anyone,
    [STATEMENT_CLOSE] = anyone,
    [STATEMENT_DEALLOCATE] = anyone,
    [STATEMENT_MOVE] = anyone,
    [STATEMENT_PREPARE] = anyone,
    [STATEMENT_EXECUTE] = anyone,
    [STATEMENT_SAVEPOINT] = anyone,
    [STATEMENT_RELEASE] = anyone,
    [STATEMENT_ROLLBACK_TO] = anyone,
    [STATEMENT_DISCARD] = anyone,
    [STATEMENT_UNLISTEN] = anyone,
    [STATEMENT_FLUSH] = anyone,
    [STATEMENT_BEGIN] = anyone,
    [STATEMENT_START_TRANSACTION] = anyone,
    [STATEMENT_COMMIT] = anyone,
    [STATEMENT_ROLLBACK] = anyone,
    [STATEMENT_RESET] = anyone,
    [STATEMENT_SHOW] = anyone,
    [STATEMENT_SET] = may_set,
    [STATEMENT_USE] = may_use,
    [STATEMENT_LIST] = may_list,
    [STATEMENT_DESCRIBE] = may_describe,
    [STATEMENT_EXPLAIN] = as_inner,
    [STATEMENT_DRY_RUN] = as_inner,

    [STATEMENT_INSERT] = may_insert,
    [STATEMENT_COPY_FROM] = may_insert,
    [STATEMENT_UPDATE] = may_update,
    [STATEMENT_DELETE] = may_delete,
    [STATEMENT_TRUNCATE] = may_truncate,

    [STATEMENT_CREATE_RELATION] = may_create_relation,
    [STATEMENT_CREATE_RELATION_AS] = may_create_relation,
    [STATEMENT_APPLICATION] = may_compose,
    [STATEMENT_CREATE_VIRTUAL] = anyone,
    [STATEMENT_CREATE_PIPELINE] = may_compose,
    [STATEMENT_CREATE_INDEX] = may_index,
    [STATEMENT_CREATE_FUNCTION] = may_create_function,
    [STATEMENT_CREATE_DOMAIN] = may_create_domain,
    [STATEMENT_CREATE_DATABASE] = may_create_database,
    [STATEMENT_CREATE_SCHEMA] = may_create_schema,
    [STATEMENT_CREATE_STORE] = may_create_store,
    [STATEMENT_UPDATE_STORE] = may_update_store,
    [STATEMENT_CREATE_DESCRIPTOR_SOURCE] = may_create_descriptor_source,
    [STATEMENT_ALTER_RELATION] = owner,
    [STATEMENT_COMMENT] = owner,
    [STATEMENT_DROP] = owner_of_each,

    [STATEMENT_CREATE_ENTITY] = may_use_entity,
    [STATEMENT_PRINT_ENTITY] = may_use_entity,
    [STATEMENT_INSERT_ENTITY] = may_use_entity,
    [STATEMENT_UPDATE_ENTITY] = may_change_entity,
    [STATEMENT_DROP_ENTITY] = may_change_entity,

    [STATEMENT_START_QUERY] = may_start_query,
    [STATEMENT_RESTART_QUERY] = may_start_query,
    [STATEMENT_STOP_QUERY] = owner,
    [STATEMENT_TERMINATE_QUERY] = owner,
    [STATEMENT_ALTER_QUERY] = owner,
    [STATEMENT_TAG_QUERY] = owner,

    [STATEMENT_CREATE_ROLE] = may_create_role,
    [STATEMENT_ALTER_ROLE] = may_alter_role,
    [STATEMENT_DROP_ROLE] = may_drop_role,
    [STATEMENT_CREATE_API_TOKEN] = may_create_token,
    [STATEMENT_GRANT] = may_grant,
    [STATEMENT_REVOKE] = may_revoke,
    [STATEMENT_GRANT_ROLE] = may_grant_role,
    [STATEMENT_REVOKE_ROLE] = may_grant_role,
    [STATEMENT_SET_OWNER] = may_set_owner,
    [STATEMENT_REASSIGN_OWNED] = may_reassign,
};

bool statement_has_rule(StatementKind kind)
{
    return kind < STATEMENT_KIND_COUNT && rules[kind] != NULL;
}

bool authorize_statement(const Statement *statement, const Analysis *analysis,
                         const PlanContext *context, Error *err)
{
    if (!statement_has_rule(statement->kind))
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "permission denied: no rule says who may run this statement");
    return rules[statement->kind](&(Check){analysis, context, context->actor, statement}, err);
}

bool authorize(const Analysis *analysis, const PlanContext *context, Error *err)
{
    StatementKind kind = analysis->statement->kind;
    /* A session that has lost its role needs these to take another. */
    bool recovers = kind == STATEMENT_SET || kind == STATEMENT_RESET || kind == STATEMENT_DISCARD ||
                    kind == STATEMENT_ROLLBACK || kind == STATEMENT_ROLLBACK_TO;
    return (recovers ||
            login_check_role(context->snapshot, analysis->login_id, analysis->user, err)) &&
           authorize_statement(analysis->statement, analysis, context, err);
}

bool authorize_query(const Actor *actor, const Relation *sink, Error *err)
{
    if (!actor_require(actor, PRIVILEGE_CREATE_QUERY, ORGANIZATION, err))
        return false;
    if (sink == NULL)
        return true;
    Securable object = securable_of(SECURABLE_RELATION, sink);
    return actor_require(actor, PRIVILEGE_INSERT, object, err) &&
           (sink->kind != RELATION_TABLE || (actor_require(actor, PRIVILEGE_UPDATE, object, err) &&
                                             actor_require(actor, PRIVILEGE_DELETE, object, err)));
}
