/* Brings the WITH lists of a stored statement up to date, and leaves the rest as it was typed. */
#pragma once

#include "commands/dump/script.h"

typedef struct Revision {
    /* For the list of a CREATE's own relation. */
    Properties changed; /* In place of the values that it states. */
    Properties added;   /* Unless it states them. */
    Properties stated;  /* Set to what all the lists then hold. */
} Revision;

/* Also drops 'resume.from' properties, whose query a new server lacks. */
MUST_CHECK const char *stored_text_revise(Script *script, const char *sql, Revision *revision,
                                          Error *err);
