#include "commands/dump/declaration.h"

#include "types/type_name.h"

static const char *column_of(Script *script, const Column *column)
{
    const DomainEntry *domain = snapshot_domain_by_id(script->snapshot, column->domain_id);
    return arena_printf(script->arena, "%s %s%s%s", script_name(script, column->name),
                        domain != NULL ? script_full_name(script, domain->schema, domain->name)
                                       : type_to_name(column->type, script->arena),
                        column->is_key ? " KEY" : "", column->not_null ? " NOT NULL" : "");
}

/* Empty unless it has a key that can be declared. */
static const char *key_of(Script *script, const Relation *relation)
{
    const char *names = "";
    for (int i = 0; relation->kind != RELATION_STREAM && i < relation->key_count; i++) {
        int column = relation->key_columns[i];
        if (column >= relation->column_count - relation->hidden_count)
            return "";
        names = script_join(script, names, script_name(script, relation->columns[column].name));
    }
    return *names == '\0' ? "" : arena_printf(script->arena, ", PRIMARY KEY (%s)", names);
}

const char *declaration_of(Script *script, const Relation *relation)
{
    const char *columns = "", *key = key_of(script, relation);
    for (int i = 0; i < relation->column_count - relation->hidden_count; i++)
        columns = script_join(script, columns, column_of(script, &relation->columns[i]));
    bool is_local_table =
        relation->kind == RELATION_TABLE || relation->kind == RELATION_MATERIALIZED_VIEW;
    const char *kind = is_local_table || relation->kind == RELATION_REMOTE_TABLE ? "TABLE"
                       : *key != '\0'                                            ? "CHANGELOG"
                                                                                 : "STREAM";
    Properties kept = {0};
    list_each (property, &relation->properties)
        if (is_local_table ? strcmp(property->name, "timestamp") == 0
                           : *key != '\0' || strcmp(property->name, "enable.upsert.mode") != 0)
            list_push_in(script->arena, &kept, *property);
    return arena_printf(script->arena, "CREATE %s %s (%s%s)%s%s", kind,
                        script_full_name(script, relation->schema, relation->name), columns, key,
                        kept.count > 0 ? " WITH " : "",
                        kept.count > 0 ? script_properties(script, &kept) : "");
}
