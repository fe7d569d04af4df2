#include "cli/shortcuts.h"

#include "cli/syntax_walk.h"
#include "functions/quote.h"
#include "sql/lexer.h"

#include <ctype.h>

#define HERE "database_name = current_database()"
#define RELATION_LISTING(condition)                                                \
    .columns = "schema_name AS schema, name, relation_type AS type, owner",        \
    .more_columns = "store_name AS store, topic, primary_key, state, description", \
    .rows = "sys.relations WHERE " HERE condition, .in_schemas = true
#define RELATIONS_OF_TYPE(type) \
    SHORTCUT_LIST, type, RELATION_LISTING(" AND relation_type = '" type "'")

const Shortcut shortcuts[] = {
    {"\\d", "[NAME]", "describe a relation, or list all", SHORTCUT_DESCRIBE, "relation",
     RELATION_LISTING("")},
    {"\\ds", "[PATTERN]", "list streams", RELATIONS_OF_TYPE("stream")},
    {"\\dc", "[PATTERN]", "list changelogs", RELATIONS_OF_TYPE("changelog")},
    {"\\dt", "[PATTERN]", "list tables", RELATIONS_OF_TYPE("table")},
    {"\\dv", "[PATTERN]", "list plain views", RELATIONS_OF_TYPE("view")},
    {"\\dm", "[PATTERN]", "list materialized views", RELATIONS_OF_TYPE("materialized_view")},
    {"\\di", "[PATTERN]", "list indexes", SHORTCUT_LIST, "index",
     "schema_name AS schema, name, relation_name AS relation, columns", NULL,
     "sys.indexes WHERE " HERE, true},
    {"\\df", "[PATTERN]", "list your functions; with a pattern, built-in ones too", SHORTCUT_LIST,
     "function", "schema_name AS schema, name, arguments, result", "kind, summary",
     "sys.functions WHERE (" HERE " OR schema_name IS NULL)", true},
    {"\\dD", "[PATTERN]", "list domains", SHORTCUT_LIST, "domain",
     "schema_name AS schema, name, type, owner", NULL, "sys.domains WHERE " HERE, true},
    {"\\dP", "[PATTERN]", "list processors", SHORTCUT_LIST, "processor",
     "schema_name AS schema, name, program, kind", "result, min_instances, max_instances",
     "sys.processors WHERE " HERE, true},
    {"\\dq", "[PATTERN]", "list queries", SHORTCUT_LIST, "query", "name, version, state, flow, lag",
     "id, owner, rates, state_bytes, error", "sys.queries WHERE state <> 'TERMINATED'"},
    {"\\dn", "[PATTERN]", "list schemas", SHORTCUT_LIST, "schema", "name, owner", "created_at",
     "sys.schemas WHERE " HERE},
    {"\\dstores", "[PATTERN]", "list stores", SHORTCUT_LIST, "store", "name, type, status, owner",
     "status_message, properties", "sys.stores WHERE true"},
    {"\\du", "[PATTERN]", "list users and roles", SHORTCUT_LIST, "role", "name, kind, member_of",
     "default_role, owner", "sys.roles WHERE true"},
    {"\\dp", "[PATTERN]", "list privileges", SHORTCUT_LIST, "relation",
     "object, object_type AS type, grantee, privilege", "grant_option, granted_by",
     "(SELECT object_name AS object, regexp_replace(object_name, '.*[.]', '') AS name, * "
     "FROM sys.grants) g WHERE true"},
    {"\\l", "[PATTERN]", "list databases", SHORTCUT_LIST, "database", "name, owner", "created_at",
     "sys.databases WHERE true"},
    {"\\copy", "...", "as COPY, FROM or TO a 'file' on this computer", SHORTCUT_COPY, "relation"},
    {"\\i", "FILE", "run a file", SHORTCUT_INCLUDE},
    {"\\timing", "[on|off]", "show how long each statement takes", SHORTCUT_TIMING},
    {"\\redraw", "[on|off]", "show an updating result as a table, not as its changes",
     SHORTCUT_REDRAW},
    {"\\h", "[STATEMENT]", "show a statement's syntax, or list all", SHORTCUT_HELP},
    {"\\?", "", "this help", SHORTCUT_COMMANDS},
    {"\\q", "", "quit (also Ctrl-D)", SHORTCUT_QUIT},
    {0},
};

const Shortcut *shortcut_find(Slice name)
{
    bool more = name.length > 0 && name.data[name.length - 1] == '+';
    name.length -= more;
    for (const Shortcut *shortcut = shortcuts; shortcut->name != NULL; shortcut++)
        if (slice_equals(name, slice_of(shortcut->name)) && (!more || shortcut->rows != NULL))
            return shortcut;
    return NULL;
}

