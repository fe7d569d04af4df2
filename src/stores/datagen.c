/* The DATAGEN store: example topics of JSON records that appear at a steady rate. Nothing is kept:
 * record n is a function of the seed, n and its time, which is the topic's creation + n / rate. */
#include "stores/classes.h"

#include "base/clock.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <time.h>

#define TYPICAL_RECORD_SIZE 100
#define USER_COUNT 100
#define PICK(draw, names) ((names)[draw_skewed(draw, LENGTH_OF(names))])

/* The state from which one record's random fields are drawn. */
typedef struct Draw {
    int64_t seed, number, count;
} Draw;

typedef struct Generator {
    const char *name;
    void (*write)(Draw *draw, int64_t time_us, Buffer *out);
} Generator;

typedef struct Settings {
    int64_t rate, seed, rows;
} Settings;

typedef struct DatagenStore {
    Store base;
    Settings settings;
} DatagenStore;

typedef struct DatagenTopic {
    Topic base;
    const Generator *generator;
    Settings settings;
    int64_t created_us;
    _Atomic int64_t end;
} DatagenTopic;

static int draw_below(Draw *draw, int bound)
{
    draw->count++;
    return (int)(hash_bytes((Slice){(const char *)draw, sizeof *draw}) % (uint64_t)bound);
}

/* Favours low numbers, as real traffic favours a few keys. */
static int draw_skewed(Draw *draw, int bound)
{
    int first = draw_below(draw, bound);
    int second = draw_below(draw, bound);
    return MIN(first, second);
}

static void write_time_field(int64_t time_us, Buffer *out)
{
    time_t seconds = time_us / US_PER_SECOND;
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%F %T", gmtime_r(&seconds, &parts));
    buffer_printf(out, "\"ts\":\"%s.%06" PRId64 "\"", text, time_us % US_PER_SECOND);
}

static void write_pageview(Draw *draw, int64_t time_us, Buffer *out)
{
    buffer_printf(out, "\"viewtime\":%" PRId64, time_us / US_PER_MS);
    buffer_printf(out, ",\"userid\":\"User_%d\"", 1 + draw_skewed(draw, USER_COUNT));
    buffer_printf(out, ",\"pageid\":\"Page_%d\"", 1 + draw_skewed(draw, 100));
}

static void write_user(Draw *draw, int64_t time_us, Buffer *out)
{
    static const char *const genders[] = {"FEMALE", "MALE", "OTHER"};
    static const char *const interests[] = {"News", "Travel", "Games", "Movies", "Sport"};
    static const struct {
        const char *city, *state, *zipcode;
    } places[] = {{"Chicago", "IL", "60601"},
                  {"Austin", "TX", "78701"},
                  {"Seattle", "WA", "98101"},
                  {"Boston", "MA", "02108"}};
    buffer_printf(out, "\"registertime\":%" PRId64 ",\"userid\":\"User_%" PRId64 "\"",
                  time_us / US_PER_MS, 1 + draw->number % USER_COUNT);
    buffer_printf(out, ",\"regionid\":\"Region_%d\"", 1 + draw_below(draw, 9));
    buffer_printf(out, ",\"gender\":\"%s\"", PICK(draw, genders));
    int interest = draw_below(draw, LENGTH_OF(interests) - 1);
    buffer_printf(out, ",\"interests\":[\"%s\",\"%s\"]", interests[interest],
                  interests[interest + 1]);
    int place = draw_below(draw, LENGTH_OF(places));
    buffer_printf(out,
                  ",\"contactinfo\":{\"phone\":\"555-01%02d\",\"city\":\"%s\",\"state\":\"%s\","
                  "\"zipcode\":\"%s\"}",
                  draw_below(draw, 100), places[place].city, places[place].state,
                  places[place].zipcode);
}

static void write_click(Draw *draw, int64_t time_us, Buffer *out)
{
    static const char *const pages[] = {"/home", "/search",   "/product", "/cart",
                                        "/blog", "/checkout", "/account", "/help"};
    write_time_field(time_us, out);
    buffer_printf(out, ",\"page\":\"%s\"", PICK(draw, pages));
    bool slow = draw_below(draw, 20) == 0;
    buffer_printf(out, ",\"ms\":%d", 5 + draw_skewed(draw, slow ? 3000 : 400));
}

static void write_order(Draw *draw, int64_t time_us, Buffer *out)
{
    static const struct {
        const char *name;
        int cents;
    } products[] = {{"coffee", 1250}, {"tea", 675},      {"mug", 899},
                    {"filter", 325},  {"grinder", 4900}, {"kettle", 3495}};
    write_time_field(time_us, out);
    buffer_printf(out, ",\"orderid\":%" PRId64 ",\"userid\":\"User_%d\"", draw->number + 1,
                  1 + draw_skewed(draw, USER_COUNT));
    int product = draw_skewed(draw, LENGTH_OF(products));
    buffer_printf(out, ",\"product\":\"%s\",\"quantity\":%d,\"price\":%d.%02d",
                  products[product].name, 1 + draw_skewed(draw, 5), products[product].cents / 100,
                  products[product].cents % 100);
}

static const Generator generators[] = {
    {"clicks", write_click},
    {"orders", write_order},
    {"pageviews", write_pageview},
    {"users", write_user},
};

static const PropertySpec datagen_properties[] = {
    {"rate", PROPERTY_INTEGER, 1, 1000000000, .summary = "Records per second."},
    {"seed", PROPERTY_INTEGER, INT64_MIN, INT64_MAX, .summary = "Chooses the random values."},
    {"rows", PROPERTY_INTEGER, 0, INT64_MAX, .summary = "Stops after this many records."},
    {0},
};

