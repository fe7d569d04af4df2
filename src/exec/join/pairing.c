#include "exec/join/pairing.h"

#include "state/row.h"

Pairing *pairing_create(Join *join, Lane *lane, Verdict verdict)
{
    Pairing *pairing = arena_alloc(lane->scratch, sizeof *pairing);
    memset(pairing, 0, offsetof(Pairing, candidates));
    pairing->join = join;
    pairing->lane = lane;
    pairing->verdict = verdict;
    pairing->tests_results = join->plan->kind == JOIN_INNER && join->plan->condition != NULL;
    return pairing;
}

/* Decodes the first `width` columns of pairs, whose cursors it moves. */
static Vector *decode_pairs(const Pairing *pairing, const char **cursors[2], uint32_t count,
                            int width, bool marked)
{
    const PlanNode *const *sides = pairing->join->sides;
    Arena *scratch = pairing->lane->scratch;
    Vector *columns = ARENA_ARRAY(scratch, Vector, width);
    for (int i = 0; i < width; i++) {
        int side = i >= sides[0]->column_count;
        int column = i - side * sides[0]->column_count;
        TypeId type = side == 1 && marked ? TYPE_BOOLEAN : sides[side]->columns[column].type.id;
        columns[i] = rows_decode_column(cursors[side], count, type, scratch);
    }
    return columns;
}

/* Marks the pairs that are no match. */
static bool test_pairs(Pairing *pairing, const Batch *pairs, uint8_t **failed, Error *err)
{
    Operator *owner = &pairing->join->base;
    const DataflowHost *host = &owner->flow->setup.host;
    return host->may_go_on(host->context, pairing->lane, err) && /* It may never emit a row. */
           operator_test(owner, pairing->lane, pairing->join->plan->condition, pairs, failed, err);
}

static bool emit_results(Pairing *pairing, Error *err)
{
    const JoinPlan *plan = pairing->join->plan;
    const PlanNode *node = pairing->join->base.node;
    Arena *scratch = pairing->lane->scratch;
    ArenaMark mark = arena_mark(scratch);
    const PlanNode *const *sides = pairing->join->sides;
    bool filters = pairing->tests_results;
    int width = filters ? sides[0]->column_count + sides[1]->column_count : 0;
    for (int i = 0; i < node->column_count; i++)
        width = MAX(width, plan->columns[i] + 1);
    const char **cursors[] = {pairing->results[0], pairing->results[1]};
    const Vector *pair =
        decode_pairs(pairing, cursors, pairing->result_count, width, plan->kind == JOIN_MARK);

    Vector *columns = ARENA_ARRAY(scratch, Vector, node->column_count);
    for (int i = 0; i < node->column_count; i++)
        columns[i] = pair[plan->columns[i]];
    Batch batch = {pairing->result_count, node->column_count, columns,
                   node->append_only ? NULL : pairing->weights};
    uint8_t *failed = NULL;
    bool ok = !filters || test_pairs(pairing, &(Batch){batch.count, width, pair, pairing->weights},
                                     &failed, err);
    batch = batch_without(&batch, failed, scratch);
    ok = ok && operator_emit(&pairing->join->base, pairing->lane, &batch, err);
    pairing->result_count = 0;
    arena_rewind(scratch, mark);
    return ok;
}

bool pairing_give(Pairing *pairing, int side, const char *row, const char *partner, int64_t weight,
                  Error *err)
{
    for (int64_t left = llabs(weight); left > 0; left--) {
        pairing->results[side][pairing->result_count] = row;
        pairing->results[!side][pairing->result_count] = partner;
        pairing->weights[pairing->result_count++] = weight < 0 ? -1 : 1;
        if (pairing->result_count == pairing->join->base.flow->setup.batch_rows &&
            !emit_results(pairing, err))
            return false;
    }
    return true;
}

/* The candidates that have a partner. */
static Batch batch_of_candidates(const Pairing *pairing)
{
    Arena *scratch = pairing->lane->scratch;
    const char **cursors[2];
    for (int side = 0; side < 2; side++)
        cursors[side] = arena_alloc(scratch, pairing->candidate_count * sizeof(char *));
    int64_t *weights = arena_alloc(scratch, pairing->candidate_count * sizeof *weights);
    uint32_t count = 0;
    for (uint32_t i = 0; i < pairing->candidate_count; i++) {
        const Candidate *candidate = &pairing->candidates[i];
        cursors[pairing->side][count] = candidate->arrival->row.data;
        cursors[!pairing->side][count] = candidate->partner.row.data;
        weights[count] = candidate->weight;
        count += candidate->partner.row.data != NULL;
    }
    int width = pairing->join->sides[0]->column_count + pairing->join->sides[1]->column_count;
    return (Batch){count, width, decode_pairs(pairing, cursors, count, width, false), weights};
}

static bool judge_candidates(Pairing *pairing, Error *err)
{
    Batch pairs = batch_of_candidates(pairing);
    uint8_t *failed;
    if (!test_pairs(pairing, &pairs, &failed, err))
        return false;
    for (uint32_t i = 0, row = 0; i < pairing->candidate_count; i++) {
        const Candidate *candidate = &pairing->candidates[i];
        bool tested = candidate->partner.row.data != NULL;
        bool matches = tested && !failed[row];
        row += tested;
        if (!pairing->verdict(pairing, candidate, matches, err))
            return false;
    }
    return true;
}

bool pairing_decide(Pairing *pairing, Error *err)
{
    if (pairing->candidate_count == 0)
        return true;
    ArenaMark mark = arena_mark(pairing->lane->scratch);
    bool ok = judge_candidates(pairing, err);
    arena_rewind(pairing->lane->scratch, mark);
    pairing->candidate_count = 0;
    return ok;
}

bool pairing_propose(Pairing *pairing, const Candidate *candidate, Error *err)
{
    if (pairing->join->plan->condition == NULL || pairing->tests_results)
        return pairing->verdict(pairing, candidate, candidate->partner.row.data != NULL, err);
    pairing->candidates[pairing->candidate_count++] = *candidate;
    return pairing->candidate_count < pairing->join->base.flow->setup.batch_rows ||
           pairing_decide(pairing, err);
}

bool pairing_flush(Pairing *pairing, Error *err)
{
    return pairing_decide(pairing, err) &&
           (pairing->result_count == 0 || emit_results(pairing, err));
}
