/* Writes the events of the Nexmark auction site as JSON Lines: FOLDER/{person,auction,bid}/N.json.
 * Of each 50 events, 1 is a person, 3 are auctions and 46 are bids. Each kind is dealt out to its
 * files in turn, so every file spans the whole run in time order. The same arguments give the same
 * bytes. Prints how many events of each kind it wrote. */
#include "base/clock.h"
#include "base/file.h"

#include <bsd/stdlib.h>
#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

enum {
    AUCTIONS_PER_ROUND = 3,
    EVENTS_PER_ROUND = 50,
    EVENTS_PER_SECOND = 10000,
    FIRST_ID = 1000,
    FIRST_CATEGORY = 10,
    CATEGORIES = 5,
    OPEN_AUCTIONS = 100,  /* Bids go to this many of the newest auctions, */
    ACTIVE_PEOPLE = 1000, /* from this many of the newest people, */
    ID_LEAD = 10,         /* and now and then to an id that is yet to appear. */
    HOT_STRIDE = 100,     /* A hot id stays hot until this many more have appeared. */
    COLD_CHANNELS = 10000,
    MAX_FILES = 256,
};

#define START_US (INT64_C(1767225600) * US_PER_SECOND) /* 2026-01-01 */
#define US_PER_EVENT (US_PER_SECOND / EVENTS_PER_SECOND)
#define PICK(random, names) ((names)[below(random, LENGTH_OF(names))])

typedef enum Kind {
    PERSON,
    AUCTION,
    BID,
    KINDS,
} Kind;

typedef struct Site {
    uint64_t random;
    int64_t now_us;
    int64_t counts[KINDS]; /* Before the event being written. */
    bool skewed;           /* The first auction and the first person stay hot for ever. */
} Site;

typedef struct Output {
    File *file;
    int64_t size;
    Buffer pending;
} Output;

/* SplitMix64, reduced to 0 .. bound - 1. */
static int64_t below(uint64_t *random, int64_t bound)
{
    uint64_t bits = *random += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (int64_t)((bits ^ bits >> 31) % (uint64_t)bound);
}

/* Cents, spread evenly over six orders of magnitude. */
static int64_t price(uint64_t *random)
{
    return llround(100 * pow(10, (double)below(random, 6000000) / 1e6));
}

/* The hot id `hot_percent` times in 100, and otherwise one of the `recent` newest. */
static int64_t pick_id(Site *site, Kind kind, int hot_percent, int64_t recent)
{
    int64_t count = site->counts[kind];
    if (below(&site->random, 100) < hot_percent)
        return site->skewed ? FIRST_ID : FIRST_ID + (count - 1) / HOT_STRIDE * HOT_STRIDE;
    recent = MIN(recent, count);
    return FIRST_ID + count - recent + below(&site->random, recent + ID_LEAD);
}

static void put_letters(Buffer *out, uint64_t *random, int least, int most)
{
    for (int64_t left = least + below(random, most - least + 1); left > 0; left--)
        buffer_append_byte(out, (char)('a' + below(random, 26)));
}

static void put_word(Buffer *out, const char *key, uint64_t *random, int least, int most)
{
    buffer_printf(out, ",\"%s\":\"", key);
    put_letters(out, random, least, most);
    buffer_append_byte(out, '"');
}

static void put_number(Buffer *out, const char *key, int64_t number)
{
    buffer_printf(out, ",\"%s\":%" PRId64, key, number);
}

static void put_time(Buffer *out, const char *key, int64_t time_us)
{
    time_t seconds = time_us / US_PER_SECOND;
    struct tm utc;
    char text[32];
    strftime(text, sizeof text, "%F %T", gmtime_r(&seconds, &utc));
    buffer_printf(out, ",\"%s\":\"%s.%03d\"", key, text,
                  (int)(time_us % US_PER_SECOND / US_PER_MS));
}

static void put_person(Buffer *out, Site *site)
{
    static const char *const first[] = {"Ada", "Bruno", "Chen", "Dara", "Emil", "Farah", "Gus"};
    static const char *const last[] = {"Alder", "Birch", "Cedar", "Hazel", "Larch", "Rowan"};
    static const char *const cities[] = {"Phoenix", "Fresno", "Boise", "Bend", "Tacoma", "Casper"};
    static const char *const states[] = {"AZ", "CA", "ID", "OR", "WA", "WY"};
    uint64_t *random = &site->random;

    buffer_printf(out, "{\"id\":%" PRId64, FIRST_ID + site->counts[PERSON]);
    buffer_printf(out, ",\"name\":\"%s", PICK(random, first));
    buffer_printf(out, " %s\",\"emailAddress\":\"", PICK(random, last));
    put_letters(out, random, 3, 9);
    buffer_append_text(out, "@example.com\",\"creditCard\":\"");
    for (int group = 0; group < 4; group++)
        buffer_printf(out, "%04d%c", (int)below(random, 10000), group < 3 ? ' ' : '"');
    int64_t place = below(random, LENGTH_OF(states));
    buffer_printf(out, ",\"city\":\"%s\",\"state\":\"%s\"", cities[place], states[place]);
    put_time(out, "dateTime", site->now_us);
    put_word(out, "extra", random, 110, 170);
}

