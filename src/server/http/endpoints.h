/* The endpoints. Each is the first step of a request's task, once it has its login. Thread: loop.
 */
#pragma once

#include "server/http/request.h"

bool handle_sql(Request *request);
bool handle_events(Request *request);
bool handle_list_queries(Request *request);
/* Runs the route's statement on the query, and answers with the query as it then is. */
bool handle_query(Request *request);
bool handle_metrics(Request *request);
bool handle_health(Request *request);
bool handle_openapi(Request *request);
/* One of the console's files. */
bool handle_page(Request *request);
