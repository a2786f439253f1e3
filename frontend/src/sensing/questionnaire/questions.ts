export const KINDS = { scale: "Scale", choice: "One of several", number: "Number", text: "Free text" };

export interface Question {
  /** Answers are stored in the channel `answers.<name>`. */
  name: string;
  text: string;
  kind: keyof typeof KINDS;
  choices: string[];
  low: number | null;
  high: number | null;
  required: boolean;
}

export interface Questionnaire {
  title: string;
  questions: Question[];
}

const MOST_STEPS = 11;

/** The answers that a choice or a scale offers. A long scale offers none, and is answered with a number. */
export function optionsOf({ kind, choices, low, high }: Question): string[] {
  if (kind !== "scale") return choices;
  const [first, last] = [Math.ceil(low ?? 1), Math.floor(high ?? 5)];
  return last - first < MOST_STEPS
    ? Array.from({ length: last - first + 1 }, (_, index) => String(first + index))
    : [];
}

/** A column's name from a question's first words, which is none of those that are taken. */
export function nameFor(text: string, taken: string[]): string {
  const words = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z][a-z0-9]*/g) ?? ["question"];
  const stem = words.slice(0, 4).join("_").slice(0, 32);
  let name = stem;
  for (let number = 2; taken.includes(name); number++) name = `${stem}_${number}`;
  return name;
}
