import { messageOf, request } from "../../shared/api";
import { Button, Facts, Select } from "../../shared/controls";
import { formatCompact, formatNumber, formatSigned } from "../../shared/format";
import { Problem, toast } from "../../shared/notices";
import { address, showWins } from "../address";
import { useGet, useTheScene } from "../scene";
import type { Lead, Overview, Ranking, Standing, Wins } from "../server";
import { Curves } from "./Curves";
import { Editor, FORMULA_FIELD, typed } from "./Editor";
import { Progress, Section, StateList } from "./parts";

export function Hypotheses({ overview }: { overview: Overview }) {
  const { ranking, focus } = useTheScene();
  const result = ranking.current;
  return (
    <>
      <Editor overview={overview} />
      <Section title="Ranking">
        <Progress job={ranking.job} label="Comparing" retry={ranking.refresh} />
        {result ? <Standings result={result} /> : !ranking.job.running && <Unjudged />}
      </Section>
      {result && (
        <Section title="Evidence">
          <Curves standings={result.ranking} />
        </Section>
      )}
      {result && focus.first && focus.second && (
        <WinsAndLosses result={result} first={focus.first} second={focus.second} />
      )}
    </>
  );
}

function Standings({ result: { finding, notes, ranking, misfits } }: { result: Ranking }) {
  const { focus } = useTheScene();
  const ranked = ranking.filter((each) => each.role !== "reference");
  const span = -Math.min(...ranked.map((each) => each.log_bayes_factor)) || 1;
  return (
    <>
      <p aria-live="polite">{finding}</p>
      <ol class="standings" aria-label="Hypotheses, best first">
        {ranking.map((each) => {
          const isChosen = each === focus.first;
          const share = Math.min(1 + each.log_bayes_factor / span, 1);
          return (
            <li key={each.hypothesis} class={isChosen ? "chosen" : undefined}>
              <button
                type="button"
                aria-expanded={isChosen}
                title="Show where it wins and loses"
                onClick={() =>
                  address.state.value ? address.hypothesis.set(each.hypothesis) : showWins(each.hypothesis)
                }
              >
                <span class="swatch" style={{ background: each.colour }} />
                <strong>{each.hypothesis}</strong>
                <span class="number" title="Log Bayes factor against the best">
                  {each === ranked[0] ? "best" : formatSigned(each.log_bayes_factor)}
                </span>
                <i style={{ width: `${2 + 98 * share}%`, background: each.colour }} />
              </button>
              {isChosen && <Details standing={each} />}
            </li>
          );
        })}
      </ol>
      {misfits.map(({ name, formula, problem }) => (
        <div key={name} class="stack misfit">
          <p class="notice warning">{problem}</p>
          <Actions name={name} formula={formula} />
        </div>
      ))}
      {notes.map((note) => (
        <small key={note}>{note}</small>
      ))}
    </>
  );
}

function Details({ standing }: { standing: Standing }) {
  const { hypothesis, formula, verdict, log_evidence, error, best_kappa, parameters, role } = standing;
  const fitted = parameters.map(
    ({ parameter, estimate, low, high }) =>
      [parameter, `${formatNumber(estimate)} (${formatNumber(low)} to ${formatNumber(high)})`] as const,
  );
  return (
    <div class="details">
      <code>{formula}</code>
      <small>{verdict}</small>
      <Facts
        rows={[
          ["Log evidence", formatNumber(log_evidence) + (error ? ` ± ${formatNumber(error)}` : "")],
          ["Best kappa", (best_kappa < 1e6 ? formatNumber : formatCompact)(best_kappa)],
          ...fitted,
        ]}
      />
      {role !== "baseline" && <Actions name={hypothesis} formula={formula} />}
    </div>
  );
}

function Actions({ name, formula }: { name: string; formula: string }) {
  const { ranking } = useTheScene();
  function edit() {
    typed.value = { name, formula };
    document.getElementById(FORMULA_FIELD)?.focus();
  }
  async function remove() {
    try {
      await request("/api/hypotheses", { method: "DELETE", query: { name } });
      ranking.forget();
      // It stays in the editor, so that one press brings it back.
      edit();
      toast(`Removed ‘${name}’.`);
    } catch (error) {
      toast(messageOf(error), "problem");
    }
  }
  return (
    <div class="row">
      <Button small aria-label={`Edit ${name}`} onClick={edit}>
        Edit
      </Button>
      <Button small kind="quiet" aria-label={`Remove ${name}`} onClick={remove}>
        Remove
      </Button>
    </div>
  );
}

/** Without a ranking, a hypothesis that is too slow must still be within reach. */
function Unjudged() {
  const { data } = useGet<{ name: string; formula: string }[]>("hypotheses", {});
  return data?.map(({ name, formula }) => (
    <div key={name} class="details">
      <strong>{name}</strong>
      <code>{formula}</code>
      <Actions name={name} formula={formula} />
    </div>
  ));
}

function WinsAndLosses({ result, first, second }: { result: Ranking; first: Standing; second: Standing }) {
  const { focus } = useTheScene();
  const isShown = focus.colouring === "wins";
  const asked = { ...focus.scope, first: first.hypothesis, second: second.hypothesis };
  const wins = useGet<Wins>("wins", isShown ? asked : null, focus.formulas);
  const names = result.ranking.map((each) => each.hypothesis);
  const list = (winner: Standing, states: Lead[]) =>
    states.length > 0 && (
      <div>
        <h3>‘{winner.hypothesis}’ gains most from</h3>
        <StateList
          label={`Where ${winner.hypothesis} wins`}
          states={states}
          colour={() => winner.colour}
          value={(state) => formatSigned(Math.abs(state.log_bayes_factor))}
        />
      </div>
    );
  return (
    <Section title="Where it wins and loses">
      <div class="pair even">
        <Select
          label="Hypothesis"
          value={first.hypothesis}
          options={names}
          onChange={(name) => showWins(name, address.rival.value)}
        />
        <Select
          label="Against"
          value={second.hypothesis}
          options={names.filter((name) => name !== first.hypothesis)}
          onChange={(name) => showWins(first.hypothesis, name)}
        />
      </div>
      {!isShown && (
        <Button onClick={() => showWins(first.hypothesis, second.hypothesis)}>Colour the states by it</Button>
      )}
      <Problem error={wins.error} retry={wins.reload} />
      {wins.data && (
        <>
          <p>{wins.data.finding}</p>
          {list(first, wins.data.wins)}
          {list(second, wins.data.losses)}
          <small>
            Each is at its best kappa here. The ranking averages over kappa, so its gap can differ.
          </small>
        </>
      )}
    </Section>
  );
}
