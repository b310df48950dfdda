import { ArrowRight, Play } from "lucide-react";
import type { ReactElement } from "react";
import { Button, type Pace, type Send } from "../shared";
import logo from "./logo.svg";
import { Scroller } from "./panel";

const EXAMPLE = "Search for 'linen apron', open it and add it to the basket";

export function Welcome({ exampleUrl, send }: { exampleUrl: string; send: Send }): ReactElement {
  const start = (pace: Pace): void => send({ command: "start", goal: EXAMPLE, url: exampleUrl, pace });
  return (
    <Scroller
      aria-label="Welcome"
      className="grid place-items-center bg-radial from-primary/8 to-transparent to-70% p-6"
    >
      <div className="max-w-md text-center">
        <img src={logo} alt="" className="mx-auto size-11" />
        <h2 className="mt-4 text-xl font-semibold tracking-tight">See why Katai chooses each step</h2>
        <p className="mt-1.5 text-sm text-balance text-muted-foreground">
          Give a goal and an address, or try one on the small shop that comes with Katai.
        </p>
        <div className="mt-5 rounded-xl border border-input bg-card p-4">
          <p className="text-sm">{EXAMPLE}</p>
          <div className="mt-3 flex flex-wrap justify-center gap-2">
            <Button onClick={() => start("run")}>
              <Play /> Run the example
            </Button>
            <Button variant="outline" onClick={() => start("predict")}>
              Go step by step <ArrowRight />
            </Button>
          </div>
        </div>
      </div>
    </Scroller>
  );
}
