/* Constructors for the statements on users, roles and privileges. */
#include "sql/syntax.h"

static void set_option(Parser *parser, Token token, const char *name, const char *value)
{
    if (properties_text(&parser->statement->properties, name, NULL) != NULL)
        parser_fail(parser, token.position, SQLSTATE_SYNTAX_ERROR,
                    "conflicting or redundant options");
    ast_set_named(parser, token, name, value);
}

void ast_role_flag(Parser *parser, Token flag)
{
    static const char *const switches[] = {"login", "superuser", "createdb", "createrole"};
    static const char *const always[] = {"inherit", "encrypted", "noreplication", "nobypassrls"};
    static const char *const never[] = {"noinherit", "replication", "bypassrls", "connection",
                                        "valid",     "sysid",       "rename",    "admin"};
    bool negated = strncmp(flag.text, "no", 2) == 0;
    for (size_t i = 0; i < LENGTH_OF(switches); i++) {
        if (strcmp(flag.text + (negated ? 2 : 0), switches[i]) == 0) {
            set_option(parser, flag, switches[i], negated ? "false" : "true");
            return;
        }
    }
    for (size_t i = 0; i < LENGTH_OF(always); i++)
        if (token_is(flag, always[i]))
            return;
    for (size_t i = 0; i < LENGTH_OF(never); i++)
        if (token_is(flag, never[i]))
            parser_refuse(parser, flag.position,
                          arena_printf(parser->arena, "role option %s",
                                       arena_upper(parser->arena, never[i])));
    /* It is not quoted, as it may be a password that lacks its quotes. */
    parser_fail(parser, flag.position, SQLSTATE_SYNTAX_ERROR,
                token_is(flag, "password") ? "PASSWORD takes a string in single quotes, or NULL"
                                           : "unrecognized role option");
}

void ast_role_password(Parser *parser, Token word, const char *password)
{
    if (token_is(word, "password"))
        set_option(parser, word, "password", password);
    else
        parser_fail(parser, word.position, SQLSTATE_SYNTAX_ERROR, "unrecognized role option");
}

void ast_default_role(Parser *parser, Name user, Token role)
{
    ast_object_statement(parser, STATEMENT_ALTER_ROLE, OBJECT_ROLE, user);
    set_option(parser, role, "default_role", token_is(role, "none") ? "" : role.text);
}

void ast_securables(Parser *parser, ObjectKind object, Names names)
{
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = ast_object_name(parser, object, names.items[i]);
    parser->statement->object = object;
    parser->statement->names = names;
    parser->statement->name = names.items[0];
}

void ast_securable(Parser *parser, ObjectKind object, Name name)
{
    Names names = {0};
    list_push_in(parser->arena, &names, name);
    ast_securables(parser, object, names);
}

void ast_all_in_schemas(Parser *parser, Token plural, Names schemas)
{
    bool functions = token_is(plural, "functions");
    if (!functions && !token_is(plural, "tables") && !token_is(plural, "relations"))
        parser_fail_syntax(parser, plural);
    ast_securables(parser, OBJECT_SCHEMA, schemas);
    parser->statement->object = functions ? OBJECT_FUNCTION : OBJECT_RELATION;
    parser->statement->all_in_schemas = true;
}

void ast_grant(Parser *parser, StatementKind kind, Names granted)
{
    Statement *statement = parser->statement;
    bool transfers = kind == STATEMENT_GRANT && granted.count == 1 &&
                     strcmp(granted.items[0].name, "ownership") == 0;
    if (transfers && statement->roles.count > 1)
        parser_fail(parser, statement->roles.items[1].position, SQLSTATE_SYNTAX_ERROR,
                    "an object has only one owner");
    statement->kind = transfers ? STATEMENT_SET_OWNER : kind;
    statement->granted = granted;
}
