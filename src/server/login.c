#include "server/login.h"

#include "base/clock.h"
#include "base/log.h"
#include "catalog/scram.h"
#include "server/reply.h"
#include "server/startup.h"
#include "server/timer.h"
#include "server/tls.h"
#include "server/wire.h"

#include <openssl/rand.h>

#define PROTOCOL_MAJOR 3
#define PROTOCOL_VERSION (PROTOCOL_MAJOR << 16)
#define CANCEL_REQUEST 80877102
#define TLS_REQUEST 80877103
#define GSS_REQUEST 80877104

struct Login {
    Arena arena;
    Startup startup;
    Scram scram;
    bool refused_gss;
    struct event *deadline;
};

static void refuse(Connection *connection, const Error *err)
{
    log_warning("refused a connection from %s: %s", connection->peer.text, err->message);
    connection_fail(connection, err);
}

bool login_refuse_excess(const Clients *clients, Error *err)
{
    error_set(err, SQLSTATE_TOO_MANY_CONNECTIONS, "too many connections: the limit is %d",
              clients->config.max_connections);
    return error_hint(err, "close some, or raise the server's --max-connections");
}

static void on_wake(void *context)
{
    connection_wake(context);
}

static void on_wake_after(void *context, int64_t delay_us)
{
    Connection *connection = context;
    timer_set(connection->alarm, delay_us);
}

static bool on_deallocate(void *context, const char *name)
{
    Connection *connection = context;
    if (name != NULL)
        return registry_remove(&connection->statements, name);
    registry_clear(&connection->statements);
    return true;
}

static void on_notice(void *context, bool warning, const Error *notice)
{
    reply_report(connection_output(context), warning ? SEVERITY_WARNING : SEVERITY_NOTICE, notice,
                 (Slice){0});
    connection_wake(context);
}

static void on_setting_changed(void *context, const char *name, const char *value)
{
    reply_setting(connection_output(context), name, value);
}

static void on_interrupt(void *context, bool terminate)
{
    Connection *connection = context;
    if (terminate && !connection->closing) {
        Error err;
        error_set(&err, SQLSTATE_SHUTDOWN, "terminating connection due to administrator command");
        connection_fail(connection, &err);
    }
    connection_cancel(connection);
}

uint32_t login_announce(Clients *clients, Session *session, const Endpoint *peer)
{
    clients->last_id = clients->last_id % INT32_MAX + 1;
    ClientInfo client = {.id = clients->last_id, .port = peer->port};
    snprintf(client.host, sizeof client.host, "%s", peer->host);
    session_announce(session, &client);
    return client.id;
}

static bool open_session(Connection *connection, Error *err)
{
    Clients *clients = connection->clients;
    if (clients->logged_in_count >= clients->config.max_connections)
        return login_refuse_excess(clients, err);
    Buffer *out = connection_output(connection);
    reply_authentication(out, AUTHENTICATION_OK, (Slice){0});

    const Startup *startup = &connection->login->startup;
    SessionHooks hooks = {
        .wake = on_wake,
        .notice = on_notice,
        .setting_changed = on_setting_changed,
        .context = connection,
        .wake_after = on_wake_after,
        .deallocate = on_deallocate,
        .interrupt = on_interrupt,
    };
    connection->session =
        session_create(&clients->services, startup->user,
                       startup->database ?: DEFAULT_DATABASE_NAME, &startup->settings, hooks, err);
    if (connection->session == NULL)
        return false;
    clients->logged_in_count++;
    connection->id = login_announce(clients, connection->session, &connection->peer);
    INVARIANT(RAND_bytes((unsigned char *)&connection->cancel_key, sizeof(uint32_t)) == 1);
    reply_cancel_key(out, connection->id, connection->cancel_key);
    reply_ready(out, TRANSACTION_IDLE);

    login_destroy(connection->login);
    connection->login = NULL;
    connection->task = NULL;
    return true;
}

