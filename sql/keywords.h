/* Which words mean something to the grammar. Thread: any. */
#pragma once

#include "sql/lexer.h"

/* As lexer_next(), but gives keywords their kinds. A fixed phrase is one token. */
MUST_CHECK bool keywords_next(Lexer *lexer, Token *token, Error *err);
