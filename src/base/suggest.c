#include "base/suggest.h"

#include <ctype.h>
#include <string.h>

#define LONGEST_COMPARED_NAME 96

/* Levenshtein distance, ignoring case. */
static size_t edit_distance(const char *left, const char *right, size_t right_length)
{
    size_t costs[LONGEST_COMPARED_NAME + 1];
    for (size_t j = 0; j <= right_length; j++)
        costs[j] = j;
    for (; *left != '\0'; left++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 1; j <= right_length; j++) {
            bool same = tolower((unsigned char)*left) == tolower((unsigned char)right[j - 1]);
            size_t best = MIN(diagonal + !same, MIN(costs[j], costs[j - 1]) + 1);
            diagonal = costs[j];
            costs[j] = best;
        }
    }
    return costs[right_length];
}

void suggestion_consider(Suggestion *suggestion, const char *known)
{
    size_t length = strlen(suggestion->typed);
    if (length > LONGEST_COMPARED_NAME)
        return;
    size_t distance = edit_distance(known, suggestion->typed, length);
    if (distance <= length / 2 &&
        (suggestion->nearest == NULL || distance < suggestion->distance)) {
        suggestion->nearest = known;
        suggestion->distance = distance;
    }
}

bool suggestion_hint(const Suggestion *suggestion, Error *err)
{
    return suggestion->nearest != NULL &&
           error_hint(err, "did you mean \"%s\"?", suggestion->nearest);
}
