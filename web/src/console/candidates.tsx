import { useVirtualizer } from "@tanstack/react-virtual";
import { EyeOff, SearchX } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useRef, useState, type ReactElement } from "react";
import { cn, counted, Input, OPERATIONS, percent, Progress, Select, type PageElement } from "../shared";
import { Empty } from "./panel";
import type { Odds, Pointing } from "./pointing";

const ROW_HEIGHT = 28;
const COLUMNS =
  "grid h-7 grid-cols-[2.75rem_minmax(5rem,1fr)_4.5rem_minmax(3rem,0.45fr)_minmax(5.5rem,0.4fr)_8rem] items-center gap-2 px-3";

interface Filter {
  words: string;
  operation: string;
  role: string;
}

function matching(elements: PageElement[], { words, operation, role }: Filter): PageElement[] {
  const wanted = words.toLowerCase().split(" ").filter(Boolean);
  return elements.filter((element) => {
    const text = `e${element.id} ${element.name} ${element.value}`.toLowerCase();
    return (
      (role === "" || element.role === role) &&
      (operation === "" || element.operations.some((offered) => offered === operation)) &&
      wanted.every((word) => text.includes(word))
    );
  });
}

interface FacetProps {
  name: string;
  /** Those that the page has, in any order and number. */
  values: string[];
  labels?: Record<string, string>;
  chosen: string;
  choose: (value: string) => void;
}

/** A filter keeps its choice on offer after the page has changed under it. */
function Facet({ name, values, labels, chosen, choose }: FacetProps): ReactElement {
  const offered = useMemo(() => [...new Set([...values, chosen])].filter(Boolean).sort(), [values, chosen]);
  return (
    <Select aria-label={name} className="h-7 shrink-0" value={chosen} onChange={({ target }) => choose(target.value)}>
      <option value="">Any {name.toLowerCase()}</option>
      {offered.map((value) => (
        <option key={value} value={value}>
          {labels?.[value] ?? value}
        </option>
      ))}
    </Select>
  );
}

export function Candidates({
  elements,
  odds,
  pointing,
}: {
  elements: PageElement[];
  odds: Odds;
  pointing: Pointing;
}): ReactElement {
  const [filter, setFilter] = useState<Filter>({ words: "", operation: "", role: "" });
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useMemo(
    () => matching(elements, filter).sort((a, b) => (odds.get(b.id) ?? -1) - (odds.get(a.id) ?? -1)),
    [elements, filter, odds],
  );
  const roles = useMemo(() => elements.map(({ role }) => role), [elements]);
  const operations = useMemo(() => elements.flatMap(({ operations }) => operations), [elements]);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    scrollMargin: ROW_HEIGHT,
    scrollPaddingStart: ROW_HEIGHT,
  });
  const { hover } = pointing;
  const follow = useEffectEvent(() => {
    const index = hover && !hover.inTable ? rows.findIndex(({ id }) => id === hover.id) : -1;
    if (index >= 0) list.scrollToIndex(index);
  });
  useEffect(() => follow(), [hover]);
  useEffect(() => list.scrollToOffset(0), [list, odds, filter]);
  const change = (part: Partial<Filter>): void => setFilter({ ...filter, ...part });

  return (
    <>
      <div className="flex shrink-0 items-center gap-1.5 px-3 py-2">
        <Input
          type="search"
          aria-label="Search the candidates"
          placeholder="Search"
          className="h-7 max-w-72"
          value={filter.words}
          onChange={({ target }) => change({ words: target.value })}
        />
        <Facet
          name="Operation"
          values={operations}
          labels={OPERATIONS}
          chosen={filter.operation}
          choose={(operation) => change({ operation })}
        />
        <Facet name="Role" values={roles} chosen={filter.role} choose={(role) => change({ role })} />
        <p className="ml-auto pl-2 text-xs whitespace-nowrap text-muted-foreground tabular-nums">
          {rows.length < elements.length && `${rows.length.toLocaleString("en")} of `}
          {counted(elements.length, "element")}
        </p>
      </div>
      <div
        ref={scroller}
        role="table"
        aria-label="Candidates"
        aria-rowcount={rows.length + 1}
        className={cn("relative min-h-0 overflow-auto text-xs", rows.length > 0 && "flex-1")}
        onPointerLeave={() => pointing.setHover(null)}
      >
        <div
          role="row"
          aria-rowindex={1}
          className={cn(COLUMNS, "sticky top-0 z-10 border-y bg-card text-muted-foreground")}
        >
          {["Ref", "Name", "Role", "Operations", "Probability", "Place"].map((name) => (
            <span key={name} role="columnheader" className="truncate last:text-right">
              {name}
            </span>
          ))}
        </div>
        <div role="rowgroup" className="relative" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index }) => {
            const element = rows[index];
            return (
              element && (
                <Row
                  key={element.id}
                  index={index}
                  element={element}
                  probability={odds.get(element.id)}
                  pointing={pointing}
                />
              )
            );
          })}
        </div>
      </div>
      {rows.length === 0 && (
        <Empty icon={SearchX}>
          {elements.length > 0 ? "No element matches. Clear the search or the filters." : "This page has no controls."}
        </Empty>
      )}
    </>
  );
}

interface RowProps {
  index: number;
  element: PageElement;
  probability: number | undefined;
  pointing: Pointing;
}

function Row({ index, element, probability, pointing: { hover, setHover, pick } }: RowProps): ReactElement {
  const { id, name, value, role, operations, rect, visible } = element;
  const isLit = hover?.id === id;
  const point = (): void => void (isLit || setHover({ id, inTable: true }));
  return (
    <div
      role="row"
      aria-rowindex={index + 2}
      data-ref={id}
      data-lit={isLit || undefined}
      className={cn(
        COLUMNS,
        "absolute inset-x-0 cursor-pointer text-muted-foreground data-lit:bg-muted data-lit:shadow-[inset_2px_0_#ea580c]",
      )}
      style={{ top: index * ROW_HEIGHT }}
      onPointerMove={point}
      onFocus={point}
      onClick={() => pick({ target: id })}
    >
      <span role="cell" className="tabular-nums">
        e{id}
      </span>
      <span role="cell" className="min-w-0">
        <button className="block w-full cursor-pointer truncate text-left leading-7 -outline-offset-2" title={name}>
          <bdi className={cn(name && "text-[13px] text-foreground")}>{name || "(no name)"}</bdi>{" "}
          {value && <bdi className="ml-1">{value}</bdi>}
        </button>
      </span>
      <span role="cell">{role}</span>
      <span role="cell" className="truncate">
        {operations.map((operation) => OPERATIONS[operation]).join(", ")}
      </span>
      <span role="cell" className="flex items-center gap-2 tabular-nums">
        {probability === undefined ? (
          "—"
        ) : (
          <>
            <span className="w-9 shrink-0 text-foreground">{percent(probability)}</span>
            <Progress value={probability} className="flex-1" />
          </>
        )}
      </span>
      <span role="cell" className="flex items-center justify-end gap-1 whitespace-nowrap tabular-nums">
        {!visible && <EyeOff role="img" aria-label="Out of sight" className="size-3" />}
        {Math.round(rect.x)}, {Math.round(rect.y)} · {Math.round(rect.w)}×{Math.round(rect.h)}
      </span>
    </div>
  );
}
