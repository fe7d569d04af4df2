#include "stores/kafka/client.h"

#define MAX_NAME_LENGTH 249

bool kafka_check_topic_name(const char *name, Error *err)
{
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    if (name[length] == '\0' && length >= 1 && length <= MAX_NAME_LENGTH &&
        strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
        return true;
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "\"%s\" cannot name a Kafka topic", name);
    return error_hint(err, "use up to %d ASCII letters, digits, dots, dashes and underscores",
                      MAX_NAME_LENGTH);
}

const EntityClass kafka_entity_class = {0};
