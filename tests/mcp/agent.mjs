#!/usr/bin/env node
// An `--agent` for the suite, which takes `katai run`'s arguments and hands the goal to the `do` tool of `katai mcp`,
// through the official SDK's client. It approves whatever it is asked. KATAI names the binary.

import { parseArgs } from "node:util";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { values, positionals } = parseArgs({ options: { "cdp-url": { type: "string" } }, strict: false });
const [, , goal] = positionals;

const approvals = [];
const client = new Client({ name: "suite", version: "0" }, { capabilities: { elicitation: { form: {} } } });
client.setRequestHandler("elicitation/create", ({ params }) => {
  approvals.push(params.message);
  return { action: "accept", content: { approve: true } };
});
const command = process.env.KATAI ?? "katai";
await client.connect(new StdioClientTransport({ command, args: ["mcp", "--cdp-url", values["cdp-url"]], env: process.env }));
const { content, isError } = await client.callTool({ name: "do", arguments: { goal } }, { timeout: 120_000 });
await client.close();
const reply = content[0].text;
console.log(JSON.stringify({ ok: !isError, status: reply.match(/^\w+/)[0], reply, approvals }));
