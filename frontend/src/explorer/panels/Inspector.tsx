import { useEffect, useRef } from "preact/hooks";
import { Button, CloseButton, Segmented, Select } from "../../shared/controls";
import { counted, formatNumber, formatSigned } from "../../shared/format";
import { Problem, Spinner } from "../../shared/notices";
import { useResource } from "../../shared/resource";
import { setParams } from "../../shared/url";
import { address, DIRECTIONS, QUANTITIES, selectState } from "../address";
import { sizeOf } from "../flows";
import { useTheScene } from "../scene";
import { getStates, type Overview, type StateFacts } from "../server";
import { measureLabel } from "../words";
import { Attributes, StateButton } from "./parts";

const SHOWN_STATISTICS = ["visits", "users", "in_degree", "out_degree"];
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
      <Problem error={flows.error} retry={flows.reload} />
      {flows.data ? <FlowTable /> : flows.loading && <Spinner />}
      {facts && <Columns facts={facts} overview={overview} />}
    </aside>
  );
}

function FlowTable() {
  const { flows, paint, moreFlows } = useTheScene();
  const { transitions, total, count, show, direction, state, expected } = flows.data!;
  const largest = Math.max(...transitions.map((flow) => sizeOf(flow, show)));
  const isOut = direction === "out";
  const summary = count
    ? `${counted(count, "transition")} ${isOut ? "leave" : "reach"}${count === 1 ? (isOut ? "s" : "es") : ""} this state.`
    : isOut
      ? `Nobody leaves this state.${show === "expected" ? " This is what is expected of one who did." : ""}`
      : "Nobody comes to this state.";
  return (
    <>
      <small>{summary}</small>
      {transitions.length > 0 && (
        <table
          class="flows"
          aria-label={isOut ? "Where people go next" : "Where people came from"}
          data-state={state.id}
        >
          <thead>
            <tr>
              <th>{isOut ? "To" : "From"}</th>
              <th class="number">Seen</th>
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
                {expected !== null && <td class="number">{formatNumber(rounded(flow.expected))}</td>}
                {expected !== null && <td class="number">{formatSigned(rounded(flow.difference))}</td>}
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {transitions.length < Math.min(total, 1600) && (
        <Button small onClick={moreFlows}>
          Show more of {counted(total, "state")}
        </Button>
      )}
    </>
  );
}

const rounded = (value: number | null) =>
  value && Number(value.toFixed(Math.abs(value) < 0.1 ? 3 : Math.abs(value) < 1 ? 2 : 1));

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
