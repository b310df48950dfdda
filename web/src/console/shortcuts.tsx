import { useEffect, useEffectEvent, type ReactElement } from "react";
import { Dialog, type Command, type Moves, type Send } from "../shared";

const SHORTCUTS: { key: string; label: string; about: string; command?: (moves: Moves) => Command | null }[] = [
  { key: " ", label: "Space", about: "Take one step", command: (moves) => moves.step },
  { key: "r", label: "R", about: "Run, or pause", command: (moves) => moves.pause ?? moves.run },
  { key: "p", label: "P", about: "Predict only", command: (moves) => moves.predict },
  { key: "a", label: "A", about: "Act on the prediction", command: (moves) => moves.act },
  { key: "escape", label: "Esc", about: "Stop", command: (moves) => moves.stop },
  { key: "?", label: "?", about: "Show these shortcuts" },
];

export function useShortcuts(moves: Moves | null, send: Send, showHelp: () => void): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target as Element;
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || event.isComposing) return;
    if (document.querySelector("dialog[open]")) return;
    if (target.matches(key === "escape" ? "[type=search]" : ":read-write, select")) return;
    if (key === " " && target.matches("button, summary")) return;
    const shortcut = SHORTCUTS.find((shortcut) => shortcut.key === key);
    if (!shortcut) return;
    event.preventDefault();
    if (event.repeat) return;
    const command = moves && shortcut.command?.(moves);
    if (command) send(command);
    else if (!shortcut.command) showHelp();
  });
  useEffect(() => {
    // A button that the mouse pressed would keep the focus, and the next Space would press it again.
    const release = ({ detail, target }: MouseEvent): void => {
      if (detail > 0) (target as Element).closest("button")?.blur();
    };
    const listening = new AbortController();
    addEventListener("keydown", (event) => onKey(event), { signal: listening.signal });
    addEventListener("click", release, { capture: true, signal: listening.signal });
    return () => listening.abort();
  }, []);
}

export function Kbd({ children }: { children: string }): ReactElement {
  return <kbd className="rounded border border-input bg-muted px-1.5 py-px font-sans text-[11px]">{children}</kbd>;
}

export function ShortcutsDialog({ onClose }: { onClose: () => void }): ReactElement {
  return (
    <Dialog title="Keyboard shortcuts" className="w-80" onClose={onClose}>
      <dl className="grid grid-cols-[4rem_1fr] gap-y-2">
        {SHORTCUTS.map(({ key, label, about }) => (
          <div key={key} className="contents">
            <dt>
              <Kbd>{label}</Kbd>
            </dt>
            <dd>{about}</dd>
          </div>
        ))}
      </dl>
      <p className="mt-3 text-xs text-muted-foreground">No shortcut approves anything.</p>
    </Dialog>
  );
}
