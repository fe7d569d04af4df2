#include "server/extended.h"

#include "server/bind.h"
#include "server/reply.h"
#include "server/wire.h"
#include "types/text.h"
#include "types/type_name.h"

#define MAX_STATEMENTS 10000
#define MAX_PORTALS 1000
#define MAX_HANDLE_LENGTH 1000

/* A message being handled. A handler that fails sets `err`, and `sql` if a position refers to it.
 */
typedef struct Request {
    Connection *connection;
    Cursor *in;
    Buffer *out;
    Slice sql;
} Request;

static NamedStatement *get_statement(Connection *connection, const char *name, Error *err)
{
    NamedStatement *statement = registry_find(&connection->statements, name);
    if (statement == NULL)
        error_set(err, SQLSTATE_UNDEFINED_STATEMENT, "prepared statement \"%s\" does not exist",
                  name);
    return statement;
}

static Portal *get_portal(Connection *connection, const char *name, Error *err)
{
    Portal *portal = registry_find(&connection->portals, name);
    if (portal == NULL)
        error_set(err, SQLSTATE_UNDEFINED_CURSOR, "portal \"%s\" does not exist", name);
    return portal;
}

/* The unnamed object gives way to the next one; a named one must be closed first. */
static bool make_room(Registry *registry, const char *name, size_t limit, const char *kind,
                      const char *duplicate_sqlstate, Error *err)
{
    if (*name == '\0') {
        registry_remove(registry, name);
        return true;
    }
    if (strlen(name) > MAX_HANDLE_LENGTH)
        return error_set(err, SQLSTATE_NAME_TOO_LONG, "the name of a %s is too long", kind);
    if (registry_find(registry, name) != NULL)
        return error_set(err, duplicate_sqlstate, "%s \"%s\" already exists", kind, name);
    if (registry->count < limit)
        return true;
    error_set(err, SQLSTATE_LIMIT_EXCEEDED, "cannot have more than %zu %ss in one connection",
              limit, kind);
    return error_hint(err, "close those that are no longer needed");
}

/* `oids` holds the types that the client declared, as they came. */
static bool prepare(Session *session, Script *script, Slice oids, NamedStatement *statement,
                    Error *err)
{
    if (script_statement_count(script) == 0)
        return true;
    if (script_statement_count(script) > 1)
        return error_set(err, SQLSTATE_SYNTAX_ERROR,
                         "cannot insert multiple commands into a prepared statement");
    int declared_count = (int)(oids.length / sizeof(uint32_t));
    TypeId *declared = NEW_ARRAY(TypeId, (size_t)declared_count + 1);
    bool ok = true;
    for (int i = 0; ok && i < declared_count; i++)
        ok = type_from_oid(wire_load_u32(oids.data + sizeof(uint32_t) * i), &declared[i], err);
    if (ok)
        statement->prepared =
            prepared_create(session, script, 0, declared, declared_count, false, err);

    const Description *description = statement_description(statement->prepared);
    statement->sql = script_text(script);
    statement->parameter_oids = NEW_ARRAY(uint32_t, (size_t)description->parameter_count + 1);
    for (int i = 0; i < description->parameter_count; i++)
        statement->parameter_oids[i] = i < declared_count && declared[i] != TYPE_UNKNOWN
                                           ? wire_load_u32(oids.data + sizeof(uint32_t) * i)
                                           : type_infos[description->parameter_types[i].id].oid;
    free(declared);
    return statement->prepared != NULL;
}

static bool handle_parse(Request *request, Error *err)
{
    Connection *connection = request->connection;
    const char *name = wire_get_text(request->in);
    request->sql = slice_of(wire_get_text(request->in));
    Slice oids = cursor_slice(request->in, sizeof(uint32_t) * wire_get_u16(request->in));
    if (!wire_get_end(request->in, err) ||
        !make_room(&connection->statements, name, MAX_STATEMENTS, "prepared statement",
                   SQLSTATE_DUPLICATE_STATEMENT, err) ||
        !text_check_encoding(request->sql, err))
        return false;
    Script *script = script_parse(request->sql, err);
    if (script == NULL)
        return false;

    NamedStatement *statement = NEW(NamedStatement);
    statement->name = memory_strdup(name);
    bool ok = prepare(connection->session, script, oids, statement, err);
    script_release(script);
    if (!ok) {
        statement_destroy(statement);
        return false;
    }
    registry_add_take(&connection->statements, statement);
    reply_bare(request->out, REPLY_PARSE_COMPLETE);
    return true;
}

