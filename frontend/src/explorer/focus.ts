// What the address asks for, settled against what there is: a link may name a hypothesis that is gone.
import type { Query } from "../shared/api";
import { address, type QUANTITIES } from "./address";
import type { Ranking, Standing } from "./server";

export interface Focus {
  scope: { space: string; filter: string };
  colouring: "flows" | "measure" | "wins" | "contrast";
  /** The chosen hypothesis and its rival, once they are judged. */
  first?: Standing;
  second?: Standing;
  isUsual: boolean;
  /** What a state's transitions stand beside, in words. */
  beside?: string;
  show: keyof typeof QUANTITIES;
  flowQuery: Query;
  /** Changes whenever a hypothesis does. */
  formulas: string;
}

export function focusOf(ranking: Ranking | undefined): Focus {
  const scope = { space: address.space.value, filter: address.filter.value };
  const standings = ranking?.ranking ?? [];
  const first = standings.find((each) => each.hypothesis === address.hypothesis.value) ?? standings[0];
  const others = standings.filter((each) => each !== first);
  const second = others.find((each) => each.hypothesis === address.rival.value) ?? others[0];
  const isUsual = !!scope.filter && !!address.usual.value;
  const beside = isUsual ? "everyone" : first && `‘${first.hypothesis}’`;
  const wanted = address.colour.value;
  const isPossible = { measure: true, wins: !!second, contrast: !!scope.filter }[wanted];
  return {
    scope,
    colouring: address.state.value ? "flows" : isPossible ? wanted : "measure",
    first,
    second,
    isUsual,
    beside,
    show: beside ? address.show.value : "observed",
    flowQuery: {
      id: address.state.value,
      direction: address.direction.value,
      ...(isUsual ? { usual: true } : { hypothesis: first?.hypothesis }),
    },
    formulas: JSON.stringify(standings.map((each) => each.formula)),
  };
}
