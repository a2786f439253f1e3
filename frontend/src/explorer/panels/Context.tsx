import { useEffect, useRef, useState } from "preact/hooks";
import { Button, Form, Input, Select } from "../../shared/controls";
import { counted, formatCompact } from "../../shared/format";
import { Loaded, Problem } from "../../shared/notices";
import { useSettled } from "../../shared/resource";
import { setParams } from "../../shared/url";
import { address } from "../address";
import { searchBox } from "../map/Surroundings";
import { isDrawingBox, showsMap, useGet, useTheScene, visibleBox, zoomRequest } from "../scene";
import type { Overview, Point, Trail } from "../server";
import { timeText } from "../words";
import { Attributes, OutsideLink, Progress, Section, StateButton, StateList } from "./parts";

const TRAILS_ON_A_PAGE = 5;

export function Context({ overview }: { overview: Overview }) {
  const isMap = showsMap(overview);
  return (
    <>
      {isMap && <PointsOfInterest />}
      <Trails overview={overview} />
      {overview.has_points && <RawPoints isMap={isMap} />}
      <footer>
        <small>
          <a href="/openapi.json">REST API</a> · <a href="/licenses.txt">Licences</a>
        </small>
      </footer>
    </>
  );
}

const zoomToPlace = (lon: number, lat: number) => {
  zoomRequest.value = { box: [lon, lat, lon, lat] };
};

function PointsOfInterest() {
  const { study, pois } = useTheScene();
  if (!study.pois.length) {
    return (
      <Section title="Points of interest">
        <small>
          To see some, start with <code>--pois pois.csv</code>, or add <code>[[explore.pois]]</code> with a
          table or a SPARQL query to the study file.
        </small>
      </Section>
    );
  }
  const found = pois.current;
  return (
    <Section title="Points of interest">
      <Select
        label="Layer"
        hideLabel
        value={pois.name}
        options={[["", "None"], ...study.pois]}
        onChange={address.pois.set}
      />
      {pois.name && <Progress job={pois.job} label="Loading the points" retry={pois.load} />}
      {found && (
        <>
          <small>
            {counted(found.pois.length, "point")}
            {found.size && `, sized by ${found.size}`}.
          </small>
          <ol class="rows" aria-label="Largest points of interest">
            {found.pois.slice(0, 5).map(({ name, link, size, lon, lat }) => (
              <li key={`${name} ${lon} ${lat}`}>
                <button type="button" class="name" onClick={() => zoomToPlace(lon, lat)}>
                  <span>{name}</span>
                </button>
                {link && <OutsideLink href={link}>Read</OutsideLink>}
                {size !== null && <span class="number">{formatCompact(size)}</span>}
              </li>
            ))}
          </ol>
        </>
      )}
    </Section>
  );
}

