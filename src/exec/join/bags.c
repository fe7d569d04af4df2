/* Checkpoints store these forms:
 *   heads   key                 -> number of blocks, records; counts the bag's rows
 *   blocks  key + block number  -> records
 *   places  key + row           -> block number
 * A record is the row's length, its weight (in BAG_UPDATES only), its notes, and the row. */
#include "exec/join/bags.h"

#include "base/hash.h"

/* Each step and each checkpoint copies the heads that changed, which keeps this small. */
#define BLOCK_SIZE 512
#define LARGEST_APPEND (8 * KIB)
#define HEADER_SIZE sizeof(uint32_t)
#define LENGTH_SIZE sizeof(uint32_t)

/* A bag that is being changed. */
typedef struct Bag {
    const Bags *bags;
    Lane *lane;
    BagName name;
    Entry *head;
} Bag;

void bags_init(Bags *bags, Operator *owner, int side, BagForm form, int note_count)
{
    *bags = (Bags){form, note_count};
    bags->heads = operator_add_table(owner, side == 0 ? "left" : "right", false);
    if (form != BAG_COUNTS)
        bags->blocks = operator_add_table(owner, side == 0 ? "left blocks" : "right blocks", false);
    if (form == BAG_UPDATES)
        bags->places = operator_add_table(owner, side == 0 ? "left places" : "right places", false);
}

static size_t row_offset(const Bags *bags)
{
    return LENGTH_SIZE + sizeof(Note) * (size_t)((bags->form == BAG_UPDATES) + bags->note_count);
}

static Slice row_of(const Bags *bags, const char *record)
{
    uint32_t length;
    memcpy(&length, record, LENGTH_SIZE);
    return (Slice){record + row_offset(bags), length};
}

static Note *weight_of(char *record)
{
    return (Note *)(record + LENGTH_SIZE);
}

static Note *notes_of(const Bags *bags, char *record)
{
    return weight_of(record) + (bags->form == BAG_UPDATES);
}

static size_t size_of(const Bags *bags, const char *record)
{
    return row_offset(bags) + row_of(bags, record).length;
}

static char *end_of(const Entry *entry)
{
    return entry->value + entry->value_length;
}

static uint32_t *number_in(const Entry *entry)
{
    return (uint32_t *)entry->value;
}

static Entry *find_part(const StateTable *table, BagName name, Slice suffix, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Slice key = arena_join(scratch, name.key, suffix);
    Entry *entry = key_map_find(&state_table_find(table, name.group)->map, hash_bytes(key), key);
    arena_rewind(scratch, mark);
    return entry != NULL && entry->count != 0 ? entry : NULL;
}

static Entry *touch_part(const Bag *bag, StateTable *table, Slice suffix, size_t value_length)
{
    Slice key = arena_join(bag->lane->scratch, bag->name.key, suffix);
    return shard_touch(state_table_shard(table, bag->name.group), hash_bytes(key), key,
                       value_length, bag->lane->step_arena);
}

static Entry *touch_block(const Bag *bag, uint32_t number, size_t value_length)
{
    return touch_part(bag, bag->bags->blocks, (Slice){(char *)&number, sizeof number},
                      value_length);
}

static void write_block(const Bag *bag, uint32_t number, Slice records)
{
    const Bags *bags = bag->bags;
    Entry *block = touch_block(bag, number, records.length);
    block->count = 1;
    shard_set_value(state_table_find(bags->blocks, bag->name.group), block, records);
    if (bags->form != BAG_UPDATES)
        return;
    for (const char *at = block->value; at < end_of(block); at += size_of(bags, at)) {
        Entry *place = touch_part(bag, bags->places, row_of(bags, at), sizeof number);
        place->count = 1;
        *number_in(place) = number;
    }
}

static Slice records_of(const Entry *head)
{
    return (Slice){head->value + HEADER_SIZE, head->value_length - HEADER_SIZE};
}

