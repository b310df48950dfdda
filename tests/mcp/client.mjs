// Drives `katai mcp` with the official SDK's client: `node client.mjs KATAI CHROME SITE`. In each pairing of transport
// and version, the site must get one note, which names the pairing.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import "./node18.mjs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [katai, chrome, site] = process.argv.slice(2);
const args = ["mcp", "--cdp-url", chrome];
const KEY = "a-key-for-this-test";
const headers = { authorization: `Bearer ${KEY}` };

async function connect(/** @type {object} */ transport, /** @type {string} */ version, /** @type {object} */ capabilities) {
  const mode = version === "2026-07-28" ? { pin: version } : "legacy";
  const client = new Client({ name: "test", version: "0" }, { capabilities, versionNegotiation: { mode } });
  await client.connect(transport, { timeout: 120_000 });
  assert.equal(client.getNegotiatedProtocolVersion(), version);
  const call = async (/** @type {string} */ name, /** @type {object} */ input, onprogress = undefined) => {
    const { content, isError } = await client.callTool({ name, arguments: input }, { timeout: 120_000, onprogress });
    return { ok: !isError, text: content[0].text, image: content[1] };
  };
  return { client, call };
}

async function drive(/** @type {string} */ name, /** @type {object} */ transport, /** @type {string} */ version) {
  const { client, call } = await connect(transport, version, { elicitation: { form: {} } });
  const answers = [{ action: "decline" }, { action: "accept", content: { approve: false } }, { action: "accept", content: { approve: true } }];
  const asked = [];
  client.setRequestHandler("elicitation/create", ({ params }) => answers[asked.push(params.message) - 1]);

  const { tools } = await client.listTools();
  const names = "do navigate snapshot find click type fill press select act wait read screenshot evaluate tabs logs handoff webmcp";
  assert.equal(tools.map((tool) => tool.name).join(" "), names);
  const bytes = Buffer.byteLength(JSON.stringify(tools) + client.getInstructions());
  assert.ok(bytes <= 10_000, `the definitions take ${bytes} bytes`);
  await assert.rejects(call("approve", {}), /no tool "approve"/);
  assert.match((await call("click", {})).text, /^bad_input: missing field `target`/);

  assert.match((await call("navigate", { url: site })).text, /textbox "Note"/);
  assert.equal((await call("screenshot", {})).image.mimeType, "image/jpeg");
  const note = `${name} ${version}`;
  assert.ok((await call("type", { target: "Note", text: note })).ok);
  const outcomes = [];
  while (asked.length < answers.length) outcomes.push((await call("click", { target: "Send" })).ok);
  assert.deepEqual(outcomes, [false, false, true]);
  assert.equal(asked[2], `Katai is about to submit "Send" to ${site}send\nNote: ${note}`);

  const steps = [];
  const done = await call("do", { url: site, goal: "Open the Prices page", expect: "£4.50" }, ({ message }) => steps.push(message));
  assert.deepEqual([done.ok, steps], [true, ["click Prices"]], done.text);
  await client.close();
}

const stdio = () => new StdioClientTransport({ command: katai, args });
for (const version of ["2025-11-25", "2026-07-28"]) await drive("stdio", stdio(), version);

const server = spawn(katai, [...args, "--http", "--port", "0"], { env: { KATAI_MCP_KEY: KEY }, stdio: ["ignore", "pipe", "inherit"] });
try {
  const url = new URL((await once(createInterface(server.stdout), "line"))[0]);
  const status = async (/** @type {object} */ headers) => (await fetch(url, { method: "POST", headers })).status;
  assert.equal(await status({}), 401);
  assert.equal(await status({ authorization: "Bearer wrong" }), 401);
  assert.equal(await status({ ...headers, origin: "https://example.org" }), 403);
  const http = () => new StreamableHTTPClientTransport(url, { requestInit: { headers } });
  for (const version of ["2025-11-25", "2026-07-28"]) await drive("http", http(), version);

  // A host with no elicitation is told to wait, and is not given the user's link.
  const { client, call } = await connect(http(), "2026-07-28", {});
  await call("navigate", { url: site });
  const { text } = await call("click", { target: "Send" });
  assert.match(text, /^needs_approval: [^#]*$/);
  await client.close();
} finally {
  server.kill();
}
assert.deepEqual(await once(server, "exit"), [0, null]);
