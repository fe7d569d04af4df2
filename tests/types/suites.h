#pragma once

#include "tests/support/support.h"

void add_number_tests(TCase *tests);
void add_text_tests(TCase *tests);
void add_time_tests(TCase *tests);
