/* The inputs of a LINK, as the files that plan it share them. */
#pragma once

#include "sql/scope.h"

typedef struct LinkInput {
    Range range;
    int position;
    Node *node;                /* A changelog's gives its upserts and tombstones. */
    const Relation *changelog; /* If it is one. */
    List(int) keys;            /* Places among the range's columns. */
} LinkInput;

typedef List(LinkInput) LinkInputs;

static inline const Column *link_input_column(const LinkInput *input, size_t place)
{
    return &input->node->plan.columns[input->range.columns.items[place].column];
}

bool link_is_primary_key(const LinkInput *input, size_t place);
/* Sets each input's `keys`: those that USING names, or else the one that the domains point to. */
MUST_CHECK bool link_find_keys(Planner *planner, const From *from, const LinkInputs *inputs);
