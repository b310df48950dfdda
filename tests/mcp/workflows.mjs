// Calls a stored workflow through `katai mcp` and `katai server`: `node workflows.mjs KATAI CHROME`, with KATAI_HOME set.
// The site must get the messages "mcp" and "http", once each.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import "./node18.mjs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [katai, chrome] = process.argv.slice(2);
const env = { KATAI_HOME: process.env.KATAI_HOME, KATAI_API_KEY: "a-key-for-this-test" };
const schema = JSON.parse(execFileSync(katai, ["flow", "show", "write", "--schema"], { env }));

const client = new Client({ name: "test", version: "0" }, { capabilities: { elicitation: { form: {} } } });
const asked = [];
client.setRequestHandler("elicitation/create", ({ params }) => ({
  action: "accept",
  content: { approve: asked.push(params.message) > 1 },
}));
const transport = new StdioClientTransport({ command: katai, args: ["mcp", "--cdp-url", chrome], env });
await client.connect(transport, { timeout: 120_000 });
try {
  const { name, description, inputSchema } = (await client.listTools()).tools.at(-1);
  assert.deepEqual([name, description, inputSchema], ["flow_write", "Send the shop a message", schema]);
  const call = async (/** @type {object} */ input) =>
    (await client.callTool({ name, arguments: input }, { timeout: 120_000 })).content[0].text;
  assert.match(await call({}), /^bad_input: .*needs a value for message/);
  assert.match(await call({ message: "declined" }), /^blocked: .*declined/);
  assert.match(await call({ message: "mcp" }), /^done: Message=mcp; click Send message\n.*Thank you/s);
  assert.match(asked[1], /submit "Send message".*\nMessage: mcp$/);
} finally {
  await client.close();
}

const args = ["server", "--workflows", "--port", "0", "--cdp-url", chrome];
assert.throws(() => execFileSync(katai, args, { env: { KATAI_HOME: env.KATAI_HOME }, stdio: "pipe" }), /KATAI_API_KEY/);
const server = spawn(katai, args, { env, stdio: ["ignore", "pipe", "inherit"] });
try {
  const [base] = await once(createInterface(server.stdout), "line");
  const key = { authorization: `Bearer ${env.KATAI_API_KEY}` };
  const get = async (/** @type {string} */ path, /** @type {object} */ headers) =>
    (await fetch(base + path, { headers })).json();
  const path = "/v1/workflows/write";
  assert.equal((await get("/openapi.json", {})).paths[path], undefined);
  const document = await get("/openapi.json", key);
  assert.deepEqual(document.paths[path].post.requestBody.content["application/json"].schema, schema);
  for (const [, name] of JSON.stringify(document).matchAll(/"#\/components\/schemas\/(\w+)"/g)) {
    assert.ok(document.components.schemas[name], name);
  }
  assert.deepEqual((await get("/v1/workflows", key)).tools[0].function.parameters, schema);

  const post = (/** @type {unknown} */ message, /** @type {object} */ headers) =>
    fetch(base + path, { method: "POST", headers, body: JSON.stringify({ message }) });
  assert.equal((await post("keyless", {})).status, 401);
  assert.equal((await post("from a page", { ...key, origin: "https://example.org" })).status, 403);
  assert.equal((await post([], key)).status, 400);
  for (const name of ["shop.example%2Fsearch", "..%2Fwrite"]) {
    const refused = await fetch(`${base}/v1/workflows/${name}`, { method: "POST", headers: key });
    assert.match((await refused.json()).detail.message, /cannot name a workflow/);
  }
  const { status, preview } = await (await post("http", key)).json();
  assert.deepEqual([status, preview.sends.fields], ["needs_approval", [["Message", "http"]]]);
  const approved = { ...key, "katai-approval": preview.approval };
  assert.equal((await post("another", approved)).status, 409);
  const outcome = await (await post("http", approved)).json();
  assert.deepEqual([outcome.ok, outcome.sent], [true, true], outcome.reason);
  assert.equal((await post("http", approved)).status, 409);
} finally {
  server.kill();
}
assert.deepEqual(await once(server, "exit"), [0, null]);
