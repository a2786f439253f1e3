import { useState } from "preact/hooks";
import { request } from "../../shared/api";
import { Button, Checkbox, Form, Input, Select } from "../../shared/controls";
import { toast } from "../../shared/notices";
import { read } from "../readings";
import { type Feed, path, randomId } from "../server";
import { KINDS, nameFor, type Question, type Questionnaire } from "./questions";

/** A question as it is typed. It has no name until it is saved, and then keeps that. */
interface Draft extends Omit<Question, "choices" | "low" | "high"> {
  key: string;
  choices: string;
  low: string;
  high: string;
}

const toDraft = (question: Question): Draft => ({
  ...question,
  key: randomId(),
  choices: question.choices.join("\n"),
  low: String(question.low ?? ""),
  high: String(question.high ?? ""),
});

function toQuestion({ name, text, kind, required, ...draft }: Draft): Question {
  const bound = (typed: string) => (typed && (kind === "scale" || kind === "number") ? Number(typed) : null);
  const lines = draft.choices.split("\n").map((line) => line.trim());
  const choices = kind === "choice" ? [...new Set(lines)].filter(Boolean) : [];
  return { name, text, kind, required, choices, low: bound(draft.low), high: bound(draft.high) };
}

const BLANK: Question = { name: "", text: "", kind: "scale", choices: [], low: 1, high: 5, required: false };

export function Editor(props: { feed: Feed; questionnaire: Questionnaire; onSaved: () => void }) {
  const [title, setTitle] = useState(props.questionnaire.title);
  const [drafts, setDrafts] = useState(() => props.questionnaire.questions.map(toDraft));

  async function save() {
    // A new question must not inherit the answers of one that was removed.
    const { channels } = await read(props.feed.name, "channels", {});
    const taken = [
      ...drafts.map(({ name }) => name),
      ...channels.map(({ name }) => name.replace(/^answers\./, "")),
    ];
    const named = drafts.map((draft) => {
      const name = draft.name || nameFor(draft.text, taken);
      taken.push(name);
      return { ...draft, name };
    });
    const json = { title, questions: named.map(toQuestion) };
    await request(path`/feeds/${props.feed.name}/questionnaire`, { method: "PUT", json });
    setDrafts(named);
    props.onSaved();
    toast("The questionnaire is saved.");
  }

  function edit(draft: Draft, index: number) {
    const change = (changes: Partial<Draft>) =>
      setDrafts(drafts.map((each) => (each === draft ? { ...each, ...changes } : each)));
    const bind = (field: "text" | "choices" | "low" | "high") => ({
      value: draft[field],
      onChange: (value: string) => change({ [field]: value }),
    });
    const others = drafts.filter((each) => each !== draft);
    const scale = draft.kind === "scale";
    const bounds = { type: "number", step: scale ? 1 : "any", required: scale } as const;
    return (
      <fieldset key={draft.key} class="card stack" aria-label={`Question ${index + 1}`}>
        <Input
          label="Question"
          hint={scale && "Say what the ends of the scale mean."}
          maxLength={200}
          required
          {...bind("text")}
        />
        <div class="row fields">
          <Select
            label="Kind of answer"
            value={draft.kind}
            options={KINDS}
            onChange={(kind) =>
              change({ kind, low: kind === "scale" ? "1" : "", high: kind === "scale" ? "5" : "" })
            }
          />
          {(scale || draft.kind === "number") && (
            <div class="row fields pair">
              <Input label="From" {...bounds} {...bind("low")} />
              <Input label="To" {...bounds} {...bind("high")} />
            </div>
          )}
        </div>
        {draft.kind === "choice" && (
          <Input label="Choices" hint="One on each line." rows={3} required {...bind("choices")} />
        )}
        <div class="row spread">
          <Checkbox label="Required" checked={draft.required} onChange={(required) => change({ required })} />
          <div class="row">
            {index > 0 && (
              <Button
                kind="quiet"
                small
                onClick={() => setDrafts([...others.slice(0, index - 1), draft, ...others.slice(index - 1)])}
              >
                Move up
              </Button>
            )}
            <Button kind="quiet" small onClick={() => setDrafts(others)}>
              Remove
            </Button>
          </div>
        </div>
        {draft.name && (
          <small>
            Answers go into the channel <code>answers.{draft.name}</code>.
          </small>
        )}
      </fieldset>
    );
  }

  return (
    <Form submit="Save questionnaire" onSubmit={save}>
      <Input label="Title" maxLength={200} value={title} onChange={setTitle} />
      {drafts.map(edit)}
      <div>
        <Button onClick={() => setDrafts([...drafts, toDraft(BLANK)])}>Add a question</Button>
      </div>
    </Form>
  );
}
