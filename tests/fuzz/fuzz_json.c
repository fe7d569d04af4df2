/* JSON records: plain, keyed, printed, and in Debezium's envelope. */
#include "formats/json.h"
#include "tests/fuzz/records.h"
#include "tests/fuzz/scripts.h"

static const Encoding encoding = {&json_format};

static void set_up(Seeds *seeds)
{
    for (int options = 0; options < IN_FILE; options++) {
        seed_begin(seeds, options);
        records_sow(seeds, options, encoding);
    }
    Parts lines = scripts_lines_starting("{\"", &seeds->arena);
    list_each (line, &lines) {
        bool is_change = memmem(line->data, line->length, "\"op\"", 4) != NULL;
        seed_begin(seeds, is_change ? CHANGES : 0);
        if (is_change)
            seed_add(seeds, slice_of("{\"id\":1}"));
        seed_add(seeds, *line);
    }
    /* No writer of ours puts Kafka Connect's schema before a payload. */
    seed_begin(seeds, CHANGES);
    seed_add(seeds, slice_of("{\"schema\":{},\"payload\":{\"id\":1}}"));
    seed_add(seeds,
             slice_of("{\"schema\":{\"fields\":[{\"field\":\"after\",\"fields\":[{\"field\":"
                      "\"n\",\"name\":\"org.apache.kafka.connect.data.Decimal\","
                      "\"parameters\":{\"scale\":\"2\"}},{\"field\":\"ts\",\"name\":"
                      "\"io.debezium.time.Timestamp\"}]}]},\"payload\":{\"op\":\"u\","
                      "\"before\":{\"id\":1},\"after\":{\"id\":2,\"n\":\"AP8=\",\"ts\":15}}}"));
}

static bool run(FuzzInput input, Arena *arena)
{
    input.options &= ~IN_FILE;
    return records_read(input, encoding, arena);
}

const FuzzTarget json_target = {"json", set_up, run, .is_text = true};