static void put_auction(Buffer *out, Site *site)
{
    /* On average, an auction lasts until OPEN_AUCTIONS more have opened. */
    const int64_t mean_us = US_PER_EVENT * OPEN_AUCTIONS * EVENTS_PER_ROUND / AUCTIONS_PER_ROUND;
    uint64_t *random = &site->random;
    int64_t initial_bid = price(random);

    buffer_printf(out, "{\"id\":%" PRId64, FIRST_ID + site->counts[AUCTION]);
    put_word(out, "itemName", random, 3, 20);
    put_word(out, "description", random, 3, 100);
    put_number(out, "initialBid", initial_bid);
    put_number(out, "reserve", initial_bid + price(random));
    put_time(out, "dateTime", site->now_us);
    put_time(out, "expires", site->now_us + US_PER_MS + below(random, 2 * mean_us));
    put_number(out, "seller", pick_id(site, PERSON, 75, ACTIVE_PEOPLE));
    put_number(out, "category", FIRST_CATEGORY + below(random, CATEGORIES));
    put_word(out, "extra", random, 310, 470);
}

/* Half of the bids come through four channels. Each channel has one address. */
static void put_channel(Buffer *out, uint64_t *random)
{
    static const char *const hot[] = {"Google", "Facebook", "Baidu", "Apple"};
    bool is_hot = below(random, 2) == 0;
    int channel = (int)below(random, is_hot ? (int64_t)LENGTH_OF(hot) : COLD_CHANNELS);
    if (is_hot)
        buffer_printf(out, ",\"channel\":\"%s\"", hot[channel]);
    else
        buffer_printf(out, ",\"channel\":\"channel-%d\"", channel);

    uint64_t address = (uint64_t)channel * 2 + is_hot;
    buffer_append_text(out, ",\"url\":\"https://www.example.com/");
    for (int level = 0; level < 3; level++) {
        put_letters(out, &address, 3, 5);
        buffer_append_byte(out, '/');
    }
    buffer_append_text(out, "item.htm?query=1");
    if (!is_hot && below(&address, 10) > 0)
        buffer_printf(out, "&channel_id=%" PRId64, below(&address, INT32_MAX));
    buffer_append_byte(out, '"');
}

static void put_bid(Buffer *out, Site *site)
{
    buffer_printf(out, "{\"auction\":%" PRId64, pick_id(site, AUCTION, 50, OPEN_AUCTIONS));
    put_number(out, "bidder", pick_id(site, PERSON, 75, ACTIVE_PEOPLE));
    put_number(out, "price", price(&site->random));
    put_channel(out, &site->random);
    put_time(out, "dateTime", site->now_us);
    put_word(out, "extra", &site->random, 50, 74);
}

static const struct {
    const char *name;
    void (*put)(Buffer *out, Site *site);
} kinds[KINDS] = {{"person", put_person}, {"auction", put_auction}, {"bid", put_bid}};

static void output_open(Output *output, const char *root, Kind kind, int number)
{
    Error error;
    char *folder = memory_printf("%s/%s", root, kinds[kind].name);
    char *path = memory_printf("%s/%03d.json", folder, number);
    if (folder_create(folder, FILE_SHARED, &error))
        output->file = file_open(path, FILE_CREATE | FILE_SHARED, &error);
    if (output->file == NULL || !file_truncate(output->file, 0, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    free(path);
    free(folder);
}

static void output_flush(Output *output)
{
    Error error;
    if (!file_write(output->file, output->size, buffer_slice(&output->pending), &error))
        errx(EXIT_FAILURE, "%s", error.message);
    output->size += (int64_t)output->pending.length;
    output->pending.length = 0;
}

/* Syncs, so that the kernel is not still writing the data out while a run is timed. */
static void output_close(Output *output)
{
    Error error;
    output_flush(output);
    if (!file_sync(output->file, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    file_close(output->file);
    buffer_deinit(&output->pending);
}

static int64_t number_argument(const char *name, const char *text, int64_t least, int64_t most)
{
    const char *fault;
    int64_t number = strtonum(text, least, most, &fault);
    if (fault != NULL)
        errx(2, "%s is %s: \"%s\"", name, fault, text);
    return number;
}

int main(int argc, char **argv)
{
    bool skewed = argc == 6 && strcmp(argv[5], "skewed") == 0;
    if (argc != 5 + skewed)
        errx(2, "usage: generate FOLDER EVENTS FILES SEED [skewed]");
    int64_t events = number_argument("EVENTS", argv[2], 1, INT64_C(1000000000000));
    int files = (int)number_argument("FILES", argv[3], 1, MAX_FILES);
    Site site = {.random = (uint64_t)number_argument("SEED", argv[4], 0, INT64_MAX),
                 .skewed = skewed};

    static Output outputs[KINDS][MAX_FILES];
    for (Kind kind = 0; kind < KINDS; kind++)
        for (int file = 0; file < files; file++)
            output_open(&outputs[kind][file], argv[1], kind, file);

    for (int64_t event = 0; event < events; event++) {
        int64_t turn = event % EVENTS_PER_ROUND;
        Kind kind = turn == 0 ? PERSON : turn <= AUCTIONS_PER_ROUND ? AUCTION : BID;
        Output *output = &outputs[kind][site.counts[kind] % files];
        site.now_us = START_US + event * US_PER_EVENT;
        kinds[kind].put(&output->pending, &site);
        buffer_append_text(&output->pending, "}\n");
        site.counts[kind]++;
        if (output->pending.length >= MIB)
            output_flush(output);
    }

    for (Kind kind = 0; kind < KINDS; kind++) {
        for (int file = 0; file < files; file++)
            output_close(&outputs[kind][file]);
        printf("%s %" PRId64 "\n", kinds[kind].name, site.counts[kind]);
    }
    return EXIT_SUCCESS;
}