static Settings settings_override(Settings settings, const Properties *properties)
{
    return (Settings){properties_integer(properties, "rate", settings.rate),
                      properties_integer(properties, "seed", settings.seed),
                      properties_integer(properties, "rows", settings.rows)};
}

static Store *open_store(const StoreEnvironment *environment UNUSED, const StoreSpec *spec,
                         Error *err UNUSED)
{
    DatagenStore *store = NEW(DatagenStore);
    store->base.class = &datagen_store_class;
    store->settings =
        settings_override((Settings){.rate = 100, .rows = INT64_MAX}, spec->properties);
    return &store->base;
}

static void close_store(Store *store)
{
    free(store);
}

static const Generator *find_generator(const char *name, Error *err)
{
    for (size_t i = 0; i < LENGTH_OF(generators); i++)
        if (strcmp(generators[i].name, name) == 0)
            return &generators[i];
    error_set(err, SQLSTATE_UNDEFINED_TOPIC, "a DATAGEN store has no topic \"%s\"", name);
    error_hint(err, "set 'topic' to one of: clicks, orders, pageviews, users");
    return NULL;
}

static Topic *open_topic(Store *store, const TopicSpec *spec, Error *err)
{
    const Generator *generator = find_generator(spec->name, err);
    if (generator == NULL)
        return NULL;
    DatagenTopic *topic = NEW(DatagenTopic);
    topic->base = (Topic){store, memory_strdup(spec->name)};
    topic->generator = generator;
    topic->settings = settings_override(((DatagenStore *)store)->settings, spec->properties);
    topic->created_us = spec->created_us;
    return &topic->base;
}

static bool describe_entity(Store *store UNUSED, const char *name, Arena *arena UNUSED, Entity *out,
                            Error *err)
{
    *out = (Entity){name, true, 1};
    return find_generator(name, err) != NULL;
}

static bool list_entities(Store *store UNUSED, const char *parent, Arena *arena, EntityList *out,
                          Error *err)
{
    for (size_t i = 0; parent == NULL && i < LENGTH_OF(generators); i++)
        list_push_in(arena, out, ((Entity){generators[i].name, true}));
    return parent == NULL || find_generator(parent, err) != NULL;
}

static const EntityClass entity_class = {.list = list_entities, .describe = describe_entity};

static void close_topic(Topic *topic)
{
    free(topic->name);
    free(topic);
}

static int64_t count_stamped_before(const DatagenTopic *topic, int64_t time_us)
{
    __int128 elapsed_us = MAX((__int128)time_us - topic->created_us, 0);
    __int128 count = (elapsed_us * topic->settings.rate + US_PER_SECOND - 1) / US_PER_SECOND;
    return (int64_t)MIN(count, topic->settings.rows);
}

/* Follows the clock, except backwards. */
static int64_t advance_end(DatagenTopic *topic)
{
    int64_t due = count_stamped_before(topic, clock_wall_us() + 1);
    int64_t end = topic->end;
    while (end < due && !atomic_compare_exchange_weak(&topic->end, &end, due))
        continue;
    return MAX(end, due);
}

static bool get_extent(Topic *topic, Arena *arena, Extent *out, Error *err UNUSED)
{
    Partition *partition = ARENA_NEW(arena, Partition);
    *partition = (Partition){.name = "0", .end = advance_end((DatagenTopic *)topic)};
    *out = (Extent){partition, 1, NO_WATERMARK};
    return true;
}

static bool cut_chunk(Topic *topic UNUSED, int partition, int64_t from, int64_t until, size_t size,
                      Chunk *out, Error *err UNUSED)
{
    int64_t count = MIN(until - from, (int64_t)(size / TYPICAL_RECORD_SIZE) + 1);
    *out = (Chunk){partition, from, from + count, (size_t)count * TYPICAL_RECORD_SIZE};
    return true;
}

static bool read_chunk(Topic *base, const Chunk *chunk, Arena *arena, ChunkRecords *out,
                       Error *err UNUSED)
{
    const DatagenTopic *topic = (DatagenTopic *)base;
    size_t count = (size_t)(chunk->to - chunk->from);
    *out = (ChunkRecords){ARENA_ARRAY(arena, Record, count), count, NO_WATERMARK, false};
    Buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        Record *record = &out->records[i];
        record->offset = chunk->from + (int64_t)i;
        record->timestamp_us = topic->created_us + (int64_t)((__int128)record->offset *
                                                             US_PER_SECOND / topic->settings.rate);
        text.length = 0;
        buffer_append_byte(&text, '{');
        topic->generator->write(&(Draw){topic->settings.seed, record->offset}, record->timestamp_us,
                                &text);
        buffer_append_byte(&text, '}');
        char *value = arena_zeroed(arena, text.length + RECORD_PADDING);
        record->value = (Slice){memcpy(value, text.data, text.length), text.length};
    }
    buffer_deinit(&text);
    return true;
}

static bool seek_time(Topic *base, int partition UNUSED, int64_t timestamp_us, int64_t *out,
                      Error *err UNUSED)
{
    DatagenTopic *topic = (DatagenTopic *)base;
    int64_t end = advance_end(topic);
    *out = MIN(count_stamped_before(topic, timestamp_us), end);
    return true;
}

const StoreClass datagen_store_class = {
    .name = "DATAGEN",
    .store_properties = datagen_properties,
    .topic_properties = datagen_properties,
    .entities = &entity_class,
    .poll_interval_us = 50 * US_PER_MS,
    .open = open_store,
    .close = close_store,
    .open_topic = open_topic,
    .close_topic = close_topic,
    .extent = get_extent,
    .chunk = cut_chunk,
    .read = read_chunk,
    .seek = seek_time,
};
