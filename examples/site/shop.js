"use strict";

const PRODUCTS = [
  {
    name: "Cast iron skillet", category: "Cookware", price: 42, hue: 210, colours: ["Black", "Slate"],
    about: "Seasoned and ready for the hob, the oven or the fire. 26 cm across.",
    shape: "M18 56a23 23 0 1 0 46 0a23 23 0 1 0-46 0M24 56a17 17 0 1 0 34 0a17 17 0 1 0-34 0M58 40l22-17l4 5l-22 18z",
  },
  {
    name: "Enamel teapot", category: "Tableware", price: 34, hue: 150, colours: ["Cream", "Forest", "Navy"],
    about: "Holds a litre, pours without a drip, and keeps the second cup warm.",
    shape: "M68 46c20-6 18 22 1 20v-4c11 1 13-15-1-12zM32 54l-12-12h-5l15 26zM36 38h28c9 12 9 26 4 36h-36c-5-10-5-24 4-36zM40 38q10-10 20 0zM50 33v-4",
  },
  {
    name: "Stoneware mug", category: "Tableware", price: 14, hue: 25, colours: ["Oat", "Moss", "Clay"],
    about: "Thrown by hand and glazed twice, with a handle that fits three fingers.",
    shape: "M62 40c22-4 22 28 0 24v-5c14 2 14-16 0-14zM28 30h34v36q0 8-8 8h-18q-8 0-8-8zM28 62h34",
  },
  {
    name: "Pasta bowl", category: "Tableware", price: 16, hue: 48, colours: ["Oat", "Moss"],
    about: "Wide and shallow, for everything that is halfway between a plate and a bowl.",
    shape: "M40 66h20v5h-20zM16 42h68q-6 25-34 25t-34-25zM19 49h62",
  },
  {
    name: "Linen apron", category: "Textiles", price: 38, hue: 95, colours: ["Natural", "Olive", "Charcoal"],
    about: "Washed linen with a deep front pocket and ties long enough to go round twice.",
    shape: "M41 30c-2-19 20-19 18 0h-2c1-15-15-15-14 0zM39 30h22q0 16 11 19v34h-44v-34q11-3 11-19zM40 60h20v13h-20zM28 50l-10 8M72 50l10 8",
  },
  {
    name: "Linen napkins", category: "Textiles", price: 22, hue: 330, colours: ["Natural", "Rose"],
    about: "A set of four, hemmed at the corners and softer after every wash.",
    shape: "M32 24h44v44h-44zM24 32h44v44h-44zM24 64h44M24 68h44",
  },
  {
    name: "Cotton apron", category: "Textiles", price: 24, hue: 225, colours: ["Navy", "Red"],
    about: "Heavy striped cotton that stands up to a hot wash.",
    shape: "M41 30c-2-19 20-19 18 0h-2c1-15-15-15-14 0zM39 30h22q0 16 11 19v34h-44v-34q11-3 11-19zM28 58h44M28 66h44M28 74h44",
  },
  {
    name: "Steel stockpot", category: "Cookware", price: 65, hue: 185, colours: ["Brushed", "Polished"],
    about: "Eight litres, with a thick base that works on every kind of hob.",
    shape: "M17 46h66v5h-66zM26 38h48v32q0 6-6 6h-36q-6 0-6-6zM24 38q26-12 52 0zM46 32v-5h8v5z",
  },
];
const FAVOURITES = PRODUCTS.slice(0, 4);
const ORDERINGS = {
  name: (a, b) => a.name.localeCompare(b.name),
  cheapest: (a, b) => a.price - b.price,
  dearest: (a, b) => b.price - a.price,
};

const main = document.querySelector("main");
let basket = [];
let lastOrder = null;

const pounds = (amount) => `£${amount.toFixed(2)}`;
const total = () => `Total ${pounds(basket.reduce((sum, line) => sum + line.product.price * line.quantity, 0))}`;
const describe = (line) => `${line.quantity} × ${line.product.name} (${line.colour})`;

function fill(template, texts = {}) {
  const view = document.getElementById(template).content.cloneNode(true);
  for (const slot of view.querySelectorAll("[data-text]")) slot.textContent = texts[slot.dataset.text];
  return view;
}

function show(title, view) {
  document.title = `${title} · Larder Lane`;
  main.replaceChildren(view);
  countBasket();
}

