/* What `\h` says of each statement, in the order of the titles. */
#include "cli/help.h"

#define ROLE_OPTIONS                        \
    "[PASSWORD 'text'] [LOGIN | NOLOGIN]\n" \
    "    [SUPERUSER | NOSUPERUSER] [CREATEDB | NOCREATEDB] [CREATEROLE | NOCREATEROLE]"
#define PRIVILEGES_ON                                                                       \
    "{ALL | SELECT | INSERT | UPDATE | DELETE | USAGE | CREATE | privilege}, ...\n"         \
    "    ON {[RELATION] relation | FUNCTION function | SCHEMA schema | DATABASE database\n" \
    "        | STORE store | SCHEMA_REGISTRY registry | ORGANIZATION}"

/* clang-format off */
const HelpTopic help_topics[] = {
    {"ALTER OWNER", STATEMENT_SET_OWNER, "Gives an object to another role.",
     "ALTER {RELATION relation | STREAM stream | CHANGELOG changelog | TABLE table | VIEW view\n"
     "       | MATERIALIZED VIEW materialized_view | FUNCTION function | QUERY query\n"
     "       | DATABASE database | SCHEMA schema | STORE store} OWNER TO role\n"
     "GRANT OWNERSHIP ON kind name TO [ROLE] role",
     "ALTER STREAM clicks OWNER TO ana", "security"},
    {"ALTER QUERY", STATEMENT_ALTER_QUERY, "Changes a query's properties.",
     "ALTER QUERY query SET ('property' = value, ...)",
     "ALTER QUERY per_page SET ('state.ttl.millis' = 30000)", "queries"},
    {"ALTER QUERY ADD TAG", STATEMENT_TAG_QUERY, "Labels a query.",
     "ALTER QUERY query ADD TAG 'key' = 'value'",
     "ALTER QUERY per_page ADD TAG 'team' = 'web'", "queries"},
    {"ALTER RELATION", STATEMENT_ALTER_RELATION, "Sets a relation's description.",
     "ALTER RELATION relation SET DESCRIPTION = 'text'",
     "ALTER RELATION clicks SET description = 'Page loads'", "statements"},
    {"ALTER ROLE", STATEMENT_ALTER_ROLE, "Changes a role's options.",
     "ALTER ROLE role [WITH] " ROLE_OPTIONS,
     "ALTER ROLE analysts CREATEDB", "security"},
    {"ALTER USER", STATEMENT_ALTER_ROLE, "Changes a user's password or options.",
     "ALTER USER role [WITH] " ROLE_OPTIONS "\n"
     "ALTER USER role SET DEFAULT ROLE {role | NONE}\n"
     "SET DEFAULT ROLE {role | NONE}",
     "ALTER USER ana SET DEFAULT ROLE analysts", "security"},
    {"BEGIN", STATEMENT_BEGIN, "Starts a transaction.",
     "BEGIN [READ ONLY | READ WRITE]",
     "BEGIN READ ONLY", "statements"},
    {"BEGIN APPLICATION", STATEMENT_APPLICATION, "Runs several statements as one query.",
     "BEGIN [OR REPLACE] APPLICATION name\n"
     "    statement; ...\n"
     "    END APPLICATION [WITH ('property' = value, ...)]",
     "BEGIN APPLICATION billing\n"
     "           CREATE STREAM large AS SELECT * FROM rides WHERE fare >= 100;\n"
     "           INSERT INTO audit SELECT * FROM rides WHERE fare = 0;\n"
     "         END APPLICATION", "pipelines"},
    {"CLOSE", STATEMENT_CLOSE, "Closes a cursor.",
     "CLOSE {cursor | ALL}",
     "CLOSE live", "statements"},
    {"COMMENT", STATEMENT_COMMENT, "Sets an object's description.",
     "COMMENT ON {RELATION relation | STREAM stream | CHANGELOG changelog | TABLE table | "
     "VIEW view\n"
     "            | MATERIALIZED VIEW materialized_view | COLUMN column | FUNCTION function\n"
     "            | QUERY query} IS {'text' | NULL}",
     "COMMENT ON COLUMN clicks.ms IS 'Load time'", "statements"},
    {"COMMIT", STATEMENT_COMMIT, "Applies the transaction's writes.",
     "{COMMIT | END}",
     "COMMIT", "statements"},
    {"COPY FROM", STATEMENT_COPY_FROM, "Loads rows from the client.",
     "COPY relation [(column, ...)] FROM STDIN [[WITH] (option value, ...)]",
     "COPY clicks FROM STDIN (FORMAT csv, HEADER)", "statements"},
    {"COPY TO", STATEMENT_COPY_TO, "Sends rows to the client.",
     "COPY {relation [(column, ...)] | (select)} TO STDOUT [[WITH] (option value, ...)]",
     "COPY clicks TO STDOUT (FORMAT csv)", "statements"},
    {"CREATE API_TOKEN", STATEMENT_CREATE_API_TOKEN, "Makes a token that acts as a role.",
     "CREATE API_TOKEN name [WITH ('token.role_name' = role)]",
     "CREATE API_TOKEN feed WITH ('token.role_name' = writers)", "security"},
    {"CREATE CHANGELOG", STATEMENT_CREATE_RELATION, "Defines the latest row for each key.",
     "CREATE CHANGELOG [IF NOT EXISTS] name (column type [NOT NULL] [DEFAULT value], ...,\n"
     "    PRIMARY KEY (column, ...)) [WITH ('property' = value, ...)]\n"
     "CREATE [OR REPLACE] CHANGELOG name [WITH ('property' = value, ...)] AS select",
     "CREATE CHANGELOG pages (page VARCHAR, title VARCHAR, PRIMARY KEY (page))", "statements"},
    {"CREATE DATABASE", STATEMENT_CREATE_DATABASE, "Makes a database.",
     "CREATE DATABASE [IF NOT EXISTS] name",
     "CREATE DATABASE shop", "statements"},
    {"CREATE DESCRIPTOR_SOURCE", STATEMENT_CREATE_DESCRIPTOR_SOURCE,
     "Loads Protobuf message definitions.",
     "CREATE DESCRIPTOR_SOURCE [IF NOT EXISTS] name WITH ('file' = 'path')",
     "CREATE DESCRIPTOR_SOURCE shop WITH ('file' = 'shop.desc')", "stores"},
    {"CREATE DOMAIN", STATEMENT_CREATE_DOMAIN, "Names a kind of id, by which streams link.",
     "CREATE DOMAIN [IF NOT EXISTS] name [AS] type",
     "CREATE DOMAIN order_id AS BIGINT", "linking"},
    {"CREATE ENTITY", STATEMENT_CREATE_ENTITY, "Makes a topic.",
     "CREATE ENTITY [IF NOT EXISTS] name [IN STORE store] [WITH ('property' = value, ...)]",
     "CREATE ENTITY raw WITH ('topic.partitions' = 4)", "entities"},
    {"CREATE FUNCTION", STATEMENT_CREATE_FUNCTION, "Names an expression.",
     "CREATE [OR REPLACE] FUNCTION name ([parameter] type, ...) RETURNS type\n"
     "    {RETURN expression | LANGUAGE SQL AS 'SELECT expression'}",
     "CREATE FUNCTION seconds(ms BIGINT) RETURNS DOUBLE RETURN ms / 1000.0", "statements"},
    {"CREATE INDEX", STATEMENT_CREATE_INDEX, "Speeds up look-ups in a table or view.",
     "CREATE INDEX [[IF NOT EXISTS] name] ON {table | materialized_view} (column, ...)",
     "CREATE INDEX ON per_page (n)", "statements"},
    {"CREATE MATERIALIZED VIEW", STATEMENT_CREATE_RELATION_AS, "Keeps a query's result up to date.",
     "CREATE [OR REPLACE] MATERIALIZED VIEW [IF NOT EXISTS] name [WITH ('property' = value, ...)]\n"
     "    AS select",
     "CREATE MATERIALIZED VIEW per_page AS SELECT page, count(*) AS n FROM clicks GROUP BY page",
     "statements"},
    {"CREATE PIPELINE", STATEMENT_CREATE_PIPELINE, "Routes rows between streams and processors.",
     "CREATE [OR REPLACE] PIPELINE [IF NOT EXISTS] name\n"
     "    WITH ('flow.name' = 'node >> node & node | node >> node', ... [, 'default.flow' = 'name'])",
     "CREATE PIPELINE p WITH ('flow.main' = 'posts >> mood >> scored & archive')", "pipelines"},
    {"CREATE PROCESSOR", STATEMENT_CREATE_FUNCTION, "Names a program that rows pass through.",
     "CREATE [OR REPLACE] PROCESSOR [IF NOT EXISTS] name RETURNS (column type, ...)\n"
     "    WITH ('program' = 'path' [, 'kind' = {STATELESS | STATEFUL}] [, 'property' = value, ...])",
     "CREATE PROCESSOR mood RETURNS (id BIGINT, score DOUBLE) WITH ('program' = 'mood.py')",
     "processors"},
    {"CREATE ROLE", STATEMENT_CREATE_ROLE, "Makes a role, to grant privileges to.",
     "CREATE ROLE [IF NOT EXISTS] name [WITH] " ROLE_OPTIONS "\n"
     "    [IN ROLE role, ...]",
     "CREATE ROLE analysts", "security"},
    {"CREATE SCHEMA", STATEMENT_CREATE_SCHEMA, "Makes a schema.",
     "CREATE SCHEMA [IF NOT EXISTS] name [IN DATABASE database]",
     "CREATE SCHEMA staging", "statements"},
    {"CREATE SCHEMA_REGISTRY", STATEMENT_CREATE_STORE, "Connects to a schema registry.",
     "CREATE SCHEMA_REGISTRY [IF NOT EXISTS] name WITH ('type' = CONFLUENT, 'uris' = "
     "'address', ...)",
     "CREATE SCHEMA_REGISTRY r WITH ('type' = CONFLUENT, 'uris' = 'http://localhost:8081')",
     "stores"},
    {"CREATE STORE", STATEMENT_CREATE_STORE, "Connects to a place that holds topics.",
     "CREATE STORE [IF NOT EXISTS] name WITH ('type' = type, 'property' = value, ...)",
     "CREATE STORE k WITH ('type' = KAFKA, 'uris' = 'localhost:9092')", "stores"},
    {"CREATE STREAM", STATEMENT_CREATE_RELATION, "Defines appended rows on a topic.",
     "CREATE STREAM [IF NOT EXISTS] name (column type [NOT NULL] [DEFAULT value] [KEY], ...)\n"
     "    [WITH ('property' = value, ...)]\n"
     "CREATE [OR REPLACE] STREAM name [WITH ('property' = value, ...)] AS select\n"
     "    [PARTITION BY column, ...]",
     "CREATE STREAM clicks (page VARCHAR, ms BIGINT)", "statements"},
    {"CREATE TABLE", STATEMENT_CREATE_RELATION, "Defines rows that can be changed.",
     "CREATE TABLE [IF NOT EXISTS] name (column type [NOT NULL] [DEFAULT value] [PRIMARY "
     "KEY], ...)\n"
     "CREATE TABLE [IF NOT EXISTS] name [(column, ...)] [WITH ('property' = value, ...)] AS "
     "select",
     "CREATE TABLE users (id BIGINT PRIMARY KEY, name VARCHAR)", "tables"},
    {"CREATE USER", STATEMENT_CREATE_ROLE, "Makes a role that can log in.",
     "CREATE USER [IF NOT EXISTS] name [WITH] " ROLE_OPTIONS "\n"
     "    [IN ROLE role, ...]",
     "CREATE USER ana PASSWORD 'change me' IN ROLE analysts", "security"},
    {"CREATE VIEW", STATEMENT_CREATE_RELATION_AS, "Names a SELECT.",
     "CREATE [OR REPLACE] VIEW name [(column, ...)] AS select",
     "CREATE VIEW slow AS SELECT * FROM clicks WHERE ms > 500", "statements"},
    {"CREATE VIRTUAL", STATEMENT_CREATE_VIRTUAL, "Names a result within an application.",
     "CREATE VIRTUAL {STREAM | CHANGELOG} name [(column, ...)] AS select",
     "BEGIN APPLICATION billing\n"
     "           CREATE VIRTUAL STREAM paid AS SELECT * FROM rides WHERE fare > 0;\n"
     "           INSERT INTO audit SELECT * FROM paid;\n"
     "         END APPLICATION", "pipelines"},
    {"DEALLOCATE", STATEMENT_DEALLOCATE, "Forgets a prepared statement.",
     "DEALLOCATE {name | ALL}",
     "DEALLOCATE title", "statements"},
    {"DECLARE", STATEMENT_DECLARE, "Opens a cursor.",
     "DECLARE name CURSOR [WITH HOLD] FOR select",
     "DECLARE live CURSOR FOR SELECT * FROM clicks", "statements"},
    {"DELETE", STATEMENT_DELETE, "Removes rows of a table or changelog.",
     "DELETE FROM {table | changelog} [alias] [USING relation, ...] [WHERE condition]\n"
     "    [RETURNING expression, ...]",
     "DELETE FROM users WHERE id = 7", "tables"},
    {"DESCRIBE", STATEMENT_DESCRIBE, "Shows an object's columns or properties.",
     "DESCRIBE [RELATION] relation\n"
     "DESCRIBE QUERY [STATE | METRICS | EVENTS | HISTORY] query\n"
     "DESCRIBE {STORE store | SCHEMA_REGISTRY registry | PROCESSOR processor | ROLE role | USER role}\n"
     "DESCRIBE ENTITY entity [IN STORE store]",
     "DESCRIBE QUERY per_page", "queries"},
    {"DESCRIBE STATEMENT", STATEMENT_DRY_RUN, "Shows what a statement would read and write.",
     "DESCRIBE statement",
     "DESCRIBE SELECT * FROM clicks", "queries"},
    {"DISCARD", STATEMENT_DISCARD, "Resets the session.",
     "DISCARD {ALL | PLANS | SEQUENCES | TEMP}",
     "DISCARD ALL", "statements"},
    {"DROP", STATEMENT_DROP, "Removes an object.",
     "DROP STREAM [IF EXISTS] stream, ... [CASCADE]\n"
     "DROP CHANGELOG [IF EXISTS] changelog, ... [CASCADE]\n"
     "DROP TABLE [IF EXISTS] table, ... [CASCADE]\n"
     "DROP VIEW [IF EXISTS] view, ... [CASCADE]\n"
     "DROP MATERIALIZED VIEW [IF EXISTS] materialized_view, ... [CASCADE]\n"
     "DROP RELATION [IF EXISTS] relation, ... [CASCADE]\n"
     "DROP INDEX [IF EXISTS] index, ...\n"
     "DROP FUNCTION [IF EXISTS] function [(type, ...)] [CASCADE]\n"
     "DROP PROCESSOR [IF EXISTS] processor, ... [CASCADE]\n"
     "DROP DOMAIN [IF EXISTS] domain, ... [CASCADE]\n"
     "DROP SCHEMA [IF EXISTS] schema, ... [CASCADE]\n"
     "DROP DATABASE [IF EXISTS] database, ... [CASCADE]\n"
     "DROP STORE [IF EXISTS] store, ... [CASCADE]\n"
     "DROP SCHEMA_REGISTRY [IF EXISTS] registry, ...\n"
     "DROP DESCRIPTOR_SOURCE [IF EXISTS] descriptor_source, ...",
     "DROP STREAM IF EXISTS clicks CASCADE", "statements"},
    {"DROP API_TOKEN", STATEMENT_DROP_ROLE, "Revokes a token.",
     "DROP API_TOKEN [IF EXISTS] token, ...",
     "DROP API_TOKEN feed", "security"},
    {"DROP ENTITY", STATEMENT_DROP_ENTITY, "Deletes a topic and its records.",
     "DROP ENTITY [IF EXISTS] entity [IN STORE store]",
     "DROP ENTITY raw", "entities"},
    {"DROP ROLE", STATEMENT_DROP_ROLE, "Removes a role.",
     "DROP ROLE [IF EXISTS] role, ...",
     "DROP ROLE analysts", "security"},
    {"DROP USER", STATEMENT_DROP_ROLE, "Removes a user.",
     "DROP USER [IF EXISTS] role, ...",
     "DROP USER ana", "security"},
    {"EXECUTE", STATEMENT_EXECUTE, "Runs a prepared statement.",
     "EXECUTE name [(value, ...)]",
     "EXECUTE title('/cart')", "statements"},
    {"EXPLAIN", STATEMENT_EXPLAIN, "Shows a plan, and what bounds its state.",
     "EXPLAIN statement",
     "EXPLAIN SELECT page, max(ms) FROM clicks GROUP BY page", "statements"},
    {"FETCH", STATEMENT_FETCH, "Takes rows from a cursor.",
     "FETCH [FORWARD] [count | ALL] [FROM] cursor [WITH (timeout = 'duration')]",
     "FETCH 100 FROM live WITH (timeout = '1s')", "statements"},
    {"FLUSH", STATEMENT_FLUSH, "Waits until all input has reached every sink.",
     "FLUSH",
     "FLUSH", "statements"},
    {"GRANT", STATEMENT_GRANT, "Gives privileges on an object.",
     "GRANT " PRIVILEGES_ON "\n"
     "    TO [ROLE | USER] role, ... [WITH GRANT OPTION]",
     "GRANT SELECT ON RELATION clicks TO ROLE analysts", "security"},
    {"GRANT ROLE", STATEMENT_GRANT_ROLE, "Makes a role a member of another.",
     "GRANT ROLE role, ... TO [ROLE | USER] role, ...",
     "GRANT ROLE analysts TO USER ana", "security"},
    {"INSERT", STATEMENT_INSERT, "Writes rows, or starts a query that does.",
     "INSERT INTO relation [(column, ...)] {VALUES (value, ...), ... | select}\n"
     "    [ON CONFLICT [(column, ...)] {DO NOTHING | DO UPDATE SET column = expression, ...}]\n"
     "    [RETURNING expression, ...]",
     "INSERT INTO clicks VALUES ('/home', 700)", "statements"},
    {"INSERT INTO ENTITY", STATEMENT_INSERT_ENTITY, "Writes one record as it is.",
     "INSERT INTO ENTITY entity [IN STORE store] VALUE ({'text' | NULL}) [KEY ('text')]",
     "INSERT INTO ENTITY raw VALUE('{}') KEY('a')", "entities"},
    {"LIST", STATEMENT_LIST, "Shows the objects of a kind.",
     "LIST {RELATIONS | STREAMS | CHANGELOGS | TABLES | [MATERIALIZED] VIEWS | INDEXES}\n"
     "    [IN SCHEMA schema]\n"
     "LIST QUERIES [WITH ('all')]\n"
     "LIST SCHEMAS [IN DATABASE database]\n"
     "LIST ENTITIES [IN STORE store]\n"
     "LIST {DATABASES | FUNCTIONS | STORES | SCHEMA_REGISTRIES | DESCRIPTOR_SOURCES | DESCRIPTORS\n"
     "      | DOMAINS | PROCESSORS | USERS | ROLES | API_TOKENS}",
     "LIST QUERIES WITH ('all')", "queries"},
    {"MOVE", STATEMENT_MOVE, "Skips rows of a cursor.",
     "MOVE [FORWARD] [count | ALL] [FROM] cursor",
     "MOVE 10 FROM live", "statements"},
    {"PREPARE", STATEMENT_PREPARE, "Names a statement with parameters.",
     "PREPARE name [(type, ...)] AS statement",
     "PREPARE title (VARCHAR) AS SELECT * FROM pages WHERE page = $1", "statements"},
    {"PRINT ENTITY", STATEMENT_PRINT_ENTITY, "Shows a topic's records as they are.",
     "PRINT ENTITY entity [IN STORE store] [WITH ('from_beginning')] [LIMIT count]",
     "PRINT ENTITY raw WITH ('from_beginning') LIMIT 5", "entities"},
    {"REASSIGN OWNED", STATEMENT_REASSIGN_OWNED, "Gives all that roles own to another.",
     "REASSIGN OWNED BY role, ... TO role",
     "REASSIGN OWNED BY ana TO admin", "security"},
    {"RELEASE", STATEMENT_RELEASE, "Forgets a savepoint.",
     "RELEASE [SAVEPOINT] name",
     "RELEASE before_load", "statements"},
    {"RESET", STATEMENT_RESET, "Returns a setting to its first value.",
     "RESET {setting | ALL}",
     "RESET TimeZone", "statements"},
    {"RESTART QUERY", STATEMENT_RESTART_QUERY, "Runs a query again from its last checkpoint.",
     "RESTART QUERY query",
     "RESTART QUERY per_page", "queries"},
    {"REVOKE", STATEMENT_REVOKE, "Takes privileges away.",
     "REVOKE [GRANT OPTION FOR]\n"
     "    " PRIVILEGES_ON "\n"
     "    FROM [ROLE | USER] role, ... [CASCADE]",
     "REVOKE SELECT ON RELATION clicks FROM ROLE analysts", "security"},
    {"REVOKE ROLE", STATEMENT_REVOKE_ROLE, "Ends a role's membership of another.",
     "REVOKE ROLE role, ... FROM [ROLE | USER] role, ...",
     "REVOKE ROLE analysts FROM USER ana", "security"},
    {"ROLLBACK", STATEMENT_ROLLBACK, "Discards the transaction's writes.",
     "ROLLBACK",
     "ROLLBACK", "statements"},
    {"ROLLBACK TO", STATEMENT_ROLLBACK_TO, "Discards the writes since a savepoint.",
     "ROLLBACK TO [SAVEPOINT] name",
     "ROLLBACK TO before_load", "statements"},
    {"SAVEPOINT", STATEMENT_SAVEPOINT, "Marks a place in a transaction.",
     "SAVEPOINT name",
     "SAVEPOINT before_load", "statements"},
    {"SELECT", STATEMENT_SELECT, "Reads rows, once or as they come.",
     "[WITH [RECURSIVE] name AS (select), ...]\n"
     "    SELECT [DISTINCT] expression [AS name], ...\n"
     "    [FROM source [[LEFT | RIGHT | FULL] JOIN source [WITHIN n unit] ON condition], ...]\n"
     "    [WHERE condition] [GROUP BY expression, ...] [HAVING condition]\n"
     "    [{UNION [ALL [BY NAME]] | INTERSECT | EXCEPT} select]\n"
     "    [ORDER BY expression [ASC | DESC], ...] [LIMIT count] [OFFSET count]\n"
     "    [EMIT {CHANGES | FINAL | SNAPSHOT}] [QUERY WITH ('property' = value, ...)]\n"
     "    source: {relation | (select) | UNNEST(array) | TUMBLE(relation, SIZE n unit)\n"
     "        | HOP(relation, SIZE n unit, ADVANCE BY n unit) | SESSION(relation, GAP n unit)\n"
     "        | CUMULATE(relation, SIZE n unit, STEP n unit) | relation MATCH_RECOGNIZE (...)\n"
     "        | LINK(relation & relation [USING (column, ...)]) | processor(TABLE relation)}\n"
     "        [AS alias] [WITH ('property' = value, ...)]",
     "SELECT page, count(*) FROM clicks GROUP BY page EMIT SNAPSHOT", "select"},
    {"SET", STATEMENT_SET, "Changes a setting.",
     "SET [LOCAL] setting {= | TO} {value | DEFAULT}\n"
     "SET ROLE {role | NONE}",
     "SET read_consistency = available", "statements"},
    {"SHOW", STATEMENT_SHOW, "Shows a setting.",
     "SHOW {setting | ALL}",
     "SHOW TimeZone", "statements"},
    {"START QUERY", STATEMENT_START_QUERY, "Starts a stopped query.",
     "START QUERY query",
     "START QUERY per_page", "queries"},
    {"START TRANSACTION", STATEMENT_START_TRANSACTION, "Starts a transaction.",
     "START TRANSACTION [READ ONLY | READ WRITE]",
     "START TRANSACTION", "statements"},
    {"STOP QUERY", STATEMENT_STOP_QUERY, "Pauses a query, and keeps its state.",
     "STOP QUERY query",
     "STOP QUERY per_page", "queries"},
    {"TERMINATE QUERY", STATEMENT_TERMINATE_QUERY, "Ends a query for good.",
     "TERMINATE QUERY query",
     "TERMINATE QUERY per_page", "queries"},
    {"TRUNCATE", STATEMENT_TRUNCATE, "Removes all rows of a table.",
     "TRUNCATE [TABLE] table, ...",
     "TRUNCATE users", "tables"},
    {"UNLISTEN", STATEMENT_UNLISTEN, "Does nothing; connection pools send it.",
     "UNLISTEN {channel | *}",
     "UNLISTEN *", "statements"},
    {"UPDATE", STATEMENT_UPDATE, "Changes rows of a table or changelog.",
     "UPDATE {table | changelog} [alias] SET column = expression, ... [FROM relation, ...]\n"
     "    [WHERE condition] [RETURNING expression, ...]",
     "UPDATE users SET name = 'Ana' WHERE id = 7", "tables"},
    {"UPDATE ENTITY", STATEMENT_UPDATE_ENTITY, "Changes a topic's settings.",
     "UPDATE ENTITY entity [IN STORE store] WITH ('property' = value, ...)",
     "UPDATE ENTITY raw WITH ('topic.partitions' = 8)", "entities"},
    {"UPDATE SCHEMA_REGISTRY", STATEMENT_UPDATE_STORE, "Changes a registry's properties.",
     "UPDATE SCHEMA_REGISTRY registry WITH ('property' = value, ...)",
     "UPDATE SCHEMA_REGISTRY r WITH ('uris' = 'http://localhost:8082')", "stores"},
    {"UPDATE STORE", STATEMENT_UPDATE_STORE, "Changes a store's properties.",
     "UPDATE STORE store WITH ('property' = value, ...)",
     "UPDATE STORE k WITH ('uris' = 'localhost:9093')", "stores"},
    {"USE", STATEMENT_USE, "Chooses the session's defaults.",
     "USE {DATABASE database | SCHEMA schema | STORE store | ROLE role}",
     "USE SCHEMA staging", "statements"},
    {0},
};
/* clang-format on */