/* Gives room for records at the end of the bag. Too many for the head go into a block with its own.
 */
static char *extend_bag(const Bag *bag, size_t size)
{
    Entry *head = bag->head;
    Slice held = records_of(head);
    if (head->value_length + size > BLOCK_SIZE && bag->bags->form == BAG_APPENDS) {
        Entry *block = touch_block(bag, (*number_in(head))++, held.length + size);
        block->count = 1;
        block->value_length = 0; /* It may be what is left of a bag that this step has dropped. */
        head->value_length = HEADER_SIZE;
        Shard *blocks = state_table_find(bag->bags->blocks, bag->name.group);
        return mempcpy(shard_extend_value(blocks, block, held.length + size, 0), held.data,
                       held.length);
    }
    if (head->value_length + size > BLOCK_SIZE && held.length > 0) {
        write_block(bag, (*number_in(head))++, held);
        head->value_length = HEADER_SIZE;
    }
    return shard_extend_value(state_table_find(bag->bags->heads, bag->name.group), head, size,
                              MIN(2 * (head->value_length + size), BLOCK_SIZE));
}

static char *write_record(const Bags *bags, char *record, Slice row, int64_t weight,
                          const int64_t *notes)
{
    memcpy(record, &(uint32_t){(uint32_t)row.length}, LENGTH_SIZE);
    if (bags->form == BAG_UPDATES)
        *weight_of(record) = weight;
    for (int i = 0; i < bags->note_count; i++)
        notes_of(bags, record)[i] = notes[i];
    return mempcpy(record + row_offset(bags), row.data, row.length);
}

/* Changes the row's weight if it is among the entry's records, which begin at `at`. */
static bool reweigh(const Bags *bags, Entry *entry, char *at, Slice row, int64_t weight,
                    int64_t *notes)
{
    while (at < end_of(entry) && !slice_equals(row_of(bags, at), row))
        at += size_of(bags, at);
    if (at == end_of(entry))
        return false;
    for (int i = 0; i < bags->note_count; i++)
        notes[i] = notes_of(bags, at)[i];
    *weight_of(at) += weight;
    if (*weight_of(at) == 0) {
        size_t size = size_of(bags, at);
        entry->value_length -= (uint32_t)size;
        memmove(at, at + size, (size_t)(end_of(entry) - at));
    }
    return true;
}

/* The last block takes the number of one that has emptied, so that there are no gaps. */
static void remove_block(const Bag *bag, uint32_t number)
{
    uint32_t last_number = --*number_in(bag->head);
    Entry *last = touch_block(bag, last_number, 0);
    last->count = 0;
    if (number != last_number)
        write_block(bag, number, entry_value(last));
}

static bool reweigh_sealed(const Bag *bag, Slice row, int64_t weight, int64_t *notes)
{
    const Bags *bags = bag->bags;
    Entry *place = *number_in(bag->head) == 0
                       ? NULL
                       : find_part(bags->places, bag->name, row, bag->lane->scratch);
    if (place == NULL)
        return false;
    Entry *block = touch_block(bag, *number_in(place), 0);
    size_t length_before = block->value_length;
    bool found = reweigh(bags, block, block->value, row, weight, notes);
    INVARIANT(found);
    if (block->value_length < length_before) {
        shard_touch_entry(state_table_find(bags->places, bag->name.group), place,
                          bag->lane->step_arena);
        place->count = 0;
    }
    if (block->value_length == 0)
        remove_block(bag, *number_in(place));
    return true;
}

/* Counts `weight` more rows, whose records will take `size` bytes. */
static Bag open_bag(Bags *bags, Lane *lane, BagName name, int64_t weight, size_t size)
{
    size_t room = HEADER_SIZE + (HEADER_SIZE + size > BLOCK_SIZE ? 0 : size);
    Entry *head = shard_touch(state_table_shard(bags->heads, name.group), name.hash, name.key,
                              bags->form == BAG_COUNTS ? 0 : room, lane->step_arena);
    if (head->count == 0 && bags->form != BAG_COUNTS) {
        head->value_length = HEADER_SIZE;
        *number_in(head) = 0;
    }
    head->count += weight;
    return (Bag){bags, lane, name, head};
}

