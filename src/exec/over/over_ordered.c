/* Window functions over rows that come in any order, and may be retracted. A step computes again
 * only the runs of rows that can see a change, and reads only what those can see in turn. Where all
 * earlier rows count, as for a running sum, every few rows hold the progress up to them.
 * State: every row, in order, with its results. Where each partition is computed just once, at the
 * end or when its window closes, only the rows.
 *
 *   sum(v) OVER (ORDER BY t ROWS 1 PRECEDING)
 *   step  in                            out
 *   1     +(1, 10)  +(3, 30)  +(4, 40)  +(1, 10, 10)  +(3, 30, 40)  +(4, 40, 70)
 *   2     +(2, 20)                      +(2, 20, 30)  -(3, 30, 40)  +(3, 30, 50)
 */
#include "base/hash.h"
#include "exec/coding.h"
#include "exec/over/window.h"
#include "state/key.h"

#define ROWS_PER_MILESTONE 16

typedef struct OrderedOver {
    Partitioned partitioned;
    Window window;
    /* Partition + sort key + row + which copy of it. The first copy's entry counts them all. */
    StateTable *rows;
    size_t usual_size; /* Of an entry's value. */
} OrderedOver;

/* An entry's value is this, the results, and then any milestone. */
typedef struct RowHeader {
    Seams seams;
    uint32_t results_length; /* 0 until the row has been given. */
} RowHeader;

/* Where a row stands in its partition. The progress of the calls up to it follows. */
typedef struct Milestone {
    int64_t index, group, first_peer;
} Milestone;

/* Entries of one partition; both ends are included, and may be rows that are gone. */
typedef struct Run {
    Entry *first, *last;
} Run;

typedef List(Entry *) Entries;

static Slice results_of(const Entry *entry)
{
    return (Slice){entry->value + sizeof(RowHeader), ((RowHeader *)entry->value)->results_length};
}

static Slice milestone_of(const Entry *entry)
{
    size_t start = sizeof(RowHeader) + results_of(entry).length;
    return (Slice){entry->value + start, entry->value_length - start};
}

static const char *row_of(const Entry *entry)
{
    return entry_parcel(entry).row.data;
}

static bool are_peers(const Entry *left, const Entry *right)
{
    Slice order = {entry_key(left).data, ((Seams *)left->value)->order_end};
    return slice_starts_with(entry_key(right), order);
}

static Entry *touch_copy(Outlet *out, Shard *shard, const Parcel *parcel, int64_t copy)
{
    ArenaMark mark = arena_mark(out->lane->scratch);
    char number[KEY_NUMBER_SIZE];
    key_put_number(number, copy);
    Slice key =
        arena_join(out->lane->scratch, parcel_whole(parcel), (Slice){number, sizeof number});
    size_t known = shard->map.count;
    Entry *entry = shard_touch(shard, hash_bytes(key), key, ((OrderedOver *)out->owner)->usual_size,
                               out->lane->step_arena);
    if (shard->map.count > known)
        shard_set_value(shard, entry,
                        (Slice){(char *)&(RowHeader){parcel_seams(parcel)}, sizeof(RowHeader)});
    arena_rewind(out->lane->scratch, mark);
    return entry;
}

static void apply_arrival(Outlet *out, Shard *shard, const Parcel *parcel)
{
    bool inserts = parcel->weight > 0;
    Entry *first = touch_copy(out, shard, parcel, 0);
    int64_t copy = inserts ? first->count++ : --first->count;
    if (copy > 0)
        touch_copy(out, shard, parcel, copy)->count = inserts;
    if (out->owner->ordering->pace == PACE_ON_WINDOW)
        partitioned_set_timer(out, partitioned_row_time(out, parcel->row.data), parcel->key);
}

/* Inserts go first, so that every retraction finds its row. */
static void apply_arrivals(Outlet *out, Shard *shard, bool inserts)
{
    const Exchange *exchange = &out->owner->exchange;
    for (int lane = 0; lane < exchange->lane_count; lane++) {
        const ParcelList *list = exchange_list(exchange, lane, (size_t)out->group);
        for (size_t i = 0; i < list->count; i++) {
            if (inserts)
                parcels_prefetch(shard, list->items, i, list->count);
            if ((list->items[i].weight > 0) == inserts)
                apply_arrival(out, shard, &list->items[i]);
        }
    }
}

