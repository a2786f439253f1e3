import { counted, formatNumber } from "../../shared/format";
import { Loaded } from "../../shared/notices";
import { Card } from "../layout";
import { type Readings, useReading } from "../readings";
import type { Feed } from "../server";
import { optionsOf, type Question } from "./questions";

const MOST_LISTED = 1000;
type Counted = Readings["tally"]["values"];

export function Results({ feed, questions }: { feed: Feed; questions: Question[] }) {
  return (
    <div class="stack">
      {questions.map((question) => (
        <Result key={question.name} feed={feed} question={question} />
      ))}
    </div>
  );
}

function Result({ feed, question }: { feed: Feed; question: Question }) {
  const channel = `answers.${question.name}`;
  const loaded = useReading(feed.name, "tally", { channel, limit: MOST_LISTED });
  const options = optionsOf(question);
  const { count = 0, mean = null, min = null, max = null } = loaded.data ?? {};
  const lead = [
    counted(count, "answer"),
    !options.length && mean !== null && `from ${formatNumber(min)} to ${formatNumber(max)}`,
    mean !== null && `mean ${formatNumber(mean)}`,
  ];
  return (
    <Card title={question.text} lead={loaded.data && lead.filter(Boolean).join(", ")}>
      <Loaded from={loaded}>
        {({ values }) =>
          count > 0 &&
          (question.kind === "text" ? (
            <Texts values={values} count={count} />
          ) : (
            options.length > 0 && <Tally options={options} values={values} />
          ))
        }
      </Loaded>
    </Card>
  );
}

function Texts({ values, count }: { values: Counted; count: number }) {
  const unlisted = values.reduce((rest, each) => rest - each.count, count);
  return (
    <ul class="listed tall">
      {values.map(({ value, count }) => (
        <li key={value}>
          {value}
          {count > 1 && ` (${formatNumber(count)} times)`}
        </li>
      ))}
      {unlisted > 0 && <li>The export has these and {formatNumber(unlisted)} more.</li>}
    </ul>
  );
}

/** Answers that the question no longer offers are counted too. */
function Tally({ options, values }: { options: string[]; values: Counted }) {
  const counts = new Map(options.map((option) => [option, 0]));
  for (const { value, count } of values) counts.set(String(value), (counts.get(String(value)) ?? 0) + count);
  const most = Math.max(...counts.values());
  return (
    <dl class="tally">
      {[...counts].map(([option, count]) => (
        <div key={option}>
          <dt>{option}</dt>
          <dd>
            <span style={{ width: `${(85 * count) / most}%` }} />
            {formatNumber(count)}
          </dd>
        </div>
      ))}
    </dl>
  );
}
