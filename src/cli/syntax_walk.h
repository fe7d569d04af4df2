/* Follows the forms in the help's table along the start of a statement, to find what may come
 * next. */
#pragma once

#include "base/list.h"

typedef struct Word {
    const char *qualifier; /* What came before the last dot of a name; else NULL. */
    const char *text;      /* As the lexer gives it. */
    bool is_name, is_bare;
} Word;

typedef List(Word) Words;

typedef struct Expected {
    List(const char *) keywords, placeholders; /* With repeats. */
    bool in_expression;                        /* Or in a SELECT, which the forms do not follow. */
} Expected;

/* The words of the text, as far as they are well formed. A qualified name is one word. */
Words words_read(Slice text, Arena *arena);
bool word_is(const Word *word, const char *text);
Expected syntax_expect(const Words *words, Arena *arena);
