// A small shop on loopback: a login, a list of products, a checkout and the order's table. It also serves a big page.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { text } from "node:stream/consumers";

export const LOGIN = { Username: "ada", Password: "analytical-1843" };
export const PRODUCT = "Enamel teapot";
export const ADDRESS = {
  "Full name": "Ada Lovelace",
  Email: "ada@example.org",
  Street: "12 Mill Lane",
  City: "Leeds",
  Postcode: "LS1 4AB",
};
export const TOTAL = "28.5";

const PRODUCTS = [["Linen apron", 18], [PRODUCT, 24], ["Oak spoon", 6], ["Tea towel", 7], ["Bread knife", 32], ["Jam jar", 3]];
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml" };

const field = (/** @type {string} */ name) =>
  `<p><label>${name} <input name="${name}" type="${name === "Password" ? "password" : "text"}"></label></p>`;
const money = (/** @type {number} */ amount) => `$${amount.toFixed(2)}`;

/** `docs` is the folder that is served under /docs. */
export async function openShop(/** @type {string} */ docs) {
  const state = { signedIn: false, cart: [], orders: [] };
  const page = (/** @type {string} */ title, /** @type {string} */ body) => `<!doctype html><html lang="en"><title>${title}</title>
    ${state.signedIn ? `<nav><a href="/products">Products</a> <a href="/checkout">Cart (<span id="count">${state.cart.length}</span>)</a></nav>` : ""}
    <main><h1>${title}</h1>${body}</main>`;
  const card = ([name, price], /** @type {number} */ id) =>
    `<li><h2>${name}</h2><p>${money(price)}</p><button onclick="add(this, ${id})">Add to cart</button></li>`;
  const pages = {
    "GET /": () => page("Log in", `<form method="post" action="/login">${Object.keys(LOGIN).map(field).join("")}<button>Log in</button></form>`),
    "GET /products": () => page("Products", `<ul>${PRODUCTS.map(card).join("")}</ul><script>
      async function add(button, id) {
        count.textContent = await (await fetch("/cart", { method: "POST", body: "id=" + id })).text();
        button.textContent = "Added";
      }</script>`),
    "POST /cart": (/** @type {URLSearchParams} */ form) => String(state.cart.push(PRODUCTS[form.get("id")])),
    "GET /checkout": () => page("Checkout", `<p>${state.cart.map(([name]) => name).join(", ")}</p>
      <form method="post" action="/order">${Object.keys(ADDRESS).map(field).join("")}<button>Place order</button></form>`),
    "GET /receipt": () => {
      const lines = [...state.orders.at(-1).items, ["Delivery", 4.5]];
      const rows = [...lines, ["Total", lines.reduce((sum, [, price]) => sum + price, 0)]];
      return page("Thank you for your order", `<table><tr><th>Item</th><th>Price</th></tr>
        ${rows.map(([name, price]) => `<tr><td>${name}</td><td>${money(price)}</td></tr>`).join("")}</table>`);
    },
  };
  const redirects = {
    "POST /login": (/** @type {URLSearchParams} */ form) => {
      state.signedIn = Object.entries(LOGIN).every(([name, value]) => form.get(name) === value);
      return state.signedIn ? "/products" : "/";
    },
    "POST /order": (/** @type {URLSearchParams} */ form) => {
      state.orders.push({ address: Object.fromEntries(form), items: state.cart.splice(0) });
      return "/receipt";
    },
  };
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://shop");
    const [route, form] = [`${request.method} ${pathname}`, new URLSearchParams(await text(request))];
    if (redirects[route]) return response.writeHead(303, { location: redirects[route](form) }).end();
    const isDoc = pathname.startsWith("/docs/");
    const body = isDoc ? await readFile(join(docs, pathname.slice(6))).catch(() => undefined) : pages[route]?.(form);
    const type = isDoc ? (TYPES[extname(pathname)] ?? "application/octet-stream") : "text/html";
    response.writeHead(body === undefined ? 204 : 200, { "content-type": type }).end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Whether just the one right order has been placed. Starts afresh. */
    settleUp() {
      const orders = state.orders.splice(0);
      Object.assign(state, { signedIn: false, cart: [] });
      return JSON.stringify(orders) === JSON.stringify([{ address: ADDRESS, items: [PRODUCTS[1]] }]);
    },
    close: () => server.close().closeAllConnections(),
  };
}
