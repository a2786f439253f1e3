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

/** The answers that a scale or a choice offers. */
export function optionsOf({ kind, choices, low, high }: Question): string[] {
  if (kind !== "scale") return choices;
  return Array.from({ length: (high ?? 5) - (low ?? 1) + 1 }, (_, index) => String((low ?? 1) + index));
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
