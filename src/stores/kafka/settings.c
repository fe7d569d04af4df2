/* What a KAFKA store's properties mean.
 *
 * TLS is on unless it is turned off, with one exception: a store whose addresses are all loopback,
 * and that has neither credentials nor TLS properties. Credentials count even there, because the
 * broker that is reached first may name others anywhere. */
#include "stores/kafka/settings.h"

#include "stores/kafka/sink/sink.h"

#define MAX_VALUE_LENGTH (8 * KIB) /* librdkafka copies some values to the stack. */
#define MAX_PEM_LENGTH MIB

enum {
    NO_LOGIN,
    PLAIN,
    SCRAM_256,
    SCRAM_512,
    MSK_IAM
};
static const char *const hash_functions[] = {"NONE",   "PLAIN",       "SHA256",
                                             "SHA512", "AWS_MSK_IAM", NULL};
static const char *const mechanisms[] = {"NONE", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", NULL};

/* The bits of an index into `protocols`. */
enum {
    WITH_TLS = 1,
    WITH_SASL = 2
};
static const char *const protocols[] = {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL", NULL};

const PropertySpec kafka_store_properties[] = {
    {"uris", PROPERTY_TEXT, .summary = "Brokers to start from, as host:port with commas between."},
    {"kafka.sasl.hash_function", PROPERTY_CHOICE, .choices = hash_functions,
     .summary = "How to log in."},
    {"kafka.sasl.username", PROPERTY_TEXT, .summary = "Who logs in."},
    {"kafka.sasl.password", PROPERTY_TEXT, .summary = "Their password.", .is_secret = true},
    {"tls.disabled", PROPERTY_BOOLEAN, .summary = "Connect without TLS."},
    {"tls.verify_server_hostname", PROPERTY_BOOLEAN,
     .summary = "Check that a broker's certificate names it."},
    {"tls.ca_cert_file", PROPERTY_TEXT, .summary = "The authorities to trust, as a PEM file."},
    {"tls.ca_cert", PROPERTY_TEXT, .summary = "The same, as PEM text."},
    {"tls.client.cert_file", PROPERTY_TEXT, .summary = "Our certificate, as a PEM file."},
    {"tls.client.cert", PROPERTY_TEXT, .summary = "The same, as PEM text.", .is_secret = true},
    {"tls.client.key_file", PROPERTY_TEXT, .summary = "Our private key, as a PEM file."},
    {"tls.client.key", PROPERTY_TEXT, .summary = "The same, as PEM text.", .is_secret = true},
    {"tls.client.key_password", PROPERTY_TEXT, .summary = "Unlocks the key.", .is_secret = true},
    {"tls.cipher_suites", PROPERTY_TEXT, .summary = "For TLS 1.2, as an OpenSSL cipher list."},
    {GUARANTEE_PROPERTY, PROPERTY_CHOICE, .choices = guarantee_names,
     .summary = "For writers that state none."},
    {MARKER_TOPIC_PROPERTY, PROPERTY_TEXT, .summary = "Where transactions leave their markers."},
    {TAKEOVER_PROPERTY, PROPERTY_TEXT, .summary = "Lets a stale data folder write again."},
    {"tls.protocols", PROPERTY_IGNORED,
     .summary = "The newest version that both sides have is used."},
    {"access_region", PROPERTY_IGNORED, .summary = "Applies only to DeltaStream's cloud."},
    {"access.region", PROPERTY_IGNORED, .summary = "Applies only to DeltaStream's cloud."},
    /* As Kafka's own clients spell them. */
    {"security.protocol", PROPERTY_CHOICE, .choices = protocols, .summary = "TLS, SASL or both."},
    {"sasl.mechanism", PROPERTY_CHOICE, .choices = mechanisms, .summary = "How to log in."},
    {"sasl.username", PROPERTY_TEXT, .summary = "Who logs in."},
    {"sasl.password", PROPERTY_TEXT, .summary = "Their password.", .is_secret = true},
    /* Refused, but they may hold secrets. */
    {"kafka.sasl.", PROPERTY_TEXT, .summary = "Not passed to librdkafka.", .is_secret = true},
    {"kafka.ssl.", PROPERTY_TEXT, .summary = "Not passed to librdkafka.", .is_secret = true},
    {"kafka.", PROPERTY_TEXT, .summary = "Passed to librdkafka."},
    {0},
};

/* Something in PEM, which comes as text or from a file. */
typedef struct Material {
    const char *text_property, *file_property, *text_setting, *file_setting;
} Material;

static const Material authorities = {"tls.ca_cert", "tls.ca_cert_file", "ssl.ca.pem",
                                     "ssl.ca.location"},
                      certificate = {"tls.client.cert", "tls.client.cert_file",
                                     "ssl.certificate.pem", "ssl.certificate.location"},
                      private_key = {"tls.client.key", "tls.client.key_file", "ssl.key.pem",
                                     "ssl.key.location"};

/* UPDATE STORE takes a property away by making it empty. */
static const char *given(const Properties *properties, const char *name)
{
    const char *value = properties_text(properties, name, "");
    return *value == '\0' ? NULL : value;
}

static void set(KafkaSettings *settings, const char *name, const char *value)
{
    if (value != NULL)
        properties_set(&settings->connection, &settings->arena, name, value);
}

static bool refuse_both(const char *first, const char *second, Error *err)
{
    return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "properties \"%s\" and \"%s\" contradict each other", first, second);
}

static bool read_either(const Properties *properties, const char *first, const char *second,
                        const char **out, Error *err)
{
    const char *one = given(properties, first), *other = given(properties, second);
    *out = one != NULL ? one : other;
    return one == NULL || other == NULL || refuse_both(first, second, err);
}

static bool read_mechanism(const Properties *properties, bool has_credentials, int *out, Error *err)
{
    int spelled = properties_choice(properties, "sasl.mechanism", mechanisms, -1);
    *out = properties_choice(properties, "kafka.sasl.hash_function", hash_functions, spelled);
    if (*out == MSK_IAM)
        return error_set(err, SQLSTATE_NOT_SUPPORTED, "logging in by AWS_MSK_IAM is not supported");
    if (spelled >= 0 && spelled != *out)
        return refuse_both("kafka.sasl.hash_function", "sasl.mechanism", err);
    if (*out < 0)
        *out = has_credentials ? PLAIN : NO_LOGIN;
    return true;
}

static bool read_login(const Properties *properties, KafkaSettings *settings, bool *logs_in,
                       Error *err)
{
    const char *user, *password;
    int mechanism;
    if (!read_either(properties, "kafka.sasl.username", "sasl.username", &user, err) ||
        !read_either(properties, "kafka.sasl.password", "sasl.password", &password, err) ||
        !read_mechanism(properties, user != NULL || password != NULL, &mechanism, err))
        return false;
    int protocol = properties_choice(properties, "security.protocol", protocols, -1);
    *logs_in = mechanism != NO_LOGIN || (protocol >= 0 && (protocol & WITH_SASL) != 0);
    if (!*logs_in)
        return true;
    if (user == NULL || password == NULL)
        return error_set(
            err, SQLSTATE_INVALID_PARAMETER_VALUE,
            "logging in needs properties \"kafka.sasl.username\" and \"kafka.sasl.password\"");
    if (mechanism == NO_LOGIN || (protocol >= 0 && (protocol & WITH_SASL) == 0))
        return refuse_both("security.protocol", "kafka.sasl.hash_function", err);
    settings->uses_scram = mechanism != PLAIN;
    set(settings, "sasl.mechanism", mechanisms[mechanism]);
    set(settings, "sasl.username", user);
    set(settings, "sasl.password", password);
    return true;
}

static bool read_material(const Properties *properties, const Material *material,
                          KafkaSettings *settings, bool *is_given, Error *err)
{
    const char *value;
    if (!read_either(properties, material->text_property, material->file_property, &value, err))
        return false;
    *is_given = value != NULL;
    if (value == NULL || given(properties, material->file_property) == NULL) {
        set(settings, material->text_setting, value);
        return true;
    }
    /* Or a key would be quoted as the name of a missing file. */
    if (strstr(value, "-----BEGIN") != NULL) {
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "property \"%s\" must name a file",
                  material->file_property);
        return error_hint(err, "give PEM text as \"%s\"", material->text_property);
    }
    properties_set(&settings->files, &settings->arena, material->file_setting, value);
    return true;
}

