/* What may stand in an application. */
#include "sql/syntax.h"

#include "sql/relational/walk.h"

#define MAX_MEMBERS 500

Statement *ast_create_virtual(Parser *parser, ObjectKind object, Name name, const Select *select)
{
    Statement *create = ast_object_statement(parser, STATEMENT_CREATE_VIRTUAL, object, name);
    create->select = select;
    if (object != OBJECT_STREAM && object != OBJECT_CHANGELOG)
        parser_fail(parser, name.position, SQLSTATE_SYNTAX_ERROR,
                    "only a stream or a changelog can be virtual");
    return create;
}

static bool is_same_part(const char *left, const char *right)
{
    return left == NULL || right == NULL ? left == right : strcmp(left, right) == 0;
}

static bool is_virtual(const Statement *application, const Name *name)
{
    list_each (member, &application->members) {
        const Name *own = &(*member)->name;
        if ((*member)->kind == STATEMENT_CREATE_VIRTUAL && is_same_part(name->name, own->name) &&
            (name->schema == NULL || (is_same_part(name->schema, own->schema) &&
                                      is_same_part(name->database, own->database))))
            return true;
    }
    return false;
}

/* A virtual relation is in no schema, so a name that was written in full is cut to its last part.
 */
static void shorten_virtual_name(void *application, const From *from)
{
    if (from->kind == FROM_RELATION && is_virtual(application, &from->name))
        ((From *)from)->name = (Name){.name = from->name.name, .position = from->name.position};
}

/* It would be another relation than the one that the same name reads. */
static void refuse_virtual_target(Parser *parser, const Statement *application,
                                  const Statement *member)
{
    if (member->kind != STATEMENT_USE && member->kind != STATEMENT_CREATE_VIRTUAL &&
        is_virtual(application, &member->name))
        parser_fail(parser, member->name.position, SQLSTATE_WRONG_OBJECT,
                    arena_printf(parser->arena,
                                 "cannot create or write \"%s\", which is a virtual relation",
                                 member->name.name));
}

/* What an application cannot do that the statement does; NULL if nothing. */
static const char *find_misfit(const Statement *member)
{
    if (member->select != NULL && member->select->query_properties.count > 0)
        return "QUERY WITH, in place of END APPLICATION WITH,";
    switch (member->kind) {
    case STATEMENT_USE:
    case STATEMENT_CREATE_RELATION:
    case STATEMENT_CREATE_VIRTUAL:
    case STATEMENT_INSERT:
        return NULL;
    case STATEMENT_CREATE_RELATION_AS:
        if (member->object == OBJECT_VIEW || member->object == OBJECT_MATERIALIZED_VIEW)
            return "creating a view within an application";
        return member->or_replace || member->if_not_exists
                   ? "OR REPLACE or IF NOT EXISTS on a query within an application"
                   : NULL;
    default:
        return "any statement but USE, CREATE and INSERT within an application";
    }
}

void ast_add_member(Parser *parser, Statement *application, const Statement *member)
{
    if (parser->failed)
        return;
    const char *misfit = find_misfit(member);
    if (misfit != NULL)
        parser_refuse(parser, member->position, misfit);
    else
        refuse_virtual_target(parser, application, member);
    if (application->members.count == MAX_MEMBERS)
        parser_fail(parser, member->position, SQLSTATE_TOO_COMPLEX,
                    arena_printf(parser->arena, "an application can have at most %d statements",
                                 MAX_MEMBERS));
    if (member->select != NULL)
        walk_select(&(Walker){.visit_from = shorten_virtual_name, .context = application},
                    member->select);
    list_push_in(parser->arena, &application->members, member);
}
