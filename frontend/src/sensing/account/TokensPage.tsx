import { useState } from "preact/hooks";
import { request } from "../../shared/api";
import { CloseButton, Form, Input, Select } from "../../shared/controls";
import { formatDateTime } from "../../shared/format";
import { Empty, Loaded } from "../../shared/notices";
import { useResource } from "../../shared/resource";
import { Card, Confirm, Page, SignInLink } from "../layout";
import { path, remove } from "../server";
import { user } from "../visitor";
import { SetUp } from "./SetUp";

const SCOPES = { send: "Send only", read: "Read only", full: "Everything" };
export type Scope = keyof typeof SCOPES;

interface Token {
  id: string;
  label: string;
  scope: Scope;
  created: number;
}

export function TokensPage() {
  return (
    <Page
      narrow
      title="Devices and tokens"
      lead="Give each app or sensor its own token, so that you can revoke it alone."
    >
      {user.value ? (
        <Tokens />
      ) : (
        <Empty title="Tokens belong to an account">
          <SignInLink />
        </Empty>
      )}
    </Page>
  );
}

function Tokens() {
  const list = useResource((signal) => request<{ tokens: Token[] }>(path`/tokens`, { signal }), []);
  const [label, setLabel] = useState("");
  const [scope, setScope] = useState<Scope>("send");
  const [made, setMade] = useState<(Token & { token: string }) | null>(null);
  async function create() {
    setMade(await request<Token & { token: string }>(path`/tokens`, { json: { label, scope } }));
    setLabel("");
    list.reload();
  }
  async function revoke({ id }: Token) {
    await remove(path`/tokens/${id}`);
    if (made?.id === id) setMade(null);
    list.reload();
  }
  return (
    <>
      <Card title="New token" lead="Works with OwnTracks, OsmAnd, Traccar Client and your own programs.">
        <Form inline submit="Create token" onSubmit={create}>
          <Input
            label="Device"
            placeholder="My phone"
            maxLength={200}
            required
            value={label}
            onChange={setLabel}
          />
          <Select label="Rights" value={scope} options={SCOPES} onChange={setScope} />
        </Form>
      </Card>
      {made && (
        <Card
          title={`Set up ${made.label}`}
          lead="The token is shown only now. Treat it like a password."
          actions={<CloseButton onClick={() => setMade(null)} />}
        >
          <SetUp key={made.id} token={made.token} scope={made.scope} />
        </Card>
      )}
      <Card title="Your tokens">
        <Loaded from={list}>
          {({ tokens }) => (
            <ul class="listed">
              {tokens.map((token) => (
                <li key={token.id}>
                  <div>
                    <strong>{token.label || "No label"}</strong>
                    <small>
                      {SCOPES[token.scope]} · {formatDateTime(token.created)}
                    </small>
                  </div>
                  <Confirm
                    small
                    action="Revoke"
                    title={`Revoke ${token.label || "this token"}?`}
                    onConfirm={() => revoke(token)}
                  >
                    <p>It stops working at once. What it has sent stays.</p>
                  </Confirm>
                </li>
              ))}
              {!tokens.length && <li class="muted">You have none yet.</li>}
            </ul>
          )}
        </Loaded>
      </Card>
    </>
  );
}