const char *login_find_verifier(Catalog *catalog, const char *name, Arena *arena)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(catalog);
    /* Made for known users too, so that both take as long. */
    const char *verifier = scram_mock_verifier(name, catalog_folder_secret(catalog), arena);
    const RoleEntry *user = snapshot_role(snapshot, name);
    if (user != NULL && user->verifier != NULL &&
        (user->kind == ROLE_USER || user->kind == ROLE_TOKEN))
        verifier = arena_strdup(arena, user->verifier);
    snapshot_release(snapshot);
    return verifier;
}

static bool answer_first(Connection *connection, Cursor *in, Error *err)
{
    const char *mechanism = wire_get_text(in);
    Slice message = cursor_slice(in, wire_get_u32(in));
    if (!wire_get_end(in, err))
        return false;
    const char *challenge = scram_challenge(&connection->login->scram, mechanism, message, err);
    if (challenge == NULL)
        return false;
    reply_authentication(connection_output(connection), AUTHENTICATION_SASL_CONTINUE,
                         slice_of(challenge));
    return true;
}

static bool answer_final(Connection *connection, Slice message, Error *err)
{
    Login *login = connection->login;
    const char *signature = scram_verify(&login->scram, message, err);
    /* The user may have been dropped, or given another password, since the challenge. */
    const char *present = login_find_verifier(connection->clients->services.catalog,
                                              login->startup.user, &login->arena);
    if (signature == NULL ? error_is(err, SQLSTATE_INVALID_PASSWORD)
                          : strcmp(present, login->scram.verifier) != 0)
        return error_set(err, SQLSTATE_INVALID_PASSWORD,
                         "password authentication failed for user \"%s\"", login->startup.user);
    if (signature == NULL)
        return false;
    reply_authentication(connection_output(connection), AUTHENTICATION_SASL_FINAL,
                         slice_of(signature));
    return open_session(connection, err);
}

static bool authenticate(Connection *connection)
{
    Message message;
    if (!connection_receive(connection, &message))
        return false;
    Error err;
    bool ok;
    if (message.type != 'p')
        ok = error_set(&err, SQLSTATE_PROTOCOL_VIOLATION, "expected a SASL response");
    else if (connection->login->scram.expected == NULL)
        ok = answer_first(connection, &message.body, &err);
    else
        ok = answer_final(connection, message.body.rest, &err);
    if (!ok)
        refuse(connection, &err);
    connection->flush_due = true;
    return true;
}

static void ask_for_password(Connection *connection)
{
    static const char plain[] = SCRAM_MECHANISM "\0";
    static const char both[] = SCRAM_MECHANISM_PLUS "\0" SCRAM_MECHANISM "\0";
    Clients *clients = connection->clients;
    Login *login = connection->login;
    login->scram = (Scram){
        .arena = &login->arena,
        .verifier =
            login_find_verifier(clients->services.catalog, login->startup.user, &login->arena),
    };
    if (connection->transport.tls != NULL)
        login->scram.channel_binding =
            tls_channel_binding(connection->transport.tls, &login->arena);
    reply_authentication(connection_output(connection), AUTHENTICATION_SASL,
                         login->scram.channel_binding.length > 0 ? (Slice){both, sizeof both}
                                                                 : (Slice){plain, sizeof plain});
    connection->task = authenticate;
}

static void negotiate_version(Buffer *out, const Properties *unknown_options)
{
    size_t message = wire_begin(out, 'v');
    wire_put_u32(out, PROTOCOL_VERSION);
    wire_put_u32(out, (uint32_t)unknown_options->count);
    for (size_t i = 0; i < unknown_options->count; i++)
        wire_put_text(out, unknown_options->items[i].name);
    wire_end(out, message);
}

