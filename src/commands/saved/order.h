/* The order in which definitions are applied. Thread: any. */
#pragma once

#include "commands/saved/definitions.h"

/* By stage, and each body after those whose names it mentions. A column that is named like a
 * relation can mislead that, so what fails is tried again. */
SavedDefinitions saved_order(const SavedDefinitions *definitions, Arena *arena);
