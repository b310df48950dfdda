// The page where the user answers one question, or works a tab that has no window. Its key is the address's fragment.

const element = (/** @type {string} */ selector) => document.querySelector(selector);
let isOpen = true;

function ask(/** @type {string} */ path, /** @type {unknown} */ body) {
  const headers = { authorization: `Bearer ${location.hash.slice(1)}`, "content-type": "application/json" };
  return fetch(path, body === undefined ? { headers } : { headers, method: "POST", body: JSON.stringify(body) });
}

function close(/** @type {string} */ message) {
  isOpen = false;
  element("h1").textContent = message;
  element("#open").hidden = true;
}

function lapse() {
  if (isOpen) close("This question is no longer open.");
}

async function answer(/** @type {boolean} */ yes, /** @type {string} */ message) {
  isOpen = false;
  const isTaken = await ask("/answer", yes).then((reply) => reply.ok, () => false);
  close(isTaken ? `${message} You can close this page.` : "This question is no longer open, so your answer did nothing.");
}

function lendTab() {
  const [image, keys] = [element("img"), element("#keys")];
  const socket = new WebSocket(`ws://${location.host}/tab?token=${location.hash.slice(1)}`);
  const give = (/** @type {object} */ input) => socket.send(JSON.stringify(input));
  let width = 0;
  let isAsking = false;
  socket.addEventListener("close", lapse);
  socket.addEventListener("message", ({ data }) => {
    if (data instanceof Blob) {
      URL.revokeObjectURL(image.src);
      image.src = URL.createObjectURL(data);
      return;
    }
    const { dialog, ...frame } = JSON.parse(data);
    width = frame.width;
    if (dialog && !isAsking) {
      const text = dialog.kind === "prompt" ? prompt(dialog.message) : confirm(dialog.message) ? "" : null;
      give({ kind: "answer", accept: text !== null, text: text ?? "" });
    }
    isAsking = Boolean(dialog);
  });

  const modifiers = (/** @type {MouseEvent | KeyboardEvent} */ event) =>
    event.altKey + 2 * event.ctrlKey + 4 * event.metaKey + 8 * event.shiftKey;
  const place = (/** @type {MouseEvent} */ event) =>
    ({ x: (event.offsetX * width) / image.width, y: (event.offsetY * width) / image.width });
  for (const type of ["mousedown", "mouseup", "mousemove"]) {
    image.addEventListener(type, (event) => {
      event.preventDefault();
      if (type === "mousedown") keys.focus({ preventScroll: true });
      const clicks = type === "mousemove" ? 0 : Math.min(event.detail, 3);
      give({ kind: "mouse", ...place(event), down: Boolean(event.buttons & 1), clicks, modifiers: modifiers(event) });
    });
  }
  image.addEventListener("wheel", (event) => {
    event.preventDefault();
    give({ kind: "wheel", ...place(event), dx: event.deltaX, dy: event.deltaY });
  }, { passive: false });

  // Pasted and composed text arrives in the hidden field. Other keys are passed on as keys.
  for (const type of ["keydown", "keyup"]) {
    keys.addEventListener(type, (event) => {
      const { key, code, keyCode } = event;
      const isShortcut = (event.ctrlKey || event.metaKey) && !event.altKey;
      if (event.isComposing || key === "Dead" || key === "Process" || (isShortcut && key === "v")) return;
      event.preventDefault();
      const down = type === "keydown";
      const text = !down || isShortcut ? null : key === "Enter" ? "\r" : [...key].length === 1 ? key : null;
      give({ kind: "key", down, key, code, key_code: keyCode, modifiers: modifiers(event), text });
    });
  }
  for (const type of ["input", "compositionend"]) {
    keys.addEventListener(type, (event) => {
      if (event.isComposing || !keys.value) return;
      give({ kind: "text", text: keys.value });
      keys.value = "";
    });
  }
}

async function start() {
  const reply = await ask("/question");
  if (!reply.ok) return close("This link is not whole. Open the one that Katai gave you.");
  const { headline, fields, helps, screen } = await reply.json();
  element("h1").textContent = headline;
  const entry = (/** @type {string} */ tag, /** @type {string} */ textContent) =>
    Object.assign(document.createElement(tag), { textContent });
  element("dl").append(...fields.flatMap(([name, value]) => [entry("dt", name), entry("dd", value)]));
  if (helps) {
    const where = screen ? "Click and type in the tab below." : "The tab is in Katai's own window.";
    element("#note").textContent = `${where} What you send goes at once, and what you type is hidden from the agent.`;
    element("#yes").textContent = "I have finished";
    element("#no").textContent = "Give up";
  }
  element("#yes").addEventListener("click", () => answer(true, helps ? "The agent has the tab again." : "Approved."));
  element("#no").addEventListener("click", () => answer(false, helps ? "The agent has the tab again." : "Declined."));
  element("#open").hidden = false;
  element("#tab").hidden = !screen;
  if (screen) lendTab();
}

start().catch(lapse);
