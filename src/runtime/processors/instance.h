/* One process of a pool: writes requests to it, and reads its lines. Each line of a request is
 * answered by one line, in order. Only instance_end() waits. Thread: a pool's. */
#pragma once

#include "runtime/processors/child.h"
#include "runtime/processors/parcel.h"
#include "runtime/processors/remarks.h"

#include <poll.h>

/* Two portions, a save after each, and a save or a restore before them. */
#define MAX_REQUESTS 5
#define LONGEST_ANSWER (64 * MIB)

typedef enum RequestKind {
    REQUEST_ROWS,
    REQUEST_SAVE,
    REQUEST_RESTORE,
} RequestKind;

typedef struct Request {
    RequestKind kind;
    Slice text; /* Borrowed. */
    Portion *portion;
    Parcel *closed; /* Of a save: the parcel that gets the state, if any. */
    int64_t sent_us;
    size_t written;
} Request;

typedef struct Instance {
    Child child;
    Request requests[MAX_REQUESTS]; /* Those without a full answer, from the oldest. */
    int request_count;
    int64_t busy_since_us; /* With the oldest. */
    int64_t heard_us;      /* Its last line, or when it last got work while it had none. */
    bool warm;             /* It has answered a request, so its start is behind it. */
    bool proven;           /* Some work of its has been kept. */
    int64_t kill_at_us;    /* Once it has been told to leave; else 0. */

    Buffer output;
    size_t taken, searched; /* Places in `output`. */
    bool stopped_reading;
    Buffer error_line, last_words;
} Instance;

enum {
    INSTANCE_INPUT,
    INSTANCE_OUTPUT,
    INSTANCE_ERRORS,
    INSTANCE_STREAM_COUNT,
};

void instance_send(Instance *instance, Request request);
void instance_finish_request(Instance *instance, int64_t now_us);
void instance_watch(const Instance *instance, struct pollfd streams[INSTANCE_STREAM_COUNT]);
/* As much as its pipe takes. */
void instance_write(Instance *instance);
/* False at the end of its output. */
bool instance_read(Instance *instance);
/* A line without its end, valid until the next read. */
bool instance_next_line(Instance *instance, Slice *line);
/* The size of the line that it has yet to end. */
size_t instance_pending_size(const Instance *instance);
/* False if there was nothing. */
bool instance_read_errors(Instance *instance, Remarks *remarks);
/* Whether it has read any of the first line that it has not answered. */
bool instance_has_begun(const Instance *instance);
/* Kills it, takes the rest of its standard error, and returns its wait status. */
int instance_end(Instance *instance, Remarks *remarks);
/* Once it has ended. */
void instance_destroy(Instance *instance);
