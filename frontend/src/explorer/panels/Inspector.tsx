import { useEffect, useRef } from "preact/hooks";
import { Button, CloseButton, Segmented, Select } from "../../shared/controls";
import { counted, formatNumber } from "../../shared/format";
import { Problem, Spinner } from "../../shared/notices";
import { useResource } from "../../shared/resource";
import { setParams } from "../../shared/url";
import { address, DIRECTIONS, QUANTITIES, selectState } from "../address";
import { MOST_LINES, sizeOf } from "../flows";
import { showsMap, useTheScene, zoomRequest } from "../scene";
import { getStates, type Overview, type StateFacts } from "../server";
import { measureLabel } from "../words";
import { Attributes, StateButton } from "./parts";

const SHOWN_STATISTICS = ["visits", "users", "in_degree", "out_degree"];
const MOST_LISTED = 1600;
const EVERYONE = "\n";

/** The selected state: its figures, and its transitions beside what is expected. */
export function Inspector({ overview }: { overview: Overview }) {
  const { focus, flows, ranking } = useTheScene();
  const id = address.state.value;
  const panel = useRef<HTMLElement>(null);
  // The list is what a click asks for, so it comes first.
  const listed = flows.data?.state.id;
  const facts = useResource(listed ? (signal) => getStates({ ...focus.scope, id: listed }, signal) : null, [
    listed,
    focus.scope.filter,
  ]).data?.states[0];
  useEffect(() => {
    // The button that was pressed may be gone, and the keyboard would start again at the top of the page.
    if (document.activeElement === document.body) panel.current!.focus({ preventScroll: true });
  }, [listed]);

  const names =
    ranking.current?.ranking.map((each): [string, string] => [each.hypothesis, each.hypothesis]) ?? [];
  const besides = focus.scope.filter
    ? [[EVERYONE, "Everyone, unfiltered"] as [string, string], ...names]
    : names;
  return (
    <aside class="inspector stack" aria-label="Selected state" tabIndex={-1} ref={panel}>
      <div class="stack">
        <header>
          <h2>{flows.data?.state.label ?? id}</h2>
          <CloseButton label="Deselect the state" onClick={() => selectState(null)} />
        </header>
        <dl class="tiles">
          {SHOWN_STATISTICS.filter((name) => overview.measures.some((each) => each.name === name)).map(
            (name) => (
              <div key={name}>
                <dt>{measureLabel(name)}</dt>
                <dd>{facts?.id === id ? formatNumber(facts[name] as number) : "…"}</dd>
              </div>
            ),
          )}
        </dl>
        <Segmented
          label="Direction"
          hideLabel
          value={address.direction.value}
          options={DIRECTIONS}
          onChange={address.direction.set}
        />
        {besides.length > 0 ? (
          <>
            <Select
              label="Expected by"
              hint={!focus.isUsual && "By its belief alone, not at its best kappa."}
              value={focus.isUsual ? EVERYONE : (focus.first?.hypothesis ?? "")}
              options={besides}
              onChange={(name) =>
                setParams(name === EVERYONE ? { usual: 1 } : { usual: null, hypothesis: name })
              }
            />
            <Segmented
              label="Show"
              hideLabel
              value={focus.show}
              options={QUANTITIES}
              onChange={address.show.set}
            />
          </>
        ) : (
          ranking.job.running && <small>What the hypotheses expect will show once they are judged.</small>
        )}
      </div>
      <div class="stack">
        <Problem error={flows.error} retry={flows.reload} />
        {flows.data ? <FlowTable isMap={showsMap(overview)} /> : flows.loading && <Spinner />}
        {facts && <Columns facts={facts} overview={overview} />}
      </div>
    </aside>
  );
}

function FlowTable({ isMap }: { isMap: boolean }) {
  const { flows, paint, moreFlows } = useTheScene();
  const { transitions, total, count, show, direction, state, expected } = flows.data!;
  const largest = Math.max(...transitions.map((flow) => sizeOf(flow, show)));
  const zoom = () => {
    zoomRequest.value = { states: [state, ...transitions.slice(0, MOST_LINES)].map((each) => each.index) };
  };
  const isOut = direction === "out";
  const summary = count
    ? `${counted(count, "transition")} ${isOut ? "leave" : "reach"}${count === 1 ? (isOut ? "s" : "es") : ""} it.`
    : isOut
      ? `Nobody leaves this state.${show === "expected" ? " This is what is expected of one who did." : ""}`
      : "Nobody comes to this state.";
  return (
    <>
      <div class="row spread">
        <small>{summary}</small>
        {isMap && transitions.length > 0 && (
          <Button small kind="quiet" onClick={zoom}>
            Zoom to them
          </Button>
        )}
      </div>
      {transitions.length > 0 && (
        <table
          class="flows"
          aria-label={isOut ? "Where people go next" : "Where people came from"}
          data-state={state.id}
        >
          <thead>
            <tr>
              <th>{isOut ? "To" : "From"}</th>
              <th class="number">Observed</th>
              {expected !== null && <th class="number">Expected</th>}
              {expected !== null && <th class="number">Diff.</th>}
            </tr>
          </thead>
          <tbody>
            {transitions.map((flow) => (
              <tr key={flow.id} style={{ "--share": `${(100 * sizeOf(flow, show)) / largest}%` }}>
                <td>
                  <StateButton state={flow} colour={paint.data?.colourOf(flow.index)} />
                </td>
                <td class="number">{formatNumber(flow.count)}</td>
                {expected !== null && <td class="number">{amount(flow.expected)}</td>}
                {expected !== null && <td class="number">{signed(flow.difference)}</td>}
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {transitions.length < Math.min(total, MOST_LISTED) && (
        <Button small onClick={moreFlows}>
          Show more of {counted(total, "state")}
        </Button>
      )}
    </>
  );
}

/** With one decimal, so that a column lines up, unless it is large or would read as nothing. */
function amount(value: number | null): string {
  const size = Math.abs(value ?? 0);
  if (size < 0.0005) return "0";
  return size >= 100 ? formatNumber(size) : size >= 0.1 ? size.toFixed(1) : size.toPrecision(1);
}

const signed = (value: number | null) =>
  (amount(value) === "0" ? "" : value! < 0 ? "−" : "+") + amount(value);

function Columns({ facts: { index, label, ...facts }, overview }: { facts: StateFacts; overview: Overview }) {
  const statistics = overview.measures.filter((each) => each.is_statistic).map((each) => each.name);
  return (
    <details>
      <summary>This state’s columns</summary>
      <Attributes
        of={Object.fromEntries(Object.entries(facts).filter(([name]) => !statistics.includes(name)))}
      />
    </details>
  );
}
