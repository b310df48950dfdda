// Chrome cannot pause a new tab until the debugger is attached, so a form posted into one would get past the gate.
// While a run lasts, one rule blocks a POST from the run's sites in any tab that is not yet known.

const RULE = 1;

export class Fence {
  private readonly hosts = new Set<string>();
  private readonly exempt = new Set<number>([chrome.tabs.TAB_ID_NONE]);
  private standing = false;

  async raise(tabId: number): Promise<void> {
    this.standing = true;
    const [tabs, frames] = await Promise.all([chrome.tabs.query({}), chrome.webNavigation.getAllFrames({ tabId })]);
    for (const tab of tabs) this.exempt.add(tab.id ?? chrome.tabs.TAB_ID_NONE);
    for (const frame of frames ?? []) this.note(frame.url);
    await this.update();
  }

  /** Also removes the rule of a worker that was shut down. */
  async lower(): Promise<void> {
    this.standing = false;
    await chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds: [RULE] });
  }

  async cover(url: string): Promise<void> {
    if (this.note(url)) await this.update();
  }

  async letThrough(tabId: number): Promise<void> {
    if (this.exempt.size < this.exempt.add(tabId).size) await this.update();
  }

  /** Returns whether the address's host is new. */
  private note(url: string): boolean {
    const host = /^(https?|file):/.test(url) ? new URL(url).hostname : undefined;
    return host !== undefined && this.hosts.size < this.hosts.add(host).size;
  }

  private async update(): Promise<void> {
    if (!this.standing) return;
    // A page from a file has no host, and then the rule cannot name the sites.
    const named = this.hosts.size > 0 && !this.hosts.has("");
    const condition: chrome.declarativeNetRequest.RuleCondition = {
      resourceTypes: ["main_frame"],
      requestMethods: ["post"],
      excludedTabIds: [...this.exempt],
      ...(named && { initiatorDomains: [...this.hosts] }),
    };
    await chrome.declarativeNetRequest.updateSessionRules({
      removeRuleIds: [RULE],
      addRules: [{ id: RULE, action: { type: "block" }, condition }],
    });
  }
}
