#pragma once

#include "tests/support/support.h"

void add_aggregate_tests(TCase *tests);
void add_scalar_tests(TCase *tests);
