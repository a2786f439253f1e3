import { signal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { Button, Input } from "../../shared/controls";
import { showWins } from "../address";
import { useTheScene } from "../scene";
import type { Overview } from "../server";
import { Progress } from "./parts";

/** What is being typed. It outlasts a look at another tab or space. */
export const typed = signal({ name: "", formula: "" });
export const FORMULA_FIELD = "formula";

const quoted = (text: string) => `'${text.replace(/['\\]/g, "\\$&")}'`;

/** Formulas that work on these states. */
function suggestions({ measures, kind }: Overview): string[] {
  const columns = measures.filter((each) => !each.is_statistic);
  const isCoordinate = (name: string) => /(lat|latitude|lon|lng|long|longitude)$/i.test(name);
  const numbers = columns.filter((each) => !each.categories && !isCoordinate(each.name));
  return [
    ...(kind === "graph" ? [] : ["near(sigma='500m')", "near(sigma=between('100m', '10km'))"]),
    ...(kind === "areas" ? ["decay(power=2)", "adjacent()"] : []),
    ...numbers.slice(0, 3).map((each) => `target(${quoted(each.name)})`),
    ...columns
      .filter((each) => each.categories)
      .slice(0, 3)
      .map((each) => `same(${quoted(each.name)})`),
    "uniform()",
  ];
}

export function Editor({ overview }: { overview: Overview }) {
  const { proposal, ranking, focus } = useTheScene();
  const form = useRef<HTMLFormElement>(null);
  const { name, formula } = typed.value;
  const standings = ranking.job.result?.ranking.filter((each) => each.role !== "baseline") ?? [];
  const taken = [
    ...standings.map((each) => each.hypothesis),
    ...(ranking.job.result?.misfits.map((each) => each.name) ?? []),
  ];
  const spare = Array.from({ length: taken.length + 1 }, (_, at) => `idea${at + 1}`).find(
    (each) => !taken.includes(each),
  )!;
  const change = (changes: Partial<typeof typed.value>) => {
    typed.value = { ...typed.value, ...changes };
  };

  async function judge(event: Event) {
    event.preventDefault();
    const chosen = name.trim() || spare;
    // From now on the name stays, so that the next try takes this one's place.
    change({ name: chosen });
    if (!(await proposal.start("hypotheses", { ...focus.scope, name: chosen, formula }))) return;
    await ranking.refresh();
    showWins(chosen);
  }

  function append(part: string) {
    change({ formula: /^\s*$|[*+(,]\s*$/.test(formula) ? formula + part : `${formula.trimEnd()} * ${part}` });
    document.getElementById(FORMULA_FIELD)?.focus();
  }

  const usable = standings
    .map((each) => each.hypothesis)
    .filter((each) => /^[\p{L}_][\p{L}\d_]*$/u.test(each) && each !== name);
  return (
    <form class="stack editor" ref={form} onSubmit={judge} aria-label="Write a hypothesis">
      <div class="field">
        <label for={FORMULA_FIELD}>Formula</label>
        <textarea
          id={FORMULA_FIELD}
          rows={2}
          required
          spellcheck={false}
          autocapitalize="none"
          placeholder={suggestions(overview)[0]}
          value={formula}
          onInput={(event) => change({ formula: event.currentTarget.value })}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
            event.preventDefault();
            form.current!.requestSubmit();
          }}
        />
      </div>
      <div class="row fields">
        <Input
          label="Name"
          value={name}
          placeholder={spare}
          maxLength={200}
          autocomplete="off"
          onChange={(name) => change({ name })}
        />
        <Button type="submit" kind="primary">
          {taken.includes(name.trim()) ? "Judge again" : "Judge"}
        </Button>
        {(name || formula) && (
          <Button kind="quiet" onClick={() => change({ name: "", formula: "" })}>
            New
          </Button>
        )}
      </div>
      <Progress job={proposal} label="Judging the formula" />
      <details>
        <summary>What can I write?</summary>
        <div class="stack">
          <small>
            A formula weighs each transition that could happen. Combine parts as <code>x * y</code>,{" "}
            <code>x + y</code>, <code>x ** 2</code> or <code>mix(x, y)</code>. <code>between(a, b)</code> fits
            a number. For groups, write <code>mixed(group(x, when='step &lt;= 2'), group(y))</code>.
          </small>
          <div class="parts">
            {[...usable, ...suggestions(overview)].map((part) => (
              <button key={part} type="button" onClick={() => append(part)}>
                {part}
              </button>
            ))}
          </div>
        </div>
      </details>
    </form>
  );
}
