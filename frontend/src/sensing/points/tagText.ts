// Typed tags. The server would store a measurement with a tag that it refuses, but make no point of it.
const MOST_TAGS = 50;
const LONGEST_TAG = 100;

// Joiners are not among them: Persian and emoji are spelled with those.
const CONTROLS = /[\p{Cc}\p{Cs}\p{Bidi_Control}\p{Noncharacter_Code_Point}]/gu;

export function splitTags(text: string): string[] {
  const tags = text.split(/[,;\n]/).map((tag) => tag.replace(/\s+/g, " ").replace(CONTROLS, ""));
  return [...new Set(tags.map((tag) => tag.trim().toLowerCase()))].filter(Boolean);
}

export function checkedTags(text: string): string[] {
  const tags = splitTags(text);
  if (tags.length > MOST_TAGS) throw new Error(`Give at most ${MOST_TAGS} tags.`);
  if (tags.some((tag) => tag.length > LONGEST_TAG))
    throw new Error(`A tag may have ${LONGEST_TAG} characters. Shorten it, or part it with commas.`);
  return tags;
}
