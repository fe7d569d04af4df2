/* TLS is on, and verified, unless it is turned off or the host is loopback. Every file that libpq
 * would otherwise look for in the server's home folder is named outright. */
#include "stores/postgres/settings.h"

#include "base/buffer.h"
#include "stores/host.h"
#include "stores/named_file.h"
#include "stores/postgres/environment.h"
#include "stores/postgres/sql_text.h"

#include <libpq-fe.h>
#include <openssl/x509.h>
#include <unistd.h>

/* libpq passes over a file that cannot exist. */
#define NO_FILE "/dev/null/none"

const PropertySpec pg_store_properties[] = {
    {"uris", PROPERTY_TEXT, .summary = "The database, as postgresql://host:port/database."},
    {"postgres.username", PROPERTY_TEXT, .summary = "Who logs in."},
    {"postgres.password", PROPERTY_TEXT, .summary = "Their password.", .is_secret = true},
    {"postgres.marker.table", PROPERTY_TEXT, .summary = "Where queries leave their markers."},
    {"tls.disabled", PROPERTY_BOOLEAN, .summary = "Connect without TLS."},
    {"tls.verify_server_hostname", PROPERTY_BOOLEAN,
     .summary = "Check that the server's certificate names it."},
    {"tls.ca_cert_file", PROPERTY_TEXT, .summary = "The authorities to trust, as a PEM file."},
    {"tls.client.cert_file", PROPERTY_TEXT, .summary = "Our certificate, as a PEM file."},
    {"tls.client.key_file", PROPERTY_TEXT, .summary = "Our private key, as a PEM file."},
    {"tls.client.key_password", PROPERTY_TEXT, .summary = "Unlocks the key.", .is_secret = true},
    {0},
};

typedef struct Address {
    const char *host, *port, *database, *ssl_mode;
} Address;

void postgres_forget_environment(void)
{
    for (char **entry = environ; *entry != NULL;) {
        const char *equals = strchr(*entry, '=');
        if (equals == NULL || strncmp(*entry, "PG", 2) != 0) {
            entry++;
            continue;
        }
        char *name = memory_printf("%.*s", (int)(equals - *entry), *entry);
        unsetenv(name);
        free(name);
        entry = environ;
    }
    /* libpq answers any server that asks for Kerberos, with the tickets that it finds. */
    setenv("KRB5CCNAME", "MEMORY:", true);
    setenv("KRB5_CLIENT_KTNAME", NO_FILE, true);
}

/* The text is never quoted, as it may hold a password. */
static bool refuse_address(Error *err)
{
    return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "property \"uris\" must name one database as postgresql://host:port/database");
}

static bool take_option(const PQconninfoOption *option, Arena *arena, Address *address, Error *err)
{
    const char *keyword = option->keyword;
    const char **place = strcmp(keyword, "host") == 0      ? &address->host
                         : strcmp(keyword, "port") == 0    ? &address->port
                         : strcmp(keyword, "dbname") == 0  ? &address->database
                         : strcmp(keyword, "sslmode") == 0 ? &address->ssl_mode
                                                           : NULL;
    if (place == NULL) {
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                  "property \"uris\" cannot hold parameter \"%s\"", keyword);
        return error_hint(err, "it takes only sslmode; the login and files have properties of "
                               "their own");
    }
    *place = arena_strdup(arena, option->val);
    return true;
}

/* A path would reach a socket, where the server's own account is the login. */
static bool is_network_host(const char *host)
{
    return host != NULL && *host != '\0' && strpbrk(host, "/@,") == NULL;
}

static bool read_address(const Properties *properties, Arena *arena, Address *out, Error *err)
{
    const char *uri = properties_text(properties, "uris", "");
    bool is_uri = slice_starts_with(slice_of(uri), slice_of("postgresql://")) ||
                  slice_starts_with(slice_of(uri), slice_of("postgres://"));
    PQconninfoOption *options = is_uri ? PQconninfoParse(uri, NULL) : NULL;
    if (options == NULL)
        return refuse_address(err);
    *out = (Address){.port = "5432"};
    bool ok = true;
    for (const PQconninfoOption *option = options; ok && option->keyword != NULL; option++)
        ok = option->val == NULL || take_option(option, arena, out, err);
    PQconninfoFree(options);
    return ok && ((is_network_host(out->host) && out->database != NULL) || refuse_address(err));
}

static bool mentions_tls(const Properties *properties)
{
    list_each (property, properties)
        if (slice_starts_with(slice_of(property->name), slice_of("tls.")))
            return true;
    return false;
}

