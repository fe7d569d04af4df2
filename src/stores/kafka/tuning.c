/* The librdkafka settings that a user may pass through. They are listed one by one, so that no
 * version of the library adds one that loads code, runs a command, opens a file, logs a secret or
 * weakens delivery. */
#include "stores/kafka/settings.h"

#include "base/suggest.h"

enum {
    PRODUCER = 1 << RD_KAFKA_PRODUCER,
    CONSUMER = 1 << RD_KAFKA_CONSUMER
};

typedef struct Tunable {
    const char *name;
    int clients;
} Tunable;

static const Tunable tunables[] = {
    {"api.version.request.timeout.ms", PRODUCER | CONSUMER},
    {"broker.address.family", PRODUCER | CONSUMER},
    {"broker.address.ttl", PRODUCER | CONSUMER},
    {"client.dns.lookup", PRODUCER | CONSUMER},
    {"client.id", PRODUCER | CONSUMER},
    {"client.rack", PRODUCER | CONSUMER},
    {"connections.max.idle.ms", PRODUCER | CONSUMER},
    {"message.max.bytes", PRODUCER | CONSUMER},
    {"metadata.max.age.ms", PRODUCER | CONSUMER},
    {"receive.message.max.bytes", PRODUCER | CONSUMER},
    {"reconnect.backoff.max.ms", PRODUCER | CONSUMER},
    {"reconnect.backoff.ms", PRODUCER | CONSUMER},
    {"retry.backoff.max.ms", PRODUCER | CONSUMER},
    {"retry.backoff.ms", PRODUCER | CONSUMER},
    {"socket.connection.setup.timeout.ms", PRODUCER | CONSUMER},
    {"socket.keepalive.enable", PRODUCER | CONSUMER},
    {"socket.nagle.disable", PRODUCER | CONSUMER},
    {"socket.receive.buffer.bytes", PRODUCER | CONSUMER},
    {"socket.send.buffer.bytes", PRODUCER | CONSUMER},
    {"socket.timeout.ms", PRODUCER | CONSUMER},
    {"topic.metadata.propagation.max.ms", PRODUCER | CONSUMER},
    {"topic.metadata.refresh.fast.interval.ms", PRODUCER | CONSUMER},
    {"topic.metadata.refresh.interval.ms", PRODUCER | CONSUMER},

    {"check.crcs", CONSUMER},
    {"fetch.error.backoff.ms", CONSUMER},
    {"fetch.max.bytes", CONSUMER},
    {"fetch.message.max.bytes", CONSUMER},
    {"fetch.min.bytes", CONSUMER},
    {"fetch.queue.backoff.ms", CONSUMER},
    {"fetch.wait.max.ms", CONSUMER},
    {"max.partition.fetch.bytes", CONSUMER},
    {"queued.max.messages.kbytes", CONSUMER},
    {"queued.min.messages", CONSUMER},

    {"batch.num.messages", PRODUCER},
    {"batch.size", PRODUCER},
    {"compression.codec", PRODUCER},
    {"compression.level", PRODUCER},
    {"compression.type", PRODUCER},
    {"delivery.timeout.ms", PRODUCER},
    {"linger.ms", PRODUCER},
    {"message.timeout.ms", PRODUCER},
    {"queue.buffering.max.kbytes", PRODUCER},
    {"queue.buffering.max.messages", PRODUCER},
    {"queue.buffering.max.ms", PRODUCER},
    {"request.timeout.ms", PRODUCER},
    {"transaction.timeout.ms", PRODUCER},
};

/* The prefixes that a name may have, longest first. */
static const Tunable scopes[] = {
    {"kafka.consumer.", CONSUMER},
    {"kafka.producer.", PRODUCER},
    {"kafka.", PRODUCER | CONSUMER},
};

static const Tunable *scope_of(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(scopes); i++)
        if (slice_starts_with(slice_of(name), slice_of(scopes[i].name)))
            return &scopes[i];
    UNREACHABLE();
}

static const Tunable *find(const Property *property, const Tunable *scope, Error *err)
{
    Suggestion suggestion = {.typed = property->name + strlen(scope->name)};
    for (size_t i = 0; i < LENGTH_OF(tunables); i++) {
        if ((tunables[i].clients & scope->clients) == 0)
            continue;
        if (strcmp(tunables[i].name, suggestion.typed) == 0)
            return &tunables[i];
        suggestion_consider(&suggestion, tunables[i].name);
    }
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
              "property \"%s\" is not one that may be passed to librdkafka", property->name);
    if (strstr(suggestion.typed, "ssl.") != NULL || strstr(suggestion.typed, "sasl.") != NULL)
        error_hint(err, "use the store's properties \"tls.*\", \"kafka.sasl.hash_function\", "
                        "\"kafka.sasl.username\" and \"kafka.sasl.password\"");
    else if (suggestion.nearest != NULL)
        error_hint(err, "did you mean \"%s%s\"?", scope->name, suggestion.nearest);
    else
        error_hint(err, "only sizes, time-outs, compression and the like can be set");
    return NULL;
}

static bool check_value(const Property *property, const char *name, Error *err)
{
    char cause[256];
    rd_kafka_conf_t *trial = rd_kafka_conf_new();
    rd_kafka_conf_res_t result =
        rd_kafka_conf_set(trial, name, property->value, cause, sizeof cause);
    rd_kafka_conf_destroy(trial);
    if (result == RD_KAFKA_CONF_UNKNOWN)
        return error_set(err, SQLSTATE_NOT_SUPPORTED,
                         "property \"%s\" is not supported by librdkafka %s", property->name,
                         rd_kafka_version_str());
    if (result == RD_KAFKA_CONF_OK)
        return true;
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid value \"%s\" for property \"%s\"",
              property->value, property->name);
    return error_detail(err, "%.*s", (int)strcspn(cause, "\n"), cause);
}

bool kafka_tuning_read(const Property *property, Arena *arena, Properties tuning[2], Error *err)
{
    const Tunable *scope = scope_of(property->name), *tunable = find(property, scope, err);
    if (tunable == NULL || !check_value(property, tunable->name, err))
        return error_at(err, property->position);
    bool is_specific = scope->clients != (PRODUCER | CONSUMER);
    for (int type = 0; type < 2; type++)
        if ((tunable->clients & scope->clients & 1 << type) != 0 &&
            (is_specific || properties_text(&tuning[type], tunable->name, NULL) == NULL))
            properties_set(&tuning[type], arena, tunable->name, property->value);
    return true;
}
