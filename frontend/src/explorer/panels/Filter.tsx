import { useEffect, useState } from "preact/hooks";
import { Button, Form, Input, Select } from "../../shared/controls";
import { counted, formatNumber, formatSigned } from "../../shared/format";
import { Loaded } from "../../shared/notices";
import { useSettled } from "../../shared/resource";
import { setParams } from "../../shared/url";
import { address } from "../address";
import { useGet, useTheScene } from "../scene";
import type { Choice, Overview, Transitions } from "../server";
import { Progress, Section, StateList } from "./parts";

const MOST_VALUES = 24;
const SHOW_CONTRAST = { colour: "contrast", usual: 1, state: null };

export function Filter({ overview }: { overview: Overview }) {
  const { focus, filtering } = useTheScene();
  const { scope } = focus;
  const [condition, setCondition] = useState(scope.filter);
  useEffect(() => setCondition(scope.filter), [scope.filter]);
  return (
    <>
      <section class="stack" aria-label="Filter">
        <Form submit="Apply" inline onSubmit={() => void filtering.apply(condition.trim())}>
          <Input
            label="Condition, in SQL"
            value={condition}
            placeholder="All transitions"
            spellcheck={false}
            autocomplete="off"
            autocapitalize="none"
            onChange={setCondition}
          />
        </Form>
        <Progress job={filtering.job} label="Filtering" patient />
        <Values overview={overview} />
      </section>
      {scope.filter && <Contrast />}
      <SubgroupSearch />
    </>
  );
}

function Values({ overview: { attributes } }: { overview: Overview }) {
  const { focus, filtering } = useTheScene();
  const { scope } = focus;
  const name = attributes.includes(address.attribute.value) ? address.attribute.value : attributes[0]!;
  const [text, setText] = useState("");
  const search = useSettled(text);
  const choices = useGet<Choice[]>("attributes", { space: scope.space, name, search });
  const isIn = (choice: Choice) => ` AND ${scope.filter} AND `.includes(` AND ${choice.condition} AND `);

  /** A value takes the place of another of its attribute, and narrows whatever else is set. */
  function toggle(choice: Choice) {
    const set = choices.data!.find(isIn);
    const rest = set
      ? ` AND ${scope.filter} AND `.replace(` AND ${set.condition} AND `, " AND ").slice(5, -5)
      : scope.filter;
    const kept = /\bor\b/i.test(rest) && !set ? `(${rest})` : rest;
    const filter = [kept, set === choice ? "" : choice.condition].filter(Boolean).join(" AND ");
    filtering.apply(filter);
  }

  return (
    <>
      <Select
        label="Or pick by attribute"
        value={name}
        options={attributes}
        onChange={(attribute) => {
          setText("");
          address.attribute.set(attribute);
        }}
      />
      {(text ||
        (choices.data && choices.data.length >= MOST_VALUES && choices.data[0]!.condition.endsWith("'"))) && (
        <Input
          label="Find a value"
          hideLabel
          type="search"
          placeholder="Find a value"
          value={text}
          onChange={setText}
        />
      )}
      <Loaded from={choices}>
        {(found) => (
          <ul class="bars" aria-label="Values">
            {found.map((choice) => (
              <li
                key={choice.condition}
                style={{
                  "--share": `${(100 * choice.transitions) / Math.max(...found.map((each) => each.transitions))}%`,
                }}
              >
                <button type="button" aria-pressed={isIn(choice)} onClick={() => toggle(choice)}>
                  <span>{choice.label}</span>
                  <span class="number">{formatNumber(choice.transitions)}</span>
                </button>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </>
  );
}

function Contrast() {
  const { focus, paint } = useTheScene();
  const contrast = useGet<Transitions>("contrast", { ...focus.scope, limit: 8 });
  const isShown = focus.colouring === "contrast";
  return (
    <Section title="How they differ">
      <small>Arrivals, more or fewer than if they moved on from each state as everyone does.</small>
      <Loaded from={contrast}>
        {({ transitions }) => (
          <StateList
            label="Largest differences"
            states={transitions}
            value={(flow) => formatSigned(Number(flow.difference!.toFixed(1)))}
            colour={(flow) => (isShown ? paint.data?.colourOf(flow.index) : undefined)}
          />
        )}
      </Loaded>
      {!isShown && (
        <Button onClick={() => setParams(SHOW_CONTRAST, { push: true })}>Colour the states by it</Button>
      )}
    </Section>
  );
}

function SubgroupSearch() {
  const { subgroups, ranking, focus, filtering } = useTheScene();
  const [against, setAgainst] = useState("");
  const names =
    ranking.current?.ranking.filter(
      (each) => each.role === "hypothesis" && !/^(mixed|split)\(/.test(each.formula),
    ) ?? [];
  const search = () => subgroups.start("subgroups", { space: focus.scope.space, against: against || null });
  return (
    <Section title="Subgroups">
      <div class="row fields">
        <Select
          label="Who differs from"
          value={against}
          options={[["", "Everyone"], ...names.map((each) => each.hypothesis)]}
          onChange={setAgainst}
        />
        <Button kind="primary" onClick={search}>
          Find subgroups
        </Button>
      </div>
      <Progress job={subgroups} label="Finding subgroups" />
      {subgroups.result && (
        <>
          <p>{subgroups.result.finding}</p>
          <ol class="cards" aria-label="Subgroups found">
            {subgroups.result.subgroups.map(({ description, transitions, score, p_value, significant }) => (
              <li key={description}>
                <button
                  type="button"
                  aria-pressed={description === focus.scope.filter}
                  onClick={() => filtering.apply(description, SHOW_CONTRAST)}
                >
                  <code>{description}</code>
                  <small>
                    {counted(transitions, "transition")} · score {formatNumber(score)} · p{" "}
                    {formatNumber(p_value)}{" "}
                    <span class={significant ? "badge" : "badge plain"}>
                      {significant ? "significant" : "may be chance"}
                    </span>
                  </small>
                </button>
              </li>
            ))}
          </ol>
          {subgroups.result.notes.map((note) => (
            <small key={note}>{note}</small>
          ))}
        </>
      )}
    </Section>
  );
}
