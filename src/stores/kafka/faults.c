/* Turns librdkafka's failures into errors that name the cause. A call that fails for want of a
 * connection only says that it timed out; the reason is in what the library logged meanwhile. */
#include "stores/kafka/client.h"

#include "base/clock.h"
#include "base/log.h"
#include "stores/kafka/source/source.h"

#include <stdio.h>
#include <syslog.h>

/* librdkafka reports a lasting fault again every 30 seconds. */
#define FAULT_LIFE_US (35 * US_PER_SECOND)
/* Of faults this close together, as from the addresses of one host, the most telling is kept. */
#define ROUND_US (2 * US_PER_SECOND)
#define LOG_INTERVAL_US (10 * US_PER_SECOND)
#define FIRST_WITH_SCRAM_FOR_KAFKA_4 0x020601ff

#define CLOSED "the broker closed the connection"
#define NO_ANSWER "no broker answered in time"
#define HINT_LOGIN \
    "if the broker needs a login, set 'kafka.sasl.username' and 'kafka.sasl.password'"
#define HINT_TLS_OFF "if the broker does not use TLS, set 'tls.disabled' = TRUE"
#define HINT_TLS_ON "if the broker uses TLS, set 'tls.disabled' = FALSE"

typedef struct Diagnosis {
    const char *sign; /* In librdkafka's text. */
    const char *sqlstate, *cause, *hint;
} Diagnosis;

/* The most telling come first, and the first that fits is taken. */
static const Diagnosis diagnoses[] = {
    {"mechanism handshake failed", SQLSTATE_INVALID_AUTHORIZATION,
     "the broker does not offer this way to log in", "check 'kafka.sasl.hash_function'"},
    {"SASL authentication error", SQLSTATE_INVALID_PASSWORD, "the broker refused the login",
     "check 'kafka.sasl.username' and 'kafka.sasl.password'"},
    {"certificate verify failed", SQLSTATE_INVALID_AUTHORIZATION,
     "the broker's certificate is not trusted, or is for another host",
     "name its authority in 'tls.ca_cert_file', and use the host name that the certificate has"},
    {"alert bad certificate", SQLSTATE_INVALID_AUTHORIZATION},
    {"alert certificate", SQLSTATE_INVALID_AUTHORIZATION},
    {"alert unknown ca", SQLSTATE_INVALID_AUTHORIZATION,
     "the broker did not get a client certificate that it accepts",
     "check 'tls.client.cert_file' and 'tls.client.key_file'"},
    {"SSL handshake failed", SQLSTATE_CONNECTION_FAILURE, "the TLS handshake failed", HINT_TLS_OFF},
    {"might require SASL", SQLSTATE_CONNECTION_FAILURE, CLOSED, HINT_LOGIN},
    {"Invalid response size", SQLSTATE_CONNECTION_FAILURE, "the answer is not in Kafka's protocol",
     HINT_TLS_ON},
    {"timed out", SQLSTATE_CONNECTION_FAILURE, NO_ANSWER},
    {"in state SSL_HANDSHAKE", SQLSTATE_CONNECTION_FAILURE, CLOSED, HINT_TLS_OFF},
    {"in state APIVERSION_QUERY", SQLSTATE_CONNECTION_FAILURE, CLOSED, HINT_TLS_ON},
    {"Connection refused", SQLSTATE_CONNECTION_FAILURE, "the broker refused the connection"},
    {"Failed to resolve", SQLSTATE_CONNECTION_FAILURE, "the broker's host name was not found"},
    {"Disconnected", SQLSTATE_CONNECTION_FAILURE, CLOSED, HINT_LOGIN},
    {"in state UP", SQLSTATE_CONNECTION_FAILURE, CLOSED, HINT_LOGIN},
    {"Connect to", SQLSTATE_CONNECTION_FAILURE, "the broker cannot be reached"},
    {"", SQLSTATE_CONNECTION_FAILURE, NO_ANSWER},
};

/* A row without a cause shares the next one's. */
static const Diagnosis *diagnose(const char *fault)
{
    const Diagnosis *found = diagnoses;
    while (strstr(fault, found->sign) == NULL)
        found++;
    while (found->cause == NULL)
        found++;
    return found;
}

