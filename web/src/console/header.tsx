import { FolderOpen, Keyboard, Moon, Sun } from "lucide-react";
import { useLayoutEffect, useState, type ReactElement } from "react";
import { Badge, Button, CheckpointPicker, StatusBadge } from "../shared";
import type { Connection } from "./connection";
import logo from "./logo.svg";

const THEME = "katai.theme";

function ThemeSwitch(): ReactElement {
  const [theme, setTheme] = useState(() => localStorage.getItem(THEME) ?? "dark");
  useLayoutEffect(() => {
    document.documentElement.className = theme;
    localStorage.setItem(THEME, theme);
  }, [theme]);
  const other = theme === "dark" ? "light" : "dark";
  return (
    <Button variant="ghost" size="icon" aria-label={`Use the ${other} theme`} onClick={() => setTheme(other)}>
      {other === "light" ? <Sun /> : <Moon />}
    </Button>
  );
}

export function Header({
  connection,
  onOpen,
  onHelp,
}: {
  connection: Connection;
  onOpen: () => void;
  onHelp: () => void;
}): ReactElement {
  const { link, state, send } = connection;
  return (
    <header className="flex min-h-12 shrink-0 flex-wrap items-center gap-2 px-3.5 py-2">
      <img src={logo} alt="" className="size-6" />
      <h1 className="mr-2 text-[15px] font-semibold tracking-tight">
        Katai <span className="font-normal text-muted-foreground">console</span>
      </h1>
      {link === "open" && <StatusBadge status={state.status} />}
      {link === "lost" && (
        <Badge role="alert" tone="destructive" className="h-auto min-h-6 shrink px-2 text-xs whitespace-normal">
          Disconnected, and trying again. If katai console was restarted, open the new address that it printed.
        </Badge>
      )}
      <div className="ml-auto flex min-w-0 items-center gap-1">
        <Button variant="ghost" size="sm" onClick={onOpen}>
          <FolderOpen /> Open recording
        </Button>
        {link === "open" && <CheckpointPicker model={state.model} send={send} />}
        <ThemeSwitch />
        <Button variant="ghost" size="icon" aria-label="Keyboard shortcuts" onClick={onHelp}>
          <Keyboard />
        </Button>
      </div>
    </header>
  );
}
