#include "sql/relational/subquery.h"

#include "sql/unsupported.h"

const Expr *subquery_bind(const Binder *binder, const Ast *ast)
{
    refuse_feature("a subquery in an expression", ast->position, binder->planner->err);
    return NULL;
}

bool outer_column_bind(const Binder *binder UNUSED, const Ast *ast UNUSED, const Expr **out UNUSED)
{
    return false;
}

const Expr *grouping_call_bind(const Binder *binder, const Ast *ast)
{
    refuse_feature("GROUPING", ast->position, binder->planner->err);
    return NULL;
}