/* A walk along a partition, for as long as its rows and the one that it began at are in reach. */
typedef struct Walk {
    const Window *window;
    Shard *shard;
    Arena *scratch;
    BoundKind looks; /* Which way the viewer looks. */
    bool backward;
    const Entry *stop; /* It ends here at the latest. May be NULL. */
    bool restarts;     /* At each row that the step has changed. */
} Walk;

static Entry *neighbour(const Walk *walk, Entry *entry)
{
    return entry_within(walk->backward ? shard_previous(walk->shard, entry) : shard_next(entry),
                        entry_parcel(entry).key);
}

static bool is_in_range(const Walk *walk, const Entry *origin, const Entry *entry)
{
    ArenaMark mark = arena_mark(walk->scratch);
    bool origin_views = walk->backward == (walk->looks == BOUND_PRECEDING);
    const char *cursors[] = {row_of(origin_views ? entry : origin),
                             row_of(origin_views ? origin : entry)};
    WindowRow row = window_row(walk->window, &cursors[0], walk->scratch);
    WindowRow viewer = window_row(walk->window, &cursors[1], walk->scratch);
    bool within = window_in_range(walk->window, walk->looks, &row, &viewer);
    arena_rewind(walk->scratch, mark);
    return within;
}

/* Gives the last entry that it reaches. */
static Entry *walk_from(const Walk *walk, Entry *origin)
{
    const Window *window = walk->window;
    Reach reach = walk->looks == BOUND_PRECEDING ? window->behind : window->ahead;
    reach.is_endless |= window->is_cumulative && walk->restarts;
    Entry *last = origin;
    int64_t rows = 0, groups = 0;
    for (Entry *entry = origin; last != walk->stop && (entry = neighbour(walk, entry)) != NULL;) {
        if (walk->restarts && entry->touched) {
            origin = last = entry;
            rows = groups = 0;
        } else if (entry->count != 0 || entry == walk->stop) {
            groups += !are_peers(entry, last);
            if (!reach.is_endless && ++rows > reach.rows && groups > reach.groups &&
                !(reach.by_range && is_in_range(walk, origin, entry)))
                break;
            last = entry;
        }
    }
    return last;
}

static Walk walk_for(Outlet *out, BoundKind looks, bool backward)
{
    OrderedOver *self = (OrderedOver *)out->owner;
    return (Walk){&self->window, state_table_find(self->rows, out->group), out->lane->scratch,
                  looks, backward};
}

/* The run, with all that its rows can see. Its start has a milestone, if there is any to read. */
static Run add_context(Outlet *out, Run run, Slice *milestone)
{
    Walk back = walk_for(out, BOUND_PRECEDING, true), on = walk_for(out, BOUND_FOLLOWING, false);
    Run context = {walk_from(&back, run.first), walk_from(&on, run.last)};
    for (Entry *earlier; back.window->is_cumulative && milestone->length == 0 &&
                         (earlier = neighbour(&back, context.first)) != NULL;) {
        context.first = earlier;
        if (earlier->count != 0)
            *milestone = milestone_of(earlier);
    }
    return context;
}

/* Starts a pass over the entries of a run that hold rows, and lists them. */
static Pass read_run(Outlet *out, Run run, Slice milestone, Entries *entries)
{
    const Window *window = &((OrderedOver *)out->owner)->window;
    Arena *scratch = out->lane->scratch;
    for (Entry *entry = run.first;; entry = shard_next(entry)) {
        INVARIANT(entry != NULL);
        if (entry->count != 0)
            list_push_in(scratch, entries, entry);
        if (entry == run.last)
            break;
    }
    Cursor saved = {milestone};
    Milestone at;
    cursor_read(&saved, &at, sizeof at);
    Pass pass = {window, scratch, arena_alloc(scratch, entries->count * sizeof(WindowRow)),
                 at.index, at.index + (int64_t)entries->count};
    for (size_t i = 0; i < entries->count; i++, at.index++) {
        if (i > 0 && !are_peers(entries->items[i], entries->items[i - 1]))
            at = (Milestone){at.index, at.group + 1, at.index};
        const char *cursor = row_of(entries->items[i]);
        pass.rows[i] = window_row(window, &cursor, scratch);
        pass.rows[i].group = at.group;
        pass.rows[i].first_peer = at.first_peer;
    }
    pass_start(&pass, saved.rest);
    return pass;
}

