// Writing names and values into SQL, and the words of the dialect.

/** @param {string} text */
const words = (text) => text.trim().split(/\s+/);

export const KEYWORDS = words(`
  add advance after all alter and any application array as asc begin between both by cascade case
  cast changelog changes check collate column columns comment commit conflict constraint copy create
  cross cumulate current_catalog current_date current_role current_schema current_time
  current_timestamp current_user database databases default define delete desc describe distinct do
  domain drop else emit end entities entity escape events except exists explain false fetch filter
  final flush for foreign from full function functions grant group having history hop if ilike in
  index inner insert intersect interval into is isnull join key lateral leading left like limit link
  list localtime localtimestamp match_recognize materialized measures metrics natural not nothing
  notnull null nulls offset on only or order outer over overlaps partition pattern pipeline placing
  primary print processor qualify queries query recursive references relations replace restart
  returning returns revoke right role rollback schema schemas select session session_user set show
  similar size snapshot some start stop store stores stream streams symmetric table tables terminate
  then to trailing true tumble union unique update user using values view views virtual when where
  window with within`);

export const TYPES = words(`
  bigint boolean bytes date decimal double float integer int json map real smallint struct text time
  timestamp timestamp_ltz timestamptz tinyint uuid varbinary varchar`);

const keywords = new Set(KEYWORDS);

/**
 * Quoted only if it has to be, or might.
 * @param {string} name
 */
export function identifier(name) {
  const isPlain = /^[a-z_][a-z0-9_]*$/.test(name) && !keywords.has(name);
  return isPlain ? name : `"${name.replaceAll('"', '""')}"`;
}

/** @param {string} text */
export function literal(text) {
  return `'${text.replaceAll("'", "''")}'`;
}

/** @typedef {{name: string, schema_name: string, database_name: string}} SchemaObject */

/**
 * The parts of a name that a request needs, as it starts in millrace.public.
 * @param {SchemaObject} object
 */
function nameParts({ name, schema_name, database_name }) {
  if (database_name !== "millrace") return [database_name, schema_name, name];
  return schema_name === "public" ? [name] : [schema_name, name];
}

/** @param {SchemaObject} object */
export const shownName = (object) => nameParts(object).join(".");

/** @param {SchemaObject} object */
export const sqlName = (object) => nameParts(object).map(identifier).join(".");

/** @param {string} type */
export const isNumeric = (type) =>
  /^((TINY|SMALL|BIG)INT|INTEGER|REAL|FLOAT|DOUBLE|DECIMAL(\(.*\))?)$/.test(type);

/** @param {string} type */
export const isTime = (type) => /^(TIMESTAMP|DATE)[^[]*$/.test(type);
