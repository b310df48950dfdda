// Chrome lets a held request go when the debugger detaches. So the worker remembers what the host has yet to judge, and
// fails it itself when the host is gone or silent.

type Session = chrome.debugger.DebuggerSession;

/** The host answers within milliseconds. Past this, a dismissed banner is likelier than its answer. */
const PATIENCE_MS = 5000;
const READS = ["GET", "HEAD", "OPTIONS"];

export interface Paused {
  requestId: string;
  resourceType: string;
  request: { method: string };
}

/** For a command whose tab or request may have gone already. */
export async function attempt(session: Session, method: string, params?: Record<string, unknown>): Promise<boolean> {
  return chrome.debugger.sendCommand(session, method, params).then(
    () => true,
    () => false,
  );
}

function fail(session: Session, requestId: string): Promise<boolean> {
  return attempt(session, "Fetch.failRequest", { requestId, errorReason: "Aborted" });
}

/** With no gate to ask, a read goes on and anything else fails. */
export function judgeAlone(session: Session, { requestId, request }: Paused): Promise<boolean> {
  return READS.includes(request.method)
    ? attempt(session, "Fetch.continueRequest", { requestId })
    : fail(session, requestId);
}

export class Held {
  private readonly requests = new Map<string, { session: Session; paused: Paused; timer: number }>();

  add(session: Session, paused: Paused): void {
    const timer = setTimeout(() => {
      this.requests.delete(paused.requestId);
      void fail(session, paused.requestId);
    }, PATIENCE_MS);
    this.requests.set(paused.requestId, { session, paused, timer });
  }

  judged(requestId: string): void {
    clearTimeout(this.requests.get(requestId)?.timer);
    this.requests.delete(requestId);
  }

  async judgeAlone(): Promise<void> {
    const waiting = [...this.requests.values()];
    for (const { paused } of waiting) this.judged(paused.requestId);
    await Promise.all(waiting.map(({ session, paused }) => judgeAlone(session, paused)));
  }
}
