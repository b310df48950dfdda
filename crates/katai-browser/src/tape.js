// Runs in an isolated world while a person shows a task, beside a page module of its own. It reads the page inside the
// person's own event, before the page has reacted, since a click may take the whole document away.
globalThis.listening ??= (() => {
  /** A press on plain text counts only if the page changes within this time. */
  const REACTION_MS = 500;
  const LONGEST_LABEL = 120;
  const SECRET_KINDS = { "one-time-code": "code", "cc-number": "card_number", "cc-csc": "card_code" };

  const listening = new AbortController();
  const passwords = new WeakSet();
  let page;
  /** The field that is being typed in, and the nodes of the last two presses. */
  let field;
  let presses = [];

  const report = (/** @type {object} */ message) => globalThis.kataiTaped(JSON.stringify(message));
  const valueOf = (/** @type {HTMLInputElement} */ node) => node.value ?? node.innerText;
  const isToggle = (/** @type {Element} */ node) => node.matches("input:is([type=checkbox], [type=radio])");
  const isField = (/** @type {Element} */ node) =>
    node.isContentEditable || (node.matches("textarea, input") && !isToggle(node) &&
      !node.matches("[type=submit], [type=button], [type=reset], [type=image]"));

  /** `adopted` is listed as clickable, as the session would list it if it has a listener. */
  function observe(/** @type {Element[]} */ adopted = []) {
    page ??= globalThis.kataiWasm() ?? globalThis.kataiTwin();
    const sent = adopted.map((_, index) => index);
    const survey = { next_ref: 1, listeners: sent.map((id) => [id, 1]), sent };
    const observation = page.call(JSON.stringify({ Observe: survey }), adopted);
    const listed = new Map(JSON.parse(observation).elements.map(([id, role]) => [page.node(id), { id, role }]));
    // A "show password" button makes it a text field.
    document.querySelectorAll("input[type=password]").forEach((node) => passwords.add(node));
    return { observation, listed };
  }

  /** The listed element that an event is for, with the page around it. */
  function sight(/** @type {Event} */ event) {
    const path = event.composedPath().filter((node) => node instanceof Element);
    const nodes = path.flatMap((node) => (node instanceof HTMLLabelElement ? [node, node.control] : [node]));
    let { observation, listed } = observe();
    const isPlain = (/** @type {Element} */ node) => ["text", "heading"].includes(listed.get(node).role);
    const known = nodes.filter((node) => listed.has(node));
    let node = known.find((node) => !isPlain(node));
    const plain = !node;
    node ??= known[0];
    if (!node && path[0]?.textContent.trim().length <= LONGEST_LABEL) {
      ({ observation, listed } = observe([(node = path[0])]));
    }
    return listed.has(node) && { node, seen: { observation, target: listed.get(node).id, framed: top !== self }, plain };
  }

  function press(/** @type {Event} */ event) {
    const { node, seen, plain } = sight(event) || {};
    presses = [presses.at(-1), node];
    if (node !== field) field = undefined;
    if (!node) return;
    report({ kind: "press", seen, plain });
    if (!plain) return;
    const observer = new MutationObserver(() => {
      observer.disconnect();
      if (presses.at(-1) === node) report({ kind: "reacted" });
    });
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    setTimeout(() => observer.disconnect(), REACTION_MS);
  }

  function beginTyping(/** @type {Event} */ event, /** @type {boolean} */ isUntouched) {
    const node = event.composedPath()[0];
    if (node === field || !isField(node)) return;
    const { seen } = sight(event) || {};
    field = seen && node;
    if (!seen) return;
    const purposes = (node.autocomplete ?? "").split(" ");
    const isPassword = node.type === "password" || passwords.has(node) || purposes.some((it) => it.endsWith("password"));
    const secret = isPassword ? "password" : purposes.map((it) => SECRET_KINDS[it]).find(Boolean);
    report({ kind: "field", seen, secret, held: isUntouched ? valueOf(node) : "" });
  }

  function keepText() {
    if (field) report({ kind: "text", text: field.files ? (field.files[0]?.name ?? "") : valueOf(field) });
  }

  const handlers = {
    pointerdown: (/** @type {PointerEvent} */ event) => event.button === 0 && press(event),
    dblclick: () => presses[0] && presses[0] === presses[1] && report({ kind: "double" }),
    click: () => report({ kind: "released" }),
    // Another frame's field may come in between, and text goes to the field that was reported last.
    blur: (/** @type {Event} */ event) => event.target === window && (field = undefined),
    beforeinput(/** @type {InputEvent} */ event) {
      const isEnter = event.inputType === "insertLineBreak" && event.composedPath()[0] instanceof HTMLInputElement;
      if (!isEnter) beginTyping(event, true);
    },
    input(/** @type {Event} */ event) {
      const node = event.composedPath()[0];
      if (node instanceof HTMLSelectElement) {
        const { seen } = sight(event) || {};
        field = undefined;
        if (seen) report({ kind: "choose", seen, label: node.selectedOptions[0]?.label ?? "" });
      } else if (node.type === "radio") {
        // The arrow keys choose one without a press.
        if (presses.at(-1) !== node) press(event);
      } else {
        beginTyping(event, false);
        if (node === field) keepText();
      }
    },
    keydown(/** @type {KeyboardEvent} */ event) {
      const node = event.composedPath()[0];
      if (event.isComposing || event.repeat || !["Enter", " "].includes(event.key)) return;
      if (!isField(node)) {
        const pressable = event.key === "Enter" ? "a, button, summary, input, [role]" : "button, summary, input, [role]";
        if (node.matches(pressable) && !(event.key === "Enter" && isToggle(node))) press(event);
      } else if (event.key === "Enter" && node instanceof HTMLInputElement) {
        keepText();
        field = undefined;
        const { seen } = sight(event) || {};
        if (seen) report({ kind: "enter", seen });
      }
    },
    // Masks and rich editors change the text themselves, with no input event.
    keyup(/** @type {KeyboardEvent} */ event) {
      if (event.composedPath()[0] === field) keepText();
      else if (event.key === "Enter") report({ kind: "released" });
    },
  };
  for (const [type, handle] of Object.entries(handlers)) {
    addEventListener(type, (event) => event.isTrusted && handle(event), { capture: true, signal: listening.signal });
  }
  return listening;
})();
