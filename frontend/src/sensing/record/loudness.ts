// The mathematics of a sound level meter.

/** What a full-scale signal is taken to be, in dB. Real microphones differ from it by 10 dB and more. */
export const FULL_SCALE = 110;

export interface Section {
  feedforward: number[];
  feedback: number[];
}

/** The size of a chain of filters' response at a frequency, as a share of the sample rate. */
export function gain(sections: Section[], frequency: number): number {
  const size = (terms: number[]) =>
    Math.hypot(
      ...[Math.cos, Math.sin].map((part) =>
        terms.reduce((sum, term, delay) => sum + term * part(2 * Math.PI * frequency * delay), 0),
      ),
    );
  return sections.reduce((product, each) => (product * size(each.feedforward)) / size(each.feedback), 1);
}

/** A-weighting (IEC 61672): four high-pass and two low-pass poles, by the bilinear transform, 0 dB at 1 kHz. */
export function aWeighting(sampleRate: number): Section[] {
  const pole = (hertz: number) => (Math.PI * hertz - sampleRate) / (Math.PI * hertz + sampleRate);
  const sections = [
    ...[20.6, 20.6, 107.7, 737.9].map((hertz) => ({ feedforward: [1, -1], feedback: [1, pole(hertz)] })),
    ...[12194, 12194].map((hertz) => ({ feedforward: [1, 1], feedback: [1, pole(hertz)] })),
  ];
  return [...sections, { feedforward: [1 / gain(sections, 1000 / sampleRate)], feedback: [1] }];
}

/** The level of equally long slices, from their mean squares. Energy is averaged, never decibels. */
export function equivalentLevel(meanSquares: number[]): number {
  const mean = meanSquares.reduce((sum, each) => sum + each, 0) / meanSquares.length;
  return Math.max(0, Math.round(10 * (FULL_SCALE + 10 * Math.log10(mean))) / 10);
}

const LIKENESSES = [
  [35, "a quiet bedroom"],
  [45, "a library"],
  [55, "a quiet street"],
  [65, "a conversation"],
  [75, "a busy street"],
  [85, "heavy traffic"],
  [100, "a motorcycle going by"],
  [Infinity, "a rock concert"],
] as const;

export const likeness = (level: number) => LIKENESSES.find(([below]) => level < below)![1];
