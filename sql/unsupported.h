/* Tells SQL that exists elsewhere from mistakes. Thread: any. */
#pragma once

#include "sql/lexer.h"

/* Gives the error a hint, if something else does the feature's job here. */
void unsupported_advise(const char *feature, Error *err);

/* Sets "<feature> is not supported", and returns false. */
static inline bool refuse_feature(const char *feature, int position, Error *err)
{
    error_format(err, SQLSTATE_NOT_SUPPORTED, "%s is not supported", feature);
    error_at(err, position);
    unsupported_advise(feature, err);
    return false;
}

/* After a syntax error at `failed`: whether the statement that began at `first` uses a feature that
 * is not supported. If so, sets the error. */
bool unsupported_recognize(Lexer lexer, Token first, Token previous, Token failed, Error *err);
/* The feature that a function or type of this name belongs to, or NULL if it is an ordinary name.
 */
const char *unsupported_function(const char *name);
const char *unsupported_type(const char *name);
