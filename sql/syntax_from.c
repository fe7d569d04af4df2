/* Constructors for the items of FROM. */
#include "sql/parser.h"
#include "sql/syntax.h"
#include "sql/unsupported.h"

/* In the order of their kinds. */
static const struct {
    const char *name;
    const char *durations[2];
    const char *usage;
} window_calls[] = {
    {"tumble", {"size"}, "TUMBLE takes a relation and a size, as in TUMBLE(clicks, SIZE 1 MINUTE)"},
    {"hop",
     {"size", "advance by"},
     "HOP takes a relation, a size and an advance, as in HOP(clicks, SIZE 1 HOUR, ADVANCE BY 5 "
     "MINUTES)"},
    {"cumulate",
     {"size", "step"},
     "CUMULATE takes a relation, a size and a step, as in CUMULATE(clicks, SIZE 1 HOUR, STEP 5 "
     "MINUTES)"},
    {"session",
     {"gap"},
     "SESSION takes a relation and a gap, as in SESSION(clicks, GAP 5 MINUTES, PARTITION BY "
     "user_id)"},
};

From *ast_from_relation(Parser *parser, Name name)
{
    From *from = ARENA_NEW(parser->arena, From);
    *from = (From){.kind = FROM_RELATION, .name = name};
    return from;
}

static From *make_item(Parser *parser, FromKind kind, Name name)
{
    From *from = ast_from_relation(parser, name);
    from->kind = kind;
    return from;
}

From *ast_from_subquery(Parser *parser, const Select *select)
{
    From *from = make_item(parser, FROM_SUBQUERY, (Name){.position = select->position});
    from->subquery = select;
    return from;
}

void ast_check_function(Parser *parser, Name name)
{
    if (unsupported_function(name.name) != NULL)
        parser_refuse(parser, name.position, unsupported_function(name.name));
}

From *ast_from_function(Parser *parser, Name name, AstList args)
{
    From *from = make_item(parser, FROM_FUNCTION, name);
    from->args = args;
    return from;
}

From *ast_source(Parser *parser, From *from, Alias alias, Properties properties)
{
    if (alias.name != NULL)
        from->alias = alias;
    /* The parser made all of these, so it may change them. */
    for (From *item = from; item != NULL; item = (From *)item->input)
        for (size_t i = 0; i < properties.count; i++)
            item->properties = ast_property(
                parser, item->properties,
                (Token){.text = properties.items[i].name, .position = properties.items[i].position},
                properties.items[i].value);
    return from;
}

static int count_items(const From *from)
{
    if (from->kind == FROM_JOIN)
        return count_items(from->join.left) + count_items(from->join.right);
    int count = 1 + (from->input != NULL ? count_items(from->input) : 0);
    list_each (input, &from->link.inputs)
        count += count_items(*input);
    return count;
}

static From *check_size(Parser *parser, From *from, Token token)
{
    if (count_items(from) > MAX_FROM_ITEMS)
        parser_fail(parser, token.position, SQLSTATE_TOO_COMPLEX,
                    arena_printf(parser->arena, "FROM can have at most %d items", MAX_FROM_ITEMS));
    return from;
}

static bool begins_with(Token token, const char *word)
{
    return slice_starts_with(slice_of(token.text), slice_of(word));
}

From *ast_from_join(Parser *parser, const From *left, Token token, const From *right)
{
    From *from = make_item(parser, FROM_JOIN, (Name){.position = token.position});
    from->join = (AstJoin){begins_with(token, "left")    ? AST_JOIN_LEFT
                           : begins_with(token, "right") ? AST_JOIN_RIGHT
                           : begins_with(token, "full")  ? AST_JOIN_FULL
                                                         : AST_JOIN_INNER,
                           left, right};
    return check_size(parser, from, token);
}

From *ast_from_link(Parser *parser, Token token, const From *first)
{
    From *link = make_item(parser, FROM_LINK, ast_name(token));
    list_push_in(parser->arena, &link->link.inputs, first);
    return link;
}

void ast_link_input(Parser *parser, From *link, Token symbol, const From *input)
{
    bool needs_all = strcmp(symbol.text, "&") == 0;
    if (!needs_all && symbol.kind != TOKEN_BAR)
        parser_fail_syntax(parser, symbol);
    if (link->link.inputs.count > 1 && link->link.needs_all != needs_all)
        parser_fail(parser, symbol.position, SQLSTATE_SYNTAX_ERROR,
                    "one LINK cannot mix & and |; nest them, as in LINK(a & LINK(b | c) bc)");
    link->link.needs_all = needs_all;
    list_push_in(parser->arena, &link->link.inputs, input);
    check_size(parser, link, symbol);
}

static From *make_over(Parser *parser, FromKind kind, Token token, const From *input)
{
    From *from = make_item(parser, kind, input->name);
    from->input = input;
    from->alias.name = input->alias.name;
    return check_size(parser, from, token);
}

From *ast_from_match(Parser *parser, const From *input, Token token, AstMatch *match)
{
    From *from = make_over(parser, FROM_MATCH, token, input);
    match->position = token.position;
    from->match = match;
    return from;
}

From *ast_from_processor(Parser *parser, Name name, Token token, const From *input)
{
    From *from = make_item(parser, FROM_PROCESSOR, name);
    from->input = input;
    return check_size(parser, from, token);
}

static void fail_usage(Parser *parser, const From *call, int position)
{
    parser_fail(parser, position, SQLSTATE_SYNTAX_ERROR,
                window_calls[call->kind - FROM_TUMBLE].usage);
}

From *ast_window_call(Parser *parser, Token token, const From *input, Ast *partition)
{
    int which = 0;
    while (!token_is(token, window_calls[which].name))
        which++;
    From *call = make_over(parser, FROM_TUMBLE + which, token, input);
    for (int i = 0; i < 2 && window_calls[which].durations[i] != NULL; i++)
        list_push_in(parser->arena, &call->args, NULL);
    if (partition != NULL)
        ast_window_partition(parser, call, partition);
    return call;
}

static void add_partition(Parser *parser, From *call, Ast *key)
{
    AstList keys = key->kind == AST_ROW ? key->args : ast_args(parser, key, NULL, NULL);
    for (size_t i = 0; i < keys.count; i++)
        list_push_in(parser->arena, &call->partition_by, keys.items[i]);
}

void ast_window_partition(Parser *parser, From *call, Ast *key)
{
    if (call->kind != FROM_SESSION || call->partition_by.count > 0)
        fail_usage(parser, call, key->position);
    add_partition(parser, call, key);
}

void ast_window_duration(Parser *parser, From *call, Token word, Ast *duration)
{
    for (size_t i = 0; i < call->args.count; i++) {
        if (call->args.items[i] == NULL &&
            token_is(word, window_calls[call->kind - FROM_TUMBLE].durations[i])) {
            call->args.items[i] = duration;
            return;
        }
    }
    fail_usage(parser, call, word.position);
}

/* Two durations must be labelled, since dialects differ on their order. */
void ast_window_argument(Parser *parser, From *call, Ast *argument)
{
    if (call->partition_by.count > 0)
        add_partition(parser, call, argument);
    else if (call->args.count == 1 && call->args.items[0] == NULL)
        call->args.items[0] = argument;
    else
        fail_usage(parser, call, argument->position);
}

void ast_check_window_call(Parser *parser, const From *call)
{
    for (size_t i = 0; i < call->args.count; i++)
        if (call->args.items[i] == NULL)
            fail_usage(parser, call, call->name.position);
}
