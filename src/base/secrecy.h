/* Tells secrets by their looks, where no table of properties can: in a statement that does not
 * parse, under a misspelt name, or in a client. It errs toward secrecy. Thread: any. */
#pragma once

#include "base/properties.h"

#define SECRET_MASK "********"

bool name_suggests_secret(const char *property_name);
/* As in scheme://user:password@host. */
bool text_has_uri_password(Slice text);
/* Whether SQL, which may be malformed, is unfit to be quoted or saved. */
bool sql_may_hold_secret(Slice sql);
/* A copy in the arena, with the mask for each value whose name suggests a secret. */
Properties properties_masked(const Properties *properties, Arena *arena);
