// Katai beside its peers: `node bench.mjs KATAI DOCS [--rounds N] [--only NAME] [--trace]`. Each is an MCP server on
// stdio, with a fresh Chromium of its own. A round counts only if the shop got just the right order.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { AGENTS } from "./agents.mjs";
import { TOTAL, openShop } from "./shop.mjs";

const BIG_PAGE = "/docs/std/vec/struct.Vec.html";
const PATIENCE_MS = 300_000;

const { positionals: [katai, docs], values: options } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "5" }, only: { type: "string", default: "" }, trace: { type: "boolean" } },
});
const shop = await openShop(docs);

/** The resident memory of these processes and their descendants. */
function mebibytes(/** @type {number[]} */ roots) {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" });
  const rows = table.trim().split("\n").map((row) => row.trim().split(/\s+/).map(Number));
  const family = new Set(roots);
  for (const member of family) rows.filter(([, parent]) => parent === member).forEach(([pid]) => family.add(pid));
  return Math.round(rows.filter(([pid]) => family.has(pid)).reduce((sum, [, , kibibytes]) => sum + kibibytes, 0) / 1024);
}

async function measure(/** @type {(typeof AGENTS)[string]} */ agent, /** @type {import("./agents.mjs").Place} */ place) {
  const { env, ...server } = agent.start(place);
  const transport = new StdioClientTransport({ ...server, env: { HOME: place.home, ...env }, cwd: place.home, stderr: "ignore" });
  const client = new Client({ name: "bench", version: "0" });
  await client.connect(transport);
  let tally = { calls: 0, read: 0, written: 0 };
  /** @type {import("./agents.mjs").Call} */
  const call = async (name, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input }, { timeout: PATIENCE_MS });
    const answer = content.map((part) => part.text).join("\n");
    const text = answer + (agent.attachment?.(answer, place) ?? "");
    if (options.trace) console.error(`> ${name} ${JSON.stringify(input)}\n${text.slice(0, 2000)}`);
    if (isError) throw new Error(`${name} failed: ${text}`);
    tally.calls += 1;
    tally.read += Buffer.byteLength(text);
    tally.written += Buffer.byteLength(name + JSON.stringify(input));
    return text;
  };
  try {
    const definitions = Buffer.byteLength(JSON.stringify((await client.listTools()).tools));
    const rounds = [];
    // The first look connects to the browser, and is not timed.
    await agent.look(call, shop.url);
    for (let round = 0; round < Number(options.rounds); round++) {
      shop.settleUp();
      await agent.look(call, "about:blank");
      tally = { calls: 0, read: 0, written: 0 };
      const started = performance.now();
      const receipt = await agent.shop(call, shop.url);
      rounds.push({ ...tally, ms: Math.round(performance.now() - started) });
      if (!shop.settleUp() || !receipt.includes(TOTAL)) throw new Error(`the order or its total is wrong:\n${receipt}`);
    }
    const started = performance.now();
    const big = Buffer.byteLength(await agent.look(call, shop.url + BIG_PAGE));
    const bigMs = Math.round(performance.now() - started);
    const memory = mebibytes([transport.pid, agent.daemon?.(place)].filter(Boolean));
    // Refs grow longer from round to round, so the bytes are the first round's.
    const { calls, read, written } = rounds[0];
    const ms = rounds.map(({ ms }) => ms).sort((a, b) => a - b)[Math.floor(rounds.length / 2)];
    return { definitions, calls, read, written, ms, waits: agent.waits, big, bigMs, memory };
  } finally {
    await agent.stop?.(call);
    await client.close();
  }
}

const results = {};
for (const [name, agent] of Object.entries(AGENTS).filter(([name]) => name.includes(options.only))) {
  const home = mkdtempSync(join(tmpdir(), "bench-"));
  const chrome = spawn(katai, ["chrome", "--headless", "--port", "0"], { stdio: ["ignore", "pipe", "ignore"] });
  try {
    const [cdp] = await once(createInterface(chrome.stdout), "line");
    results[name] = await measure(agent, { katai, cdp, home });
  } catch (error) {
    console.error(`${name}: ${error.message}`);
    process.exitCode = 1;
  } finally {
    chrome.kill();
    await once(chrome, "exit");
    rmSync(home, { recursive: true, force: true });
  }
}
shop.close();

const ROWS = {
  definitions: "Tool definitions, bytes",
  calls: "The task: calls",
  read: "The task: bytes read",
  written: "The task: bytes written",
  ms: `The task: ms, median of ${options.rounds}`,
  waits: "An action waits for the page",
  big: "The big page's snapshot, bytes",
  bigMs: "Opening the big page, with its snapshot, ms",
  memory: "Memory after it, without Chromium, MiB",
};
const line = (/** @type {unknown[]} */ cells) => console.log(`| ${cells.join(" | ")} |`);
line(["", ...Object.keys(results)]);
line(["---", ...Object.keys(results).fill("---")]);
for (const [key, label] of Object.entries(ROWS)) line([label, ...Object.values(results).map((result) => result[key].toLocaleString("en"))]);
