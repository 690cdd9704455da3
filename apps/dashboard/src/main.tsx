import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { client } from "./api/client.ts";
import { ROOT } from "./api/root.ts";
import { Gate } from "./shell/gate.tsx";
import "./styles/index.css";

// A relative address would be read anew against each page's own.
document.querySelector("link[rel=icon]")?.setAttribute("href", `${ROOT}favicon.svg`);

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={client}>
    <Router base={ROOT.slice(0, -1)}>
      <Gate />
    </Router>
  </QueryClientProvider>,
);
