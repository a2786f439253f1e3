import { Checkbox, Field, Input, Select } from "../../shared/controls";
import { formatNumber } from "../../shared/format";
import { Problem } from "../../shared/notices";
import { DIVERGING, rampColors, SEQUENTIAL } from "../../shared/ramps";
import { useResource } from "../../shared/resource";
import { setParams } from "../../shared/url";
import { address, CLASS_COUNTS, CLASSINGS } from "../address";
import { chosenMeasure } from "../layers";
import { showsMap, useTheScene } from "../scene";
import { getStates, type Overview } from "../server";
import { measureLabel, STATISTICS } from "../words";
import { Section, StateList } from "./parts";

export function Colours({ overview }: { overview: Overview }) {
  const { paint, labels } = useTheScene();
  const isMap = showsMap(overview);
  return (
    <>
      <section class="stack" aria-label="Colours">
        <ColourBy overview={overview} />
        {!paint.data?.layer.categories && <Classing />}
        {isMap && (
          <>
            <Field label="Opacity">
              {(field) => (
                <input
                  {...field}
                  type="range"
                  min={10}
                  max={100}
                  step={5}
                  value={address.opacity.value}
                  onInput={(event) => address.opacity.set(event.currentTarget.value)}
                />
              )}
            </Field>
            {labels.data?.labels && (
              <Checkbox
                label="Write the names"
                checked={address.names.value === "on"}
                onChange={(on) => address.names.set(on ? "on" : "off")}
              />
            )}
            <Checkbox
              label="Draw the commonest transitions"
              checked={!!address.busiest.value}
              onChange={(on) => setParams({ busiest: on ? 1 : null, state: null })}
            />
          </>
        )}
      </section>
      <Highest overview={overview} />
    </>
  );
}

function ColourBy({ overview }: { overview: Overview }) {
  const { colouring, second, scope } = useTheScene().focus;
  const measure = chosenMeasure(overview);
  const options = (isStatistic: boolean) =>
    overview.measures
      .filter((each) => each.is_statistic === isStatistic)
      .map(({ name }) => (
        <option key={name} value={`measure:${name}`}>
          {measureLabel(name)}
        </option>
      ));
  function choose(value: string) {
    const [, colour, name] = /^(\w+):?(.*)$/s.exec(value)!;
    setParams({ state: null, ...(name ? { colour: null, measure: name } : { colour }) }, { push: true });
  }
  const hint = colouring === "measure" && measure.is_statistic ? STATISTICS[measure.name]?.[1] : undefined;
  return (
    <Field label="Colour by" hint={hint}>
      {(field) => (
        <select
          {...field}
          value={colouring === "measure" ? `measure:${measure.name}` : colouring}
          onChange={(event) => choose(event.currentTarget.value)}
        >
          {colouring === "flows" && <option value="flows">The selected state’s transitions</option>}
          <optgroup label="The trails">{options(true)}</optgroup>
          {options(false).length > 0 && <optgroup label="The states’ columns">{options(false)}</optgroup>}
          <optgroup label="Comparisons">
            <option value="wins" disabled={!second}>
              Where a hypothesis wins
            </option>
            <option value="contrast" disabled={!scope.filter}>
              How the filtered transitions differ
            </option>
          </optgroup>
        </select>
      )}
    </Field>
  );
}

function Classing() {
  const paint = useTheScene().paint.data;
  const sides = paint?.layer.sides;
  const isOwn = address.classing.value === "own";
  const tidy = paint?.breaks.filter((cut) => !sides || cut > 0).map((cut) => Number(cut.toPrecision(3)));
  return (
    <>
      <div class="pair">
        <Select
          label="Classes"
          value={address.classing.value}
          options={CLASSINGS}
          onChange={(classes) => setParams({ classes, breaks: classes === "own" ? tidy?.join(", ") : null })}
        />
        {!isOwn && (
          <Select
            label="How many"
            value={address.count.value}
            options={CLASS_COUNTS}
            onChange={address.count.set}
          />
        )}
      </div>
      {isOwn && (
        <Input
          label="Breaks"
          hint="Where each class starts, such as 10, 100, 1000."
          value={address.breaks.value}
          onChange={address.breaks.set}
        />
      )}
      {!sides?.colours && (
        <fieldset class="field">
          <legend>Colours</legend>
          <div class="ramps">
            {(sides ? DIVERGING : SEQUENTIAL).map((ramp) => (
              <label key={ramp} title={ramp}>
                <input
                  type="radio"
                  class="hidden-radio"
                  name="ramp"
                  aria-label={ramp}
                  checked={ramp === (sides ? address.diverging : address.ramp).value}
                  onChange={() => setParams({ [sides ? "diverging" : "ramp"]: ramp })}
                />
                <span style={{ background: `linear-gradient(90deg, ${rampColors(ramp, 7)})` }} />
              </label>
            ))}
            {!sides && (
              <label class={address.ramp.value === "own" ? "own chosen" : "own"}>
                <input
                  type="color"
                  value={address.hue.value}
                  onInput={(event) => setParams({ ramp: "own", hue: event.currentTarget.value })}
                />
                My own
              </label>
            )}
          </div>
        </fieldset>
      )}
    </>
  );
}

function Highest({ overview }: { overview: Overview }) {
  const { focus, paint, labels } = useTheScene();
  const measure = chosenMeasure(overview);
  const order = measure.categories ? "visits" : measure.name;
  // The labels come after the first picture, and so does this list.
  const found = useResource(
    labels.data
      ? async (signal) => ({ ...(await getStates({ ...focus.scope, order, limit: 10 }, signal)), order })
      : null,
    [order, focus.scope.filter],
  );
  if (!found.data) return <Problem error={found.error} retry={found.reload} />;
  const { states, order: shown } = found.data;
  return (
    <Section title={`Highest: ${measureLabel(shown).toLowerCase()}`}>
      <StateList
        label="Highest states"
        states={states}
        value={(state) => formatNumber(state[shown] as number)}
        colour={(state) => (focus.colouring === "measure" ? paint.data?.colourOf(state.index) : undefined)}
      />
      {!address.state.value && <small>Select a state to see where people go from it.</small>}
    </Section>
  );
}