function countBasket() {
  const count = basket.reduce((sum, line) => sum + line.quantity, 0);
  document.getElementById("basket-link").textContent = count ? `Basket (${count})` : "Basket";
}

function pictured(template, product) {
  const view = fill(template, { ...product, price: pounds(product.price) });
  view.querySelector("svg").style.setProperty("--hue", product.hue);
  view.querySelector("path").setAttribute("d", product.shape);
  return view;
}

function card(product) {
  const view = pictured("card", product);
  view.querySelector("a").href = `#/product/${encodeURIComponent(product.name)}`;
  return view;
}

function showMessage(heading, text) {
  show(heading, fill("message", { heading, text }));
}

function showHome() {
  const view = fill("home");
  view.querySelector("ul").append(...FAVOURITES.map(card));
  show("Good things for the kitchen", view);
}

function showListing(heading, products) {
  const view = fill("listing", { heading, count: products.length === 1 ? "1 product" : `${products.length} products` });
  const list = view.querySelector("ul");
  const sort = view.querySelector("select");
  const arrange = () => list.replaceChildren(...products.toSorted(ORDERINGS[sort.value]).map(card));
  sort.addEventListener("change", arrange);
  arrange();
  show(heading, view);
}

function showSearch(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (product) => words.some((word) => `${product.name} ${product.category}`.toLowerCase().includes(word));
  showListing(`Search results for “${query}”`, PRODUCTS.filter(matches));
}

function showProduct(name) {
  const product = PRODUCTS.find((candidate) => candidate.name === name);
  if (!product) return showMissing();
  const view = pictured("product", product);
  const colour = view.querySelector("select");
  const quantity = view.querySelector("input");
  const status = view.querySelector("[role=status]");
  colour.append(...product.colours.map((label) => new Option(label)));
  view.querySelector("button").addEventListener("click", () => {
    if (!quantity.reportValidity()) return;
    const line = { product, colour: colour.value, quantity: quantity.valueAsNumber || 1 };
    basket.push(line);
    status.textContent = `Added to your basket: ${describe(line)}.`;
    status.hidden = false;
    countBasket();
  });
  show(product.name, view);
}

function basketRow(line) {
  const row = fill("line", { ...line, name: line.product.name, price: pounds(line.product.price * line.quantity) });
  row.querySelector("button").addEventListener("click", () => {
    basket = basket.filter((other) => other !== line);
    showBasket();
  });
  return row;
}

function showBasket() {
  if (!basket.length) return showMessage("Your basket is empty", "Have a look around, and add something you like.");
  const view = fill("basket", { total: total() });
  view.querySelector("tbody").append(...basket.map(basketRow));
  show("Your basket", view);
}

function showCheckout() {
  if (!basket.length) return showBasket();
  const summary = basket.map(describe).join(", ");
  const view = fill("checkout", { summary, total: total() });
  view.querySelector("form").addEventListener("submit", (event) => {
    event.preventDefault();
    lastOrder = { summary, ...Object.fromEntries(new FormData(event.target)) };
    basket = [];
    location.hash = "#/confirmation";
  });
  show("Checkout", view);
}

function showConfirmation() {
  if (!lastOrder) return showMissing();
  const { name, email, address, date, gift, summary } = lastOrder;
  const delivery = `${gift ? "gift-wrapped " : ""}to ${address}${date ? ` on ${date}` : ""}`;
  showMessage("Order confirmed", `Thank you, ${name}. We will deliver ${summary} ${delivery}, and write to ${email}.`);
}

function showMissing() {
  showMessage("Page not found", "There is nothing at this address.");
}

const ROUTES = new Map([
  ["", showHome],
  ["search", showSearch],
  ["category", (name) => showListing(name, PRODUCTS.filter((product) => product.category === name))],
  ["product", showProduct],
  ["basket", showBasket],
  ["checkout", showCheckout],
  ["confirmation", showConfirmation],
  ["delivery", () => showMessage("Delivery", "Orders arrive in two to four working days. Returns are free for a month.")],
]);

function route() {
  const [, page = "", argument = ""] = location.hash.split("/");
  (ROUTES.get(page) ?? showMissing)(decodeURIComponent(argument));
  scrollTo(0, 0);
}

document.getElementById("search").addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = `#/search/${encodeURIComponent(event.target.q.value.trim())}`;
  event.target.reset();
});
addEventListener("hashchange", route);
route();
