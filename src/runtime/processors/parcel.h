/* The units of a processor's work. A parcel is one batch of rows, as JSON lines. The pool cuts it
 * into portions, each of which goes to one process and gathers its answers.
 *
 * The operator makes and frees a parcel. From its submission until it is ready, only the pool's
 * thread may look at it. */
#pragma once

#include "base/buffer.h"
#include "base/list.h"

typedef struct Parcel Parcel;

/* One object that a row was answered with. */
typedef struct Answer {
    size_t at; /* In the portion's text. */
    uint32_t length;
    uint32_t row; /* Of the parcel. */
} Answer;

typedef struct Portion {
    struct Portion *next; /* In its parcel. */
    Parcel *parcel;
    uint32_t first_row, count;
    Slice lines;

    uint32_t answered;
    Buffer text;
    List(Answer) answers;

    /* A process has failed with this row, or one near it. So it goes by itself, and a failure is
     * then known to be its own. */
    bool alone;
    int strikes;
    char *failure; /* Why it has been given up; else NULL. */
} Portion;

struct Parcel {
    Buffer stored; /* The operator's form, which holds the lines. */
    Slice lines;
    uint32_t count;
    bool closes; /* The rows up to its last may go on without those after it. */
    int64_t submitted_us;

    Parcel *next;
    Portion *first, *last;
    uint32_t settled;  /* Rows whose outcome is final. */
    bool may_end_step; /* It closes, and has the state if one is needed. */
    Buffer state;      /* What a stateful program saved after its last row; else empty. */
};

typedef List(Parcel *) Parcels;

void parcel_destroy(Parcel *parcel);
/* Destroys each, and frees the list. */
void parcels_deinit(Parcels *parcels);
/* The next rows that are in no portion, of which there is one at least. */
Portion *parcel_cut(Parcel *parcel, uint32_t most_rows);

static inline bool portion_ends_parcel(const Portion *portion)
{
    return portion->first_row + portion->count == portion->parcel->count;
}

/* Takes the line as the next row's answer. False if it is no object, array of objects or null. */
MUST_CHECK bool portion_add_answer(Portion *portion, Slice line);
/* The size of the lines that have been answered. */
size_t portion_answered_size(const Portion *portion);
void portion_forget_answers(Portion *portion);
/* Leaves it the rows that have been answered. The others follow it in a new portion. */
Portion *portion_split(Portion *portion);
/* Leaves it one row, and follows it with a portion for each of the others. All go alone. */
void portion_scatter(Portion *portion);
