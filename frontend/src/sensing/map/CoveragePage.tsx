import { useMemo } from "preact/hooks";
import { Chart } from "../../shared/Chart";
import { classify } from "../../shared/classes";
import { Facts, Select } from "../../shared/controls";
import { counted, formatDistance, formatNumber, formatPercent } from "../../shared/format";
import { Legend } from "../../shared/Legend";
import { GeoLayer, type Style } from "../../shared/map/GeoLayer";
import { MapView } from "../../shared/map/MapView";
import { type Bounds, boxFeature, featureCollection, pointFeature } from "../../shared/map/view";
import { Empty, Loaded } from "../../shared/notices";
import { colorOf, colorScale } from "../../shared/ramps";
import { urlParam } from "../../shared/url";
import { midnight } from "../days";
import { chosenTime, TimeSelect, UserSelect, userParam } from "../filters";
import { Card, Figures, Page } from "../layout";
import { type CoveredCell, type Readings, TIME_ZONE, useReading } from "../readings";
import type { Feed } from "../server";
import { FeedSelect, WithFeed } from "../WithFeed";
import { around, bulkOf } from "./bulk";

const MEASURES = { hours: "Hours of the day", days: "Days", users: "Contributors", count: "Points" };
type Measure = keyof typeof MEASURES;
const LEVELS = ["20", "19", "18", "17", "16", "15", "14", "12"];
const EQUATOR = 40_075_017;

const measureParam = urlParam<Measure>("measure", "hours", Object.keys(MEASURES) as Measure[]);
const levelParam = urlParam("level", "18", LEVELS);
const cameraParam = urlParam("at");

const middle = ([west, south, east, north]: Bounds) => [(west + east) / 2, (south + north) / 2] as const;

/** A cell's side in metres, at the latitude of these bounds. */
const side = (level: number, bounds: Bounds) =>
  (EQUATOR * Math.cos((middle(bounds)[1] * Math.PI) / 180)) / 2 ** level;

export default function CoveragePage() {
  return <WithFeed>{(feed) => <Coverage feed={feed} />}</WithFeed>;
}

function Coverage({ feed }: { feed: Feed }) {
  const user = userParam.value;
  const query = { user, ...chosenTime(), level: levelParam.value, time_zone: TIME_ZONE };
  const coverage = useReading(feed.name, "coverage", query);

  const fullest = coverage.data?.cells[0]?.bounds ?? [0, 0, 0, 0];
  const sizes = LEVELS.map(
    (level) => [level, formatDistance(Math.round(side(Number(level), fullest)))] as const,
  );
  return (
    <Page title="Coverage" lead="Where the campaign has measured, how thoroughly, and where the gaps are.">
      <div class="row fields filters">
        <FeedSelect feed={feed} />
        <TimeSelect />
        <UserSelect />
        <Select label="Cell size" value={levelParam.value} options={sizes} onChange={levelParam.set} />
        <Select label="Colour by" value={measureParam.value} options={MEASURES} onChange={measureParam.set} />
      </div>
      <Loaded from={coverage}>
        {(data) =>
          data.covered ? (
            <Covered data={data} />
          ) : (
            <Empty title="Nothing is covered">No point with a place matches these choices.</Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Covered({ data }: { data: Readings["coverage"] }) {
  const { cells, covered, growth, level } = data;
  const fit = useMemo(() => around(bulkOf(cells)), []);
  const partial = cells.length < covered;
  const meanArea = cells.reduce((sum, { bounds }) => sum + side(level, bounds) ** 2, 0) / cells.length;
  const revisited = cells.filter(({ days }) => days > 1).length / cells.length;
  const meanHours = cells.reduce((sum, { hours }) => sum + hours, 0) / cells.length;
  const [days, totals] = useMemo(
    () => [growth.map(({ day }) => midnight(day)), growth.map(({ cells }) => cells)],
    [growth],
  );
  return (
    <>
      <Figures
        items={[
          ["Cells covered", formatNumber(covered)],
          ["Area", `${formatNumber((meanArea * covered) / 1e6)} km²`],
          ["Visited on several days", formatPercent(revisited)],
          ["Hours of the day per cell", formatNumber(meanHours)],
        ]}
      />
      {partial && (
        <p class="notice">
          The map and the last two figures are of the fullest {counted(cells.length, "cell")}. Larger cells
          show all.
        </p>
      )}
      <div class="card flush map-frame">
        <MapView label="Covered cells" fit={fit} camera={cameraParam} embedded>
          <CoveredCells cells={cells} level={level} measure={measureParam.value} />
        </MapView>
      </div>
      {growth.length > 0 && (
        <Card
          title="Cells covered so far"
          lead="Where the line flattens, people keep to the ways that they know."
        >
          <Chart
            label="Cells covered so far"
            xScale="days"
            fromZero
            x={days}
            series={[{ label: "Cells", values: totals, kind: "steps" }]}
          />
        </Card>
      )}
    </>
  );
}

function CoveredCells({ cells, level, measure }: { cells: CoveredCell[]; level: number; measure: Measure }) {
  const { scale, boxes, dots } = useMemo(() => {
    const values = cells.map((cell) => cell[measure]);
    const scale = colorScale(classify(values, "quantile", 6), "blues");
    const properties = values.map((value, index) => ({ index, value, color: colorOf(value, scale) }));
    return {
      scale,
      boxes: featureCollection(cells.map(({ bounds }, index) => boxFeature(bounds, properties[index]))),
      dots: featureCollection(
        cells.map(({ bounds }, index) => pointFeature(...middle(bounds), properties[index])),
      ),
    };
  }, [cells, measure]);
  // Below this zoom a cell is under four pixels wide, and a dot stands in for it.
  const zoom = level - 7;
  const box: Style = {
    type: "fill",
    minzoom: zoom,
    paint: { "fill-color": ["get", "color"], "fill-opacity": 0.85 },
  };
  const dot: Style = {
    type: "circle",
    maxzoom: zoom,
    layout: { "circle-sort-key": ["get", "value"] },
    paint: { "circle-color": ["get", "color"], "circle-radius": 2.5 },
  };
  const describe = (cell: CoveredCell | undefined) =>
    cell && (
      <Facts
        rows={Object.entries(MEASURES).map(([key, name]) => [name, formatNumber(cell[key as Measure])])}
      />
    );
  return (
    <>
      <GeoLayer
        id="covered"
        data={boxes}
        styles={[box]}
        tooltip={({ properties }) => describe(cells[properties.index])}
      />
      <GeoLayer id="covered-dots" data={dots} styles={[dot]} />
      <div class="map-corner bottom-left">
        <Legend title={MEASURES[measure]} scale={scale} whole />
      </div>
    </>
  );
}
