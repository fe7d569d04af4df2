/* Constructors for statements. */
#include "sql/syntax.h"

#include <ctype.h>

#define MAX_PROPERTIES 1000
#define MAX_JOINED_LENGTH (8 * KIB)

static const struct {
    const char *plural;
    ObjectKind object;
} listings[] = {
    {"databases", OBJECT_DATABASE},
    {"schemas", OBJECT_SCHEMA},
    {"relations", OBJECT_RELATION},
    {"streams", OBJECT_STREAM},
    {"changelogs", OBJECT_CHANGELOG},
    {"tables", OBJECT_TABLE},
    {"indexes", OBJECT_INDEX},
    {"domains", OBJECT_DOMAIN},
    {"views", OBJECT_VIEW},
    {"materialized views", OBJECT_MATERIALIZED_VIEW},
    {"stores", OBJECT_STORE},
    {"queries", OBJECT_QUERY},
    {"functions", OBJECT_FUNCTION},
    {"processors", OBJECT_PROCESSOR},
    {"entities", OBJECT_ENTITY},
    {"schema_registries", OBJECT_SCHEMA_REGISTRY},
    {"descriptor_sources", OBJECT_DESCRIPTOR_SOURCE},
    {"descriptors", OBJECT_DESCRIPTOR},
    {"roles", OBJECT_ROLE},
    {"users", OBJECT_USER},
    {"api_tokens", OBJECT_API_TOKEN},
};

