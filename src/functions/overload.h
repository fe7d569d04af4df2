/* Chooses among the overloads of one name, scalar or aggregate. */
#pragma once

#include "functions/scalar.h"

#define MAX_OVERLOADS 32

typedef struct Overload {
    const void *function;
    const TypeId *parameters;
    int parameter_count;
    TypeId result;
    unsigned flags;
    /* What the polymorphic types stand for in this call. */
    TypeId same, key, elements, keys, entries;
} Overload;

typedef struct Choice {
    const char *name;
    TypeId *args;
    int arg_count;
    Overload overloads[MAX_OVERLOADS];
    int count;
    Error *err; /* Set if an overload was dropped because its types cannot be made. */
    bool failed;
} Choice;

/* Keeps the overload if the arguments can be cast to its parameters. */
void choice_consider(Choice *choice, Overload overload);
/* Returns the best one's function, and rewrites `args` to its types. NULL if none was kept, or if
 * the choice is ambiguous. */
const void *choice_decide(Choice *choice, TypeId *result);
