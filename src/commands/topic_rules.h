/* What relations and entities alike require of a topic. Thread: any. */
#pragma once

#include "catalog/snapshot.h"

MUST_CHECK bool topic_check_name(const char *name, Error *err);
/* The oldest relation that is on it, or NULL. */
const Relation *topic_user(const CatalogSnapshot *snapshot, const TopicEntry *topic);
/* Other writes to a table's topic would get past its key and its locks. */
MUST_CHECK bool topic_check_not_of_table(const CatalogSnapshot *snapshot, const TopicEntry *topic,
                                         Error *err);
/* Retention would silently remove the rows of keys that have not changed for a while. */
MUST_CHECK bool topic_check_retention(const Relation *relation, const Properties *of_topic,
                                      Error *err);
