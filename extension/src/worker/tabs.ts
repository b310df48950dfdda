// The run's tabs, through chrome.debugger: the one that it began in, and those that they open. No other is touched.

import type { Call, Signal } from "../generated/wire";
import type { Loss } from "../view";
import { Fence } from "./fence";
import { attempt, Held, judgeAlone, type Paused } from "./held";

const PROTOCOL = "1.3";
/** How long writes are still failed after a run is cut off, since the page may be reacting to its last click. */
const AFTERMATH_MS = 1500;
const REMINDER_MS = 250;
/** They carry cookies, and the host has no use for them. */
const UNWANTED = /ExtraInfo$/;

interface Tab {
  /** Its DevTools target, once the host has been told of it. */
  target?: string;
  /** The host has set the gate up in it. */
  guarded: boolean;
  /** None of its pages has met the gate yet, so a blocked one is the fence's doing and not an ad blocker's. */
  fresh: boolean;
  /** The fence blocked its page, which has yet to be asked for again. */
  fenced: boolean;
}

export class Tabs {
  private readonly owned = new Map<number, Tab>();
  private readonly held = new Held();
  /** It stands for as long as a run has its hold. */
  private fence: Fence | null = null;
  /** The run is ending in the middle of a step. */
  cutOff = false;
  /** The end of the last run's hold on its tabs. */
  private released: Promise<void> = this.recover();

  constructor(
    private readonly signal: (signal: Signal) => void,
    private readonly onLoss: (loss: Loss) => void,
  ) {
    chrome.debugger.onEvent.addListener((source, method, params) => this.heard(source, method, params));
    chrome.debugger.onDetach.addListener(({ tabId }, reason) => void this.lost(tabId, reason));
  }

  get ids(): number[] {
    return [...this.owned.keys()];
  }

  /** Commands leave in the order of the calls, so nothing is awaited ahead of one. */
  async call(call: Call): Promise<unknown> {
    if (call.call === "attach") return this.begin(call.tab);
    if (call.call === "release") return this.release();
    const tabId = call.tab;
    if (!this.owned.has(tabId)) throw new Error("the tab is not one of the run's");
    switch (call.call) {
      case "send": {
        const params = call.params as Record<string, unknown>;
        if (call.method.startsWith("Fetch.")) this.held.judged(String(params.requestId));
        return chrome.debugger.sendCommand({ tabId, sessionId: call.session ?? undefined }, call.method, params);
      }
      case "admit":
        return this.admit(tabId);
      case "activate":
        return void (await chrome.tabs.update(tabId, { active: true }));
      case "close":
        return chrome.tabs.remove(tabId);
    }
  }

  /** Lets go of every tab, with nothing held that Chrome would then send. */
  release(): Promise<void> {
    if (!this.fence) return this.released;
    const { ids, fence, cutOff } = this;
    this.owned.clear();
    this.fence = null;
    this.watch("removeListener");
    const detach = (): Promise<void> => this.detach(ids, cutOff, fence);
    return (this.released = this.released.then(() => this.held.judgeAlone()).then(detach));
  }

  private async detach(tabs: number[], cutOff: boolean, fence: Fence): Promise<void> {
    if (cutOff) {
      for (const tabId of tabs) void attempt({ tabId }, "Page.handleJavaScriptDialog", { accept: false });
      await new Promise((done) => setTimeout(done, AFTERMATH_MS));
    }
    await Promise.allSettled([...tabs.map((tabId) => chrome.debugger.detach({ tabId })), fence.lower()]);
  }

  /** Chrome keeps the debugger attached when it shuts a worker down, and what that worker held is not known. */
  private async recover(): Promise<void> {
    const attached = (await chrome.debugger.getTargets()).flatMap((it) => (it.attached && it.tabId ? [it.tabId] : []));
    // The command is refused for a tab that another debugger has.
    const stopped = await Promise.all(attached.map((tabId) => attempt({ tabId }, "Page.stopLoading")));
    const own = attached.filter((_, index) => stopped[index]);
    await this.detach(own, own.length > 0, new Fence());
  }

  private async begin(tabId: number): Promise<string> {
    const fence = (this.fence = new Fence());
    await this.released;
    if (this.fence !== fence) throw new Error("the run is over");
    this.cutOff = false;
    this.watch("addListener");
    const [target] = await Promise.all([this.attach(tabId, true), fence.raise(tabId)]);
    return target;
  }

