import type { Page, ProfileView, SandboxView } from "@fencewalk/core/views";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { PACE, useLive } from "../api/live.ts";
import { request } from "../api/request.ts";
import { fieldsOf, Only, useAction } from "../components/action.tsx";
import { Field } from "../components/field.tsx";
import { PageHead } from "../components/layout.tsx";
import { sandboxPath } from "../components/links.tsx";
import { Loaded } from "../components/loaded.tsx";
import { Empty, Failure } from "../components/notice.tsx";
import { figure } from "../rules/words.ts";

function Form({ profiles }: { profiles: ProfileView[] }): ReactNode {
  const [, navigate] = useLocation();
  const [chosen, setChosen] = useState<string>();
  const { mutate, isPending, error } = useAction(async (body) => {
    const { name } = await request<SandboxView>("sandboxes", { method: "POST", body });
    navigate(`/${sandboxPath(name)}`);
    return `Registered ${name}.`;
  });
  const profile = profiles.find(({ name }) => name === chosen) ?? profiles[0];
  if (!profile) {
    return (
      <Empty title="No profile allows it.">
        Give a profile in the config a driver and <code>targets</code>, such as <code>eval-*</code>,
        and reload the config.
      </Empty>
    );
  }
  const about = (
    <>
      It uses the {profile.driver} driver, runs on <code>{profile.schedule}</code>, and has{" "}
      {figure(profile.sandboxes)} registered.
    </>
  );
  const allowed = (
    <>
      What the driver enters. It must match <code>{profile.targets.join(", ")}</code>.
    </>
  );
  const text = { required: true, spellCheck: false, autoComplete: "off", autoCapitalize: "none" };
  return (
    <form className="form" onSubmit={(event) => mutate(fieldsOf(event))}>
      <Field label="Profile" hint={about}>
        {(control) => (
          <select
            {...control}
            name="profile"
            value={profile.name}
            onChange={({ target }) => setChosen(target.value)}
          >
            {profiles.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
      </Field>
      <Field label="Target" hint={allowed}>
        {(control) => <input {...control} {...text} name="target" />}
      </Field>
      <Field
        label="Name"
        hint="What these pages and the alerts call it: up to 100 letters, digits, dots, dashes and underscores."
      >
        {(control) => <input {...control} {...text} name="name" />}
      </Field>
      <Failure error={error} />
      <div className="controls">
        <button type="submit" className="primary" aria-disabled={isPending}>
          Register
        </button>
      </div>
    </form>
  );
}

export function RegisterPage(): ReactNode {
  const profiles = useLive<Page<ProfileView>>("profiles", {}, PACE.rare);
  return (
    <>
      <PageHead title="Register a sandbox" trail={<Link href="/sandboxes">Sandboxes</Link>}>
        Its driver, policy and schedule come from a profile in the config.
      </PageHead>
      <Only to="operator" otherwise="register a sandbox">
        <div className="panel narrow">
          <Loaded live={profiles}>
            {({ items }) => <Form profiles={items.filter(({ targets }) => targets.length > 0)} />}
          </Loaded>
        </div>
      </Only>
    </>
  );
}
