#include "runtime/common_cut.h"

#include "runtime/processors/processing.h"
#include "runtime/query.h"

/* A topic at the bottom of one of the inputs. */
typedef struct Root {
    size_t input;
    Source *source;
    const Query *query; /* That reads it; NULL for the job's own scan. */
    bool at_end;
} Root;

typedef struct Survey {
    List(Root) roots;
    List(const Query *) seen; /* Below the input at hand. */
    const Query *holder;      /* One whose view is behind its own inputs. */
} Survey;

static void add_root(Survey *survey, size_t place, Source *source, const Query *query)
{
    Error ignored; /* Its own query reports it. */
    if (source->topic == NULL || source->options.bounded)
        return;
    bool at_end =
        source_refresh(source, &ignored) && source_is_current(source) && source_lag(source) == 0;
    list_push(&survey->roots, ((Root){place, source, query, at_end}));
}

static void add_roots(Survey *survey, size_t place, const Query *query)
{
    for (size_t i = 0; i < survey->seen.count; i++)
        if (survey->seen.items[i] == query)
            return;
    list_push(&survey->seen, query);
    if (query->job == NULL || query->job->finished)
        return;
    if (query->job->holds || processing_has_rows(query->job) ||
        (!query->job->started && query->facts.number > 0))
        survey->holder = query; /* One that has just been restored may have been holding. */
    for (size_t i = 0; i < query->inputs.count; i++) {
        const Input *input = &query->inputs.items[i];
        if (input->source != NULL)
            add_root(survey, place, input->source, query);
        else if (input->upstream->result == NULL ||
                 input->version != input->upstream->result->version)
            survey->holder = query;
        else
            add_roots(survey, place, input->upstream);
    }
}

static bool is_halted(const Query *query)
{
    return query != NULL && (!query_state_is_active(query->state) || query->faults != 0);
}

static bool agree(const Root *left, const Root *right, bool starting)
{
    if (left->input == right->input || (left->query == NULL && right->query == NULL) ||
        (left->at_end && right->at_end))
        return true;
    if (left->source->topic == right->source->topic)
        return !left->at_end && !right->at_end && source_is_level_with(left->source, right->source);
    if (!source_is_local(left->source) || !source_is_local(right->source))
        return true;
    return starting && (left->at_end || is_halted(left->query)) &&
           (right->at_end || is_halted(right->query));
}

static Commonality judge(const Survey *survey, bool starting, const Query **blocker)
{
    Commonality verdict = CUT_IS_COMMON;
    if (survey->holder != NULL) {
        *blocker = survey->holder;
        if (!is_halted(survey->holder))
            return CUT_IS_COMING;
        verdict = starting ? CUT_IS_COMMON : CUT_IS_BLOCKED;
    }
    const Root *roots = survey->roots.items;
    for (size_t i = 0; i < survey->roots.count; i++) {
        for (size_t j = 0; j < survey->roots.count && !roots[i].at_end; j++) {
            if (agree(&roots[i], &roots[j], starting))
                continue;
            *blocker = roots[i].query;
            if (is_halted(roots[i].query) &&
                (!starting || roots[i].source->topic == roots[j].source->topic))
                return CUT_IS_BLOCKED;
            verdict = CUT_IS_COMING;
        }
    }
    return verdict;
}

Commonality inputs_commonality(const Input *inputs, size_t count, bool starting,
                               const Query **blocker)
{
    bool reads_view = false;
    for (size_t i = 0; i < count; i++)
        reads_view = reads_view || inputs[i].upstream != NULL;
    if (count < 2 || !reads_view)
        return CUT_IS_COMMON;

    Survey survey = {0};
    for (size_t i = 0; i < count; i++) {
        survey.seen.count = 0;
        if (inputs[i].upstream != NULL)
            add_roots(&survey, i, inputs[i].upstream);
        else if (starting)
            list_push(&survey.roots, ((Root){i, inputs[i].source, NULL, true}));
        else if (!inputs[i].is_looked_up)
            add_root(&survey, i, inputs[i].source, NULL);
    }
    Commonality verdict = judge(&survey, starting, blocker);
    list_deinit(&survey.roots);
    list_deinit(&survey.seen);
    return verdict;
}