static bool start_up(Connection *connection, uint32_t version, Cursor *in, Error *err)
{
    Login *login = connection->login;
    if (version >> 16 != PROTOCOL_MAJOR)
        return error_set(err, SQLSTATE_NOT_SUPPORTED,
                         "protocol %u.%u is not supported: the server speaks 3.0", version >> 16,
                         version & UINT16_MAX);
    if (!startup_parse(in, &login->arena, &login->startup, err))
        return false;
    if (!connection->peer.loopback && connection->transport.tls == NULL) {
        error_set(err, SQLSTATE_INVALID_AUTHORIZATION,
                  "a connection from outside the loopback network must use TLS");
        return error_hint(err, "connect with sslmode=require");
    }
    if (version != PROTOCOL_VERSION || login->startup.protocol_options.count > 0)
        negotiate_version(connection_output(connection), &login->startup.protocol_options);
    ask_for_password(connection);
    return true;
}

static bool start_tls(Connection *connection, Error *err)
{
    Transport *transport = &connection->transport;
    /* Such bytes would later pass for encrypted ones. */
    if (transport_input(transport).length > 0)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                         "received unencrypted data after the TLS request");
    buffer_append_byte(&transport->output, 'S');
    transport_send(transport);
    if (transport_unsent(transport) > 0)
        connection->closing = true;
    else
        transport_start_tls(transport, connection->clients->tls);
    return true;
}

/* Never answered, so that it tells nothing about keys. */
static void cancel(Clients *clients, Cursor *in)
{
    uint32_t id = wire_get_u32(in);
    uint32_t key = wire_get_u32(in);
    if (in->overrun || in->rest.length > 0)
        return;
    for (Connection *target = LIST_FIRST(&clients->all); target != NULL;
         target = LIST_NEXT(target, link))
        if (target->id == id && CRYPTO_memcmp(&target->cancel_key, &key, sizeof key) == 0)
            connection_cancel(target);
}

static bool handle_opening(Connection *connection, Cursor *in, Error *err)
{
    uint32_t code = wire_get_u32(in);
    bool plain = connection->transport.tls == NULL;
    if (code == CANCEL_REQUEST) {
        cancel(connection->clients, in);
        connection->closing = true;
        return true;
    }
    if (code == TLS_REQUEST && plain)
        return wire_get_end(in, err) && start_tls(connection, err);
    if (code == GSS_REQUEST && plain && !connection->login->refused_gss) {
        connection->login->refused_gss = true;
        buffer_append_byte(connection_output(connection), 'N');
        return true;
    }
    return start_up(connection, code, in, err);
}

/* The first messages have a length but no type. */
static bool read_opening(Connection *connection)
{
    Transport *transport = &connection->transport;
    if (!transport_await(transport, sizeof(uint32_t)))
        return false;
    const char *start = transport_input(transport).data;
    uint32_t length = wire_load_u32(start);
    Error err;
    if (length < 2 * sizeof length || length > MAX_LOGIN_MESSAGE_SIZE) {
        error_set(&err, SQLSTATE_PROTOCOL_VIOLATION, "invalid length of start-up message");
        refuse(connection, &err);
        return true;
    }
    if (!transport_await(transport, length))
        return false;
    transport_take(transport, length);
    Cursor in = {.rest = {start + sizeof length, length - sizeof length}};
    if (!handle_opening(connection, &in, &err))
        refuse(connection, &err);
    connection->flush_due = true;
    return true;
}

static void on_deadline(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Connection *connection = context;
    Error err;
    error_set(&err, SQLSTATE_CANCELED, "the login took more than %d s",
              connection->clients->config.login_timeout_seconds);
    refuse(connection, &err);
    connection_wake(connection);
}

void login_start(Connection *connection)
{
    Login *login = NEW(Login);
    login->deadline = evtimer_new(connection->clients->events, on_deadline, connection);
    struct timeval timeout = {.tv_sec = connection->clients->config.login_timeout_seconds};
    evtimer_add(login->deadline, &timeout);
    connection->login = login;
    connection->task = read_opening;
}

void login_destroy(Login *login)
{
    if (login == NULL)
        return;
    event_free(login->deadline);
    arena_deinit(&login->arena);
    free(login);
}
