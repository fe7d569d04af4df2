/* The parts of the server that need no database. tests/e2e has the conversations. */
#include "base/memory.h"
#include "catalog/scram.h"
#include "server/bind.h"
#include "server/connection.h"
#include "server/registry.h"
#include "server/reply.h"
#include "server/rows.h"
#include "server/startup.h"
#include "server/wire.h"
#include "tests/support/support.h"

#include <netdb.h>
#include <unistd.h>

#define BYTES(literal) ((Slice){literal, sizeof(literal) - 1})

static Arena arena;
static Buffer out;
static Error err;

static void clean_up(void)
{
    arena_deinit(&arena);
    buffer_deinit(&out);
}

/* The example of RFC 7677: user "user", password "pencil". */
static const char pencil_verifier[] =
    "SCRAM-SHA-256$4096:W22ZaJ0SNY7soEsUEjb6gQ==$WG5d8oPm3OtcPnkdi4Uo7BkeZkBFzpcXkuLmtbsT4qY=:"
    "wfPLwcE6nTWhTAmQ7tl2KeoiWGPlZqQxSrmfPwDl2dU=";
#define PENCIL_NONCE "r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0"

START_TEST(scram_follows_the_standard_example)
{
    Scram scram = {&arena, pencil_verifier};
    const char *challenge =
        scram_challenge(&scram, SCRAM_MECHANISM, BYTES("n,,n=user,r=rOprNGfwEbeRWgbNEkqO"), &err);
    ASSERT_OK(challenge);
    ck_assert(slice_starts_with(slice_of(challenge), BYTES("r=rOprNGfwEbeRWgbNEkqO")));
    ck_assert_str_eq(strchr(challenge, ','), ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096");

    Slice right = BYTES("c=biws," PENCIL_NONCE ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
    Slice wrong = BYTES("c=biws," PENCIL_NONCE ",p=eHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
    ASSERT_FAILS(scram_verify(&scram, right, &err), SQLSTATE_PROTOCOL_VIOLATION);

    /* Put the example's nonce in place of the random one. */
    scram.first_messages =
        "n=user,r=rOprNGfwEbeRWgbNEkqO," PENCIL_NONCE ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096";
    scram.expected = "c=biws," PENCIL_NONCE ",";
    ck_assert_pstr_eq(scram_verify(&scram, right, &err),
                      "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
    ASSERT_FAILS(scram_verify(&scram, wrong, &err), SQLSTATE_INVALID_PASSWORD);
}
END_TEST

START_TEST(scram_refuses_what_does_not_fit_the_offer)
{
    static const struct {
        const char *binding, *mechanism, *message;
    } cases[] = {
        {"", SCRAM_MECHANISM_PLUS, "p=tls-server-end-point,,n=,r=a"},
        {"hash", SCRAM_MECHANISM, "y,,n=,r=a"},
        {"hash", SCRAM_MECHANISM_PLUS, "n,,n=,r=a"},
        {"hash", SCRAM_MECHANISM_PLUS, "p=tls-unique,,n=,r=a"},
        {"", SCRAM_MECHANISM, "n,a=other,n=,r=a"},
        {"", SCRAM_MECHANISM, "n,,m=extension,n=,r=a"},
        {"", SCRAM_MECHANISM, "n,,n="},
        {"", SCRAM_MECHANISM, ""},
        {"", "PLAIN", "n,,n=,r=a"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        Scram scram = {&arena, pencil_verifier, slice_of(cases[i].binding)};
        ASSERT_FAILS(scram_challenge(&scram, cases[i].mechanism, slice_of(cases[i].message), &err),
                     SQLSTATE_PROTOCOL_VIOLATION);
    }
}
END_TEST

START_TEST(a_mock_verifier_is_stable_and_looks_real)
{
    const char *mock = scram_mock_verifier("ghost", "secret", &arena);
    ck_assert_str_eq(mock, scram_mock_verifier("ghost", "secret", &arena));
    ck_assert_str_ne(mock, scram_mock_verifier("other", "secret", &arena));
    ck_assert_str_ne(mock, scram_mock_verifier("ghost", "another", &arena));
    ck_assert_uint_eq(strlen(mock), strlen(scram_make_verifier("pencil", &arena)));
}
END_TEST

static bool parse_startup(Slice body, Startup *startup)
{
    return startup_parse(&(Cursor){.rest = body}, &arena, startup, &err);
}

START_TEST(startup_options_become_settings)
{
    Startup startup;
    ASSERT_OK(parse_startup(BYTES("a\0direct\0user\0me\0_pq_.x\0y\0"
                                  "options\0 -c a=1  -cb=two\\ words --c-d=e=f\0\0"),
                            &startup));
    ck_assert_str_eq(startup.user, "me");
    ck_assert_ptr_null(startup.database);
    ck_assert_uint_eq(startup.protocol_options.count, 1);
    ck_assert_uint_eq(startup.settings.count, 3);
    ck_assert_str_eq(properties_text(&startup.settings, "a", ""), "direct");
    ck_assert_str_eq(properties_text(&startup.settings, "b", ""), "two words");
    ck_assert_str_eq(properties_text(&startup.settings, "c_d", ""), "e=f");

    ASSERT_FAILS(parse_startup(BYTES("user\0me\0options\0-c\0\0"), &startup), "42601");
    ASSERT_FAILS(parse_startup(BYTES("user\0me\0options\0x\0\0"), &startup), "42601");
    ASSERT_FAILS(parse_startup(BYTES("user\0me\0"), &startup), SQLSTATE_PROTOCOL_VIOLATION);
    ASSERT_FAILS(parse_startup(BYTES("user\0\xFF\0\0"), &startup), SQLSTATE_INVALID_ENCODING);
    ASSERT_FAILS(parse_startup(BYTES("\0"), &startup), SQLSTATE_INVALID_AUTHORIZATION);
}
END_TEST

static const Type two_types[] = {{TYPE_INTEGER}, {TYPE_VARCHAR}};
static const Column two_columns[] = {{"n", {TYPE_INTEGER}}, {"s", {TYPE_VARCHAR}}};
static const Description two_by_two = {
    .parameter_types = two_types,
    .parameter_count = 2,
    .delivery = DELIVERY_ROWS,
    .columns = two_columns,
    .column_count = 2,
};

static bool parse_binding(Slice body, Binding *binding)
{
    static const uint32_t oids[] = {23, 25};
    return binding_parse(&(Cursor){.rest = body}, &two_by_two, oids, NULL, &arena, binding, &err);
}

START_TEST(a_binding_is_read_whole_or_refused)
{
    Slice body = BYTES("\0\2\0\1\0\0"
                       "\0\2\0\0\0\4\0\0\1\0\0\0\0\2hi"
                       "\0\1\0\1");
    Binding binding;
    ASSERT_OK(parse_binding(body, &binding));
    ck_assert_int_eq(binding.parameters[0].i64, 256);
    ck_assert(slice_equals(binding.parameters[1].bytes, BYTES("hi")));
    ck_assert(binding.binary_results[0] && binding.binary_results[1]);
    for (size_t length = 0; length < body.length; length++)
        ck_assert(!parse_binding((Slice){body.data, length}, &binding));

    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char *damaged = memcpy(memory_alloc(body.length), body.data, body.length);
        damaged[test_random(&seed, body.length)] = (char)test_random(&seed, 256);
        if (!parse_binding((Slice){damaged, body.length}, &binding))
            ck_assert_str_ne(err.sqlstate, SQLSTATE_INTERNAL);
        free(damaged);
    }
}
END_TEST

START_TEST(rows_are_encoded_and_measured)
{
    Vector columns[] = {
        {TYPE_INTEGER, .values = (int64_t[]){7, 0}, .nulls = (uint8_t[]){0, 1}},
        {TYPE_VARCHAR, .values = (Slice[]){BYTES("ab"), BYTES("")}},
    };
    RowEncoder encoder = rows_encoder(&two_by_two, (bool[]){true, false}, NULL, &arena);
    ASSERT_OK(encoder.encode(encoder.context, &(Batch){2, 2, columns}, &out, &err));
    ck_assert(slice_equals(buffer_slice(&out), BYTES("D\0\0\0\24\0\2\0\0\0\4\0\0\0\7\0\0\0\2ab"
                                                     "D\0\0\0\16\0\2\377\377\377\377\0\0\0\0")));
    ck_assert_uint_eq(rows_measure(buffer_slice(&out), 1), 21);
    ck_assert_uint_eq(rows_measure(buffer_slice(&out), 2), out.length);
}
END_TEST

START_TEST(a_report_counts_characters_and_is_valid_text)
{
    error_set(&err, SQLSTATE_SYNTAX_ERROR, "bad \xFF");
    error_at(&err, 7);
    reply_report(&out, SEVERITY_ERROR, &err, BYTES("'\xE2\x82\xAC' x"));
    Slice fields = {out.data + WIRE_HEADER_SIZE, out.length - WIRE_HEADER_SIZE};
    ck_assert(slice_equals(fields, BYTES("SERROR\0VERROR\0C42601\0Mbad ?\0P5\0\0")));
}
END_TEST

START_TEST(a_registry_owns_its_objects)
{
    Registry registry = {.destroy = free};
    for (int i = 0; i < 100; i++) {
        char **object = NEW(char *);
        *object = arena_printf(&arena, "s%d", i);
        registry_add_take(&registry, object);
    }
    ck_assert_str_eq(*(char **)registry_find(&registry, "s42"), "s42");
    ck_assert(registry_remove(&registry, "s42"));
    ck_assert(!registry_remove(&registry, "s42"));
    ck_assert_uint_eq(registry.count, 99);
    registry_clear(&registry);
    ck_assert_ptr_null(registry_find(&registry, "s1"));
}
END_TEST

static Endpoint endpoint_of(const char *host)
{
    struct addrinfo *found;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST};
    ck_assert_int_eq(getaddrinfo(host, "7432", &hints, &found), 0);
    Endpoint endpoint = address_describe(found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return endpoint;
}

START_TEST(loopback_is_told_from_the_rest)
{
    static const char *const near[] = {"127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1"};
    static const char *const far[] = {"192.0.2.127", "0.0.0.0", "2001:db8::1", "::ffff:192.0.2.1"};
    for (size_t i = 0; i < LENGTH_OF(near); i++)
        ck_assert(endpoint_of(near[i]).loopback && !endpoint_of(far[i]).loopback);
    Endpoint endpoint = endpoint_of("::1");
    ck_assert_str_eq(endpoint.text, "[::1]:7432");
}
END_TEST

/* A pair of local sockets stands in for the network. */
START_TEST(a_distant_client_must_use_tls)
{
    Clients clients = {.config.login_timeout_seconds = 60, .events = event_base_new()};
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    Endpoint peer = endpoint_of("192.0.2.1");
    connection_open(&clients, ends[0], &peer);
    Slice startup = BYTES("\0\0\0\21\0\3\0\0user\0me\0\0");
    ck_assert_int_eq(write(ends[1], startup.data, startup.length), startup.length);
    while (clients.count > 0)
        event_base_loop(clients.events, EVLOOP_ONCE);

    char reply[512] = "";
    ck_assert_int_gt(read(ends[1], reply, sizeof reply), 0);
    ck_assert(reply[0] == 'E' && memmem(reply, sizeof reply, "must use TLS", 12) != NULL);
    close(ends[1]);
    event_base_free(clients.events);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("server");
    tcase_add_checked_fixture(tests, NULL, clean_up);
    tcase_add_test(tests, scram_follows_the_standard_example);
    tcase_add_test(tests, scram_refuses_what_does_not_fit_the_offer);
    tcase_add_test(tests, a_mock_verifier_is_stable_and_looks_real);
    tcase_add_test(tests, startup_options_become_settings);
    tcase_add_test(tests, a_binding_is_read_whole_or_refused);
    tcase_add_test(tests, rows_are_encoded_and_measured);
    tcase_add_test(tests, a_report_counts_characters_and_is_valid_text);
    tcase_add_test(tests, a_registry_owns_its_objects);
    tcase_add_test(tests, loopback_is_told_from_the_rest);
    tcase_add_test(tests, a_distant_client_must_use_tls);
    Suite *suite = suite_create("server");
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
