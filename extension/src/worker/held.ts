// Chrome lets a held request go when the debugger detaches. So the worker remembers what the host has yet to judge, and
// fails it itself when the host is gone.

type Session = chrome.debugger.DebuggerSession;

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

/** With no gate to ask, a read goes on and anything else fails. */
export function judgeAlone(session: Session, { requestId, request }: Paused): Promise<boolean> {
  return READS.includes(request.method)
    ? attempt(session, "Fetch.continueRequest", { requestId })
    : attempt(session, "Fetch.failRequest", { requestId, errorReason: "Aborted" });
}

export class Held {
  private readonly requests = new Map<string, [Session, Paused]>();

  add(session: Session, paused: Paused): void {
    this.requests.set(paused.requestId, [session, paused]);
  }

  judged(requestId: string): void {
    this.requests.delete(requestId);
  }

  async judgeAlone(): Promise<void> {
    const waiting = [...this.requests.values()];
    this.requests.clear();
    await Promise.all(waiting.map(([session, paused]) => judgeAlone(session, paused)));
  }
}