  /** Returns the tab's DevTools target. */
  private async attach(tabId: number, guarded: boolean): Promise<string> {
    this.owned.set(tabId, { guarded, fresh: !guarded, fenced: false });
    try {
      await chrome.debugger.attach({ tabId }, PROTOCOL);
    } catch (error) {
      this.owned.delete(tabId);
      throw error;
    }
    const answer = await chrome.debugger.sendCommand({ tabId }, "Target.getTargetInfo");
    return (answer as { targetInfo: { targetId: string } }).targetInfo.targetId;
  }

  private async admit(tabId: number): Promise<void> {
    await this.fence?.letThrough(tabId);
    const tab = this.owned.get(tabId);
    if (!tab) return;
    tab.guarded = true;
    if (!tab.fenced) return;
    // The same form is posted again, and this time it meets the gate.
    await attempt({ tabId }, "Page.reload");
    tab.fenced = false;
  }

  /** The host must not take the error page for the step's result, so to it the tab is still loading. */
  private reportFenced(tabId: number, { fenced, target: frameId }: Tab): void {
    if (!fenced || frameId === undefined) return;
    this.signal({ type: "event", tab: tabId, session: null, method: "Page.frameStartedLoading", params: { frameId } });
  }

  private heard(source: chrome.debugger.DebuggerSession, method: string, params: unknown): void {
    const { tabId = chrome.tabs.TAB_ID_NONE, sessionId } = source;
    const tab = this.owned.get(tabId);
    const paused = method === "Fetch.requestPaused" ? (params as Paused) : undefined;
    if (!tab) {
      if (paused) void judgeAlone(source, paused);
      return;
    }
    if (UNWANTED.test(method) || (tab.fenced && method.startsWith("Page.frame"))) return;
    if (paused) this.held.add(source, paused);
    if (paused?.resourceType === "Document") tab.fresh = false;
    this.signal({ type: "event", tab: tabId, session: sessionId ?? null, method, params });
  }

  private async lost(tabId: number | undefined, reason: string): Promise<void> {
    if (tabId === undefined || !this.owned.has(tabId)) return;
    this.owned.delete(tabId);
    this.signal({ type: "lost", tab: tabId });
    const wasLast = this.owned.size === 0;
    if (reason === "canceled_by_user") return this.onLoss("dismissed");
    // Chrome gives the same reason for a closed tab as for one that has gone where no extension may follow.
    if (await chrome.tabs.get(tabId).then(Boolean, () => false)) this.onLoss("off_limits");
    else if (wasLast) this.onLoss("closed");
  }

  /** These listen only during a run, or every navigation in the browser would wake the worker. */
  private watch(change: "addListener" | "removeListener"): void {
    chrome.webNavigation.onCreatedNavigationTarget[change](this.opened);
    chrome.webNavigation.onBeforeNavigate[change](this.navigating);
    chrome.webNavigation.onCommitted[change](this.navigating);
    chrome.webNavigation.onErrorOccurred[change](this.failed);
  }

  private readonly opened = ({ sourceTabId, tabId }: { sourceTabId: number; tabId: number }): void => {
    if (!this.owned.has(sourceTabId)) return void this.fence?.letThrough(tabId);
    // The host waits only briefly for a window that was announced, and attaching can take longer on a busy machine.
    const announce = (): void => {
      this.signal({ type: "event", tab: sourceTabId, session: null, method: "Page.windowOpen", params: {} });
    };
    announce();
    const reminder = setInterval(announce, REMINDER_MS);
    this.attach(tabId, false)
      .finally(() => clearInterval(reminder))
      .then(
        (target) => {
          const tab = this.owned.get(tabId);
          if (!tab) return;
          tab.target = target;
          this.signal({ type: "opened", tab: tabId, target, opener: sourceTabId });
          this.reportFenced(tabId, tab);
        },
        // It has closed already, or shows a page that no extension may touch.
        () => this.fence?.letThrough(tabId),
      );
  };

  private readonly navigating = ({ tabId, url }: { tabId: number; url: string }): void => {
    void (this.owned.has(tabId) ? this.fence?.cover(url) : this.fence?.letThrough(tabId));
  };

  private readonly failed = ({ tabId, frameId, error }: { tabId: number; frameId: number; error: string }): void => {
    const tab = this.owned.get(tabId);
    if (!tab?.fresh || frameId !== 0 || error !== "net::ERR_BLOCKED_BY_CLIENT") return;
    tab.fresh = false;
    tab.fenced = true;
    this.reportFenced(tabId, tab);
    if (tab.guarded) void this.admit(tabId);
  };
}
