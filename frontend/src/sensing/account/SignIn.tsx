import { useState } from "preact/hooks";
import { request } from "../../shared/api";
import { Form, Input, Tabs } from "../../shared/controls";
import { go, urlParam } from "../../shared/url";
import { path } from "../server";
import { anonymousKey, refreshVisitor, visitor } from "../visitor";

const nextParam = urlParam("next");
export const NAME_HINT = "Letters, digits, and - _ or . between them.";
export const CURRENT_PASSWORD = {
  type: "password",
  autocomplete: "current-password",
  required: true,
} as const;
export const NEW_PASSWORD = {
  type: "password",
  autocomplete: "new-password",
  hint: "At least 10 characters.",
  minLength: 10,
  required: true,
} as const;

async function enter(address: string, json: object) {
  await request(address, { json });
  await refreshVisitor();
  // Who has contributed anonymously stays, to be offered the claim.
  if (nextParam.value.startsWith("?") && !anonymousKey.value) go(`/${nextParam.value}`);
}

export function SignIn() {
  const [way, setWay] = useState("password");
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const [token, setToken] = useState("");
  const ways = {
    password: "Sign in",
    ...(visitor.value?.me.sign_up && { create: "New account" }),
    token: "Use a token",
  } as Record<string, string>;
  const creating = way === "create";
  return (
    <section class="card stack">
      <Tabs label="Ways to sign in" value={way} options={ways} onChange={setWay}>
        {way === "token" ? (
          <Form submit="Sign in" onSubmit={() => enter(path`/login`, { token: token.trim() })}>
            <Input
              label="Token"
              hint="The one that the organisers gave you. You can then set a password."
              type="password"
              autocomplete="off"
              required
              value={token}
              onChange={setToken}
            />
          </Form>
        ) : (
          <Form
            key={way}
            submit={creating ? "Create account" : "Sign in"}
            onSubmit={() => enter(creating ? path`/users` : path`/login`, { name: name.trim(), password })}
          >
            <Input
              label="Name"
              hint={creating && `The members of a feed see it beside your measurements. ${NAME_HINT}`}
              autocomplete="username"
              autocapitalize="none"
              required
              value={name}
              onChange={setName}
            />
            <Input
              label="Password"
              {...(creating ? NEW_PASSWORD : CURRENT_PASSWORD)}
              value={password}
              onChange={setPassword}
            />
          </Form>
        )}
      </Tabs>
    </section>
  );
}