/* A row whose results fail, and which the host lets go, has none. */
static bool compute_row(Outlet *out, Pass *pass, int64_t index, const Entry *entry, Slice *results)
{
    *results = (Slice){"", 0};
    return pass_compute(pass, index, out->lane->step_arena, results, out->err) ||
           outlet_reject(out, row_of(entry));
}

static Slice make_milestone(Pass *trail, int64_t index)
{
    if (!trail->window->is_cumulative || index == 0 || index % ROWS_PER_MILESTONE != 0)
        return (Slice){"", 0};
    const WindowRow *row = &trail->rows[index - trail->first];
    Milestone milestone = {index, row->group, row->first_peer};
    pass_skip_to(trail, index);
    return arena_join(trail->arena, (Slice){(char *)&milestone, sizeof milestone},
                      pass_save(trail, trail->arena));
}

static bool replace_results(Outlet *out, Shard *shard, Entry *entry, Slice results, Slice milestone)
{
    bool differs = !slice_equals(results, results_of(entry));
    if (!differs && slice_equals(milestone, milestone_of(entry)))
        return true;
    Slice old = arena_slice(out->lane->step_arena, results_of(entry));
    RowHeader header = {*(Seams *)entry->value, (uint32_t)results.length};
    size_t size = sizeof header + results.length + milestone.length;
    char *value = arena_alloc(out->lane->scratch, size);
    memcpy(mempcpy(mempcpy(value, &header, sizeof header), results.data, results.length),
           milestone.data, milestone.length);
    shard_touch_entry(shard, entry, out->lane->step_arena);
    shard_set_value(shard, entry, (Slice){value, size});
    return !differs ||
           ((old.length == 0 || outlet_give(out, (Outgoing){row_of(entry), old.data}, -1)) &&
            (results.length == 0 || outlet_give(out, (Outgoing){row_of(entry), results.data}, 1)));
}

static bool recompute(Outlet *out, Shard *shard, Run run, size_t change_count)
{
    ArenaMark mark = arena_mark(out->lane->scratch);
    Slice start = {0};
    Entries entries = {0};
    Run context = add_context(out, run, &start);
    Pass pass = read_run(out, context, start, &entries), trail = pass;
    outlet_note_pass(out, change_count, entries.count);
    if (pass.window->is_cumulative)
        pass_start(&trail, start.length == 0 ? start
                                             : (Slice){start.data + sizeof(Milestone),
                                                       start.length - sizeof(Milestone)});
    int64_t index = pass.first;
    for (Entry *entry = context.first; entry != run.first; entry = shard_next(entry))
        index += entry->count != 0;

    for (Entry *entry = run.first;; entry = shard_next(entry)) {
        Slice results = {"", 0}, milestone = results;
        if (entry->count != 0) {
            milestone = make_milestone(&trail, index);
            if (!compute_row(out, &pass, index++, entry, &results))
                return false;
        }
        if (!replace_results(out, shard, entry, results, milestone))
            return false;
        if (entry == run.last)
            break;
    }
    arena_rewind(out->lane->scratch, mark);
    return true;
}

