#include "commands/write_target.h"

#include "commands/key_definition.h"
#include "commands/relations.h"

static bool check_can_change(const Relation *relation, const StoreClass *class, Error *err)
{
    if (relation->kind == RELATION_STREAM) {
        error_set(err, SQLSTATE_NOT_SUPPORTED, "cannot change or remove the rows of stream \"%s\"",
                  relation->name);
        return error_hint(err, "a stream only grows; use a table or a changelog");
    }
    if (relation->kind == RELATION_REMOTE_TABLE) {
        error_set(err, SQLSTATE_NOT_SUPPORTED,
                  "changing or removing rows of table \"%s\" in store \"%s\" is not supported",
                  relation->name, relation->topic->store->name);
        return error_hint(err, "do it in that database; an INSERT here replaces its key's row");
    }
    return relation_can_delete(relation, class) ||
           error_set(err, SQLSTATE_NOT_SUPPORTED,
                     "cannot change or remove the rows of \"%s\", whose store is of type %s",
                     relation->name, relation->topic->store->type);
}

static bool check_statement(const Statement *statement, const Relation *relation,
                            const StoreClass *class, Error *err)
{
    if (statement->kind != STATEMENT_INSERT)
        return check_can_change(relation, class, err) || error_at(err, statement->name.position);
    if (statement->conflict.action == CONFLICT_FAIL || relation->kind == RELATION_TABLE)
        return true;
    error_set(err, SQLSTATE_NOT_SUPPORTED, "ON CONFLICT on %s \"%s\" is not supported",
              relation_noun(relation), relation->name);
    error_hint(
        err, relation->kind == RELATION_REMOTE_TABLE
                 ? "an INSERT into it always replaces its key's row"
                 : "only a table has conflicts; an INSERT into a changelog replaces its key's row");
    return error_at(err, statement->conflict.position);
}

WriteTarget *write_target_plan(Analysis *analysis, const Statement *statement, Error *err)
{
    const Relation *relation = resolve_writable(&analysis->context, statement, err);
    if (relation == NULL)
        return NULL;
    const StoreEntry *store = relation->topic->store;
    const StoreClass *class = writable_class(store, err);
    if (!check_statement(statement, relation, class, err) ||
        !key_check_partitioning(statement, store, class, err))
        return NULL;
    const WritePlan *plans =
        plan_modification(&analysis->context, statement, relation, class->discards, err);
    if (plans == NULL || !plan_check_deletes(plans->plan, relation, store, err))
        return NULL;
    Sink *sink = sink_create(relation, &plans->plan->sink_key, &analysis->arena, err);
    if (sink == NULL)
        return NULL;
    if (sink->writer == NULL)
        analysis->awaits_schemas = relation;
    WriteTarget *target = ARENA_NEW(&analysis->arena, WriteTarget);
    *target = (WriteTarget){statement->kind, statement->conflict.action, sink, *plans};
    return target;
}

bool write_target_analyse(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const WriteTarget *target = write_target_plan(analysis, analysis->statement, err);
    if (target == NULL || !analysis_keep_plan(analysis, target->plans.plan, err))
        return false;
    analysis->detail = target;
    if (target->plans.returning_count > 0)
        analysis_gives_rows(analysis, target->plans.returning_columns,
                            target->plans.returning_count);
    return true;
}
