/* Where the branches of a plan with parts end: in a sink, or as bad records. They give no rows. */
#include "exec/operator.h"

static bool output_push(Operator *self, Lane *lane, const Batch *batch, Error *err)
{
    const DataflowHost *host = &self->flow->setup.host;
    lane->output = self->node->part;
    return host->emit(host->context, lane, batch, err);
}

static bool refuse_push(Operator *self, Lane *lane, const Batch *batch, Error *err)
{
    Batch rows = *batch;
    const Slice *causes = rows.columns[--rows.column_count].values;
    for (uint32_t row = 0; row < rows.count; row++) {
        error_set(err, SQLSTATE_DATA_EXCEPTION, "%.*s", SLICE_PRINTF(causes[row]));
        if (!operator_reject(self, lane, &rows, row, REJECT_UNEVALUABLE, err))
            return false;
    }
    return true;
}

const OperatorClass output_class = {sizeof(Operator), .push = output_push};
const OperatorClass refuse_class = {sizeof(Operator), .push = refuse_push};
