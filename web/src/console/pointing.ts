import type { Action, Predicted, Ref } from "../shared";

/** The element under the pointer, and where the pointer is. The table follows a hover that is not its own. */
export interface Hover {
  id: Ref;
  inTable: boolean;
}

/** How each view of the page's elements points at one, and picks a step in place of the model's. */
export interface Pointing {
  hover: Hover | null;
  setHover: (hover: Hover | null) => void;
  pick: (action: Partial<Action>) => void;
}

export type Odds = ReadonlyMap<Ref, number>;

/** Each element's probability, summed over what the model might do to it. */
export function oddsOf(prediction: Predicted | null): Odds {
  const odds = new Map<Ref, number>();
  for (const { ref, probability } of prediction?.choices ?? []) {
    if (ref !== null) odds.set(ref, Math.min(1, (odds.get(ref) ?? 0) + probability));
  }
  return odds;
}
