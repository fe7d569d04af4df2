#include "stores/kafka/source/schedule.h"

#define MEMORY_SHARE (128 * MIB)
#define LARGEST_ALLOWANCE (16 * MIB)
/* What comes before a feed can be stopped is kept, up to this many allowances. */
#define OVERSHOOT 2
#define FAULT_PAUSE_US US_PER_SECOND

/* A position that readers are waiting to have fetched. */
typedef struct Need {
    int64_t position;
    size_t buffered;   /* The least that any of them has left to read before it. */
    int64_t served_us; /* The longest ago. */
    bool is_met;
} Need;

typedef struct Scheduling {
    Intake *intake;
    size_t allowance;
    int64_t now_us;
    size_t index;
    PartitionState *partition;
    List(Need) needs;
} Scheduling;

size_t schedule_allowance(size_t backlogs)
{
    return MAX(MIN(MEMORY_SHARE / MAX(backlogs, 1), LARGEST_ALLOWANCE), BLOCK_SIZE);
}

static Need *find_need(const Scheduling *self, int64_t position)
{
    list_each (need, &self->needs)
        if (need->position == position)
            return need;
    return NULL;
}

static bool can_fetch(const Scheduling *self, int64_t position)
{
    const SourceTopic *topic = self->intake->topic;
    const PartitionState *partition = self->partition;
    return topic->doubts_dropped == topic->doubts && topic->doubts_surveyed == topic->doubts &&
           partition->exists && position >= partition->start && position <= partition->end &&
           (partition->fault == NULL || partition->fault_position != position ||
            self->now_us - partition->fault_us >= FAULT_PAUSE_US);
}

static void hear_reader(Scheduling *self, LeasedPlace *leased)
{
    Cache *cache = &self->partition->cache;
    int64_t from = leased_from(leased);
    Stretch ahead = cache_stretch(cache, from, OVERSHOOT * self->allowance);
    cache_keep(cache, from, MAX(ahead.to, leased->is_checked ? leased->place.ready : from));
    leased->frontier = ahead.to;
    if (ahead.to >= leased->place.limit || !can_fetch(self, ahead.to))
        return;
    Need *need = find_need(self, ahead.to);
    if (need == NULL) {
        list_push(&self->needs, ((Need){ahead.to, ahead.size, leased->served_us}));
        return;
    }
    need->buffered = MIN(need->buffered, ahead.size);
    need->served_us = MIN(need->served_us, leased->served_us);
}

/* NULL if the reader wants nothing of the partition. */
static LeasedPlace *place_of(const Scheduling *self, const Lease *lease)
{
    LeasedPlace *leased =
        self->index < lease->places.count ? &lease->places.items[self->index] : NULL;
    return leased != NULL && leased->place.position < leased->place.limit ? leased : NULL;
}

static void hear_readers(Scheduling *self)
{
    self->needs.count = 0;
    int64_t last_position = -1;
    list_each (lease, &self->intake->topic->leases) {
        LeasedPlace *leased = place_of(self, *lease);
        if (leased == NULL)
            continue;
        hear_reader(self, leased);
        int64_t position = leased->place.position;
        self->intake->has_readers = true;
        self->intake->backlogs += position != last_position && position < self->partition->end;
        last_position = position;
    }
    cache_sweep(&self->partition->cache);
}

static bool is_live(const Scheduling *self, const Need *need)
{
    return need->position >= self->partition->end;
}

/* The need that has waited longest for such a consumer; else NULL. */
static Need *next_in_line(const Scheduling *self, int consumer)
{
    Need *next = NULL;
    list_each (need, &self->needs)
        if (!need->is_met && need->buffered <= self->allowance / 2 &&
            is_live(self, need) == (consumer == LIVE_CONSUMER) &&
            (next == NULL || need->served_us < next->served_us))
            next = need;
    return next;
}

static void keep_if_useful(const Scheduling *self, int consumer, Feed *feed)
{
    Need *need = feed->is_on ? find_need(self, feed->next) : NULL;
    feed->is_on = need != NULL && !need->is_met && need->buffered < self->allowance &&
                  (consumer == LIVE_CONSUMER || !is_live(self, need)) &&
                  self->intake->doubts == self->intake->topic->doubts;
    if (feed->is_on)
        need->is_met = true;
}

static void take_turn(const Scheduling *self, int consumer, Feed *feed)
{
    Need *next = next_in_line(self, consumer);
    if (next == NULL)
        return;
    next->is_met = true;
    *feed = (Feed){true, feed->is_running, .has_moved = true, .next = next->position};
}

static void schedule_partition(Scheduling *self, Feeds *feeds)
{
    hear_readers(self);
    feeds->end = self->partition->end;
    for (int i = 0; i < CONSUMER_COUNT; i++)
        keep_if_useful(self, i, &feeds->of[i]);
    for (int i = 0; i < CONSUMER_COUNT; i++)
        if (!feeds->of[i].is_on)
            take_turn(self, i, &feeds->of[i]);
    for (int i = 0; i < CONSUMER_COUNT; i++)
        if (feeds->of[i].fetched >= self->allowance)
            take_turn(self, i, &feeds->of[i]);

    list_each (lease, &self->intake->topic->leases) {
        LeasedPlace *leased = place_of(self, *lease);
        for (int i = 0; leased != NULL && i < CONSUMER_COUNT; i++)
            if (feeds->of[i].is_on && feeds->of[i].next == leased->frontier)
                leased->served_us = self->now_us;
    }
}

void schedule_topic(Intake *intake, int64_t now_us)
{
    SourceTopic *topic = intake->topic;
    Scheduling self = {intake, topic->source->allowance, now_us};
    intake->backlogs = 0;
    intake->has_readers = false;
    for (; self.index < topic->partitions.count; self.index++) {
        if (self.index == intake->partitions.count)
            list_push(&intake->partitions, (Feeds){0});
        self.partition = &topic->partitions.items[self.index];
        schedule_partition(&self, &intake->partitions.items[self.index]);
    }
    intake->doubts = topic->doubts;
    intake->keeps_headers = topic->keeps_headers;
    topic->needs_schedule = false;
    list_deinit(&self.needs);
}
