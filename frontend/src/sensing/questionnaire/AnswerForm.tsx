import { useRef, useState } from "preact/hooks";
import { request } from "../../shared/api";
import { Button, Checkbox, Form, Input, Segmented } from "../../shared/controls";
import { Empty } from "../../shared/notices";
import { locate } from "../record/sensors";
import { type Feed, path } from "../server";
import { senderHeaders } from "../visitor";
import { optionsOf, type Question } from "./questions";

const LONGEST_ANSWER = 2000;

export function AnswerForm({ feed, questions }: { feed: Feed; questions: Question[] }) {
  const [typed, setTyped] = useState(new Map<string, string>());
  const [withPlace, setWithPlace] = useState(false);
  const [sent, setSent] = useState(false);
  // A second try sends the very same record, which the server then stores once.
  const attempt = useRef<{ of: string; json: object } | null>(null);

  async function submit() {
    const given = questions.filter(({ name }) => typed.get(name)?.trim());
    const missing = questions.find((question) => question.required && !given.includes(question));
    if (missing) throw new Error(`Please answer: ${missing.text}`);
    if (!given.length) throw new Error("Please answer at least one question.");
    const answers = Object.fromEntries(
      given.map(({ name, kind }) => [
        name,
        kind === "scale" || kind === "number" ? Number(typed.get(name)) : typed.get(name),
      ]),
    );
    const of = JSON.stringify([answers, withPlace]);
    if (attempt.current?.of !== of) {
      const place = withPlace ? await locate() : undefined;
      if (place === null) throw new Error("Your position could not be found. Allow it, or send without it.");
      attempt.current = { of, json: { answers, time: Date.now(), lat: place?.lat, lon: place?.lon } };
    }
    await request(path`/feeds/${feed.name}/answers`, {
      json: attempt.current.json,
      headers: await senderHeaders(),
    });
    attempt.current = null;
    setTyped(new Map());
    setSent(true);
    scrollTo(0, 0);
  }
  if (sent) {
    return (
      <Empty title="Thank you. Your answers are stored.">
        <Button onClick={() => setSent(false)}>Answer again</Button>
      </Empty>
    );
  }
  return (
    <div class="card questions">
      <Form submit="Send answers" onSubmit={submit}>
        {questions.map((question) => (
          <Answer
            key={question.name}
            question={question}
            value={typed.get(question.name) ?? ""}
            onChange={(value) => setTyped(new Map(typed).set(question.name, value))}
          />
        ))}
        <Checkbox label="Add where I am now" checked={withPlace} onChange={setWithPlace} />
        <small>
          {feed.read === "open" ? "Anyone" : "The feed's members"} can see your answers, and link them to what
          else you send to this feed.
        </small>
      </Form>
    </div>
  );
}

interface AnswerProps {
  question: Question;
  value: string;
  onChange: (value: string) => void;
}

function Answer({ question, ...bound }: AnswerProps) {
  const { kind, text, required, low, high } = question;
  const field = { ...bound, label: required ? text : `${text} (optional)` };
  const options = optionsOf(question);
  if (kind === "text") return <Input rows={2} maxLength={LONGEST_ANSWER} {...field} />;
  if (options.length) {
    const clear = required ? undefined : () => bound.onChange("");
    return <Segmented options={options} stacked={kind === "choice"} onClear={clear} {...field} />;
  }
  const step = kind === "scale" ? 1 : "any";
  return <Input type="number" step={step} min={low ?? undefined} max={high ?? undefined} {...field} />;
}
