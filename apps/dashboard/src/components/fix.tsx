import type { ProbeView } from "@fencewalk/core/views";
import type { ReactNode } from "react";

export function Fix({ fix, fixParts }: Pick<ProbeView, "fix" | "fixParts">): ReactNode {
  const { general, byTool } = fixParts ?? { general: fix, byTool: [] };
  return (
    <>
      {general && <p className="strong">{general}</p>}
      {byTool.length > 0 && (
        <dl className="facts recipes">
          {byTool.map(({ tool, steps }) => (
            <div key={tool}>
              <dt>{tool}</dt>
              <dd>{steps}</dd>
            </div>
          ))}
        </dl>
      )}
    </>
  );
}
