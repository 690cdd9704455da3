import { type MouseEvent, type ReactNode, useEffect, useRef } from "react";
import { useLocation } from "wouter";
import { useOverview } from "../api/shared.ts";
import { Doubt } from "../components/loaded.tsx";
import { Warning } from "../components/notice.tsx";
import { Ago } from "../components/time.tsx";
import { Toast } from "../components/toast.tsx";
import { Masthead } from "./masthead.tsx";
import { Routes } from "./routes.tsx";

const searchBox = (): HTMLElement | null => document.querySelector("input[type=search]");

function focusContent(event?: MouseEvent): void {
  event?.preventDefault();
  document.querySelector("main")?.focus({ preventScroll: !event });
}

/** `/` leads to the page's search, or else to that of the sandboxes. A new page takes the focus. */
function useKeyboardFocus(): void {
  const [path, navigate] = useLocation();
  const last = useRef({ path, wantsSearch: false });
  useEffect(() => {
    if (last.current.path === path) return;
    if (last.current.wantsSearch) searchBox()?.focus();
    else focusContent();
    last.current = { path, wantsSearch: false };
    // After the back button, the browser then restores where the page was.
    scrollTo(0, 0);
  }, [path]);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const isTyping = (event.target as Element).closest("input, textarea, select, dialog");
      if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping) return;
      event.preventDefault();
      last.current.wantsSearch = searchBox() === null;
      if (last.current.wantsSearch) navigate("/sandboxes");
      else searchBox()?.focus();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [navigate]);
}

/** The overview is polled on every page: it sets the clock, and shows that the service answers. */
export function Shell({ children: notices }: { children: ReactNode }): ReactNode {
  const { data, error, isDoubted } = useOverview();
  useKeyboardFocus();
  return (
    <Doubt when={isDoubted}>
      {/* biome-ignore lint/a11y/useValidAnchor: under a <base>, a fragment leads to another page */}
      <a className="skip" href="#content" onClick={focusContent}>
        Skip to the content
      </a>
      <Masthead overview={data} />
      <main id="content" tabIndex={-1}>
        {notices}
        {isDoubted && (
          <Warning role="alert">
            <strong>{error?.message ?? "Waiting for Fencewalk to answer."}</strong>{" "}
            {data && (
              <span aria-live="off">
                What you see is from <Ago at={data.asOf} />.{" "}
              </span>
            )}
            This page keeps trying. If it lasts, check the service and your connection.
          </Warning>
        )}
        {data || error ? <Routes /> : <p className="loading">Loading…</p>}
      </main>
      <Toast />
    </Doubt>
  );
}
