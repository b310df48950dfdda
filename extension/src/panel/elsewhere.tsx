import { Button } from "katai-web/shared";
import { AppWindow } from "lucide-react";
import { useEffect, useState, type ReactElement } from "react";

async function bringForward(tabId: number): Promise<void> {
  const tab = await chrome.tabs.update(tabId, { active: true });
  if (tab) await chrome.windows.update(tab.windowId, { focused: true });
}

/** The panel stays open beside every tab, so it says when the run is not in the one on show. */
export function Elsewhere({ tabs }: { tabs: number[] }): ReactElement | null {
  const [front, setFront] = useState<number>();
  useEffect(() => {
    const look = (): void => {
      void chrome.tabs.query({ active: true, currentWindow: true }).then(([tab]) => setFront(tab?.id));
    };
    look();
    chrome.tabs.onActivated.addListener(look);
    return () => chrome.tabs.onActivated.removeListener(look);
  }, []);
  const newest = tabs.at(-1);
  if (newest === undefined || front === undefined || tabs.includes(front)) return null;
  return (
    <Button variant="outline" className="w-full" onClick={() => void bringForward(newest)}>
      <AppWindow /> The run is in another tab. Show it
    </Button>
  );
}