/* Runs that meet are joined, so no row is computed twice. */
static bool give_changes(Outlet *out, Shard *shard)
{
    Entries changed = {0};
    for (size_t i = 0; i < shard->touched.count; i++) {
        const Touch *touch = &shard->touched.items[i];
        if ((touch->count_before != 0) != (touch->entry->count != 0))
            list_push_in(out->lane->scratch, &changed, touch->entry);
    }
    if (changed.count == 0)
        return true;
    qsort(changed.items, changed.count, sizeof(Entry *), entries_by_key);

    Walk back = walk_for(out, BOUND_FOLLOWING, true), on = walk_for(out, BOUND_PRECEDING, false);
    on.restarts = true;
    Run run = {0};
    size_t run_start = 0; /* Among the changes. */
    for (size_t i = 0; i < changed.count; i++) {
        if (run.last != NULL && entries_by_key(&changed.items[i], &run.last) <= 0)
            continue;
        back.stop = run.last;
        Entry *first = walk_from(&back, changed.items[i]);
        if (first != run.last) {
            if (run.last != NULL && !recompute(out, shard, run, i - run_start))
                return false;
            run_start = i;
            run.first = first;
        }
        run.last = walk_from(&on, changed.items[i]);
    }
    return recompute(out, shard, run, changed.count - run_start);
}

/* Gives the partition that begins at *next, and moves that past it. */
static bool give_partition(Outlet *out, Shard *shard, Entry **next, int64_t time)
{
    Slice partition = entry_parcel(*next).key;
    Run run = {*next};
    for (; entry_within(*next, partition) != NULL; *next = shard_next(*next))
        run.last = *next;
    ArenaMark mark = arena_mark(out->lane->scratch);
    Entries entries = {0};
    Pass pass = read_run(out, run, (Slice){0}, &entries);
    for (int64_t index = 0; index < pass.count && !out->lane->satisfied; index++) {
        Entry *entry = list_at(&entries, index);
        Slice results;
        if (!compute_row(out, &pass, index, entry, &results) ||
            (results.length > 0 &&
             !outlet_give(out, (Outgoing){row_of(entry), results.data, time}, 1)))
            return false;
    }
    for (size_t i = 0; out->owner->ordering->pace == PACE_ON_WINDOW && i < entries.count; i++) {
        shard_touch_entry(shard, entries.items[i], out->lane->step_arena);
        entries.items[i]->count = 0;
    }
    arena_rewind(out->lane->scratch, mark);
    return true;
}

static bool ordered_absorb(Outlet *out)
{
    OrderedOver *self = (OrderedOver *)out->owner;
    Operator *base = &self->partitioned.base;
    if (state_table_find(self->rows, out->group) == NULL &&
        !exchange_has_arrivals(&self->partitioned.exchange, (size_t)out->group))
        return true;
    Shard *shard = state_table_shard(self->rows, out->group);
    apply_arrivals(out, shard, true);
    if (!base->node->input->append_only)
        apply_arrivals(out, shard, false);
    if (out->owner->ordering->pace == PACE_CHANGES)
        return give_changes(out, shard);

    for (DueTimers due = partitioned_due_timers(out); timers_take(&due, out->lane->step_arena);)
        if (!give_partition(out, shard, &(Entry *){shard_seek(shard, due.key)}, due.time_us))
            return false;
    bool ended = out->owner->ordering->pace == PACE_AT_END && operator_input_ends(base);
    for (Entry *next = ended ? shard_seek(shard, (Slice){0}) : NULL;
         next != NULL && !out->lane->satisfied;)
        if (!give_partition(out, shard, &next, 0))
            return false;
    return true;
}

static bool ordered_init(Operator *base, Error *err)
{
    OrderedOver *self = (OrderedOver *)base;
    const PlanNode *node = base->node;
    partitioned_init(&self->partitioned, &node->over->ordering, ordered_absorb);
    self->rows = operator_add_table(base, "rows", true);
    self->usual_size = sizeof(RowHeader);
    for (int i = node->input->column_count; !node->append_only && i < node->column_count; i++)
        self->usual_size += 1 + type_width(node->columns[i].type.id);
    return window_init(&self->window, base, err);
}

const OperatorClass ordered_over_class = {
    .size = sizeof(OrderedOver),
    .init = ordered_init,
    .begin = partitioned_begin,
    .push = partitioned_push,
    PARTITIONED_STAGES,
};
