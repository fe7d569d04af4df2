/* The Postgres protocol, through a pair of sockets. Each part is a message's type and body, and
 * gets its length here. Type OPENING is a first message, which has none; type RAW is sent as it is.
 */
#include "catalog/scram.h"
#include "server/connection.h"
#include "server/tls.h"
#include "server/wire.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/sandbox.h"
#include "types/binary.h"
#include "types/nested.h"
#include "types/text.h"

#include <signal.h>
#include <unistd.h>

enum {
    LOGGED_IN = 1, /* A login comes before the parts. */
    CUT = 2,       /* The server runs after each few bytes, rather than after all. */
};

#define OPENING '0'
#define RAW '1'
#define CUT_SIZE 7
#define PASS "pass"
#define BYTES(literal)               \
    {                                \
        literal, sizeof(literal) - 1 \
    }

static const Slice login[] = {
    BYTES("0\0\3\0\0user\0" FUZZ_USER "\0\0"),
    BYTES("pSCRAM-SHA-256\0\0\0\0\011n,,n=,r=a"),
    BYTES("p" PASS),
};

/* Each ends with an empty message. */
static const Slice openings[] = {
    BYTES("0\4\322\26\60"),
    BYTES("0\0\3\0\2user\0" FUZZ_USER "\0database\0millrace\0_pq_.x\0y\0TimeZone\0Asia/Tokyo\0"
          "client_encoding\0UTF8\0options\0-c search_path=a,\\ b --DateStyle=ISO\0\0"),
    BYTES("pSCRAM-SHA-256\0\0\0\0\011n,,n=,r=a"),
    BYTES("p" PASS),
    BYTES("QSHOW ALL\0"),
    {0},
    BYTES("0\0\3\0\0user\0nobody\0\0"),
    BYTES("pSCRAM-SHA-256\0\0\0\0\013y,,n=x,r=ab"),
    BYTES("pc=eSws,r=ab,p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ="),
    {0},
    BYTES("0\4\322\26\56\0\0\0\1\0\0\0\2"),
    {0},
    BYTES("0\4\322\26\57"),
    {0},
};

static const Slice conversations[] = {
    BYTES("QSELECT * FROM sample; BEGIN; SELECT 1 / 0\0"),
    BYTES("QROLLBACK\0"),
    BYTES("F\0\0\0\1\0\0\0\0\0\0"),
    BYTES("X"),
    {0},
    BYTES("Ps\0SELECT * FROM users WHERE id >= $1\0\0\0"),
    BYTES("DSs\0"),
    BYTES("Bp\0s\0\0\0\0\1\0\0\0\0011\0\1\0\1"),
    BYTES("DPp\0"),
    BYTES("Ep\0\0\0\0\1"),
    BYTES("H"),
    BYTES("Ep\0\0\0\0\0"),
    BYTES("CPp\0"),
    BYTES("CSs\0"),
    BYTES("S"),
    {0},
    BYTES("QCOPY hole FROM STDIN\0"),
    BYTES("d1\ta\n2"),
    BYTES("d\t\\N\n"),
    BYTES("c"),
    BYTES("P\0COPY hole FROM STDIN (FORMAT binary)\0\0\0"),
    BYTES("B\0\0\0\0\0\0\0\0"),
    BYTES("E\0\0\0\0\0"),
    BYTES("dPGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0\0\2\377\377\377\377\0\0\0\1a"),
    BYTES("fno more\0"),
    BYTES("S"),
    {0},
    BYTES("QBEGIN; DECLARE c CURSOR FOR SELECT * FROM pages EMIT SNAPSHOT; SAVEPOINT a\0"),
    BYTES("DPc\0"),
    BYTES("QFETCH 1 c; ROLLBACK TO a; COMMIT; PREPARE q AS SELECT $1::int; EXECUTE q(1)\0"),
    BYTES("QCOPY (SELECT * FROM users) TO STDOUT (FORMAT binary); DEALLOCATE ALL\0"),
    BYTES("1Q\0\0\0\5\0"),
    {0},
};

static Clients clients = {.config = {.max_connections = 1, .login_timeout_seconds = 600}};

/* No mutation could find the proof for a random nonce, so the linker lets one word stand for it. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
const char *__real_scram_verify(Scram *scram, Slice message, Error *err);
const char *__wrap_scram_verify(Scram *scram, Slice message, Error *err);

const char *__wrap_scram_verify(Scram *scram, Slice message, Error *err)
{
    return slice_equals(message, slice_of(PASS)) ? "v=" : __real_scram_verify(scram, message, err);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void sow_messages(Seeds *seeds, uint8_t options, const Slice *messages, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || messages[i - 1].data == NULL)
            seed_begin(seeds, options);
        if (messages[i].data != NULL)
            seed_add(seeds, messages[i]);
    }
}

static void sow_take(Seeds *seeds, Buffer *message)
{
    seed_add(seeds, buffer_slice(message));
    buffer_deinit(message);
}

/* The value goes there and back, in binary or as text. */
static void sow_parameter(Seeds *seeds, TypeId type, const Value *value, bool binary)
{
    static const Slice execute = BYTES("E\0\0\0\0\0");
    Buffer message = {0}, bytes = {0};
    seed_begin(seeds, LOGGED_IN);
    wire_put_text(&message, "P");
    wire_put_text(&message, "SELECT $1");
    wire_put_u16(&message, 1);
    wire_put_u32(&message, type_infos[type].oid);
    sow_take(seeds, &message);

    if (binary)
        value_to_binary(type, value, &bytes);
    else
        value_to_text(type, value, NULL, &bytes);
    wire_put_text(&message, "B");
    wire_put_text(&message, "");
    wire_put_u16(&message, 1);
    wire_put_u16(&message, binary);
    wire_put_u16(&message, 1);
    wire_put_u32(&message, (uint32_t)bytes.length);
    buffer_append_take(&message, &bytes);
    wire_put_u16(&message, 1);
    wire_put_u16(&message, !binary);
    sow_take(seeds, &message);
    seed_add(seeds, execute);
    seed_add(seeds, slice_of("S"));
}

