/* Every row begins an attempt, and all paths of all attempts take each row together. An attempt's
 * paths are in order of preference, so one that completes a match cuts off those after it, and the
 * match is final once those before it have failed.
 *
 * Two paths that wait at the same state, and agree on all that conditions can read, have the same
 * future, so only the preferred one is kept. With SKIP PAST LAST ROW that holds across attempts
 * too, if they run out of time together: should the earlier path match, it covers the later's
 * start. */
#include "exec/pattern/matcher.h"

#include "base/hash.h"
#include "exec/coding.h"
#include "state/row.h"

#define SQLSTATE_SKIP_TO_MISSING_ROW "2202K"
#define SQLSTATE_SKIP_TO_FIRST_ROW "2202L"

Matcher matcher_create(Operator *owner, Lane *lane, FoundList *found)
{
    const MatchPlan *plan = owner->node->match;
    Matcher self = {
        .owner = owner,
        .plan = plan,
        .lane = lane,
        .found = found,
        .no_cells = ARENA_ARRAY(lane->step_arena, const Cell *, plan->register_count),
        .view = {owner->node, operator_evaluation(owner, lane->scratch)},
        .verdicts = ARENA_ARRAY(lane->step_arena, Verdict, plan->variable_count),
        .last_rounds = ARENA_ARRAY(lane->step_arena, uint64_t, plan->automaton.state_count),
    };
    for (int i = 0; i < plan->variable_count; i++)
        self.paths_differ |= plan->variables[i].depends_on_path;
    return self;
}

/* Puts the cause in *err to the host, which knows the failing row by its partition. */
static bool reject(Matcher *self, Error *err)
{
    const char *at = self->partition.key_values.data;
    Batch keys =
        batch_decode(self->owner->node, self->plan->partition_count, &at, 1, self->lane->scratch);
    return operator_reject(self->owner, self->lane, &keys, 0, REJECT_UNEVALUABLE, err);
}

/* Conditions. */

static bool is_true(const Vector *vector)
{
    return !vector_is_null(vector, 0) && *(const uint8_t *)vector->values != 0;
}

static bool evaluate_condition(Matcher *self, int index, Cells cells, bool *holds, Error *err)
{
    const MatchVariable *variable = &self->plan->variables[index];
    Arena *scratch = self->lane->scratch;
    Vector *columns = ARENA_ARRAY(scratch, Vector, variable->read_count);
    for (int i = 0; i < variable->read_count; i++) {
        Slice value;
        if (!register_read(&self->view, variable->reads[i], cells, index, &value, err))
            return false;
        TypeId type = self->plan->registers[variable->reads[i]].type;
        columns[i] = rows_decode_column(&value.data, 1, type, scratch);
    }
    Vector result;
    if (!evaluate(&self->view.evaluation, &variable->condition, 1,
                  &(Batch){1, variable->read_count, columns}, NULL, &result, err))
        return false;
    *holds = is_true(&result);
    return true;
}

/* A condition that fails, where the query goes on after bad rows, does not hold. */
static bool test(Matcher *self, int variable, Cells cells, bool *holds, Error *err)
{
    ArenaMark mark = arena_mark(self->lane->scratch);
    *holds = false;
    bool ok = evaluate_condition(self, variable, cells, holds, err) || reject(self, err);
    arena_rewind(self->lane->scratch, mark);
    return ok;
}

static bool give_verdict(Matcher *self, int index, Error *err)
{
    const MatchVariable *variable = &self->plan->variables[index];
    bool holds = true;
    if (variable->flag >= 0) {
        const char *at = self->view.rows[0][variable->flag];
        Vector flag = rows_decode_column(&at, 1, TYPE_BOOLEAN, self->lane->scratch);
        holds = is_true(&flag);
    }
    if (holds && variable->condition != NULL && !variable->depends_on_path &&
        !test(self, index, self->no_cells, &holds, err))
        return false;
    self->verdicts[index] = holds ? VERDICT_YES : VERDICT_NO;
    return true;
}

/* *taken is the path's cells after the row, or NULL if the row does not fit. */
static bool offer_row(Matcher *self, Path path, Cells *taken, Error *err)
{
    int variable = self->plan->automaton.states[path.state].variable;
    *taken = NULL;
    if (self->verdicts[variable] == VERDICT_OPEN && !give_verdict(self, variable, err))
        return false;
    if (self->verdicts[variable] == VERDICT_NO)
        return true;
    Cells cells = registers_take_row(&self->view, path.cells, variable);
    bool holds = true;
    if (self->plan->variables[variable].depends_on_path &&
        !test(self, variable, cells, &holds, err))
        return false;
    *taken = holds ? cells : NULL;
    return true;
}

/* Paths. */