void shortcuts_describe(Buffer *out)
{
    buffer_append_text(out, "End each statement with a semicolon. Tab completes a word, and Ctrl-C "
                            "cancels a query or clears the line.\n");
    for (const Shortcut *shortcut = shortcuts; shortcut->name != NULL; shortcut++)
        buffer_printf(out, "  %s %-*s  %s\n", shortcut->name, 18 - (int)strlen(shortcut->name),
                      shortcut->arguments, shortcut->summary);
    buffer_append_text(out, "A listing shows more with +, as in \\dq+. In a pattern, * is any text "
                            "and ? any character.\n");
}

/* Appends a condition for the pattern's first part, and returns what follows that. */
static const char *put_match(Buffer *out, const char *column, const char *pattern)
{
    buffer_printf(out, " AND %s LIKE '", column);
    bool quoted = false;
    const char *at = pattern;
    for (; *at != '\0' && (quoted || (*at != '.' && !isspace((unsigned char)*at))); at++) {
        if (*at == '"' && !(quoted && at[1] == '"')) {
            quoted = !quoted;
        } else if (!quoted && (*at == '*' || *at == '?')) {
            buffer_append_byte(out, *at == '*' ? '%' : '_');
        } else {
            at += *at == '"';
            if (strchr("%_\\", *at) != NULL)
                buffer_append_byte(out, '\\');
            else if (*at == '\'')
                buffer_append_byte(out, *at);
            buffer_append_byte(out, quoted ? *at : (char)tolower((unsigned char)*at));
        }
    }
    buffer_append_byte(out, '\'');
    return at;
}

bool shortcut_listing(const Shortcut *shortcut, bool more, const char *pattern, Buffer *out,
                      Error *err)
{
    buffer_printf(out, "SELECT %s", shortcut->columns);
    if (more && shortcut->more_columns != NULL)
        buffer_printf(out, ", %s", shortcut->more_columns);
    buffer_printf(out, " FROM %s", shortcut->rows);
    size_t unmatched = out->length;
    const char *rest = *pattern == '\0' ? pattern : put_match(out, "name", pattern);
    if (*rest == '.' && shortcut->in_schemas) {
        out->length = unmatched;
        rest = put_match(out, "name", put_match(out, "schema_name", pattern) + 1);
    } else if (*pattern == '\0' && shortcut->in_schemas) {
        buffer_append_text(out, " AND schema_name IS NOT NULL");
    }
    buffer_append_text(out, " ORDER BY 1, 2");
    return *rest == '\0' || error_set(err, SQLSTATE_SYNTAX_ERROR, "invalid pattern for %s: %s",
                                      shortcut->name, pattern);
}

bool shortcut_description(const char *name, Arena *arena, const char *out[DESCRIPTION_PARTS],
                          Error *err)
{
    Words words = words_read(slice_of(name), arena);
    if (words.count != 1 || !words.items[0].is_name)
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "invalid name: %s", name);
    const Word *word = words.items;
    const char *relation = arena_printf(
        arena, "(SELECT id FROM sys.relations WHERE " HERE " AND schema_name = %s AND name = %s)",
        word->qualifier == NULL ? "current_schema()" : quote_text(word->qualifier, arena),
        quote_text(word->text, arena));
    out[0] = arena_printf(arena, "DESCRIBE RELATION %s", name);
    out[1] = arena_printf(
        arena, "SELECT name AS index, columns FROM sys.indexes WHERE relation_id = %s ORDER BY 1",
        relation);
    out[2] = arena_printf(arena,
                          "SELECT name AS query, state, flow FROM sys.queries WHERE state <> "
                          "'TERMINATED' AND id IN (SELECT query_id FROM sys.query_relations WHERE "
                          "relation_id = %s) ORDER BY 1",
                          relation);
    return true;
}

bool shortcut_copy(const char *arguments, Arena *arena, ClientCopy *out, Error *err)
{
    Lexer lexer = {.sql = slice_of(arguments), .arena = arena};
    Token token = {0};
    for (int depth = 0; lexer_next(&lexer, &token, err) && token.kind != TOKEN_END_OF_INPUT;) {
        if (token.quoted)
            continue;
        depth += token_is(token, "(") - token_is(token, ")");
        out->loads = token_is(token, "from");
        if (depth > 0 || !(out->loads || token_is(token, "to")))
            continue;
        Slice head = {arguments, lexer.at};
        if (!lexer_next(&lexer, &token, err) || token.kind != TOKEN_STRING)
            break;
        out->path = token.text;
        out->sql = arena_printf(arena, "COPY %.*s %s%s", SLICE_PRINTF(head),
                                out->loads ? "STDIN" : "STDOUT", arguments + lexer.at);
        return true;
    }
    error_set(err, SQLSTATE_SYNTAX_ERROR, "\\copy needs FROM or TO, and a file's name in quotes");
    return error_hint(err, "as in \\copy clicks FROM 'clicks.csv' (FORMAT csv, HEADER)");
}
