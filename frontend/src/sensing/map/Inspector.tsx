import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, CloseButton } from "../../shared/controls";
import { formatMoment } from "../../shared/format";
import { Loaded } from "../../shared/notices";
import type { Resource } from "../../shared/resource";
import { describeValue } from "../points/History";
import { type FullPoint, PointDetails } from "../points/PointDetails";
import { type Channel, type Selection, senderName, useReading } from "../readings";
import type { Feed } from "../server";

const MOST_LISTED = 50;

interface InspectorProps {
  feed: Feed;
  /** Which points to list, while no single one is open. */
  list: Selection | null;
  point: Resource<FullPoint> | null;
  channels: Channel[];
  channel: Channel | undefined;
  /** Rises with each tag or correction. The list ignores new points, which would move its rows under the pointer. */
  edits: number;
  onOpen: (id: string) => void;
  onChanged: () => void;
  onClose: () => void;
}

/** The panel beside the map: the points of a chosen area, or one point. */
export function Inspector({
  feed,
  list,
  point,
  channels,
  channel,
  edits,
  onOpen,
  onChanged,
  onClose,
}: InspectorProps) {
  const listed = useReading(
    feed.name,
    "points",
    list && { ...list, limit: MOST_LISTED, newest_first: true },
    edits,
  );
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current!.focus(), [!point, list?.box]);
  return (
    <aside class="inspector stack" aria-label="Details">
      <header class="row spread">
        <h2 ref={heading} tabIndex={-1}>
          {point ? "Point" : "Points here"}
        </h2>
        <div class="row">
          {point && list && (
            <Button kind="quiet" small onClick={() => onOpen("")}>
              Back to the list
            </Button>
          )}
          <CloseButton onClick={onClose} />
        </div>
      </header>
      {point ? (
        <PointDetails
          feed={feed}
          point={point}
          channels={channels}
          first={channel?.name}
          onChanged={onChanged}
        />
      ) : (
        <Loaded from={listed}>
          {({ points, next }) => (
            <>
              <ul class="picks">
                {points.map((each) => (
                  <li key={each.id}>
                    <button type="button" onClick={() => onOpen(each.id)}>
                      <span>
                        {formatMoment(each.time)}
                        <small>{[senderName(each.user), ...each.tags].join(" · ")}</small>
                      </span>
                      {channel && (
                        <strong class="number">{describeValue(each.channels[channel.name], channel)}</strong>
                      )}
                    </button>
                  </li>
                ))}
              </ul>
              {next && (
                <small>These are the newest {MOST_LISTED}. Zoom in, or choose a time, for others.</small>
              )}
              {!points.length && <p class="muted">No point here matches.</p>}
            </>
          )}
        </Loaded>
      )}
    </aside>
  );
}