/* NULL on failure. */
static const char *choose_ssl_mode(const Properties *properties, const Address *address, Error *err)
{
    static const char *const modes[] = {"disable", "require", "verify-ca", "verify-full"};
    bool is_exposed = !host_is_loopback(address->host) || mentions_tls(properties);
    const char *implied = properties_boolean(properties, "tls.disabled", !is_exposed) ? "disable"
                          : properties_boolean(properties, "tls.verify_server_hostname", true)
                              ? "verify-full"
                              : "verify-ca";
    if (address->ssl_mode == NULL)
        return implied;
    bool is_stated = properties_text(properties, "tls.disabled", NULL) != NULL ||
                     properties_text(properties, "tls.verify_server_hostname", NULL) != NULL;
    if (is_stated && strcmp(implied, address->ssl_mode) != 0) {
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                  "the sslmode in property \"uris\" contradicts the TLS properties");
        return NULL;
    }
    for (size_t i = 0; i < LENGTH_OF(modes); i++)
        if (strcmp(modes[i], address->ssl_mode) == 0)
            return modes[i];
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
              "sslmode must be disable, require, verify-ca or verify-full");
    return NULL;
}

bool pg_settings_use_tls(const Properties *properties)
{
    Arena arena = {0};
    Address address;
    Error ignored;
    const char *mode = read_address(properties, &arena, &address, &ignored)
                           ? choose_ssl_mode(properties, &address, &ignored)
                           : NULL;
    arena_deinit(&arena);
    return mode != NULL && strcmp(mode, "disable") != 0;
}

static void add_parameter(Buffer *conninfo, const char *name, const char *value)
{
    buffer_printf(conninfo, " %s='", name);
    for (; *value != '\0'; value++) {
        if (*value == '\'' || *value == '\\')
            buffer_append_byte(conninfo, '\\');
        buffer_append_byte(conninfo, *value);
    }
    buffer_append_byte(conninfo, '\'');
}

static bool add_tls(Buffer *conninfo, const Properties *properties, const char *mode,
                    const char *files_dir, Error *err)
{
    const struct {
        const char *property, *parameter, *fallback;
    } files[] = {
        {"tls.ca_cert_file", "sslrootcert",
         strcmp(mode, "require") == 0 ? NO_FILE : X509_get_default_cert_file()},
        {"tls.client.cert_file", "sslcert", NO_FILE},
        {"tls.client.key_file", "sslkey", NO_FILE},
    };
    for (size_t i = 0; i < LENGTH_OF(files); i++) {
        const char *name = properties_text(properties, files[i].property, NULL);
        char *path = name == NULL ? NULL : named_file_find(files_dir, name, err);
        if (name != NULL && path == NULL)
            return error_prefix(err, "property \"%s\"", files[i].property);
        add_parameter(conninfo, files[i].parameter, path ?: files[i].fallback);
        free(path);
    }
    add_parameter(conninfo, "sslmode", mode);
    /* Without one, OpenSSL would ask at the server's terminal. */
    add_parameter(conninfo, "sslpassword",
                  properties_text(properties, "tls.client.key_password", "none"));
    return true;
}

static bool write_conninfo(const Properties *properties, const char *files_dir, Arena *arena,
                           Buffer *conninfo, Error *err)
{
    Address address;
    if (!read_address(properties, arena, &address, err))
        return false;
    const char *user = properties_text(properties, "postgres.username", "");
    if (*user == '\0')
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "a store of type POSTGRESQL needs property \"postgres.username\"");
    buffer_append_text(conninfo, "passfile=" NO_FILE " sslcrl=" NO_FILE " gssencmode=disable "
                                 "client_encoding=UTF8 application_name=millrace "
                                 "keepalives_idle=10 keepalives_interval=5 keepalives_count=3");
    add_parameter(conninfo, "host", address.host);
    add_parameter(conninfo, "port", address.port);
    add_parameter(conninfo, "dbname", address.database);
    add_parameter(conninfo, "user", user);
    add_parameter(conninfo, "password", properties_text(properties, "postgres.password", ""));
    const char *mode = choose_ssl_mode(properties, &address, err);
    return mode != NULL && add_tls(conninfo, properties, mode, files_dir, err);
}

bool pg_settings_read(const Properties *properties, const char *files_dir, PgSettings *out,
                      Error *err)
{
    Arena arena = {0};
    Buffer conninfo = {0};
    const char *markers = properties_text(properties, "postgres.marker.table", "millrace_markers");
    bool ok = write_conninfo(properties, files_dir, &arena, &conninfo, err) &&
              pg_check_name(slice_of(markers), err);
    if (ok)
        *out = (PgSettings){memory_strdup(buffer_text(&conninfo)), memory_strdup(markers)};
    buffer_deinit(&conninfo);
    arena_deinit(&arena);
    return ok;
}

void pg_settings_deinit(PgSettings *settings)
{
    free(settings->conninfo);
    free(settings->marker_table);
}
