#include "server/simple.h"

#include "server/reply.h"
#include "server/wire.h"
#include "types/text.h"

static void finish(Connection *connection)
{
    registry_remove(&connection->portals, "");
    if (connection->script != NULL)
        script_release(connection->script);
    connection->script = NULL;
    connection->task = connection_sync;
}

static void start_statement(Connection *connection)
{
    Error err;
    NamedStatement statement = {
        .prepared = prepared_create(connection->session, connection->script,
                                    connection->script_index, NULL, 0, true, &err),
        .sql = script_text(connection->script),
    };
    if (statement.prepared == NULL) {
        connection_report(connection, &err, statement.sql);
        finish(connection);
        return;
    }
    const Description *description = prepared_description(statement.prepared);
    if (description->delivery == DELIVERY_ROWS)
        reply_row_description(connection_output(connection), description, NULL);
    Arena arena = {0};
    registry_remove(&connection->portals, "");
    portal_start(connection, portal_create_take(connection, "", &statement, &arena, NULL, NULL), 0);
    prepared_release(statement.prepared);
}

static bool run_script(Connection *connection)
{
    if (connection->running == NULL) {
        start_statement(connection);
        return true;
    }
    char *tag = NULL;
    PortalOutcome outcome = portal_step(connection, &tag);
    if (outcome == PORTAL_WAITING || outcome == PORTAL_BUSY)
        return outcome == PORTAL_BUSY;
    if (outcome == PORTAL_COMPLETE &&
        ++connection->script_index < script_statement_count(connection->script)) {
        reply_complete(connection_output(connection), tag);
        free(tag);
    } else {
        connection->last_tag = tag;
        finish(connection);
    }
    return true;
}

void simple_query(Connection *connection, Cursor *body)
{
    registry_remove(&connection->statements, "");
    Slice sql = slice_of(wire_get_text(body));
    Error err;
    if (wire_get_end(body, &err) && text_check_encoding(sql, &err))
        connection->script = script_parse(sql, &err);

    if (connection->script == NULL) {
        connection_report(connection, &err, sql);
        finish(connection);
    } else if (script_statement_count(connection->script) == 0) {
        reply_bare(connection_output(connection), REPLY_EMPTY_QUERY);
        finish(connection);
    } else {
        connection->script_index = 0;
        connection->task = run_script;
    }
}