static bool is_first_of_its_kind(Matcher *self, Path path)
{
    if (!self->paths_differ) {
        bool is_first = self->last_rounds[path.state] != self->round;
        self->last_rounds[path.state] = self->round;
        return is_first;
    }
    Arena *scratch = self->lane->scratch;
    int count = self->plan->deciding_count;
    Slice *parts = ARENA_ARRAY(scratch, Slice, count);
    const uint64_t head[] = {self->round, (uint64_t)path.state};
    size_t length = sizeof head;
    for (int i = 0; i < count; i++) {
        parts[i] = cell_bytes(path.cells[i], scratch);
        length += sizeof parts[i].length + parts[i].length;
    }
    char *bytes = arena_alloc(scratch, length), *at = mempcpy(bytes, head, sizeof head);
    for (int i = 0; i < count; i++) {
        at = mempcpy(at, &parts[i].length, sizeof parts[i].length);
        at = mempcpy(at, parts[i].data, parts[i].length);
    }
    Slice key = {bytes, length};
    uint64_t hash = hash_bytes(key);
    if (key_map_find(&self->seen, hash, key) != NULL)
        return false;
    key_map_add_new(&self->seen, hash, key, 0);
    return true;
}

/* Adds a path for each choice that is preferred to ending the match. Says whether it can end. */
static bool fork_paths(Matcher *self, Attempt *attempt, MatchChoices choices, Cells cells,
                       int64_t length)
{
    for (int i = 0; i < choices.count; i++) {
        Path path = {choices.states[i], cells};
        if (path.state == MATCH_ACCEPT) {
            attempt->best = cells;
            attempt->best_length = length;
            attempt->best_us = self->partition.last_us;
            return true;
        }
        if (length == 0 || is_first_of_its_kind(self, path))
            list_push_in(self->lane->scratch, &attempt->paths, path);
    }
    return false;
}

static bool advance_attempt(Matcher *self, Attempt *attempt, bool *matched, Error *err)
{
    Paths waiting = attempt->paths;
    attempt->paths = (Paths){0};
    for (size_t i = 0; i < waiting.count && !*matched; i++) {
        Cells taken;
        if (!offer_row(self, waiting.items[i], &taken, err))
            return false;
        if (taken != NULL)
            *matched =
                fork_paths(self, attempt, self->plan->automaton.states[waiting.items[i].state].next,
                           taken, self->view.number - attempt->first_row + 1);
    }
    return true;
}

static bool refuse_more_paths(Error *err)
{
    error_set(err, SQLSTATE_LIMIT_EXCEEDED,
              "a partition of MATCH_RECOGNIZE has more than %d open partial matches",
              MAX_OPEN_PATHS);
    return error_hint(err,
                      "add or shorten WITHIN, partition more finely, or narrow the conditions");
}

static bool advance_attempts(Matcher *self, Error *err)
{
    const MatchPlan *plan = self->plan;
    Partition *partition = &self->partition;
    bool covers = plan->skip == MATCH_SKIP_PAST_LAST_ROW;
    size_t open_count = 0;
    for (size_t i = 0; i < partition->attempts.count; i++) {
        Attempt *attempt = &partition->attempts.items[i];
        if (i == 0 || !covers || (plan->within_us > 0 && attempt->first_us != attempt[-1].first_us))
            self->round++;
        bool matched = false;
        if (!advance_attempt(self, attempt, &matched, err))
            return false;
        if (matched && covers)
            partition->attempts.count = i + 1;
        open_count += MAX(attempt->paths.count, (size_t)(attempt->best != NULL));
        if (open_count > MAX_OPEN_PATHS)
            return refuse_more_paths(err);
    }
    return true;
}

/* Matches. */

static bool give_match(Matcher *self, const Attempt *attempt, Error *err)
{
    const MatchPlan *plan = self->plan;
    int count = 2 + plan->result_count;
    Slice *parts = ARENA_ARRAY(self->lane->scratch, Slice, count);
    int64_t time_us = attempt->best_us;
    parts[0] = self->partition.key_values;
    parts[1] =
        *rows_encode(&(Vector){TYPE_TIMESTAMP, .values = &time_us}, 1, 1, self->lane->scratch);
    size_t length = parts[0].length + parts[1].length;
    for (int i = 2; i < count; i++) {
        if (!register_read(&self->view, plan->results[i - 2], attempt->best, 0, &parts[i], err))
            return reject(self, err);
        length += parts[i].length;
    }
    char *row = arena_alloc(self->lane->step_arena, length), *at = row;
    for (int i = 0; i < count; i++)
        at = mempcpy(at, parts[i].data, parts[i].length);
    list_push_in(self->lane->step_arena, self->found, ((Found){time_us, .row = row}));
    return true;
}

