import { counted, formatNumber } from "../../shared/format";
import { Loaded } from "../../shared/notices";
import { Card } from "../layout";
import { useReading, type Value } from "../readings";
import type { Feed } from "../server";
import { optionsOf, type Question } from "./questions";

const MOST_ANSWERS = 1000;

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
  const loaded = useReading(feed.name, "points", { channel, limit: MOST_ANSWERS, newest_first: true });
  const answers = loaded.data?.points.flatMap((point) => point.channels[channel] ?? []) ?? [];
  const options = optionsOf(question);
  const numbers = answers.filter((answer) => typeof answer === "number");
  const mean = numbers.reduce((sum, each) => sum + each, 0) / numbers.length;
  const lead = [
    `${loaded.data?.next ? "The newest " : ""}${counted(answers.length, "answer")}`,
    !options.length &&
      numbers.length &&
      `from ${formatNumber(Math.min(...numbers))} to ${formatNumber(Math.max(...numbers))}`,
    numbers.length && `mean ${formatNumber(mean)}`,
  ];
  return (
    <Card title={question.text} lead={loaded.data && lead.filter(Boolean).join(", ")}>
      <Loaded from={loaded}>
        {() =>
          answers.length > 0 &&
          (question.kind === "text" ? (
            <ul class="listed tall">
              {answers.map((answer, index) => (
                <li key={index}>{answer}</li>
              ))}
            </ul>
          ) : (
            options.length > 0 && <Tally options={options} answers={answers} />
          ))
        }
      </Loaded>
    </Card>
  );
}

/** Answers that the question no longer offers are counted too. */
function Tally({ options, answers }: { options: string[]; answers: Value[] }) {
  const counts = new Map(options.map((option) => [option, 0]));
  for (const answer of answers.map(String)) counts.set(answer, (counts.get(answer) ?? 0) + 1);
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