static Token lower_case(Parser *parser, Token token)
{
    char *text = arena_strdup(parser->arena, token.text);
    for (char *letter = text; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    token.text = text;
    return token;
}

Properties ast_property(Parser *parser, Properties list, Token name, const char *value)
{
    if (list.count == MAX_PROPERTIES)
        parser_fail(parser, name.position, SQLSTATE_LIMIT_EXCEEDED, "too many properties");
    list_push_in(parser->arena, &list, ((Property){name.text, value, name.position}));
    return list;
}

Token ast_join(Parser *parser, Token left, const char *separator, const char *right)
{
    if (strlen(left.text) > MAX_JOINED_LENGTH)
        parser_fail(parser, left.position, SQLSTATE_LIMIT_EXCEEDED, "value is too long");
    left.text = arena_printf(parser->arena, "%s%s%s", left.text, separator, right);
    return left;
}

Statement *ast_statement(Parser *parser, StatementKind kind, Name name)
{
    parser->statement->kind = kind;
    parser->statement->name = name;
    return parser->statement;
}

Name ast_object_name(Parser *parser, ObjectKind object, Name name)
{
    bool single = object == OBJECT_DATABASE || object == OBJECT_STORE ||
                  object == OBJECT_SCHEMA_REGISTRY || object == OBJECT_DESCRIPTOR_SOURCE;
    if ((single && name.schema != NULL) || (object == OBJECT_SCHEMA && name.database != NULL))
        parser_fail(parser, name.position, SQLSTATE_SYNTAX_ERROR,
                    "improper qualified name (too many dotted names)");
    return object == OBJECT_SCHEMA ? (Name){name.schema, NULL, name.name, name.position} : name;
}

Statement *ast_object_statement(Parser *parser, StatementKind kind, ObjectKind object, Name name)
{
    parser->statement->object = object;
    return ast_statement(parser, kind, ast_object_name(parser, object, name));
}

void ast_drop(Parser *parser, ObjectKind object, Names names)
{
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = ast_object_name(parser, object, names.items[i]);
    ast_statement(parser, STATEMENT_DROP, names.items[0])->names = names;
    parser->statement->object = object;
}

static bool find_listing(Token plural, ObjectKind *object)
{
    for (size_t i = 0; i < LENGTH_OF(listings); i++) {
        if (token_is(plural, listings[i].plural)) {
            *object = listings[i].object;
            return true;
        }
    }
    return false;
}

static bool lies_within(ObjectKind object, ObjectKind within)
{
    switch (object) {
    case OBJECT_RELATION:
    case OBJECT_STREAM:
    case OBJECT_CHANGELOG:
    case OBJECT_MATERIALIZED_VIEW:
    case OBJECT_TABLE:
    case OBJECT_VIEW:
    case OBJECT_INDEX:
    case OBJECT_DOMAIN:
        return within == OBJECT_SCHEMA;
    case OBJECT_SCHEMA:
        return within == OBJECT_DATABASE;
    case OBJECT_ENTITY:
        return within == OBJECT_STORE || within == OBJECT_ENTITY;
    default:
        return false;
    }
}

void ast_list_objects(Parser *parser, Token plural, ObjectKind within, Name scope)
{
    Statement *list = ast_statement(parser, STATEMENT_LIST, ast_object_name(parser, within, scope));
    if (!find_listing(plural, &list->object))
        parser_refuse(parser, plural.position,
                      arena_printf(parser->arena, "listing \"%s\"", plural.text));
    if (scope.name != NULL && !lies_within(list->object, within))
        parser_refuse(parser, scope.position,
                      arena_printf(parser->arena, "listing %s in such an object", plural.text));
    if (within == OBJECT_STORE) {
        list->store = scope.name;
        list->name = (Name){0};
    }
}

Name ast_setting(Parser *parser, Token setting)
{
    return ast_name(lower_case(parser, setting));
}

void ast_show(Parser *parser, Token setting)
{
    bool lists = find_listing(setting, &parser->statement->object);
    ast_statement(parser, lists ? STATEMENT_LIST : STATEMENT_SHOW,
                  lists ? (Name){0} : ast_setting(parser, setting));
}

void ast_query_aspect(Parser *parser, Token aspect)
{
    static const char *const words[] = {[ASPECT_STATE] = "state",
                                        [ASPECT_METRICS] = "metrics",
                                        [ASPECT_EVENTS] = "events",
                                        [ASPECT_HISTORY] = "history"};
    for (Aspect known = ASPECT_STATE; known <= ASPECT_HISTORY; known++)
        if (token_is(aspect, words[known]))
            parser->statement->aspect = known;
    if (parser->statement->aspect == ASPECT_NONE)
        parser_fail_syntax(parser, aspect);
}

void ast_wrap_statement(Parser *parser, StatementKind kind, Token token)
{
    Statement *inner = parser->statement;
    inner->text = parser_text_after(parser, token);
    inner->position = (int)(inner->text.data - parser->lexer.sql.data) + 1;
    parser->statement = ARENA_NEW(parser->arena, Statement);
    ast_statement(parser, kind, (Name){0})->inner = inner;
}

void ast_copy(Parser *parser, StatementKind kind, Token place)
{
    Statement *copy = parser->statement;
    copy->kind = kind;
    if (place.kind == TOKEN_STRING)
        parser_refuse(parser, place.position, "COPY with a file or program of the server");
    else if (!token_is(place, kind == STATEMENT_COPY_FROM ? "stdin" : "stdout"))
        parser_fail_syntax(parser, place);
    if (kind == STATEMENT_COPY_TO && copy->select == NULL)
        copy->select =
            ast_select_from(parser, ast_from_relation(parser, copy->name), &copy->column_names);
}

void ast_copy_option(Parser *parser, Token name, const char *value)
{
    if (value == NULL && (token_is(name, "csv") || token_is(name, "binary")))
        ast_set_named(parser, name, "format", name.text);
    else if (token_is(name, "force"))
        parser_refuse(parser, name.position, "COPY with FORCE");
    else
        ast_set(parser, name, value == NULL ? "true" : value);
}

void ast_set(Parser *parser, Token setting, const char *value)
{
    Properties *properties = &parser->statement->properties;
    *properties = ast_property(parser, *properties, lower_case(parser, setting), value);
}

void ast_set_named(Parser *parser, Token token, const char *setting, const char *value)
{
    token.text = setting;
    ast_set(parser, token, value);
}

void ast_set_names(Parser *parser, Token word, Token encoding)
{
    if (!token_is(word, "names"))
        parser_fail_syntax(parser, encoding);
    ast_set_named(parser, word, "client_encoding", encoding.text);
}

/* The interval counts eastward, and a zone's name westward. */
void ast_set_zone_offset(Parser *parser, Token offset)
{
    const char *text = offset.text;
    if (strchr(text, ':') == NULL)
        parser_refuse(parser, offset.position, "a time zone's interval without hours and minutes");
    ast_set_named(parser, offset, "timezone",
                  arena_printf(parser->arena, "GMT%c%s", *text == '-' ? '+' : '-',
                               text + (*text == '-' || *text == '+')));
}

void ast_set_defaults(Parser *parser)
{
    Properties *modes = &parser->statement->properties;
    for (size_t i = 0; i < modes->count; i++)
        modes->items[i].name = arena_printf(parser->arena, "default_%s", modes->items[i].name);
}

void ast_cursor_option(Parser *parser, Token option)
{
    if (token_is(option, "binary") || token_is(option, "scroll"))
        parser_refuse(parser, option.position,
                      arena_printf(parser->arena, "a %s cursor", option.text));
    else if (!token_is(option, "no scroll") && !token_is(option, "insensitive") &&
             !token_is(option, "asensitive"))
        parser_fail_syntax(parser, option);
}

void ast_prepare(Parser *parser, Token name, FieldTypes parameters, Token as)
{
    StatementKind kind = parser->statement->kind;
    ast_wrap_statement(parser, STATEMENT_PREPARE, as);
    Statement *prepare = parser->statement;
    prepare->name = ast_name(name);
    for (size_t i = 0; i < parameters.count; i++)
        list_push_in(parser->arena, &prepare->columns, (ColumnDefinition){parameters.items[i]});
    if (kind != STATEMENT_SELECT && kind != STATEMENT_INSERT && kind != STATEMENT_UPDATE &&
        kind != STATEMENT_DELETE)
        parser_fail(parser, prepare->inner->position, SQLSTATE_SYNTAX_ERROR,
                    "only SELECT, INSERT, UPDATE and DELETE can be prepared");
}

void ast_discard(Parser *parser, Token what)
{
    if (token_is(what, "temporary"))
        what.text = "temp";
    if (!token_is(what, "temp") && !token_is(what, "plans") && !token_is(what, "sequences"))
        parser_fail_syntax(parser, what);
    ast_statement(parser, STATEMENT_DISCARD, (Name){.name = arena_upper(parser->arena, what.text)});
}
