#include "exec/view_columns.h"

#include "state/row.h"

/* A smaller view is in the processor's caches anyway. */
#define FEWEST_BATCHES 16
#define IDLE_SECONDS 30
/* A shard is copied again once one row in so many has changed. */
#define CHANGED_SHARE 8
#define PREFETCH_DISTANCE 16
#define FILTER_BITS 16

typedef struct ShardCopy {
    ShardColumns columns;
    pthread_mutex_t lock; /* Held to bring it up to date. */
    bool exists;
    size_t applied;    /* The first so many loose hashes are in order, and marked as outdated. */
    size_t most_loose; /* With more it is dropped. */
    Arena arena;
} ShardCopy;

struct ViewColumns {
    size_t room;
    int seconds_left; /* Until its scans are forgotten. */
    int64_t version;  /* Of the view, up to which the changes have been noted. */
    uint32_t batch_rows;
    List(TypeId) types;
    List(bool) copied;
    ShardCopy *shards; /* NULL while there is no copy. */
};

ViewColumns *view_columns_create(void)
{
    ViewColumns *self = NEW(ViewColumns);
    self->room = SIZE_MAX;
    return self;
}

static void forget_shard(ShardCopy *shard)
{
    shard->exists = false;
    shard->columns.blocks.count = shard->columns.loose.count = shard->applied = 0;
}

static void drop_copy(ViewColumns *self)
{
    for (int group = 0; self->shards != NULL && group < KEY_GROUP_COUNT; group++) {
        ShardCopy *shard = &self->shards[group];
        list_deinit(&shard->columns.blocks);
        list_deinit(&shard->columns.loose);
        arena_deinit(&shard->arena);
        pthread_mutex_destroy(&shard->lock);
    }
    free(self->shards);
    self->shards = NULL;
    list_deinit(&self->types);
    list_deinit(&self->copied);
}

void view_columns_destroy(ViewColumns *columns)
{
    drop_copy(columns);
    free(columns);
}

static void start_copy(ViewColumns *self, const View *view, const Relation *relation)
{
    self->version = view->version;
    for (int i = 0; i < relation->column_count; i++) {
        list_push(&self->types, relation->columns[i].type.id);
        list_push(&self->copied, false);
    }
    self->shards = NEW_ARRAY(ShardCopy, KEY_GROUP_COUNT);
    for (int group = 0; group < KEY_GROUP_COUNT; group++)
        pthread_mutex_init(&self->shards[group].lock, NULL);
}

/* Its text is bounded by the rows' own size. */
static size_t largest_size(const View *view, const Relation *relation)
{
    size_t width = sizeof(uint64_t);
    for (int i = 0; i < relation->column_count; i++)
        width += type_width(relation->columns[i].type.id) + 1;
    return width * state_table_entry_count(view->table) + state_table_size(view->table);
}

bool view_columns_offer(const View *view, const Relation *relation, const bool *wanted,
                        uint32_t batch_rows)
{
    ViewColumns *self = view->columns;
    bool is_repeated = self->seconds_left > 0;
    self->seconds_left = IDLE_SECONDS;
    if (self->version != view->version) /* It has been emptied. */
        drop_copy(self);
    if (self->shards == NULL) {
        if (!is_repeated || largest_size(view, relation) > self->room ||
            state_table_entry_count(view->table) < (size_t)FEWEST_BATCHES * batch_rows)
            return false;
        start_copy(self, view, relation);
    }
    self->batch_rows = batch_rows;
    bool lacks_column = false;
    for (size_t i = 0; i < self->copied.count; i++) {
        lacks_column |= wanted[i] && !self->copied.items[i];
        self->copied.items[i] |= wanted[i];
    }
    for (int group = 0; lacks_column && group < KEY_GROUP_COUNT; group++)
        forget_shard(&self->shards[group]);
    return true;
}

static void own_text(Vector *column, uint32_t count, Arena *arena)
{
    Slice *texts = column->values;
    size_t size = 0;
    for (uint32_t row = 0; row < count; row++)
        size += vector_is_null(column, row) ? 0 : texts[row].length;
    char *at = arena_alloc(arena, size);
    for (uint32_t row = 0; row < count; row++) {
        if (vector_is_null(column, row))
            continue;
        texts[row].data = memcpy(at, texts[row].data, texts[row].length);
        at += texts[row].length;
    }
}

static void copy_block(const ViewColumns *self, ShardCopy *shard, const char **rows,
                       const uint64_t *hashes, uint32_t count)
{
    Arena *arena = &shard->arena;
    ColumnBlock block = {count, ARENA_ARRAY(arena, Vector, self->types.count),
                         arena_copy(arena, hashes, count * sizeof *hashes)};
    size_t end = self->copied.count;
    while (end > 0 && !self->copied.items[end - 1])
        end--;
    for (size_t i = 0; i < end; i++) {
        TypeId type = self->types.items[i];
        if (!self->copied.items[i]) {
            rows_skip_column(rows, count, type);
            continue;
        }
        block.columns[i] = rows_decode_column(rows, count, type, arena);
        if (type_physical(type) == PHYSICAL_BYTES)
            own_text(&block.columns[i], count, arena);
    }
    list_push(&shard->columns.blocks, block);
}

