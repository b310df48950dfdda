// A redesign, applied to a live page: every id and class is renamed, lists and forms are reordered, and the words of
// the controls are changed. Field names and addresses stay, as the server needs them.
globalThis.perturb = (/** @type {{seed: number, words: Record<string, string[]>, lists: string}} */ plan) => {
  const hash = (text) => [...`${plan.seed}${text}`].reduce((sum, sign) => Math.imul(sum ^ sign.charCodeAt(0), 16777619) >>> 0, 7);
  const renamed = (name) => (name.startsWith("zz") ? name : `zz${hash(name).toString(36)}`);
  const inSelector = (selector) =>
    selector.replace(/\[[^\]]*\]|([.#])([A-Za-z_][\w-]*)/g, (whole, sign, name) => (sign ? sign + renamed(name) : whole));
  const ID_LISTS = ["id", "class", "for", "aria-labelledby", "aria-describedby", "aria-controls", "aria-owns"];
  const WORDED = ["placeholder", "title", "aria-label"];

  /** A phrase that ends in … stands for itself wherever it is. Any other must be the whole text. */
  function reworded(text) {
    for (const [phrase, others] of Object.entries(plan.words)) {
      const old = phrase.replace(/…$/, "");
      if (old === phrase ? text.trim().replace(/:$/, "") === old : text.includes(old)) {
        return text.replace(old, others[hash(old) % others.length]);
      }
    }
    return text;
  }

  const done = new WeakSet();
  const isNew = (thing) => !done.has(thing) && done.add(thing);
  const set = (element, name, change) => {
    const value = element.getAttribute(name);
    if (value && change(value) !== value) element.setAttribute(name, change(value));
  };

  function restyle(rules) {
    for (const rule of rules) {
      if (rule.selectorText) rule.selectorText = inSelector(rule.selectorText);
      restyle(rule.cssRules ?? rule.styleSheet?.cssRules ?? []);
    }
  }

  function apply() {
    [...document.styleSheets].filter(isNew).forEach((sheet) => restyle(sheet.cssRules));
    for (const element of document.querySelectorAll("*")) {
      ID_LISTS.forEach((name) => set(element, name, (value) => value.split(/\s+/).filter(Boolean).map(renamed).join(" ")));
      WORDED.forEach((name) => set(element, name, reworded));
      if (element.matches("input[type=submit]")) set(element, "value", reworded);
      for (const node of element.matches("script, style, textarea") ? [] : element.childNodes) {
        if (node instanceof Text && isNew(node) && reworded(node.data) !== node.data) node.data = reworded(node.data);
      }
    }
    for (const list of [...document.querySelectorAll(inSelector(plan.lists))].filter(isNew)) {
      const chosen = list.value;
      const places = [...list.children].map((child, index) => ({ child, place: hash(`${index * 7919}th`) }));
      list.append(...places.sort((a, b) => a.place - b.place).map(({ child }) => child));
      if (list instanceof HTMLSelectElement) list.value = chosen;
    }
    observer.takeRecords();
    localStorage.perturbed = plan.seed;
  }

  // The app's own scripts would have been updated with the page.
  const find = document.getElementById.bind(document);
  document.getElementById = (id) => find(id) ?? find(renamed(String(id)));
  for (const kind of [Document.prototype, Element.prototype]) {
    const { getElementsByClassName: byClass } = kind;
    kind.getElementsByClassName = function (names) {
      const found = byClass.call(this, names);
      return found.length ? found : byClass.call(this, names.split(" ").map(renamed).join(" "));
    };
    for (const method of ["querySelector", "querySelectorAll", "matches", "closest"].filter((name) => name in kind)) {
      const original = kind[method];
      kind[method] = function (selector) {
        return original.call(this, /[.#]/.test(selector) ? `${selector}, ${inSelector(selector)}` : selector);
      };
    }
  }
  const observer = new MutationObserver(apply);
  addEventListener("load", () => {
    apply();
    observer.observe(document, { subtree: true, childList: true, attributeFilter: ["class", "id"] });
  });
};