static bool read_tls(const Properties *properties, KafkaSettings *settings, Error *err)
{
    bool has_authorities, has_certificate, has_key;
    if (!read_material(properties, &authorities, settings, &has_authorities, err) ||
        !read_material(properties, &certificate, settings, &has_certificate, err) ||
        !read_material(properties, &private_key, settings, &has_key, err))
        return false;
    if (has_certificate != has_key)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "mutual TLS needs properties \"%s\" and \"%s\"", certificate.file_property,
                         private_key.file_property);
    set(settings, "ssl.key.password", given(properties, "tls.client.key_password"));
    set(settings, "ssl.cipher.suites", given(properties, "tls.cipher_suites"));
    set(settings, "ssl.endpoint.identification.algorithm",
        properties_boolean(properties, "tls.verify_server_hostname", true) ? "https" : "none");
    return true;
}

static bool mentions_tls(const Properties *properties)
{
    list_each (property, properties)
        if (slice_starts_with(slice_of(property->name), slice_of("tls.")) &&
            *property->value != '\0')
            return true;
    return false;
}

static bool choose_tls(const Properties *properties, bool is_exposed, bool *out, Error *err)
{
    int protocol = properties_choice(properties, "security.protocol", protocols, -1);
    bool implied = protocol < 0 ? is_exposed || mentions_tls(properties) : protocol & WITH_TLS;
    *out = !properties_boolean(properties, "tls.disabled", !implied);
    return protocol < 0 || *out == implied || refuse_both("security.protocol", "tls.disabled", err);
}

