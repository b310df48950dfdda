import { memo, type ReactElement } from "react";
import { percent, type PageElement, type Rect, type Ref } from "../shared";
import type { Odds, Pointing } from "./pointing";

/** They lie over the page, whose colours owe nothing to the console's theme. */
const LIKELY = "#5b54e8";
const HOVERED = "#ea580c";
const LABELLED_FROM = 0.05;

function place({ x, y, w, h }: Rect): Record<"x" | "y" | "width" | "height" | "rx", number> {
  return { x, y, width: w, height: h, rx: 3 };
}

export function TargetBox({ rect }: { rect: Rect }): ReactElement {
  return (
    <rect
      {...place(rect)}
      fill={LIKELY}
      fillOpacity={0.2}
      stroke={LIKELY}
      strokeWidth={2.5}
      vectorEffect="non-scaling-stroke"
    />
  );
}

const Shaded = memo(function Shaded({ elements, odds }: { elements: PageElement[]; odds: Odds }): ReactElement[] {
  const shown = elements.filter(
    ({ id, visible, role }) =>
      visible && ((odds.get(id) ?? 0) >= LABELLED_FROM || (role !== "text" && role !== "heading")),
  );
  // Small boxes come last, so that one inside another can still be pointed at.
  return shown
    .toSorted((a, b) => b.rect.w * b.rect.h - a.rect.w * a.rect.h)
    .map(({ id, rect }) => {
      const heat = Math.sqrt(odds.get(id) ?? 0);
      return (
        <rect
          key={id}
          data-ref={id}
          {...place(rect)}
          fill={LIKELY}
          fillOpacity={0.03 + 0.32 * heat}
          stroke={LIKELY}
          strokeOpacity={0.4 + 0.6 * heat}
          strokeWidth={1 + 1.5 * heat}
          vectorEffect="non-scaling-stroke"
        />
      );
    });
});

function refOf(target: EventTarget): Ref | null {
  const ref = (target as SVGElement).dataset.ref;
  return ref === undefined ? null : Number(ref);
}

interface Props {
  size: [number, number];
  elements: PageElement[];
  odds: Odds;
  pointing: Pointing;
}

/** It shares the picture's coordinates, so it scales with it. The table is the keyboard's way to the same elements. */
export function Boxes({ size: [width, height], elements, odds, pointing }: Props): ReactElement {
  const { hover, setHover, pick } = pointing;
  const lit = elements.filter(
    ({ id, visible }) => visible && (id === hover?.id || (odds.get(id) ?? 0) >= LABELLED_FROM),
  );
  return (
    <div aria-hidden className="absolute inset-0">
      <svg
        viewBox={`0 0 ${width} ${height}`}
        preserveAspectRatio="none"
        className="size-full *:cursor-pointer"
        onPointerOver={({ target }) => {
          const id = refOf(target);
          setHover(id === null ? null : { id, inTable: false });
        }}
        onPointerLeave={() => setHover(null)}
        onClick={({ target }) => refOf(target) !== null && pick({ target: refOf(target) })}
      >
        <Shaded elements={elements} odds={odds} />
        {lit
          .filter(({ id }) => id === hover?.id)
          .map(({ id, rect }) => (
            <rect
              key={id}
              data-lit={id}
              {...place(rect)}
              fill={HOVERED}
              fillOpacity={0.15}
              stroke={HOVERED}
              strokeWidth={2}
              vectorEffect="non-scaling-stroke"
              pointerEvents="none"
            />
          ))}
      </svg>
      {lit.map(({ id, rect }) => {
        const probability = odds.get(id);
        const top =
          rect.y > 48
            ? `calc(${(rect.y / height) * 100}% - 17px)`
            : `calc(${((rect.y + rect.h) / height) * 100}% + 1px)`;
        return (
          <span
            key={id}
            className="pointer-events-none absolute rounded-sm px-1 text-[11px] leading-4 font-semibold whitespace-nowrap text-white"
            style={{
              top,
              left: `${(Math.max(rect.x, 0) / width) * 100}%`,
              background: id === hover?.id ? "#c2410c" : LIKELY,
            }}
          >
            {id === hover?.id && `e${id} `}
            {probability !== undefined && percent(probability)}
          </span>
        );
      })}
    </div>
  );
}