function Trails({ overview }: { overview: Overview }) {
  const { focus, trail, flows } = useTheScene();
  const user = useSettled(address.user.value.trim());
  const [offset, setOffset] = useState(0);
  const asked = { ...focus.scope, user, state: address.state.value };
  useEffect(() => setOffset(0), [JSON.stringify(asked)]);
  const found = useGet<{ total: number; next: number | null; trails: Trail[] }>("trails", {
    ...asked,
    offset,
    limit: TRAILS_ON_A_PAGE,
  });

  function toggle({ id, states }: Trail) {
    const isShown = address.trail.value === String(id);
    address.trail.set(isShown ? "" : String(id), { push: true });
    if (!isShown) zoomRequest.value = { states: states.map((state) => state.index) };
  }

  return (
    <Section title="Single trails">
      {overview.users !== null && (
        <Input
          label="User"
          hideLabel
          type="search"
          placeholder="Of any user"
          value={address.user.value}
          onChange={address.user.set}
        />
      )}
      <Problem error={trail.error} />
      <Loaded from={found}>
        {({ total, next, trails }) => (
          <>
            <small>
              {counted(total, "trail")}
              {flows.data && ` through ${flows.data.state.label}`}
              {total > 1 && overview.trails !== null && ", the longest first"}.
            </small>
            <ol class="cards" aria-label="Trails">
              {trails.map((each) => (
                <li key={each.id}>
                  <button
                    type="button"
                    aria-pressed={address.trail.value === String(each.id)}
                    onClick={() => toggle(each)}
                  >
                    <span class="line">
                      {each.states
                        .slice(0, 8)
                        .map((state) => state.label)
                        .join(" → ")}
                    </span>
                    <small class="line">
                      {[
                        each.user && `User ${each.user}`,
                        counted(each.steps, "step"),
                        each.count > 1 && counted(each.count, "time"),
                        timeText(each.states[0]!.time),
                      ]
                        .filter(Boolean)
                        .join(" · ")}
                    </small>
                  </button>
                  {trail.data?.id === each.id && <Stops trail={trail.data} />}
                </li>
              ))}
            </ol>
            {total > TRAILS_ON_A_PAGE && (
              <div class="row spread">
                <Button small disabled={!offset} onClick={() => setOffset(offset - TRAILS_ON_A_PAGE)}>
                  Previous
                </Button>
                <Button small disabled={next === null} onClick={() => setOffset(next!)}>
                  Next
                </Button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Stops({ trail }: { trail: Trail }) {
  return (
    <div class="scrolling">
      <StateList
        label="The trail’s states"
        states={trail.states.slice(0, 500)}
        value={(state) => timeText(state.time)}
      />
    </div>
  );
}

function RawPoints({ isMap }: { isMap: boolean }) {
  const { points, openPoint, setOpenPoint } = useTheScene();
  const [id, setId] = useState(address.point.value);
  const listed = points.data?.points;
  useEffect(() => {
    if (listed?.length === 1) open(listed[0]!);
  }, [listed]);

  function open(point: Point | null) {
    setOpenPoint(point);
    if (point?.lon != null && point.lat !== null) zoomToPlace(point.lon, point.lat);
  }

  function searchVisible() {
    const [west, south, east, north] = visibleBox.value!;
    searchBox(east - west >= 360 ? [-180, south, 180, north] : [west, south, east, north]);
  }

  function draw() {
    isDrawingBox.value = !isDrawingBox.value;
  }

  return (
    <Section title="Raw points">
      <Form submit="Find" inline onSubmit={() => setParams({ point: id.trim(), box: null }, { push: true })}>
        <Input
          label="A point’s id"
          hideLabel
          placeholder="A point’s id"
          autocomplete="off"
          value={id}
          onChange={setId}
        />
      </Form>
      <div class="row">
        {isMap && (
          <>
            <Button small aria-pressed={isDrawingBox.value} onClick={draw}>
              Draw a box
            </Button>
            <Button small onClick={searchVisible}>
              In the visible area
            </Button>
          </>
        )}
        {(address.box.value || address.point.value) && (
          <Button small kind="quiet" onClick={() => setParams({ point: null, box: null })}>
            Clear
          </Button>
        )}
      </div>
      <Problem error={points.error} />
      {points.data && listed && (
        <>
          <small role="status">
            {counted(points.data.total, "point")}
            {listed.length < points.data.total && `, of which the first ${listed.length} are shown`}.
          </small>
          <ol class="cards scrolling" aria-label="Points found">
            {listed.map((point) => (
              <PointCard key={point} point={point} isOpen={point === openPoint} open={open} />
            ))}
          </ol>
        </>
      )}
    </Section>
  );
}

function PointCard({
  point,
  isOpen,
  open,
}: {
  point: Point;
  isOpen: boolean;
  open: (point: Point | null) => void;
}) {
  const card = useRef<HTMLLIElement>(null);
  useEffect(() => void (isOpen && card.current!.scrollIntoView({ block: "nearest" })), [isOpen]);
  return (
    <li ref={card}>
      <button type="button" aria-expanded={isOpen} onClick={() => open(isOpen ? null : point)}>
        <span class="line">
          {point.id} <span class="muted">{point.state?.label}</span>
        </span>
      </button>
      {isOpen && (
        <div class="details">
          <Attributes of={point.attributes} />
          <div class="row spread">
            {point.state && <StateButton state={point.state} />}
            {point.picture && <OutsideLink href={point.picture}>Open the picture ↗</OutsideLink>}
          </div>
        </div>
      )}
    </li>
  );
}