/* The first row at which the next match may begin. */
static bool find_resumption(Matcher *self, const Attempt *attempt, int64_t *row, Error *err)
{
    const MatchPlan *plan = self->plan;
    /* What a match covers has been dropped as it grew. */
    *row = attempt->first_row + 1;
    if (plan->skip != MATCH_SKIP_TO_VARIABLE || attempt->best_length == 0)
        return true;
    Slice value;
    if (!register_read(&self->view, plan->skip_register, attempt->best, 0, &value, err))
        return false;
    Vector number = rows_decode_column(&value.data, 1, TYPE_BIGINT, self->lane->scratch);
    const char *name = plan->variables[plan->skip_variable].name;
    if (vector_is_null(&number, 0))
        return error_set(err, SQLSTATE_SKIP_TO_MISSING_ROW,
                         "cannot skip to variable \"%s\", which has no row in the match", name);
    *row = *(const int64_t *)number.values;
    return *row > attempt->first_row ||
           error_set(err, SQLSTATE_SKIP_TO_FIRST_ROW,
                     "cannot skip to variable \"%s\" at the first row of the match", name);
}

/* Gives the matches that are final, and drops the attempts that are over or skipped. */
static bool conclude(Matcher *self, Error *err)
{
    Partition *partition = &self->partition;
    bool in_turn = self->plan->skip != MATCH_SKIP_TO_NEXT_ROW;
    int64_t resume_row = 0;
    size_t kept = 0;
    for (size_t i = 0; i < partition->attempts.count; i++) {
        const Attempt *attempt = &partition->attempts.items[i];
        if (attempt->first_row < resume_row || (attempt->paths.count == 0 && attempt->best == NULL))
            continue;
        if (attempt->paths.count > 0 || (in_turn && kept > 0))
            partition->attempts.items[kept++] = *attempt;
        else if (!find_resumption(self, attempt, &resume_row, err) ||
                 !give_match(self, attempt, err))
            return false;
    }
    partition->attempts.count = kept;
    return true;
}

static bool has_run_out(const Matcher *self, int64_t since_us, int64_t time_us)
{
    int64_t within_us = self->plan->within_us;
    return time_us == INT64_MAX || (within_us > 0 && since_us + within_us < time_us);
}

bool matcher_reach(Matcher *self, int64_t time_us, Error *err)
{
    Partition *partition = &self->partition;
    size_t ended = 0;
    while (ended < partition->attempts.count &&
           has_run_out(self, partition->attempts.items[ended].first_us, time_us))
        partition->attempts.items[ended++].paths.count = 0;
    if (ended > 0 && !conclude(self, err))
        return false;
    if (partition->attempts.count == 0 &&
        (!self->plan->looks_before_match || has_run_out(self, partition->last_us, time_us)))
        partition->row_count = 0;
    return true;
}

static void look_at_row(Matcher *self, const char *bytes, int64_t time_us)
{
    Partition *partition = &self->partition;
    SplitRow row = split_row(self->owner->node->input, bytes, self->lane->scratch);
    int kept = MIN(partition->row_count, self->plan->max_lag);
    memmove((void *)(partition->rows + 1), (void *)partition->rows, sizeof row * (size_t)kept);
    partition->rows[0] = row;
    partition->row_count = kept + 1;
    partition->key_values = (Slice){bytes, (size_t)(row[self->plan->partition_count] - bytes)};
    partition->last_us = time_us;

    self->view.rows = partition->rows;
    self->view.row_count = partition->row_count;
    self->view.number = partition->next_row++;
    self->seen = (KeyMap){.arena = self->lane->scratch};
    memset(self->verdicts, 0, sizeof(Verdict) * (size_t)self->plan->variable_count);
}

bool matcher_take_row(Matcher *self, const char *row, int64_t time_us, Error *err)
{
    if (!matcher_reach(self, time_us, err))
        return false;
    look_at_row(self, row, time_us);
    Attempt attempt = {self->view.number, time_us};
    fork_paths(self, &attempt, self->plan->automaton.start, self->no_cells, 0);
    list_push_in(self->lane->scratch, &self->partition.attempts, attempt);
    return advance_attempts(self, err) && conclude(self, err);
}

int64_t matcher_deadline(const Matcher *self)
{
    const Partition *partition = &self->partition;
    int64_t within_us = self->plan->within_us;
    if (within_us > 0 && partition->attempts.count > 0)
        return partition->attempts.items[0].first_us + within_us;
    return within_us > 0 && partition->row_count > 0 ? partition->last_us + within_us : INT64_MAX;
}

int64_t matcher_held_since(const Matcher *self)
{
    int64_t earliest_us = INT64_MAX;
    for (size_t i = 0; i < self->partition.attempts.count; i++) {
        const Attempt *attempt = &self->partition.attempts.items[i];
        if (attempt->best != NULL)
            earliest_us = MIN(earliest_us, attempt->best_us);
    }
    return earliest_us;
}
