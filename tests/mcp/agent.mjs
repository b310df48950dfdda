#!/usr/bin/env node
// An `--agent` for the suite, which takes `katai run`'s arguments and hands the goal to the `do` tool of `katai mcp`,
// through the official SDK's client. It approves whatever it is asked. KATAI names the binary.

import { parseArgs } from "node:util";

import "./node18.mjs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const options = { "cdp-url": { type: "string" }, "max-steps": { type: "string" } };
const { values, positionals } = parseArgs({ options, strict: false });
const [, , goal] = positionals;

// The server works only in tabs of its own, so it is given the address that the task's tab is at.
const targets = await (await fetch(`${values["cdp-url"]}/json/list`)).json();
const { url } = targets.find((target) => target.type === "page");

const approvals = [];
const client = new Client({ name: "suite", version: "0" }, { capabilities: { elicitation: { form: {} } } });
client.setRequestHandler("elicitation/create", ({ params }) => {
  approvals.push(params.message);
  return { action: "accept", content: { approve: true } };
});
const server = new StdioClientTransport({
  command: process.env.KATAI ?? "katai",
  args: ["mcp", "--cdp-url", values["cdp-url"]],
  env: { ...process.env, MAX_STEPS: values["max-steps"] },
});
await client.connect(server);
// The suite has its own limit on a task, which the client's must not cut short.
const { content, isError } = await client.callTool({ name: "do", arguments: { goal, url } }, { timeout: 3_600_000 });
// A server that ends in good order closes its tab, which the suite has yet to check.
process.kill(server.pid, "SIGKILL");
const reply = content[0].text;
console.log(JSON.stringify({ ok: !isError, status: reply.match(/^\w+/)[0], reply, approvals }));