static bool fail_to_connect(KafkaStore *store, const char *fault, const char *what, Error *err)
{
    pthread_mutex_lock(&store->access->lock);
    bool uses_tls = store->access->settings->uses_tls;
    bool uses_scram = store->access->settings->uses_scram;
    pthread_mutex_unlock(&store->access->lock);

    const Diagnosis *found = diagnose(fault);
    error_set(err, found->sqlstate, "%s: %s", what, found->cause);
    error_detail(err, "%s", fault);
    if (error_is(err, SQLSTATE_INVALID_PASSWORD) && uses_scram &&
        rd_kafka_version() < FIRST_WITH_SCRAM_FOR_KAFKA_4) {
        error_set(err, found->sqlstate,
                  "%s: %s; Kafka 4 refuses any SCRAM login by librdkafka before 2.6.1, and this "
                  "server has %s",
                  what, found->cause, rd_kafka_version_str());
        error_detail(err, "%s", fault);
        return error_hint(err, "use a newer librdkafka, or PLAIN; with an older Kafka, %s",
                          found->hint);
    }
    if (found->hint == NULL)
        return false;
    if (uses_tls && strcmp(found->hint, HINT_TLS_ON) == 0)
        return error_hint(err, "the broker may need a client certificate, or a login");
    return error_hint(err, "%s", found->hint);
}

static bool is_for_want_of_connection(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__SSL:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__WAIT_COORD:
        return true;
    default:
        return false;
    }
}

/* A cluster that is changing has many ways to say so, so what is not listed is taken to pass. */
static const char *sqlstate_of(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
        return SQLSTATE_UNDEFINED_TOPIC;
    case RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS:
        return SQLSTATE_DUPLICATE_OBJECT;
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_DELETION_DISABLED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
        return SQLSTATE_INSUFFICIENT_PRIVILEGE;
    case RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED:
        return SQLSTATE_INVALID_PASSWORD;
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
        return SQLSTATE_LIMIT_EXCEEDED;
    case RD_KAFKA_RESP_ERR__INVALID_ARG:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR:
    case RD_KAFKA_RESP_ERR_INVALID_REQUEST:
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
        return SQLSTATE_INVALID_PARAMETER_VALUE;
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
        return SQLSTATE_DATA_EXCEPTION;
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
        return SQLSTATE_DATA_CORRUPTED;
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
        return SQLSTATE_OBJECT_IN_USE;
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION:
        return SQLSTATE_NOT_SUPPORTED;
    default:
        return SQLSTATE_CONNECTION_FAILURE;
    }
}

bool kafka_fail(KafkaStore *store, rd_kafka_resp_err_t code, const char *what, Error *err)
{
    if (!is_for_want_of_connection(code))
        return error_set(err, sqlstate_of(code), "%s: %s", what, rd_kafka_err2str(code));
    KafkaAccess *access = store->access;
    char fault[KAFKA_FAULT_SIZE] = "";
    pthread_mutex_lock(&access->lock);
    if (clock_steady_us() - access->fault_us < FAULT_LIFE_US)
        memcpy(fault, access->fault, sizeof fault);
    pthread_mutex_unlock(&access->lock);
    return fail_to_connect(store, fault, what, err);
}

/* While a broker is away every client says so, over and over, so lines are spaced out. */
void kafka_log(const rd_kafka_t *client, int level, const char *facility, const char *text)
{
    KafkaStore *store = client == NULL ? NULL : rd_kafka_opaque(client);
    if (store == NULL || strcmp(facility, "CONFWARN") == 0)
        return;
    if (level == LOG_DEBUG && strcmp(facility, "BROKERUA") == 0)
        kafka_source_note_refusal(store->source, text);
    KafkaAccess *access = store->access;
    int64_t now_us = clock_steady_us();
    pthread_mutex_lock(&access->lock);
    if (strcmp(facility, "FAIL") == 0 &&
        (now_us - access->fault_us > ROUND_US || diagnose(text) <= diagnose(access->fault))) {
        snprintf(access->fault, sizeof access->fault, "%s", text);
        access->fault_us = now_us;
    }
    bool is_due = level <= LOG_WARNING && store->id != 0 &&
                  (access->logged_us == 0 || now_us - access->logged_us >= LOG_INTERVAL_US);
    if (is_due)
        access->logged_us = now_us;
    pthread_mutex_unlock(&access->lock);
    if (is_due)
        log_warning("store \"%s\": %s", store->name, text);
}
