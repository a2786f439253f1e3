import { useState } from "preact/hooks";
import { request } from "../../shared/api";
import { Button, CopyBlock, Form, Input } from "../../shared/controls";
import { counted } from "../../shared/format";
import { Problem, toast } from "../../shared/notices";
import { useAction } from "../../shared/resource";
import { Card, Confirm, Page } from "../layout";
import { discardAllOf } from "../record/outbox";
import { bearer, download, type Me, path } from "../server";
import { anonymousKey, refreshVisitor, user } from "../visitor";
import { CURRENT_PASSWORD, NEW_PASSWORD, SignIn } from "./SignIn";

type User = NonNullable<Me["user"]>;

export function AccountPage() {
  const signOut = useAction(async () => {
    await request(path`/logout`, { method: "POST" });
    await refreshVisitor();
  });
  if (!user.value) {
    return (
      <Page
        narrow
        title="Account"
        lead="Open feeds need none. With one, you can join closed feeds and start your own."
      >
        <SignIn />
        {anonymousKey.value && <Anonymous secret={anonymousKey.value} />}
      </Page>
    );
  }
  return (
    <Page
      narrow
      title={`Signed in as ${user.value.name}`}
      actions={<Button onClick={signOut.run}>Sign out</Button>}
    >
      <Problem error={signOut.error} />
      <Claim />
      <Password user={user.value} />
      <OwnData user={user.value} />
    </Page>
  );
}

function Claim() {
  const [typed, setTyped] = useState("");
  async function claim(key: string) {
    const { points } = await request<{ points: number }>(path`/me/claims`, { json: { key } });
    // A claimed key sends in this account's name, which whoever uses the browser next must not.
    if (key === anonymousKey.value) anonymousKey.value = null;
    setTyped("");
    toast(`You claimed ${counted(points, "point")}.`);
  }
  return (
    <Card
      title="Claim anonymous contributions"
      lead="What was sent with a key becomes yours, under your name."
    >
      {anonymousKey.value && (
        <Form submit="Claim what this browser sent" onSubmit={() => claim(anonymousKey.value!)} />
      )}
      <Form
        inline
        submit="Claim"
        kind={anonymousKey.value ? "plain" : "primary"}
        onSubmit={() => claim(typed.trim())}
      >
        <Input
          label="Key from another device"
          autocomplete="off"
          required
          value={typed}
          onChange={setTyped}
        />
      </Form>
    </Card>
  );
}

function Password({ user }: { user: User }) {
  const [current, setCurrent] = useState("");
  const [password, setPassword] = useState("");
  async function save() {
    await request(path`/me/password`, { method: "PUT", json: { password, current: current || undefined } });
    setCurrent("");
    setPassword("");
    await refreshVisitor();
    toast("The password is saved, and other browsers are signed out.");
  }
  return (
    <Card title="Password" lead={!user.has_password && "Set one, and you can sign in without your token."}>
      <Form submit="Save password" onSubmit={save}>
        {user.has_password && (
          <Input label="Current password" {...CURRENT_PASSWORD} value={current} onChange={setCurrent} />
        )}
        <Input label="New password" {...NEW_PASSWORD} value={password} onChange={setPassword} />
      </Form>
    </Card>
  );
}

function ExportButton({ headers }: { headers?: Record<string, string> }) {
  const save = useAction(() => download("my-data.zip", path`/me/export`, { headers }));
  return (
    <>
      <Button busy={save.busy} onClick={save.run}>
        Export my data
      </Button>
      <Problem error={save.error} />
    </>
  );
}

function OwnData({ user }: { user: User }) {
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  async function erase() {
    await request(path`/me/erase`, { json: { name: name.trim(), password: password || undefined } });
    discardAllOf(user.name);
    await refreshVisitor();
    toast("Your account and your data are erased.");
  }
  return (
    <Card title="Your data" lead="Everything that you have sent, in every feed.">
      <div class="row">
        <ExportButton />
        <Confirm action="Erase my data" title="Erase your account and your data?" onConfirm={erase}>
          <p>Your measurements, tags and answers leave every feed. This cannot be undone.</p>
          <Input
            label="Type your name to confirm"
            autocapitalize="none"
            required
            value={name}
            onChange={setName}
          />
          {user.has_password && (
            <Input label="Your password" {...CURRENT_PASSWORD} value={password} onChange={setPassword} />
          )}
        </Confirm>
      </div>
    </Card>
  );
}

function Anonymous({ secret }: { secret: string }) {
  const headers = bearer(secret);
  async function erase() {
    const { user } = await request<Me>(path`/me`, { headers });
    await request(path`/me/erase`, { headers, json: { name: user?.name } });
    discardAllOf(null);
    anonymousKey.value = null;
    toast("What this browser sent is erased.");
  }
  return (
    <Card
      title="Your anonymous contributions"
      lead="This key is the only link between you and what this browser sent. Keep it secret, and keep a copy: with it you can claim your measurements later, from any device."
    >
      <CopyBlock label="Key" text={secret} />
      <div class="row">
        <ExportButton headers={headers} />
        <Confirm action="Erase my data" title="Erase what this browser sent?" onConfirm={erase}>
          <p>Your measurements, tags and answers leave every feed. This cannot be undone.</p>
        </Confirm>
      </div>
    </Card>
  );
}
