// The scenario's client for node-postgres: see programs.py.
import readline from "node:readline";
import pg from "pg";
import Cursor from "pg-cursor";

const client = new pg.Client({ pipeline: process.argv.includes("pipeline") });
const say = (...fields) => console.log(fields.join("\t"));

const requests = {
  async query(text, parameter) {
    const result = await client.query({ name: text, text, values: [parameter], rowMode: "array" });
    for (const row of result.rows) say("row", ...row);
  },

  async batch(text, ...fields) {
    const sent = [client.query("BEGIN")];
    for (let i = 0; i < fields.length; i += 2)
      sent.push(client.query(text, [Number(fields[i]), fields[i + 1]]));
    sent.push(client.query("COMMIT"));
    const failure = (await Promise.allSettled(sent)).find(({ status }) => status === "rejected");
    if (failure) throw failure.reason;
  },

  async copy(select, insert) {
    const { rows, fields } = await client.query({ text: select, rowMode: "array" });
    // The driver would send a JSON array as an SQL one.
    const isJson = (value, i) => value !== null && fields[i].dataTypeID === pg.types.builtins.JSON;
    for (const row of rows) {
      const values = row.map((value, i) => (isJson(value, i) ? JSON.stringify(value) : value));
      await client.query(insert, values);
    }
  },

  async follow(text, count) {
    const cursor = client.query(new Cursor(text, [], { rowMode: "array" }));
    for (let left = Number(count); left > 0; ) {
      const rows = await cursor.read(100);
      for (const row of rows) say("row", ...row);
      left -= rows.length;
    }
    await cursor.close();
  },
};

await client.connect();
for await (const line of readline.createInterface({ input: process.stdin })) {
  const [name, ...fields] = line.split("\t");
  try {
    await requests[name](...fields);
    say("done");
  } catch (error) {
    say("error", error.code, error.message);
  }
}
await client.end();
