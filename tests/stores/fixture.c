#include "tests/stores/fixture.h"

#include <errno.h>
#include <semaphore.h>
#include <unistd.h>

Error err;
Arena arena;
StoreEnvironment environment;
Store *store;
int (*_Atomic sync_hook)(int descriptor);

static List(Topic *) topics;

int fdatasync(int descriptor)
{
    int (*hook)(int) = sync_hook;
    errno = hook == NULL ? 0 : hook(descriptor);
    return errno == 0 ? 0 : -1;
}

int fsync(int descriptor UNUSED)
{
    return 0;
}

static void set_up(void)
{
    environment = (StoreEnvironment){path_of("data"), path_of("files")};
    ASSERT_OK(folder_create(environment.files_dir, 0, &err));
}

static void tear_down(void)
{
    close_store();
    arena_deinit(&arena);
}

TCase *fixture_case(const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 120);
    return tests;
}

const char *path_of(const char *name)
{
    return arena_printf(&arena, "%s/%s", test_folder(), name);
}

void write_file(const char *path, Slice contents)
{
    File *file = file_open(path, FILE_CREATE, &err);
    ASSERT_OK(file != NULL && file_write(file, 0, contents, &err) &&
              file_truncate(file, (int64_t)contents.length, &err));
    file_close(file);
}

Buffer load_file(const char *path)
{
    Buffer bytes = {0};
    ASSERT_OK(file_load(path, &bytes, &err));
    return bytes;
}

static Properties properties_of(const char *const *pairs, const PropertySpec *table)
{
    Properties properties = {0};
    for (; pairs != NULL && *pairs != NULL; pairs += 2)
        properties_set(&properties, &arena, pairs[0], pairs[1]);
    ASSERT_OK(properties_check(&properties, (const PropertySpec *const[]){table, NULL}, &err));
    return properties;
}

Store *try_store(const char *type, const char *const *pairs)
{
    const StoreClass *class = store_class_find(type, &err);
    if (class == NULL)
        return NULL;
    Properties properties = properties_of(pairs, class->store_properties);
    return class->open(&environment, &(StoreSpec){1, type, &properties}, &err);
}

void open_store(const char *type, const char *const *properties)
{
    close_store();
    ASSERT_OK(store = try_store(type, properties));
}

void close_store(void)
{
    for (size_t i = 0; i < topics.count; i++)
        store->class->close_topic(topics.items[i]);
    list_deinit(&topics);
    if (store != NULL)
        store->class->close(store);
    store = NULL;
}

Topic *try_topic(int64_t id, const char *name, const char *const *pairs)
{
    Properties properties = properties_of(pairs, store->class->topic_properties);
    Topic *topic = store->class->open_topic(store, &(TopicSpec){id, name, &properties, 0}, &err);
    if (topic != NULL)
        list_push(&topics, topic);
    return topic;
}

Topic *open_topic(int64_t id, const char *name, const char *const *properties)
{
    Topic *topic = try_topic(id, name, properties);
    ASSERT_OK(topic);
    return topic;
}

Slice pack_words(const char *words)
{
    Buffer packed = {0};
    while (*words != '\0') {
        Slice word = {words, strcspn(words, " ")};
        record_pack(&(Record){.value = word}, &packed);
        words += word.length + (words[word.length] == ' ');
    }
    Slice copy = {arena_copy(&arena, packed.data, packed.length), packed.length};
    buffer_deinit(&packed);
    return copy;
}

typedef struct Outcome {
    sem_t known;
    bool ok;
} Outcome;

static void note_outcome(Append *append, const Error *failure)
{
    Outcome *outcome = append->context;
    outcome->ok = failure == NULL;
    if (failure != NULL)
        err = *failure;
    sem_post(&outcome->known);
}

bool submit(Append append)
{
    Outcome outcome;
    sem_init(&outcome.known, 0, 0);
    append.done = note_outcome;
    append.context = &outcome;
    store->class->append(store, &append);
    sem_wait(&outcome.known);
    sem_destroy(&outcome.known);
    return outcome.ok;
}

bool insert(Topic *topic, const char *words)
{
    return submit((Append){&(AppendPart){topic, pack_words(words)}, 1, "", 0, NO_WATERMARK});
}

bool insert_marked(Topic *topic, const char *words, uint64_t checkpoint, int64_t watermark_us)
{
    return submit((Append){&(AppendPart){topic, pack_words(words)}, 1, "query", checkpoint,
                           watermark_us, .previous_checkpoint = MAX(checkpoint, 1) - 1});
}

Extent extent_of(Topic *topic)
{
    Extent extent;
    ASSERT_OK(store->class->extent(topic, &arena, &extent, &err));
    return extent;
}

const char *read_range(Topic *topic, int partition, int64_t from, int64_t until, size_t size)
{
    Buffer words = {0};
    bool ok = true;
    for (Chunk chunk = {.to = from}; ok && chunk.to < until;) {
        ChunkRecords read;
        ok = store->class->chunk(topic, partition, chunk.to, until, size, &chunk, &err) &&
             store->class->read(topic, &chunk, &arena, &read, &err);
        for (size_t i = 0; ok && i < read.count; i++) {
            INVARIANT(read.records[i].offset >= chunk.from && read.records[i].offset < chunk.to);
            buffer_printf(&words, "%s%.*s", words.length > 0 ? " " : "",
                          SLICE_PRINTF(read.records[i].value));
        }
    }
    const char *text = ok ? arena_text(&arena, buffer_slice(&words)) : NULL;
    buffer_deinit(&words);
    return text;
}

const char *read_partition(Topic *topic, int partition)
{
    Partition range = extent_of(topic).partitions[partition];
    const char *text = read_range(topic, partition, range.start, range.end, 256 * KIB);
    ASSERT_OK(text);
    return text;
}
