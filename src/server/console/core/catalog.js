// What the server holds, as far as the user may see it.

import { results } from "./api.js";

/** @typedef {{name: string, type: string}} Store */
/** @typedef {{name: string, store_name: string}} Topic */
/**
 * @typedef {import("./sql.js").SchemaObject & {
 *   id: number, relation_type: string, store_name: string | null, topic: string | null,
 * }} Relation
 */
/** @typedef {{relation_id: number, name: string, type: string}} RelationColumn */
/**
 * @typedef {{
 *   stores: Store[], topics: Topic[], relations: Relation[], columns: Map<number, RelationColumn[]>,
 * }} Catalog
 */

export const SELECT_STORES = "SELECT name, type FROM sys.stores ORDER BY name";
export const SELECT_RELATIONS = `
  SELECT id, name, schema_name, database_name, relation_type, store_name, topic FROM sys.relations`;

/** @returns {Promise<Catalog>} */
export async function loadCatalog() {
  const [stores, topics, relations, columns] = await results({
    sql: `${SELECT_STORES};
      SELECT name, store_name FROM sys.entities ORDER BY name;
      ${SELECT_RELATIONS} ORDER BY name;
      SELECT relation_id, name, type FROM sys.relation_columns ORDER BY position`,
  });
  return { stores, topics, relations, columns: Map.groupBy(columns, (each) => each.relation_id) };
}

/** @type {Record<string, string>} */
const ICONS = {
  stream: "water",
  changelog: "journal-text",
  table: "table",
  materialized_view: "layers",
  view: "eye",
};

/** @param {Relation} relation */
export const relationIcon = (relation) => ICONS[relation.relation_type] ?? "table";

/** @param {Relation} relation */
export const relationKind = (relation) => relation.relation_type.replace("_", " ");
