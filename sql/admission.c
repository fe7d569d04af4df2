#include "sql/admission.h"

#include "base/buffer.h"

/* They hold records, so each is only for the owner of its query. */
static const Relation *own_dead_letters(Planner *planner, const Relation *all)
{
    const Actor *actor = planner->context->actor;
    Buffer ids = {0};
    list_each (query, &actor->snapshot->queries)
        if (actor_require(actor, PRIVILEGE_OWNERSHIP, securable_of(SECURABLE_QUERY, *query),
                          &(Error){0}))
            buffer_printf(&ids, ", '%s'", (*query)->id);
    Relation *view = ARENA_NEW(planner->arena, Relation);
    *view = (Relation){
        .name = all->name,
        .kind = RELATION_VIEW,
        .columns = all->columns,
        .column_count = all->column_count,
        .sql = arena_printf(planner->arena,
                            "CREATE VIEW own AS SELECT * FROM sys.%s WHERE query_id IN ('none'%s)",
                            all->name, buffer_text(&ids)),
    };
    buffer_deinit(&ids);
    return view;
}

static bool require(Planner *planner, Privilege privilege, Securable object, int position)
{
    const Actor *actor = planner->context->actor;
    return actor == NULL || actor_require(actor, privilege, object, planner->err) ||
           error_at(planner->err, position);
}

const Relation *admit_relation(Planner *planner, const Relation *relation, int position)
{
    const Actor *actor = planner->context->actor;
    if (actor == NULL || actor->is_superuser)
        return relation;
    if (relation->schema == NULL) /* The others leave out rows as they are filled. */
        return relation->topic == actor->snapshot->dead_letters
                   ? own_dead_letters(planner, relation)
                   : relation;
    Securable object = securable_of(SECURABLE_RELATION, relation);
    return require(planner, PRIVILEGE_SELECT, object, position) ? relation : NULL;
}

bool admit_function(Planner *planner, const FunctionEntry *function, int position)
{
    return require(planner, PRIVILEGE_EXECUTE, securable_of(SECURABLE_FUNCTION, function),
                   position);
}

const Actor *admit_view_owner(Planner *planner, const Relation *view)
{
    const Actor *reader = planner->context->actor;
    return reader == NULL || view->schema == NULL
               ? NULL
               : actor_create(reader->snapshot, view->owner, reader->demands, reader->arena);
}
