#include "commands/topic_rules.h"

#include "commands/relations.h"

#define MAX_TOPIC_NAME_LENGTH 1024

bool topic_check_name(const char *name, Error *err)
{
    return (*name != '\0' && strlen(name) <= MAX_TOPIC_NAME_LENGTH) ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "a topic's name must have 1 to %d bytes", MAX_TOPIC_NAME_LENGTH);
}

const Relation *topic_user(const CatalogSnapshot *snapshot, const TopicEntry *topic)
{
    list_each (relation, &snapshot->relations)
        if ((*relation)->topic == topic)
            return *relation;
    return NULL;
}

bool topic_check_not_of_table(const CatalogSnapshot *snapshot, const TopicEntry *topic, Error *err)
{
    const Relation *user = topic_user(snapshot, topic);
    return user == NULL || user->kind != RELATION_TABLE ||
           error_set(err, SQLSTATE_OBJECT_IN_USE, "topic \"%s\" belongs to table \"%s\"",
                     topic->name, user->name);
}

bool topic_check_retention(const Relation *relation, const Properties *of_topic, Error *err)
{
    if (relation->kind == RELATION_STREAM ||
        (properties_integer(of_topic, "topic.retention.ms", -1) < 0 &&
         properties_integer(of_topic, "topic.retention.bytes", -1) < 0))
        return true;
    const char *noun = relation_noun(relation);
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "%s \"%s\" cannot use a topic with retention",
              noun, relation->name);
    return error_detail(err, "a %s keeps the latest row of every key, however old", noun);
}