static void sow_type(Seeds *seeds, TypeId type, const Value *value)
{
    for (int binary = 0; binary < 2; binary++) {
        sow_parameter(seeds, type, value, binary);
        if (type_is_nested(type))
            continue;
        Value parts[] = {*value, {.is_null = true}}, array;
        Error err;
        MUST(nested_build(nested_scalar_array(type), parts, 2, &seeds->arena, &array, &err));
        sow_parameter(seeds, nested_scalar_array(type), &array, binary);
    }
}

static void set_up(Seeds *seeds)
{
    signal(SIGPIPE, SIG_IGN);
    clients.events = event_base_new();
    sandbox_start(&clients.services);
    const char *certificate = arena_printf(&seeds->arena, "%s/certificate", scratch_folder());
    const char *key = arena_printf(&seeds->arena, "%s/key", scratch_folder());
    Error err;
    MUST(tls_ensure_self_signed(certificate, key, &err) &&
         (clients.tls = tls_context_create(certificate, key, &err)) != NULL);
    sow_messages(seeds, 0, openings, LENGTH_OF(openings));
    sow_messages(seeds, LOGGED_IN, conversations, LENGTH_OF(conversations));
    sow_messages(seeds, LOGGED_IN | CUT, conversations, LENGTH_OF(conversations));
    for (int i = 0; i < sample()->column_count; i++) {
        Value value = vector_get(&sample()->rows.columns[i], 0);
        sow_type(seeds, sample()->columns[i].type.id, &value);
    }
    for (TypeId type = TYPE_OID; type < TYPE_COUNT; type++) {
        Value value;
        MUST(value_from_text((Type){type}, slice_of("7"), NULL, &seeds->arena, &value, &err));
        sow_type(seeds, type, &value);
    }
}

static void append_message(Slice part, Buffer *out)
{
    Cursor cursor = {part};
    char type = (char)cursor_u8(&cursor);
    if (type != OPENING && type != RAW)
        buffer_append_byte(out, type);
    if (type != RAW)
        wire_put_u32(out, (uint32_t)(sizeof(uint32_t) + cursor.rest.length));
    buffer_append_slice(out, cursor.rest);
}

/* Whether there were any. */
static bool take_replies(int socket, Buffer *replies)
{
    size_t before = replies->length;
    for (ssize_t size; (size = read(socket, buffer_reserve(replies, KIB), KIB)) > 0;)
        replies->length += (size_t)size;
    return replies->length > before;
}

/* Of a client that has logged in. The last may be cut short. Returns whether a statement ended
 * well. */
static bool check_replies(Slice replies)
{
    bool completed = false;
    for (Cursor cursor = {replies}; cursor.rest.length >= WIRE_HEADER_SIZE;) {
        char type = (char)cursor_u8(&cursor);
        uint32_t length = wire_get_u32(&cursor);
        if (type == '\0' || strchr("123CDEGHIKNRSTZcdnst", type) == NULL || length < sizeof length)
            fuzz_fail("a reply has type %d and length %u", type, length);
        Slice body = cursor_slice(&cursor, length - sizeof length);
        if (type == 'E' && memmem(body.data, body.length, "\0C" SQLSTATE_INTERNAL, 7) != NULL)
            fuzz_fail("a reply is an internal error");
        completed |= type == 'C';
    }
    return completed;
}

/* Until the connection has ended, or waits for the client. */
static void serve(int socket, Patience patience, Buffer *replies)
{
    for (bool busy = true; busy && clients.count > 0;) {
        event_base_loop(clients.events, EVLOOP_ONCE | EVLOOP_NONBLOCK);
        busy = take_replies(socket, replies);
        const Connection *connection = LIST_FIRST(&clients.all);
        if (connection == NULL || !patience_lasts(patience))
            return;
        busy |= event_pending(connection->resume, EV_TIMEOUT, NULL) != 0;
        if (!busy && connection->task != NULL && clients.services.work_under_way > 0) {
            sandbox_wait();
            busy = true;
        }
    }
}

static bool run(FuzzInput input, Arena *arena UNUSED)
{
    Buffer bytes = {0}, replies = {0};
    for (size_t i = 0; (input.options & LOGGED_IN) && i < LENGTH_OF(login); i++)
        append_message(login[i], &bytes);
    list_each (part, &input.parts)
        append_message(*part, &bytes);

    int ends[2];
    INVARIANT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    connection_open(&clients, ends[0], &(Endpoint){.loopback = true});
    Patience patience = patience_begin();
    size_t step = input.options & CUT ? CUT_SIZE : bytes.length;
    for (size_t at = 0; at < bytes.length && clients.count > 0; at += step) {
        send(ends[1], bytes.data + at, MIN(step, bytes.length - at), MSG_NOSIGNAL);
        serve(ends[1], patience, &replies);
    }
    close(ends[1]);
    while (clients.count > 0) {
        event_base_loop(clients.events, EVLOOP_ONCE | EVLOOP_NONBLOCK);
        mailbox_serve(clients.services.loop, 0);
    }
    sandbox_settle();
    bool accepted = (input.options & LOGGED_IN) && check_replies(buffer_slice(&replies));
    buffer_deinit(&bytes);
    buffer_deinit(&replies);
    return accepted;
}

const FuzzTarget protocol_target = {"protocol", set_up, run};