static bool handle_bind(Request *request, Error *err)
{
    Connection *connection = request->connection;
    const char *name = wire_get_text(request->in);
    const NamedStatement *statement = get_statement(connection, wire_get_text(request->in), err);
    if (statement == NULL || !make_room(&connection->portals, name, MAX_PORTALS, "portal",
                                        SQLSTATE_DUPLICATE_CURSOR, err))
        return false;
    Arena arena = {0};
    Binding binding;
    if (!binding_parse(request->in, statement_description(statement->prepared),
                       statement->parameter_oids, session_time_zone(connection->session), &arena,
                       &binding, err)) {
        arena_deinit(&arena);
        return false;
    }
    portal_create_take(connection, name, statement, &arena, binding.parameters,
                       binding.binary_results);
    reply_bare(request->out, REPLY_BIND_COMPLETE);
    return true;
}

/* Describe and Close name either a statement or a portal. */
static const char *read_target(Cursor *in, bool *is_portal, Error *err)
{
    uint8_t kind = cursor_u8(in);
    const char *name = wire_get_text(in);
    *is_portal = kind == 'P';
    in->overrun |= kind != 'P' && kind != 'S';
    return wire_get_end(in, err) ? name : NULL;
}

static bool describe_portal(Request *request, const char *name, Error *err)
{
    const Portal *portal = get_portal(request->connection, name, err);
    const Description *description =
        portal != NULL ? statement_description(portal->prepared)
                       : session_describe_cursor(request->connection->session, name);
    if (description == NULL)
        return false;
    reply_row_description(request->out, description, portal != NULL ? portal->binary : NULL);
    return true;
}

static bool handle_describe(Request *request, Error *err)
{
    bool is_portal;
    const char *name = read_target(request->in, &is_portal, err);
    if (name == NULL)
        return false;
    if (is_portal)
        return describe_portal(request, name, err);
    const NamedStatement *statement = get_statement(request->connection, name, err);
    if (statement == NULL)
        return false;
    const Description *description = statement_description(statement->prepared);
    reply_parameter_types(request->out, statement->parameter_oids, description->parameter_count);
    reply_row_description(request->out, description, NULL);
    return true;
}

static bool handle_close(Request *request, Error *err)
{
    bool is_portal;
    const char *name = read_target(request->in, &is_portal, err);
    if (name == NULL)
        return false;
    Connection *connection = request->connection;
    registry_remove(is_portal ? &connection->portals : &connection->statements, name);
    reply_bare(request->out, REPLY_CLOSE_COMPLETE);
    return true;
}

static bool run_portal(Connection *connection)
{
    char *tag = NULL;
    PortalOutcome outcome = portal_step(connection, &tag);
    if (outcome == PORTAL_WAITING || outcome == PORTAL_BUSY)
        return outcome == PORTAL_BUSY;
    if (outcome == PORTAL_COMPLETE)
        reply_complete(connection_output(connection), tag);
    else if (outcome == PORTAL_SUSPENDED)
        reply_bare(connection_output(connection), REPLY_PORTAL_SUSPENDED);
    else
        connection->skipping = true;
    free(tag);
    connection->task = NULL;
    return true;
}

static bool handle_execute(Request *request, Error *err)
{
    Connection *connection = request->connection;
    const char *name = wire_get_text(request->in);
    int32_t limit = (int32_t)wire_get_u32(request->in);
    Portal *portal = wire_get_end(request->in, err) ? get_portal(connection, name, err) : NULL;
    if (portal == NULL)
        return false;
    if (portal->execution == NULL) {
        reply_bare(request->out, REPLY_EMPTY_QUERY);
        return true;
    }
    if (portal->state != PORTAL_NEW &&
        session_transaction_status(connection->session) == TRANSACTION_FAILED)
        return error_set(err, SQLSTATE_FAILED_TRANSACTION,
                         "current transaction is aborted, commands ignored until end of "
                         "transaction block");
    portal_start(connection, portal, (uint64_t)MAX(limit, 0));
    connection->task = run_portal;
    return true;
}

void extended_handle(Connection *connection, Message *message)
{
    static bool (*const handlers[UINT8_MAX + 1])(Request * request, Error * err) = {
        ['P'] = handle_parse, ['B'] = handle_bind,    ['D'] = handle_describe,
        ['C'] = handle_close, ['E'] = handle_execute,
    };
    uint8_t type = (uint8_t)message->type;
    Request request = {connection, &message->body, connection_output(connection)};
    Error err;
    if (handlers[type] == NULL) {
        error_set(&err, SQLSTATE_PROTOCOL_VIOLATION, "unknown message type 0x%02X", type);
        connection_fail(connection, &err);
    } else if (!handlers[type](&request, &err)) {
        connection_report(connection, &err, request.sql);
        connection->skipping = true;
    }
}
