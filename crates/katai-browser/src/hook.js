// Runs in the page's own world, for the two things that an isolated world cannot see: the page's timers, and the
// handlers that frameworks keep to themselves. A page that tampers with it can only change how long Katai waits.
(() => {
  const KEY = Symbol.for("katai");
  if (globalThis[KEY]) return;

  /** Timers up to these delays are waited for: after an action, and while a new document starts up. */
  const SOON_MS = 1100;
  const SOON_AT_LOAD_MS = 300;
  /** Longer ones are waited for only while the page looks unfinished. */
  const LATE_MS = 5000;
  /** A chain of quick timers that goes on longer than this is an animation loop. */
  const TRICKLE_MS = 2000;
  const MOVING = /^(transform|translate|scale|opacity|visibility|left|top|right|bottom|margin|grid|.*(height|width))/i;

  const { setTimeout, clearTimeout, requestAnimationFrame, MutationObserver, Promise } = globalThis;
  const now = performance.now.bind(performance);
  const sourceOf = Function.prototype.call.bind(Function.prototype.toString);

  /** @type {Map<string, {due: number, delay: number}>} The timers that are followed, by kind and id. */
  const followed = new Map();
  /** @type {Map<string, {repeats: number, since: number, fired: number, waiting: boolean}>} By delay and code. */
  const chains = new Map();
  let armedAt = 0;
  let hovering = false;
  let inBackground = false;
  let onTick = () => {};

  /** Tells work that the action started from polling, which sets the same timer again each time that it fires. */
  function follows(/** @type {string} */ signature, /** @type {number} */ delay) {
    const event = globalThis.event;
    const byUser = event?.isTrusted && event instanceof UIEvent;
    let chain = chains.get(signature);
    if (!chain || byUser || (!chain.waiting && now() - chain.fired > 1000)) {
      if (chains.size > 500) chains.clear();
      chains.set(signature, (chain = { repeats: 0, since: now(), fired: 0, waiting: true }));
    } else if (!chain.waiting) {
      chain.repeats++;
      chain.waiting = true;
    }
    if (byUser) return hovering || !/over$|enter$|move$|out$|leave$/.test(event.type);
    if (inBackground || chain.since < armedAt) return false;
    return delay < 100 ? now() - chain.since < TRICKLE_MS : chain.repeats < 2;
  }

  function wrap(/** @type {string} */ set, /** @type {string} */ clear, /** @type {string} */ kind) {
    const apply = (native, self, [callback, ...rest]) => {
      if (typeof callback !== "function") return native.call(self, callback, ...rest);
      const delay = kind === "timer" ? Number(rest[0]) || 0 : 16;
      const signature = delay + sourceOf(callback).slice(0, 160);
      const follow = () => {
        if (follows(signature, delay) && delay <= LATE_MS) followed.set(kind + id, { due: now() + delay, delay });
      };
      const id = native.call(self, function (...args) {
        const chain = chains.get(signature);
        if (chain) Object.assign(chain, { fired: now(), waiting: false });
        const outer = inBackground;
        inBackground = !followed.delete(kind + id);
        if (!inBackground) onTick();
        try {
          if (set === "setInterval") follow();
          return callback.apply(this, args);
        } finally {
          inBackground = outer;
        }
      }, ...rest);
      follow();
      return id;
    };
    const cancel = (native, self, args) => {
      if (followed.delete(kind + args[0])) onTick();
      return native.apply(self, args);
    };
    globalThis[set] = new Proxy(globalThis[set], { apply });
    globalThis[clear] = new Proxy(globalThis[clear], { apply: cancel });
  }
  wrap("setTimeout", "clearTimeout", "timer");
  wrap("setInterval", "clearInterval", "timer");
  wrap("requestAnimationFrame", "cancelAnimationFrame", "frame");
  wrap("requestIdleCallback", "cancelIdleCallback", "idle");

  /** Resolves when `start` calls back, or after `limit` milliseconds. */
  const within = (/** @type {number} */ limit, /** @type {(done: () => void) => void} */ start) =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, limit);
      start(() => resolve(clearTimeout(timer)));
    });

  /** Calls back when the document changes or scrolls. Returns a function that stops it. */
  function onChange(/** @type {() => void} */ callback) {
    const observer = new MutationObserver(callback);
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    addEventListener("scroll", callback, true);
    return () => {
      observer.disconnect();
      removeEventListener("scroll", callback, true);
    };
  }

  /** Whether this is a short animation, started by the action, that brings something in or takes it away. */
  function reveals(/** @type {Animation} */ animation) {
    const { effect, playState, startTime } = animation;
    if (playState !== "running" || (startTime ?? Infinity) < armedAt - 50 || !effect?.target || effect.pseudoElement) {
      return false;
    }
    const moves = effect.getKeyframes().some((frame) => Object.keys(frame).some((property) => MOVING.test(property)));
    const matters = effect.target.textContent.trim() || getComputedStyle(effect.target).position === "fixed";
    const isLabel = effect.target.matches("label, legend");
    return effect.getComputedTiming().endTime <= SOON_MS && moves && Boolean(matters) && !isLabel;
  }

  let unsettled = true;
  const additions = new MutationObserver(() => {
    unsettled = true;
    additions.disconnect();
  });

  // A page that comes out of the back-forward cache is lost to Playwright and other debuggers that share the tab. A live
  // media track keeps it out, on any origin and under any policy; going back then loads it, with its fields restored.
  addEventListener("pagehide", () => (globalThis[KEY].track = document.createElement("canvas").captureStream?.(0)));

  const ignore = () => {};
  const DELEGATED = { click: "Click", mousedown: "MouseDown", pointerdown: "PointerDown", dblclick: "DoubleClick",
    mouseenter: "MouseEnter", mouseover: "MouseOver", pointerenter: "PointerEnter" };
  const mark = (/** @type {Element} */ element, /** @type {string} */ type) =>
    element.addEventListener(type, ignore, { passive: true });

  function exposeJQuery() {
    const roots = [document, ...document.querySelectorAll("body, body > *, [id]:is(div, ul, table, tbody, form)")];
    for (const root of roots.slice(0, 500)) {
      for (const [type, handlers] of Object.entries(globalThis.jQuery._data(root, "events") ?? {})) {
        for (const { selector } of type in DELEGATED ? handlers : []) {
          // A bare tag name is there to watch every click, not to make a control.
          if (/[.#[]/.test(selector ?? "")) globalThis.jQuery(root).find(selector).each((_, found) => mark(found, type));
        }
      }
    }
  }

  /** React keeps an element's handlers in one property of it; Svelte and Solid keep one in each. */
  function exposeProperties() {
    const all = document.getElementsByTagName("*");
    const keys = new Set();
    for (let index = all.length - 1; index >= 0; index -= Math.ceil(all.length / 200)) {
      Object.keys(all[index]).forEach((key) => keys.add(key));
    }
    const props = [...keys].find((key) => /^__react(Props|EventHandlers)\$/.test(key));
    if (!props && !["__click", "$$click"].some((key) => keys.has(key))) return;
    for (const element of all) {
      for (const type in DELEGATED) {
        if (element[props]?.["on" + DELEGATED[type]] ?? element["__" + type] ?? element["$$" + type]) mark(element, type);
      }
    }
  }

  Object.defineProperty(globalThis, KEY, {
    value: {
      /** An action is about to begin: whatever is under way now is not its work. */
      arm(/** @type {boolean} */ isHover) {
        armedAt = now();
        hovering = isHover;
        unsettled = true;
        followed.clear();
        for (const [signature, chain] of chains) if (chain.repeats < 2) chains.delete(signature);
      },

      /** Lets one frame be drawn and the queued tasks run, then says what is still under way. */
      async pulse() {
        let mutated = false;
        const stop = onChange(() => (mutated = true));
        // A hidden tab, or a frame that is off screen, may not be drawn at all.
        await within(document.hidden || top !== self ? 100 : 1000, (done) => requestAnimationFrame(done));
        await within(500, (done) => scheduler.postTask(done, { priority: "background" }));
        stop();
        const report = { mutated, animating: document.getAnimations().some(reveals), soon: null, late: null };
        for (const { due, delay } of followed.values()) {
          const key = delay <= (armedAt ? SOON_MS : SOON_AT_LOAD_MS) ? "soon" : "late";
          // One that is long overdue was cancelled by a function that the page took before it was wrapped.
          if (due > now() - 250) report[key] = Math.max(report[key] ?? 0, Math.ceil(due - now()));
        }
        return report;
      },

      /** Resolves when a followed timer fires or is cancelled. */
      tick: (/** @type {number} */ limit) => within(followed.size ? limit : 0, (done) => (onTick = done)),

      async change(/** @type {number} */ limit) {
        let stop;
        await within(limit, (done) => (stop = onChange(done)));
        stop();
      },

      /**
       * Gives each element with a delegated handler a listener that does nothing, which the debugger can see.
       * Returns whether listeners may have changed since the last call: there was an action, or nodes were added.
       */
      expose() {
        const changed = unsettled;
        unsettled = false;
        additions.observe(document, { subtree: true, childList: true });
        exposeProperties();
        if (globalThis.jQuery?._data) exposeJQuery();
        return changed;
      },
    },
  });
})();