int64_t bags_change(Bags *bags, Lane *lane, BagName name, Slice row, int64_t weight, int64_t *notes)
{
    size_t size = row_offset(bags) + row.length;
    Bag bag = open_bag(bags, lane, name, weight, size);
    if (bags->form == BAG_COUNTS)
        return bag.head->count;

    ArenaMark mark = arena_mark(lane->scratch);
    bool was_there = bags->form == BAG_UPDATES &&
                     (reweigh(bags, bag.head, bag.head->value + HEADER_SIZE, row, weight, notes) ||
                      reweigh_sealed(&bag, row, weight, notes));
    if (!was_there) {
        INVARIANT(weight > 0);
        write_record(bags, extend_bag(&bag, size), row, weight, notes);
    }
    arena_rewind(lane->scratch, mark);
    return bag.head->count;
}

void bags_append(Bags *bags, Lane *lane, BagName name, const Slice *rows, size_t count)
{
    INVARIANT(bags->form == BAG_APPENDS && bags->note_count == 0);
    ArenaMark mark = arena_mark(lane->scratch);
    for (size_t from = 0, to = 0; from < count; from = to) {
        size_t size = 0;
        while (to < count && size < LARGEST_APPEND)
            size += row_offset(bags) + rows[to++].length;
        Bag bag = open_bag(bags, lane, name, (int64_t)(to - from), size);
        char *at = extend_bag(&bag, size);
        for (size_t i = from; i < to; i++)
            at = write_record(bags, at, rows[i], 1, NULL);
    }
    arena_rewind(lane->scratch, mark);
}

void bags_drop(Bags *bags, Lane *lane, BagName name)
{
    ArenaMark mark = arena_mark(lane->scratch);
    Bag bag = {bags, lane, name, bags_read(bags, lane, name).head};
    INVARIANT(bag.head != NULL);
    shard_touch_entry(state_table_find(bags->heads, name.group), bag.head, lane->step_arena);
    bag.head->count = 0;
    for (uint32_t number = 0; number < *number_in(bag.head); number++)
        touch_block(&bag, number, 0)->count = 0;
    arena_rewind(lane->scratch, mark);
}

BagReader bags_read(const Bags *bags, Lane *lane, BagName name)
{
    const Shard *shard = state_table_find(bags->heads, name.group);
    Entry *head = shard == NULL ? NULL : key_map_find(&shard->map, name.hash, name.key);
    return (BagReader){bags, lane->scratch, name, head, head == NULL ? 0 : head->count};
}

/* Moves to the next block, and after the last to the head. */
static bool turn_page(BagReader *reader)
{
    if (reader->total == 0 || reader->kept.entry == reader->head)
        return false;
    uint32_t number = reader->next_block++;
    bool sealed = number < *number_in(reader->head);
    const StateTable *table = sealed ? reader->bags->blocks : reader->bags->heads;
    Entry *entry = sealed ? find_part(table, reader->name, (Slice){(char *)&number, sizeof number},
                                      reader->scratch)
                          : reader->head;
    reader->kept.shard = state_table_find(table, reader->name.group);
    reader->kept.entry = entry;
    reader->at = entry->value + (sealed ? 0 : HEADER_SIZE);
    reader->end = end_of(entry);
    return true;
}

bool bags_next(BagReader *reader)
{
    const Bags *bags = reader->bags;
    while (reader->at == reader->end)
        if (!turn_page(reader))
            return false;
    reader->kept.row = row_of(bags, reader->at);
    reader->kept.weight = bags->form == BAG_UPDATES ? *weight_of(reader->at) : 1;
    reader->kept.notes = notes_of(bags, reader->at);
    reader->at += size_of(bags, reader->at);
    return true;
}
