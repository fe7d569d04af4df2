/* Constructors for MATCH_RECOGNIZE. */
#include "sql/syntax.h"

void ast_check_measures(Parser *parser, SelectItems measures)
{
    for (size_t i = 0; i < measures.count; i++)
        if (measures.items[i].alias == NULL)
            parser_fail(parser, measures.items[i].expr->position, SQLSTATE_SYNTAX_ERROR,
                        "each measure needs a name, as in MEASURES A.price AS first_price");
}

void ast_match_skip(AstMatch *match, Token token, Name variable)
{
    match->skip_variable = variable;
    if (variable.name != NULL)
        match->skip =
            token_is(token, "after match skip to first") ? AST_SKIP_TO_FIRST : AST_SKIP_TO_LAST;
    else if (token_is(token, "after match skip to next row"))
        match->skip = AST_SKIP_TO_NEXT_ROW;
}

AstPattern *ast_pattern_variable(Parser *parser, Token token)
{
    AstPattern *pattern = ARENA_NEW(parser->arena, AstPattern);
    *pattern = (AstPattern){AST_PATTERN_VARIABLE, token.position, token.text};
    return pattern;
}

static AstPattern *wrap(Parser *parser, AstPatternKind kind, const AstPattern *part)
{
    AstPattern *pattern = ARENA_NEW(parser->arena, AstPattern);
    *pattern = (AstPattern){kind, part->position};
    list_push_in(parser->arena, &pattern->parts, part);
    return pattern;
}

AstPattern *ast_pattern_join(Parser *parser, AstPatternKind kind, AstPattern *left,
                             const AstPattern *right)
{
    AstPattern *joined = left->kind == kind ? left : wrap(parser, kind, left);
    list_push_in(parser->arena, &joined->parts, right);
    return joined;
}

AstPattern *ast_pattern_repeat(Parser *parser, const AstPattern *part, int min, int max)
{
    if (max != AST_REPEAT_UNBOUNDED && min > max)
        parser_fail(parser, part->position, SQLSTATE_SYNTAX_ERROR,
                    "the lower bound of a quantifier cannot exceed its upper bound");
    AstPattern *repeat = wrap(parser, AST_PATTERN_REPEAT, part);
    repeat->min = min;
    repeat->max = max;
    return repeat;
}
