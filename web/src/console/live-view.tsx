import { Globe, Hand, ScanSearch } from "lucide-react";
import { useState, type ReactElement, type ReactNode, type WheelEvent } from "react";
import { Badge, Button, cn, isBusy, isYours } from "../shared";
import { Boxes } from "./boxes";
import type { Connection } from "./connection";
import { Hands, PageQuestion, pointOf } from "./hands";
import { Panel, PanelBar } from "./panel";
import type { Odds, Pointing } from "./pointing";

const PIXELS_A_LINE = 40;

interface Props {
  connection: Connection;
  odds: Odds;
  pointing: Pointing;
  hidden: boolean;
  /** What to show while there is no page. */
  children: ReactNode;
}

/** It stays mounted while hidden, since a page at rest sends its picture only once. */
export function LiveView({ connection, odds, pointing, hidden, children }: Props): ReactElement {
  const { state, view, canvas, send, give } = connection;
  const { page, status } = state;
  const [boxed, setBoxed] = useState(true);
  const yours = isYours(status);
  const size = page && view.size;
  const onWheel = (event: WheelEvent): void => {
    const unit = event.deltaMode === 0 ? 1 : PIXELS_A_LINE;
    if (size) give({ kind: "wheel", ...pointOf(event, size), dx: event.deltaX * unit, dy: event.deltaY * unit });
  };
  return (
    <Panel aria-label="Live view" className={cn(hidden && "hidden", yours && "border-primary")}>
      {page && (
        <PanelBar className="pr-1.5">
          <Globe className="text-muted-foreground" />
          <p className="min-w-0 flex-1 truncate text-muted-foreground" title={page.url}>
            {yours ? (
              "Click the page to use it. Esc gives the keyboard back."
            ) : (
              <>
                <bdi className="mr-2 font-medium text-foreground">{page.title}</bdi>
                {page.url}
              </>
            )}
          </p>
          {yours ? (
            <Badge tone="primary" className="mr-1.5">
              <Hand /> You have control
            </Badge>
          ) : (
            <>
              <Button variant="ghost" size="sm" aria-pressed={boxed} onClick={() => setBoxed(!boxed)}>
                <ScanSearch /> Boxes
              </Button>
              <Button
                variant="ghost"
                size="sm"
                disabled={isBusy(status)}
                onClick={() => send({ command: "take_over" })}
              >
                <Hand /> Take over
              </Button>
            </>
          )}
        </PanelBar>
      )}
      {!size && children}
      <div className={cn("@container-[size] grid min-h-0 flex-1 place-items-center bg-background", !size && "hidden")}>
        <div
          className="relative overflow-hidden"
          style={
            size ? { aspectRatio: size[0] / size[1], width: `min(100cqw, ${(100 * size[0]) / size[1]}cqh)` } : undefined
          }
          onWheel={onWheel}
        >
          <canvas
            ref={canvas}
            role="img"
            aria-label="The page as Chrome shows it"
            className="absolute inset-0 size-full"
          />
          {size && yours && <Hands size={size} give={give} />}
          {size && !yours && boxed && <Boxes size={size} elements={page.elements} odds={odds} pointing={pointing} />}
          {view.dialog && <PageQuestion dialog={view.dialog} give={give} />}
        </div>
      </div>
    </Panel>
  );
}
