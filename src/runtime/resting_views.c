#include "runtime/resting_views.h"

#include "runtime/barrier.h"
#include "runtime/open_topic.h"

typedef struct RestingView {
    const Query *query;
    const View *rows;
    const CatalogSnapshot *snapshot;
    const Relation *relation; /* In the snapshot. Plans that were made for it fit the rows. */
    OpenTopicList topics;     /* The local ones behind it. */
    uint64_t frozen_number;   /* It has taken in all that they held at this instant. */
    bool was_read;
} RestingView;

struct RestingViews {
    Runtime *runtime;
    /* Held by the loop while it reads a view, and by the stepper only to change these lists. */
    pthread_mutex_t lock;
    List(RestingView *) resting;
    CatalogIds wanted;
};

RestingViews *resting_views_create(Runtime *runtime)
{
    RestingViews *views = NEW(RestingViews);
    views->runtime = runtime;
    pthread_mutex_init(&views->lock, NULL);
    return views;
}

void resting_views_destroy(RestingViews *views)
{
    resting_views_recall_all(views);
    list_deinit(&views->resting);
    list_deinit(&views->wanted);
    pthread_mutex_destroy(&views->lock);
    free(views);
}

/* Needs the lock. */
static void want(RestingViews *views, int64_t view_id)
{
    if (!catalog_ids_hold(&views->wanted, view_id))
        list_push(&views->wanted, view_id);
}

static bool is_fresh(const RestingView *view)
{
    list_each (open, &view->topics)
        if ((*open)->topic->frozen_number > view->frozen_number)
            return false;
    return true;
}

static RestingView *find(const RestingViews *views, const Relation *relation)
{
    list_each (view, &views->resting)
        if ((*view)->relation == relation)
            return *view;
    return NULL;
}

const View *resting_views_borrow(RestingViews *views, const Relation *relation, bool strict)
{
    ASSERT_THREAD(THREAD_LOOP);
    pthread_mutex_lock(&views->lock);
    RestingView *view = find(views, relation);
    if (view != NULL && (!strict || is_fresh(view))) {
        view->was_read = true;
        return view->rows;
    }
    want(views, relation->id);
    pthread_mutex_unlock(&views->lock);
    return NULL;
}

void resting_views_return(RestingViews *views)
{
    pthread_mutex_unlock(&views->lock);
}

static void destroy(RestingView *view)
{
    list_each (open, &view->topics)
        topics_release(*open);
    list_deinit(&view->topics);
    snapshot_release(view->snapshot);
    free(view);
}

static void recall_at(RestingViews *views, size_t at)
{
    RestingView *view = views->resting.items[at];
    pthread_mutex_lock(&views->lock);
    list_remove(&views->resting, at);
    if (view->was_read)
        want(views, view->relation->id);
    pthread_mutex_unlock(&views->lock);

    destroy(view);
}

void resting_views_recall(RestingViews *views, const Query *query)
{
    for (size_t i = views->resting.count; i-- > 0;)
        if (views->resting.items[i]->query == query)
            recall_at(views, i);
}

void resting_views_recall_all(RestingViews *views)
{
    while (views->resting.count > 0)
        recall_at(views, views->resting.count - 1);
}

static void put_to_rest(RestingViews *views, int64_t view_id)
{
    Runtime *runtime = views->runtime;
    Query *query = query_of_view(runtime, view_id);
    if (query == NULL)
        return;
    resting_views_recall(views, query);
    RestingView *view = NEW(RestingView);
    *view = (RestingView){query, .snapshot = catalog_snapshot(runtime->catalog),
                          .frozen_number = runtime->frozen_number};
    view->relation = snapshot_relation_by_id(view->snapshot, view_id);
    if (view->relation == NULL || !view_is_fresh(query, &view->topics) || !query->restored ||
        !query_has_shape_of(query, view->relation) ||
        !state_table_is_loaded(query->result->table)) {
        destroy(view);
        return;
    }
    view->rows = query->result;
    pthread_mutex_lock(&views->lock);
    list_push(&views->resting, view);
    pthread_mutex_unlock(&views->lock);
}

bool resting_views_tend(RestingViews *views)
{
    pthread_mutex_lock(&views->lock);
    CatalogIds wanted = views->wanted;
    views->wanted = (CatalogIds){0};
    pthread_mutex_unlock(&views->lock);
    list_each (view_id, &wanted)
        put_to_rest(views, *view_id);
    bool any = wanted.count > 0;
    list_deinit(&wanted);
    return any;
}
