// What lies over both figures: the legend, and what narrows the view, with a way to undo each.
import type { ComponentChildren } from "preact";
import { CloseButton } from "../shared/controls";
import { Problem, Spinner } from "../shared/notices";
import { NO_VALUE } from "../shared/ramps";
import { useSettled } from "../shared/resource";
import { address, setFilter } from "./address";
import type { Paint } from "./paint";
import { useTheScene } from "./scene";

export function Overlay({ children, foldLegend }: { children?: ComponentChildren; foldLegend?: boolean }) {
  const { paint, focus, trail, overview } = useTheScene();
  const isLoading = paint.loading || overview.loading;
  // In a middling window, the selected state takes the lower half of the figure's room.
  const isRoomy = innerWidth > (address.state.value ? 1120 : 860) && innerHeight > 560;
  const isSlow = useSettled(isLoading, 500) && isLoading;
  return (
    <>
      <div class="map-corner top-left">
        {focus.scope.filter && (
          <div class="chip">
            <code title={focus.scope.filter}>{focus.scope.filter}</code>
            <CloseButton label="Remove the filter" onClick={() => setFilter("")} />
          </div>
        )}
        {address.trail.value && (
          <div class="chip">
            <span>
              {trail.data?.user ? `A trail of user ${trail.data.user}` : `Trail ${address.trail.value}`}
            </span>
            <CloseButton label="Hide the trail" onClick={() => address.trail.set("")} />
          </div>
        )}
        {children}
        {isSlow && (
          <div class="chip waiting">
            <Spinner />
          </div>
        )}
        <Problem error={paint.error} retry={paint.reload} />
      </div>
      {paint.data && (
        <div class="map-corner bottom-left">
          <Legend paint={paint.data} isOpen={!foldLegend && isRoomy} />
        </div>
      )}
    </>
  );
}

function Legend({ paint: { layer, legend, hasMissing }, isOpen }: { paint: Paint; isOpen: boolean }) {
  const list = (items: Paint["legend"]) => (
    <ul>
      {items.map(({ color, label }) => (
        <li key={color + label}>
          <span class="swatch" style={{ background: color }} />
          {label}
        </li>
      ))}
    </ul>
  );
  return (
    <details class="legend" open={isOpen} aria-label="Legend">
      <summary>
        {layer.title}
        <span class="strip" aria-hidden="true">
          {(layer.categories ? legend : legend.toReversed()).map(({ color, label }) => (
            <i key={color + label} style={{ background: color }} />
          ))}
        </span>
      </summary>
      {layer.sides && <small>↑ {layer.sides.high}</small>}
      {list(legend)}
      {layer.sides && <small>↓ {layer.sides.low}</small>}
      {hasMissing && list([{ color: NO_VALUE, label: layer.missing }])}
    </details>
  );
}

export function StateTip({ label, state, paint }: { label: string; state: number; paint?: Paint }) {
  return (
    <>
      <strong>{label}</strong>
      {paint && (
        <p>
          <span class="muted">{paint.layer.title}:</span> {paint.describe(state)}
        </p>
      )}
    </>
  );
}
