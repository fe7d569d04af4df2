#include "commands/application/members.h"

#include "commands/access/authorize.h"
#include "commands/create_relation.h"
#include "commands/first_write.h"
#include "commands/format_definition.h"
#include "commands/groundwork.h"
#include "commands/key_definition.h"
#include "commands/relations.h"
#include "commands/schema_errand.h"
#include "commands/with.h"
#include "sql/application/application.h"

/* The sink of an INSERT, if this is its first write: see first_write.h. */
static const Relation *awaiting_sink(const Task *task)
{
    const Statement *member = task->statement;
    const Relation *sink = member->kind == STATEMENT_INSERT
                               ? resolve_relation(&task->context, &member->name, &(Error){0})
                               : NULL;
    return sink != NULL && format_awaits_schemas(sink) ? sink : NULL;
}

bool member_lay_groundwork(Task *errand, Error *err)
{
    const Relation *sink = awaiting_sink(errand);
    return groundwork_lay(errand, err) &&
           (sink == NULL || schema_errand_complete(
                                errand, sink, &((Groundwork *)errand->output)->fixed_schemas, err));
}

/* Its plan is made with the whole application's. */
static bool prepare_insert(Task *task, Error *err)
{
    const Statement *insert = task->statement;
    const Relation *sink = resolve_relation(&task->context, &insert->name, err);
    Properties kept = {0}, ignored = {0};
    if (sink == NULL || !with_accept(&insert->properties, PROPERTY_TABLES(foreign_properties),
                                     &task->arena, &kept, &ignored, err))
        return false;
    if (sink->topic != NULL && !key_check_partitioning(insert, sink->topic->store,
                                                       store_class_of(sink->topic->store), err))
        return false;
    with_report_ignored(task, &ignored);
    return awaiting_sink(task) == NULL ||
           first_write_store(task, sink, groundwork_of(task).fixed_schemas, err);
}

static bool is_defined_as(const Relation *old, const Relation *next, const Statement *create)
{
    bool same = old->kind == next->kind && old->key_count == next->key_count &&
                old->column_count == next->column_count;
    for (int i = 0; same && i < old->column_count; i++)
        same = column_equals(&old->columns[i], &next->columns[i]);
    for (int i = 0; same && i < old->key_count; i++)
        same = old->key_columns[i] == next->key_columns[i];
    list_each (stated, &create->properties)
        same = same && with_agree(&old->properties, &next->properties, stated->name);
    return same;
}

/* A replacement finds the relations that the earlier version made. */
static bool check_unchanged(Task *task, const Relation *old, Error *err)
{
    const Statement *create = task->statement;
    Definition next;
    if (create->select == NULL && slice_equals(slice_of(old->sql), create->text))
        return true;
    const char *store = old->topic == NULL ? task->analysis->store : old->topic->store->name;
    if (!definition_read(&task->context, create, store, &next, err))
        return false;
    if (is_defined_as(old, &next.relation, create))
        return definition_check_topic(&next, old->topic, err);
    error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION,
              "cannot change the columns, key or properties of %s \"%s\"", relation_noun(old),
              old->name);
    error_hint(err, "give it a new name, or drop it first");
    return error_at(err, create->name.position);
}

/* Only where the CREATE would put it: never a built-in relation. */
static const Relation *find_namesake(const Task *task)
{
    const Name *name = &task->statement->name;
    const SchemaEntry *schema = resolve_schema_of(&task->context, name, &(Error){0});
    return schema == NULL ? NULL : snapshot_relation(task->context.snapshot, schema, name->name);
}

bool member_apply(Task *task, bool is_replacement, Error *err)
{
    const Statement *member = task->statement;
    if (!authorize_statement(member, task->analysis, &task->context, err))
        return false;
    if (member->kind == STATEMENT_USE || member->kind == STATEMENT_CREATE_VIRTUAL)
        return application_pass_member(&task->context, member, err);
    const Relation *old =
        is_replacement && member->kind != STATEMENT_INSERT ? find_namesake(task) : NULL;
    if (old != NULL)
        return member->if_not_exists || check_unchanged(task, old, err);
    if (task->input == NULL && (awaiting_sink(task) != NULL || groundwork_is_needed(task)))
        return error_set(err, SQLSTATE_PENDING, "the statement needs another server");
    return member->kind == STATEMENT_INSERT ? prepare_insert(task, err)
                                            : relation_create(task, err);
}