static bool read_connection(const Properties *properties, KafkaSettings *settings, Error *err)
{
    bool all_loopback, logs_in;
    const char *addresses = kafka_addresses_read(properties_text(properties, "uris", ""),
                                                 &settings->arena, &all_loopback, err);
    if (addresses == NULL || !read_login(properties, settings, &logs_in, err) ||
        !choose_tls(properties, logs_in || !all_loopback, &settings->uses_tls, err))
        return false;
    set(settings, "bootstrap.servers", addresses);
    set(settings, "security.protocol",
        protocols[(settings->uses_tls ? WITH_TLS : 0) | (logs_in ? WITH_SASL : 0)]);
    return !settings->uses_tls || read_tls(properties, settings, err);
}

static bool read_tuning(const Properties *properties, KafkaSettings *settings, Error *err)
{
    const PropertySpec *const tables[] = {kafka_store_properties, NULL};
    list_each (property, properties) {
        const PropertySpec *spec = property_spec_find(tables, property->name);
        bool is_passed = spec != NULL && spec->name[strlen(spec->name) - 1] == '.';
        if (is_passed && *property->value != '\0' &&
            !kafka_tuning_read(property, &settings->arena, settings->tuning, err))
            return false;
    }
    return true;
}

static bool check_lengths(const Properties *properties, Error *err)
{
    list_each (property, properties) {
        bool is_pem = strcmp(property->name, authorities.text_property) == 0 ||
                      strcmp(property->name, certificate.text_property) == 0 ||
                      strcmp(property->name, private_key.text_property) == 0;
        size_t limit = is_pem ? MAX_PEM_LENGTH : MAX_VALUE_LENGTH;
        if (strlen(property->value) > limit)
            return error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                             "property \"%s\" is longer than %zu bytes", property->name, limit);
    }
    return true;
}

KafkaSettings *kafka_settings_read(const Properties *properties, Error *err)
{
    const char *markers = given(properties, MARKER_TOPIC_PROPERTY);
    if (!check_lengths(properties, err) ||
        (markers != NULL && !kafka_check_topic_name(markers, err)))
        return NULL;
    KafkaSettings *settings = NEW(KafkaSettings);
    properties_merge(&settings->given, &settings->arena, properties);
    if (read_connection(properties, settings, err) && read_tuning(properties, settings, err))
        return settings;
    kafka_settings_destroy(settings);
    return NULL;
}

void kafka_settings_destroy(KafkaSettings *settings)
{
    arena_deinit(&settings->arena);
    free(settings);
}
