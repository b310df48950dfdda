import { useEffect, useState } from "react";
import type { RunStatus } from "./generated/protocol";

const STORE = "katai.recent-goals";
const KEPT = 8;

export interface Goal {
  goal: string;
  url: string;
}

export interface Draft extends Goal {
  recent: Goal[];
  edit: (change: Partial<Goal>) => void;
  forget: () => void;
}

function stored(): Goal[] {
  return JSON.parse(localStorage.getItem(STORE) ?? "[]") as Goal[];
}

/** The goal that is being written. It follows whichever goal was started last, from here or elsewhere. */
export function useDraft({ goal, url }: RunStatus): Draft {
  const [draft, setDraft] = useState<Goal>({ goal: "", url: "" });
  const [recent, setRecent] = useState(stored);
  useEffect(() => {
    // A goal with a masked password could not be run again.
    if (goal === null || goal.includes("••••")) return;
    const started = { goal, url: url ?? "" };
    const kept = [started, ...stored().filter((other) => other.goal !== goal)].slice(0, KEPT);
    localStorage.setItem(STORE, JSON.stringify(kept));
    setDraft(started);
    setRecent(kept);
  }, [goal, url]);
  return {
    ...draft,
    recent,
    edit: (change) => setDraft((now) => ({ ...now, ...change })),
    forget: () => {
      localStorage.removeItem(STORE);
      setRecent([]);
    },
  };
}
