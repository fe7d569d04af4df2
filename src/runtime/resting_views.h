/* The views that the loop may read by itself, which spares a point read two hand-offs.
 *
 * A view rests from the end of a round in which a strict read of it would not have had to wait,
 * until the stepper recalls it to change it. It stays fresh for as long as none of the local topics
 * behind it is written. Only views that are being read are put to rest, at most once for each read.
 * Thread: the stepper, unless a call says otherwise. */
#pragma once

#include "exec/view.h"
#include "runtime/engine.h"

RestingViews *resting_views_create(Runtime *runtime);
void resting_views_destroy(RestingViews *views);

/* At the end of each round. Returns whether any was wanted. */
bool resting_views_tend(RestingViews *views);
/* Before anything changes a view's rows, its indexes, or whether it is maintained. These wait for
 * a read that is under way. */
void resting_views_recall(RestingViews *views, const Query *query);
void resting_views_recall_all(RestingViews *views);

/* The rows, which do not change until they are returned; that must be soon. NULL unless the view
 * rests, and with `strict` holds every acknowledged write. Thread, for both: loop. */
const View *resting_views_borrow(RestingViews *views, const Relation *relation, bool strict);
void resting_views_return(RestingViews *views);
