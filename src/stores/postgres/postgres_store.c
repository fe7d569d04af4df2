/* The POSTGRESQL store: its class, its threads, and the life of stores and topics. Opening either
 * touches no network. */
#include "stores/classes.h"

#include "stores/postgres/postgres.h"
#include "stores/postgres/sql_text.h"

/* Far above what one statement's few megabytes take. */
#define PATIENCE_US (60 * US_PER_SECOND)

typedef struct Posting {
    PgLine *line;
    void (*run)(PgConnection *connection, void *context);
    void *context;
} Posting;

static void run_posting(void *context)
{
    Posting *posting = context;
    PgLine *line = posting->line;
    PgStore *store = line->connection.store;
    posting->run(&line->connection, posting->context);
    pg_rest(&line->connection);
    pthread_mutex_lock(&store->lock);
    line->load--;
    pthread_mutex_unlock(&store->lock);
    free(posting);
}

void pg_post(PgStore *store, PgLine lines[PG_LINE_COUNT],
             void (*run)(PgConnection *connection, void *context), void *context)
{
    pthread_mutex_lock(&store->lock);
    PgLine *line = lines;
    for (PgLine *other = lines; other < lines + PG_LINE_COUNT; other++)
        line = other->load < line->load ? other : line;
    if (line->mailbox == NULL)
        *line = (PgLine){mailbox_start("postgres", THREAD_OTHER), {store, PATIENCE_US}};
    line->load++;
    pthread_mutex_unlock(&store->lock);
    Posting *posting = NEW(Posting);
    *posting = (Posting){line, run, context};
    mailbox_post(line->mailbox, run_posting, posting);
}

static Store *open_store(const StoreEnvironment *environment, const StoreSpec *spec, Error *err)
{
    PgSettings settings;
    if (!pg_settings_read(spec->properties, environment->files_dir, &settings, err))
        return NULL;
    PgStore *store = NEW(PgStore);
    *store = (PgStore){
        {&postgres_store_class}, environment, memory_strdup(spec->name), .settings = settings};
    pthread_mutex_init(&store->lock, NULL);
    return &store->base;
}

static bool update_store(Store *base, const Properties *properties, Error *err)
{
    PgStore *store = (PgStore *)base;
    PgSettings settings;
    if (!pg_settings_read(properties, store->environment->files_dir, &settings, err))
        return false;
    pthread_mutex_lock(&store->lock);
    pg_settings_deinit(&store->settings);
    store->settings = settings;
    store->settings_version++;
    pthread_mutex_unlock(&store->lock);
    return true;
}

static void close_lines(PgLine lines[PG_LINE_COUNT])
{
    for (PgLine *line = lines; line < lines + PG_LINE_COUNT && line->mailbox != NULL; line++) {
        mailbox_destroy(line->mailbox);
        pg_close(&line->connection);
    }
}

static void close_store(Store *base)
{
    PgStore *store = (PgStore *)base;
    store->is_closing = true;
    close_lines(store->writers);
    close_lines(store->readers);
    pthread_mutex_destroy(&store->lock);
    pg_settings_deinit(&store->settings);
    free(store->name);
    free(store);
}

static Topic *open_topic(Store *store, const TopicSpec *spec, Error *err)
{
    if (!pg_check_table_name(spec->name, err))
        return NULL;
    PgTopic *topic = NEW(PgTopic);
    topic->base = (Topic){store, memory_strdup(spec->name)};
    return &topic->base;
}

static void close_topic(Topic *topic)
{
    free(topic->name);
    free(topic);
}

const StoreClass postgres_store_class = {
    .name = "POSTGRESQL",
    .store_properties = pg_store_properties,
    .topic_properties = no_store_properties,
    .keeps_tombstones = true,
    .is_remote = true,
    .entities = &pg_entity_class,
    .tables = &pg_table_class,
    .open = open_store,
    .uses_tls = pg_settings_use_tls,
    .update = update_store,
    .close = close_store,
    .open_topic = open_topic,
    .close_topic = close_topic,
    .append = pg_append,
};
