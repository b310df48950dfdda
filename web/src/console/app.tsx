import { useEffect, useState, type ReactElement } from "react";
import { useConnection } from "./connection";
import { Header } from "./header";
import { Live } from "./live";
import { DamageBoundary, OpenDialog } from "./open-dialog";
import type { Recording } from "./recording";
import { Replay } from "./replay";
import { ShortcutsDialog } from "./shortcuts";
import { useWebMcp } from "./webmcp";

export function App(): ReactElement {
  const connection = useConnection();
  useWebMcp(connection);
  const [dialog, setDialog] = useState<"open" | "help" | null>(null);
  const [opened, setOpened] = useState<{ recording: Recording; at: number } | null>(null);
  const isAsking = connection.state.status.ask !== null;
  useEffect(() => {
    document.title = isAsking ? "Waiting for you · Katai console" : "Katai console";
  }, [isAsking]);
  const open = (recording: Recording): void => {
    setOpened({ recording, at: performance.now() });
    setDialog(null);
  };
  return (
    <div className="flex min-h-dvh flex-col lg:h-dvh lg:min-h-140">
      <Header connection={connection} onOpen={() => setDialog("open")} onHelp={() => setDialog("help")} />
      {opened && (
        <DamageBoundary key={opened.at} onClose={() => setOpened(null)}>
          <Replay recording={opened.recording} onClose={() => setOpened(null)} />
        </DamageBoundary>
      )}
      <Live connection={connection} hidden={opened !== null} onHelp={() => setDialog("help")} />
      {dialog === "open" && <OpenDialog onOpen={open} onClose={() => setDialog(null)} />}
      {dialog === "help" && <ShortcutsDialog onClose={() => setDialog(null)} />}
    </div>
  );
}
