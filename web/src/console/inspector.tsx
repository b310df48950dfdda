import { Content, List, Root, Trigger } from "@radix-ui/react-tabs";
import { useState, type ReactElement } from "react";
import type { Predicted } from "../shared";
import { Panel } from "./panel";
import { ModelInput, Tournament } from "./reading";

interface Props {
  /** The live page's candidates, or what a past step changed. */
  first: [name: string, content: ReactElement];
  prediction: Predicted | null;
}

export function Inspector({ first, prediction }: Props): ReactElement {
  const [tab, setTab] = useState("0");
  const tabs: Props["first"][] = [
    first,
    ["Model input", <ModelInput prediction={prediction} />],
    ["Tournament", <Tournament prediction={prediction} />],
  ];
  return (
    <Root asChild value={tab} onValueChange={setTab}>
      <Panel aria-label="Inspector">
        <List aria-label="What to inspect" className="flex h-10 shrink-0 gap-4 border-b px-3">
          {tabs.map(([name], index) => (
            <Trigger
              key={index}
              value={String(index)}
              className="-mb-px cursor-pointer border-b-2 border-transparent font-medium text-muted-foreground -outline-offset-2 hover:text-foreground aria-selected:border-primary aria-selected:text-foreground"
            >
              {name}
            </Trigger>
          ))}
        </List>
        {tabs.map(([, content], index) => (
          <Content
            key={index}
            value={String(index)}
            tabIndex={-1}
            className="flex min-h-0 flex-1 flex-col outline-none"
          >
            {content}
          </Content>
        ))}
      </Panel>
    </Root>
  );
}
