// How each tool is started, and a script that plays a careful, thrifty agent with it. No script knows the shop's
// markup: it acts only on what the tool has shown it, and looks at the result of each step that it depends on.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { ADDRESS, LOGIN, PRODUCT } from "./shop.mjs";

/** @typedef {(tool: string, input?: object) => Promise<string>} Call */
/** @typedef {{katai: string, cdp: string, home: string}} Place */

const installed = (/** @type {string} */ path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));

/** The first capture of `pattern` in `text`, after `anchor`. */
function pick(/** @type {string} */ text, /** @type {string} */ pattern, anchor = "") {
  const found = text.slice(text.indexOf(anchor)).match(new RegExp(pattern));
  if (!found) throw new Error(`nothing like ${pattern} in:\n${text}`);
  return found[1];
}

/** @param {(name: string, value: string) => object} entry */
const each = (/** @type {object} */ fields, entry) => Object.entries(fields).map(([name, value]) => entry(name, value));

const katai = {
  waits: true,
  // The peers ask nobody before they send, so neither does Katai here.
  start: (/** @type {Place} */ { katai, cdp }) => ({ command: katai, args: ["mcp", "--yes", "--cdp-url", cdp] }),
  async look(/** @type {Call} */ call, /** @type {string} */ url) {
    return call("navigate", { url });
  },
};

export const AGENTS = {
  "Katai, with do": {
    ...katai,
    async shop(/** @type {Call} */ call, /** @type {string} */ url) {
      const address = each(ADDRESS, (name, value) => `${name} '${value}'`).join(", ");
      await call("do", { url, goal: `Log in as '${LOGIN.Username}' with password '${LOGIN.Password}'` });
      await call("do", { goal: `Add the ${PRODUCT} to the cart` });
      await call("do", { goal: "Open the cart" });
      return call("do", { goal: `Place the order with ${address}`, read: "tables" });
    },
  },

  "Katai, step by step": {
    ...katai,
    async shop(/** @type {Call} */ call, /** @type {string} */ url) {
      const ref = (page, name, anchor) => pick(page, `\\[(e\\d+) \\w+ "${name}`, anchor);
      const fill = (page, fields, button) =>
        call("fill", { fields: each(fields, (name, value) => ({ target: ref(page, name), value })), submit: ref(page, button) });
      const products = await fill(await call("navigate", { url }), LOGIN, "Log in");
      await call("click", { target: ref(products, "Add to cart", PRODUCT) });
      return fill(await call("click", { target: ref(products, "Cart") }), ADDRESS, "Place order");
    },
  },

  "agent-browser": {
    waits: false,
    start: (/** @type {Place} */ { cdp, home }) => ({
      command: process.execPath,
      args: [installed("agent-browser/bin/agent-browser.js"), "mcp"],
      env: { AGENT_BROWSER_CDP: cdp, AGENT_BROWSER_SOCKET_DIR: home, AGENT_BROWSER_IDLE_TIMEOUT_MS: "120000" },
    }),
    /** Its daemon leaves the server's tree of processes. */
    daemon: (/** @type {Place} */ { home }) => Number(readFileSync(join(home, "default.pid"), "utf8")),
    stop: (/** @type {Call} */ call) => call("agent_browser_close"),
    async look(/** @type {Call} */ call, /** @type {string} */ url) {
      await call("agent_browser_open", { url });
      return call("agent_browser_snapshot", { interactive: true });
    },
    async shop(/** @type {Call} */ call, /** @type {string} */ url) {
      const ref = (page, name, anchor) => `@${pick(page, `(?:textbox|button|link) "${name}[^\\n]*ref=(e\\d+)`, anchor)}`;
      const click = async (selector, text) => {
        await call("agent_browser_click", { selector });
        await call("agent_browser_wait_for_text", { text });
      };
      const snapshot = () => call("agent_browser_snapshot", { interactive: true });
      const fill = async (page, fields) => {
        for (const [name, text] of Object.entries(fields)) await call("agent_browser_fill", { selector: ref(page, name), text });
      };
      const login = await this.look(call, url);
      await fill(login, LOGIN);
      await click(ref(login, "Log in"), PRODUCT);
      const products = await snapshot();
      await click(ref(products, "Add to cart", PRODUCT), "Added");
      await click(ref(products, "Cart"), "Checkout");
      const checkout = await snapshot();
      await fill(checkout, ADDRESS);
      await click(ref(checkout, "Place order"), "Thank you");
      return call("agent_browser_get_text", { selector: "body" });
    },
  },

  "Playwright MCP": {
    waits: true,
    start: (/** @type {Place} */ { cdp }) => ({
      command: process.execPath,
      args: [installed("@playwright/mcp/cli.js"), "--cdp-endpoint", cdp, "--codegen", "none", "--timeout-action", "60000"],
    }),
    /** An action's snapshot is in a file, which the agent has to read unless the answer has the changes. */
    attachment(/** @type {string} */ text, /** @type {Place} */ { home }) {
      const file = text.match(/\[Snapshot\]\((.*)\)/)?.[1];
      return file && !text.includes("```diff") ? readFileSync(resolve(home, file), "utf8") : "";
    },
    look: (/** @type {Call} */ call, /** @type {string} */ url) => call("browser_navigate", { url }),
    async shop(/** @type {Call} */ call, /** @type {string} */ url) {
      const ref = (page, name, anchor) => pick(page, `(?:textbox|button|link) "${name}[^\\n]*ref=(\\w+)`, anchor);
      const fill = async (page, fields, button) => {
        const entry = (name, value) => ({ target: ref(page, name), name, type: "textbox", value });
        await call("browser_fill_form", { fields: each(fields, entry) });
        return call("browser_click", { target: ref(page, button) });
      };
      const products = await fill(await this.look(call, url), LOGIN, "Log in");
      const added = await call("browser_click", { target: ref(products, "Add to cart", PRODUCT) });
      return fill(await call("browser_click", { target: ref(added.replace(/^-.*$/gm, ""), "Cart") }), ADDRESS, "Place order");
    },
  },

  "chrome-devtools-mcp": {
    waits: true,
    start: (/** @type {Place} */ { cdp }) => ({
      command: process.execPath,
      args: [installed(".bin/chrome-devtools-mcp"), "--browserUrl", cdp, "--no-usage-statistics", "--no-performance-crux"],
      env: { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1", CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: "1" },
    }),
    async look(/** @type {Call} */ call, /** @type {string} */ url) {
      await call("navigate_page", { pageId: 1, url });
      return call("take_snapshot", { pageId: 1 });
    },
    async shop(/** @type {Call} */ call, /** @type {string} */ url) {
      const uid = (page, name, anchor) => pick(page, `uid=(\\S+) (?:textbox|button|link) "${name}`, anchor);
      const click = (uid) => call("click", { pageId: 1, uid, includeSnapshot: true });
      const fill = async (page, fields, button) => {
        await call("fill_form", { pageId: 1, elements: each(fields, (name, value) => ({ uid: uid(page, name), value })) });
        return click(uid(page, button));
      };
      const products = await fill(await this.look(call, url), LOGIN, "Log in");
      const added = await click(uid(products, "Add to cart", PRODUCT));
      return fill(await click(uid(added, "Cart")), ADDRESS, "Place order");
    },
  },
};
