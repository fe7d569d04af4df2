/* LINK(a & b), which gives a row for each event with the latest that its inputs know of its id. */
#pragma once

#include "sql/select.h"

MUST_CHECK bool link_plan(Planner *planner, const From *from, const Reach *reach, Scope *scope);
