/* Which handler serves which statement. */
#include "commands/command.h"

static const Command *const commands[STATEMENT_KIND_COUNT] = {
    [STATEMENT_SELECT] = &select_command,
    [STATEMENT_INSERT] = &insert_command,
    [STATEMENT_CREATE_RELATION] = &create_relation_command,
    [STATEMENT_CREATE_RELATION_AS] = &create_relation_command,
    [STATEMENT_CREATE_DATABASE] = &create_database_command,
    [STATEMENT_CREATE_SCHEMA] = &create_schema_command,
    [STATEMENT_CREATE_STORE] = &create_store_command,
    [STATEMENT_UPDATE_STORE] = &update_store_command,
    [STATEMENT_CREATE_DESCRIPTOR_SOURCE] = &create_descriptor_source_command,
    [STATEMENT_CREATE_ENTITY] = &create_entity_command,
    [STATEMENT_UPDATE_ENTITY] = &update_entity_command,
    [STATEMENT_DROP_ENTITY] = &drop_entity_command,
    [STATEMENT_PRINT_ENTITY] = &print_entity_command,
    [STATEMENT_INSERT_ENTITY] = &insert_entity_command,
    [STATEMENT_DROP] = &drop_command,
    [STATEMENT_USE] = &use_command,
    [STATEMENT_LIST] = &list_command,
    [STATEMENT_DESCRIBE] = &describe_command,
    [STATEMENT_TERMINATE_QUERY] = &terminate_query_command,
    [STATEMENT_RESTART_QUERY] = &restart_query_command,
    [STATEMENT_STOP_QUERY] = &stop_query_command,
    [STATEMENT_START_QUERY] = &start_query_command,
    [STATEMENT_ALTER_QUERY] = &alter_query_command,
    [STATEMENT_FLUSH] = &flush_command,
    [STATEMENT_EXPLAIN] = &explain_command,
    [STATEMENT_COPY_FROM] = &copy_from_command,
    [STATEMENT_COPY_TO] = &copy_to_command,
    [STATEMENT_BEGIN] = &begin_command,
    [STATEMENT_START_TRANSACTION] = &start_transaction_command,
    [STATEMENT_COMMIT] = &commit_command,
    [STATEMENT_ROLLBACK] = &rollback_command,
    [STATEMENT_SET] = &set_command,
    [STATEMENT_RESET] = &reset_command,
    [STATEMENT_SHOW] = &show_command,
    [STATEMENT_DECLARE] = &declare_command,
    [STATEMENT_FETCH] = &fetch_command,
    [STATEMENT_CLOSE] = &close_command,
    [STATEMENT_DEALLOCATE] = &deallocate_command,
    [STATEMENT_MOVE] = &move_command,
    [STATEMENT_PREPARE] = &prepare_command,
    [STATEMENT_EXECUTE] = &execute_command,
    [STATEMENT_SAVEPOINT] = &savepoint_command,
    [STATEMENT_RELEASE] = &release_command,
    [STATEMENT_ROLLBACK_TO] = &rollback_to_command,
    [STATEMENT_DISCARD] = &discard_command,
    [STATEMENT_UNLISTEN] = &unlisten_command,
    [STATEMENT_UPDATE] = &update_command,
    [STATEMENT_DELETE] = &delete_command,
    [STATEMENT_TRUNCATE] = &truncate_command,
    [STATEMENT_CREATE_INDEX] = &create_index_command,
    [STATEMENT_CREATE_FUNCTION] = &create_function_command,
    [STATEMENT_CREATE_DOMAIN] = &create_domain_command,
    [STATEMENT_ALTER_RELATION] = &alter_relation_command,
    [STATEMENT_TAG_QUERY] = &tag_query_command,
    [STATEMENT_COMMENT] = &comment_command,
    [STATEMENT_APPLICATION] = &application_command,
    [STATEMENT_CREATE_PIPELINE] = &create_pipeline_command,
    [STATEMENT_DRY_RUN] = &dry_run_command,
    [STATEMENT_CREATE_ROLE] = &create_role_command,
    [STATEMENT_ALTER_ROLE] = &alter_role_command,
    [STATEMENT_DROP_ROLE] = &drop_role_command,
    [STATEMENT_CREATE_API_TOKEN] = &create_token_command,
    [STATEMENT_GRANT] = &grant_command,
    [STATEMENT_REVOKE] = &revoke_command,
    [STATEMENT_GRANT_ROLE] = &grant_role_command,
    [STATEMENT_REVOKE_ROLE] = &revoke_role_command,
    [STATEMENT_SET_OWNER] = &alter_owner_command,
    [STATEMENT_REASSIGN_OWNED] = &reassign_owned_command,
};

const Command *command_of(const Statement *statement)
{
    if (statement->kind == STATEMENT_CREATE_RELATION_AS && statement->object == OBJECT_TABLE)
        return &create_table_as_command;
    if (statement->kind == STATEMENT_DROP && (statement->object == OBJECT_SCHEMA_REGISTRY ||
                                              statement->object == OBJECT_DESCRIPTOR_SOURCE))
        return &drop_schema_object_command;
    if (statement->kind == STATEMENT_CREATE_FUNCTION && statement->object == OBJECT_PROCESSOR)
        return &create_processor_command;
    if (statement->kind == STATEMENT_DROP_ROLE && statement->object == OBJECT_API_TOKEN)
        return &drop_token_command;
    if (statement->kind == STATEMENT_SET_OWNER && statement->granted.count > 0)
        return &grant_ownership_command;
    return commands[statement->kind];
}

const char *object_kind_name(ObjectKind kind)
{
    static const char *const names[] = {
        [OBJECT_RELATION] = "relation",
        [OBJECT_STREAM] = "stream",
        [OBJECT_CHANGELOG] = "changelog",
        [OBJECT_MATERIALIZED_VIEW] = "materialized view",
        [OBJECT_DATABASE] = "database",
        [OBJECT_SCHEMA] = "schema",
        [OBJECT_STORE] = "store",
        [OBJECT_QUERY] = "query",
        [OBJECT_FUNCTION] = "function",
        [OBJECT_ENTITY] = "entity",
        [OBJECT_TABLE] = "table",
        [OBJECT_VIEW] = "view",
        [OBJECT_INDEX] = "index",
        [OBJECT_DOMAIN] = "domain",
        [OBJECT_COLUMN] = "column",
        [OBJECT_SCHEMA_REGISTRY] = "schema_registry",
        [OBJECT_DESCRIPTOR_SOURCE] = "descriptor_source",
        [OBJECT_DESCRIPTOR] = "descriptor",
        [OBJECT_ROLE] = "role",
        [OBJECT_USER] = "user",
        [OBJECT_API_TOKEN] = "api_token",
        [OBJECT_ORGANIZATION] = "organization",
        [OBJECT_PROCESSOR] = "processor",
    };
    return names[kind];
}
