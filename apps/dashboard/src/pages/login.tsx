import type { ReactNode } from "react";
import { useOnce } from "../api/once.ts";
import { logIn } from "../api/session.ts";
import { fieldsOf } from "../components/action.tsx";
import { Field } from "../components/field.tsx";
import { useTitle } from "../components/layout.tsx";
import { Failure, Warning } from "../components/notice.tsx";
import { Brand } from "../shell/brand.tsx";

/** `cause` says why there is no session. */
export function LoginPage(props: { cause: string | undefined; onLogIn(): void }): ReactNode {
  const { mutate, isPending, error } = useOnce({ mutationFn: logIn, onMutate: props.onLogIn });
  useTitle("Log in");
  const hint = (
    <>
      Use one that an admin made for you, the value of <code>FENCEWALK_TOKEN</code>, or the one that
      Fencewalk printed when it first started.
    </>
  );
  return (
    <main className="login">
      <Brand />
      <form className="panel form" onSubmit={(event) => mutate(fieldsOf(event).token ?? "")}>
        <h1>Log in</h1>
        {props.cause && !error && <Warning role="alert">{props.cause}</Warning>}
        <Field label="Token" hint={hint}>
          {(control) => (
            <input
              {...control}
              name="token"
              type="password"
              autoComplete="current-password"
              required
              // biome-ignore lint/a11y/noAutofocus: it is the only field
              autoFocus
            />
          )}
        </Field>
        <Failure error={error} />
        <button type="submit" className="primary" aria-disabled={isPending}>
          Log in
        </button>
      </form>
    </main>
  );
}
