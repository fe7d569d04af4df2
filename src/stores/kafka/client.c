/* Makes librdkafka clients with a store's settings. */
#include "stores/kafka/client.h"

#include "stores/named_file.h"

static const char *const common_defaults[] = {
    "client.id",
    "millrace",
    "socket.nagle.disable",
    "true",
    "socket.keepalive.enable",
    "true",
    "reconnect.backoff.max.ms", /* Find a broker soon after it is back. */
    "1000",
    "allow.auto.create.topics",
    "false",
    "log.thread.name",
    "false",
    NULL,
};

KafkaAccess *kafka_access_create(void)
{
    KafkaAccess *access = NEW(KafkaAccess);
    pthread_mutex_init(&access->lock, NULL);
    return access;
}

void kafka_access_destroy(KafkaAccess *access)
{
    if (access->settings != NULL)
        kafka_settings_destroy(access->settings);
    pthread_mutex_destroy(&access->lock);
    free(access);
}

bool kafka_set_properties(KafkaStore *store, const Properties *properties, Error *err)
{
    KafkaSettings *settings = kafka_settings_read(properties, err);
    if (settings == NULL)
        return false;
    KafkaAccess *access = store->access;
    pthread_mutex_lock(&access->lock);
    if (access->settings != NULL)
        kafka_settings_destroy(access->settings);
    access->settings = settings;
    access->version++;
    access->fault[0] = '\0';
    pthread_mutex_unlock(&access->lock);
    return true;
}

uint64_t kafka_settings_version(KafkaStore *store)
{
    pthread_mutex_lock(&store->access->lock);
    uint64_t version = store->access->version;
    pthread_mutex_unlock(&store->access->lock);
    return version;
}

char *kafka_setting(KafkaStore *store, const char *name)
{
    pthread_mutex_lock(&store->access->lock);
    const char *value = properties_text(&store->access->settings->given, name, "");
    char *copy = *value == '\0' ? NULL : memory_strdup(value);
    pthread_mutex_unlock(&store->access->lock);
    return copy;
}

/* The value is ours or has been checked. A setting that this librdkafka lacks is left out. */
static void set_checked(rd_kafka_conf_t *conf, const char *name, const char *value)
{
    char cause[256];
    INVARIANT(rd_kafka_conf_set(conf, name, value, cause, sizeof cause) != RD_KAFKA_CONF_INVALID);
}

static void set_pairs(rd_kafka_conf_t *conf, const char *const *pairs)
{
    for (; pairs != NULL && pairs[0] != NULL; pairs += 2)
        set_checked(conf, pairs[0], pairs[1]);
}

rd_kafka_conf_t *kafka_configure(KafkaStore *store, rd_kafka_type_t type,
                                 const char *const *defaults, const char *const *fixed)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set_pairs(conf, common_defaults);
    set_pairs(conf, defaults);
    pthread_mutex_lock(&store->access->lock);
    list_each (setting, &store->access->settings->tuning[type])
        set_checked(conf, setting->name, setting->value);
    pthread_mutex_unlock(&store->access->lock);
    set_pairs(conf, fixed);
    return conf;
}

/* Files are found anew for each client, which so picks up a renewed certificate. */
static bool gather_connection(KafkaStore *store, Arena *arena, Properties *out, Error *err)
{
    Properties files = {0};
    pthread_mutex_lock(&store->access->lock);
    properties_merge(out, arena, &store->access->settings->connection);
    properties_merge(&files, arena, &store->access->settings->files);
    pthread_mutex_unlock(&store->access->lock);
    list_each (file, &files) {
        char *path = named_file_find(store->environment->files_dir, file->value, err);
        if (path == NULL)
            return false;
        properties_set(out, arena, file->name, path);
        free(path);
    }
    return true;
}

static bool refuse_settings(const KafkaStore *store, const char *cause, Error *err)
{
    return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "could not use the properties of store \"%s\": %s", store->name, cause);
}

static bool set_connection(KafkaStore *store, rd_kafka_conf_t *conf, Error *err)
{
    Arena arena = {0};
    Properties connection = {0};
    char cause[KAFKA_FAULT_SIZE];
    bool ok = gather_connection(store, &arena, &connection, err);
    list_each (setting, &connection)
        if (ok && rd_kafka_conf_set(conf, setting->name, setting->value, cause, sizeof cause) !=
                      RD_KAFKA_CONF_OK)
            ok = refuse_settings(store, cause, err);
    arena_deinit(&arena);
    return ok;
}

rd_kafka_t *kafka_connect_take(KafkaStore *store, rd_kafka_type_t type, rd_kafka_conf_t *conf,
                               Error *err)
{
    rd_kafka_conf_set_opaque(conf, store);
    rd_kafka_conf_set_log_cb(conf, kafka_log);
    if (set_connection(store, conf, err)) {
        char cause[KAFKA_FAULT_SIZE];
        rd_kafka_t *client = rd_kafka_new(type, conf, cause, sizeof cause);
        if (client != NULL)
            return client;
        refuse_settings(store, cause, err);
    }
    rd_kafka_conf_destroy(conf);
    return NULL;
}
