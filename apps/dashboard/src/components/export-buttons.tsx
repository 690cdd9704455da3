import type { ReactNode } from "react";
import { useOnce } from "../api/once.ts";
import { type Query, requestFile } from "../api/request.ts";
import { announce } from "./toast.tsx";

/** The browser reads the file some time after the click, and does not say when it is done. */
const KEPT_MS = 60_000;

function save(file: File): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** A plain link would not do, since it cannot send the session's key. */
export function ExportButtons(props: { of: "findings" | "history"; query: Query }): ReactNode {
  const { mutate, isPending, variables } = useOnce({
    mutationFn: (format: string) => requestFile(`exports/${props.of}`, { ...props.query, format }),
    onSuccess: save,
    onError: ({ message }) => announce(`The export failed. ${message}`),
  });
  return ["csv", "json"].map((format) => (
    <button key={format} type="button" aria-disabled={isPending} onClick={() => mutate(format)}>
      {isPending && variables === format ? "Exporting…" : `Export ${format.toUpperCase()}`}
    </button>
  ));
}