/* A row that the view holds several times is left loose. */
static void copy_shard(const View *view, ShardCopy *shard, const KeyMap *map, Arena *scratch)
{
    const ViewColumns *self = view->columns;
    arena_reset(&shard->arena);
    Slot *slots = arena_alloc(scratch, (map->count + 1) * sizeof *slots);
    for (size_t i = 0, taken = 0; i < map->capacity; i++) {
        slots[taken] = map->slots[i];
        taken += map->slots[i].entry != NULL;
    }
    const char *rows[BATCH_ROWS];
    uint64_t hashes[BATCH_ROWS];
    uint32_t count = 0;
    for (size_t i = 0; i < map->count; i++) {
        view_prefetch_row(slots[MIN(i + PREFETCH_DISTANCE, map->count - 1)].entry);
        const Entry *entry = slots[i].entry;
        INVARIANT(entry != NULL);
        if (entry->count == 1) {
            rows[count] = view_row(view, entry).data;
            hashes[count++] = slots[i].hash;
        } else {
            list_push(&shard->columns.loose, slots[i].hash);
        }
        if (count == self->batch_rows || (count > 0 && i + 1 == map->count)) {
            copy_block(self, shard, rows, hashes, count);
            count = 0;
        }
    }
    shard->most_loose = shard->columns.loose.count + map->count / CHANGED_SHARE + 1;
    shard->exists = true;
}

static int by_value(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left, second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

static void sort_loose(ShardColumns *shard)
{
    uint64_t *hashes = shard->loose.items;
    qsort(hashes, shard->loose.count, sizeof *hashes, by_value);
    size_t kept = 1;
    for (size_t i = 1; i < shard->loose.count; i++)
        if (hashes[i] != hashes[kept - 1])
            hashes[kept++] = hashes[i];
    shard->loose.count = kept;
}

/* A bit for each value of some of a hash's bits, which spares most rows a search. */
typedef struct HashFilter {
    uint64_t words[(1 << FILTER_BITS) / 64];
} HashFilter;

static uint64_t *filter_word(HashFilter *filter, uint64_t hash)
{
    return &filter->words[(hash >> 32) % LENGTH_OF(filter->words)];
}

static uint64_t filter_bit(uint64_t hash)
{
    return UINT64_C(1) << hash % 64;
}

static void mark_outdated(ShardCopy *shard)
{
    ShardColumns *columns = &shard->columns;
    HashFilter news = {0};
    for (size_t i = shard->applied; i < columns->loose.count; i++)
        *filter_word(&news, columns->loose.items[i]) |= filter_bit(columns->loose.items[i]);
    sort_loose(columns);
    shard->applied = columns->loose.count;
    list_each (block, &columns->blocks) {
        for (uint32_t row = 0; row < block->count; row++) {
            uint64_t hash = block->hashes[row];
            if (LIKELY((*filter_word(&news, hash) & filter_bit(hash)) == 0) ||
                bsearch(&hash, columns->loose.items, shard->applied, sizeof hash, by_value) == NULL)
                continue;
            if (block->outdated == NULL)
                block->outdated = arena_zeroed(&shard->arena, block->count);
            block->outdated[row] = 1;
        }
    }
}

const ShardColumns *view_columns_of(const View *view, int group, Arena *scratch)
{
    ShardCopy *shard = &view->columns->shards[group];
    const Shard *rows = state_table_find(view->table, group);
    ArenaMark mark = arena_mark(scratch);
    pthread_mutex_lock(&shard->lock);
    if (!shard->exists && rows != NULL)
        copy_shard(view, shard, &rows->map, scratch);
    if (shard->applied < shard->columns.loose.count)
        mark_outdated(shard);
    pthread_mutex_unlock(&shard->lock);
    arena_rewind(scratch, mark);
    return &shard->columns;
}

void view_columns_note_change(View *view, int group, uint64_t hash)
{
    ShardCopy *shards = view->columns->shards;
    if (shards == NULL || !shards[group].exists)
        return;
    list_push(&shards[group].columns.loose, hash);
    if (shards[group].columns.loose.count > shards[group].most_loose)
        forget_shard(&shards[group]);
}

void view_columns_follow(View *view)
{
    view->columns->version += view->columns->version == view->version;
}

size_t view_columns_tend(View *view, size_t room)
{
    ViewColumns *self = view->columns;
    size_t size = 0;
    for (int group = 0; self->shards != NULL && group < KEY_GROUP_COUNT; group++)
        size += self->shards[group].arena.size;
    self->room = room;
    self->seconds_left -= self->seconds_left > 0;
    if (self->seconds_left > 0 && size <= room)
        return size;
    drop_copy(self);
    return 0;
}
