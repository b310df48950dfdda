// Each workflow as a WebMCP tool, for an agent in the browser that shows the console. Approvals still go to the card.

import { useEffect } from "react";
import { isBusy, type Offer, type RunStatus, type Update } from "../shared";
import type { Connection } from "./connection";

interface Tool {
  name: string;
  description: string;
  inputSchema: object;
  annotations: { readOnlyHint: boolean; untrustedContentHint: boolean };
  execute: (input: Record<string, unknown>) => Promise<string>;
}

declare global {
  interface Document {
    modelContext?: { registerTool: (tool: Tool, options: { signal: AbortSignal }) => unknown };
  }
}

function failure(reason: string): object {
  return { ok: false, status: "error", reason };
}

/** Resolves with the result of the run that this call began. */
function call({ send, listeners }: Connection, name: string, input: Record<string, unknown>): Promise<string> {
  const id = String(Math.random());
  let hasBegun = false;
  const resultIn = (status: RunStatus): object | undefined => {
    const { workflow, report, error } = status;
    if (workflow?.call !== id) return hasBegun ? failure("the run was reset, and may have sent something") : undefined;
    hasBegun = true;
    if (isBusy(status)) return undefined;
    return { ...(report ?? failure(error ?? "the run was stopped")), sent: workflow.sent, read: workflow.read };
  };
  return new Promise((resolve) => {
    const listen = (update: Update | "lost"): void => {
      let result: object | undefined;
      if (update === "lost") result = failure("the console was disconnected, and the run may have sent something");
      else if (update.update === "rejected" && !hasBegun) result = failure(update.message);
      else if (update.update === "status") result = resultIn(update.status);
      if (result === undefined) return;
      listeners.delete(listen);
      resolve(JSON.stringify(result));
    };
    listeners.add(listen);
    send({ command: "run_workflow", name, arguments: input, call: id });
  });
}

export function useWebMcp(connection: Connection): void {
  const { link, state } = connection;
  useEffect(() => {
    if (link !== "open") return;
    const offered = new AbortController();
    const tool = ({ name, description, schema, sends }: Offer): Tool => ({
      name,
      description,
      inputSchema: schema,
      annotations: { readOnlyHint: !sends, untrustedContentHint: true },
      execute: (input) => call(connection, name, input),
    });
    for (const offer of state.workflows) document.modelContext?.registerTool(tool(offer), { signal: offered.signal });
    return () => offered.abort();
  }, [link, state.workflows]);
}
