CREATE TABLE "fencewalk"."past_coverage" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "fencewalk"."past_coverage_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"sandbox_id" bigint NOT NULL,
	"gaps" jsonb NOT NULL,
	"ended_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "fencewalk"."deleted_sandboxes" (
	"retired_on" date PRIMARY KEY NOT NULL,
	"count" integer NOT NULL,
	"first_audit_at" timestamp (3) with time zone NOT NULL,
	"last_retired_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "fencewalk"."past_coverage" ADD CONSTRAINT "past_coverage_sandbox_id_sandboxes_id_fk" FOREIGN KEY ("sandbox_id") REFERENCES "fencewalk"."sandboxes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "past_coverage_history" ON "fencewalk"."past_coverage" USING btree ("sandbox_id","ended_at");--> statement-breakpoint
-- 0.1.0 kept only the latest gaps, so the earlier ones are worked out from its audits and spans.
-- Each row is of the last audit of a run with the same gaps. Pruning has kept those at a run's ends.
WITH told AS (
  SELECT sandbox_id, sequence, notes->'omittedFamilies' AS omitted, notes->'unwitnessed' AS unwitnessed,
    started_at + duration_ms * interval '1 millisecond' AS at
  FROM fencewalk.audits WHERE sequence IS NOT NULL
), followed AS (
  SELECT *, lead(sequence) OVER in_order AS next_sequence, lead(at) OVER in_order AS next_at,
    (omitted, unwitnessed) IS DISTINCT FROM (lead(omitted) OVER in_order, lead(unwitnessed) OVER in_order) AS is_last
  FROM told WINDOW in_order AS (PARTITION BY sandbox_id ORDER BY sequence)
), edges AS (
  SELECT DISTINCT sandbox_id, unnest(array[from_sequence, to_sequence]) AS next_sequence
  FROM fencewalk.checks JOIN fencewalk.spans ON check_id = checks.id WHERE verdict = 'skipped'
)
INSERT INTO fencewalk.past_coverage (sandbox_id, gaps, ended_at)
SELECT box.id, jsonb_build_object(
    'skippedChecks', skipped.checks, 'skippedFamilies', skipped.families,
    'omittedFamilies', coalesce(omitted, '[]'), 'unwitnessed', coalesce(unwitnessed, '[]'),
    'named', jsonb_build_array(jsonb_build_object(
      'summary', 'what Fencewalk 0.1.0 did not look for, such as the host''s mounts',
      'fix', 'Audits since the upgrade look for it.'))),
  coalesce(next_at, greatest(at + interval '1 millisecond', least(box.fresh_until, now())))
FROM followed LEFT JOIN edges USING (sandbox_id, next_sequence)
JOIN fencewalk.sandboxes box ON box.id = followed.sandbox_id, LATERAL (
  SELECT coalesce(sum(count), 0) AS checks,
    coalesce(jsonb_agg(family ORDER BY family) FILTER (WHERE is_whole), '[]') AS families
  FROM (
    SELECT family, count(*) FILTER (WHERE verdict = 'skipped'), bool_and(verdict = 'skipped') AS is_whole
    FROM fencewalk.checks JOIN fencewalk.spans ON check_id = checks.id
    WHERE checks.sandbox_id = box.id AND from_sequence <= sequence AND coalesce(to_sequence > sequence, true)
    GROUP BY family
  ) by_family
) skipped
WHERE is_last OR followed.next_sequence IS NULL OR edges.sandbox_id IS NOT NULL
ORDER BY box.id, sequence;
