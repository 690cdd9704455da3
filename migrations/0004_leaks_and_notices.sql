ALTER TABLE "fencewalk"."notices" ALTER COLUMN "opened_by" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "fencewalk"."findings" ADD COLUMN "leaks" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "fencewalk"."findings" ADD COLUMN "closure" jsonb;--> statement-breakpoint
ALTER TABLE "fencewalk"."deliveries" ADD COLUMN "failing_since" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "fencewalk"."deliveries" ADD COLUMN "is_sending" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "fencewalk"."destinations" ADD COLUMN "last_error" text;--> statement-breakpoint
ALTER TABLE "fencewalk"."notices" ADD COLUMN "sandbox_id" bigint;--> statement-breakpoint
ALTER TABLE "fencewalk"."notices" ADD COLUMN "destination" text;--> statement-breakpoint
ALTER TABLE "fencewalk"."notices" ADD COLUMN "standing" text DEFAULT 'told' NOT NULL;--> statement-breakpoint
UPDATE "fencewalk"."notices" SET sandbox_id = deliveries.sandbox_id, destination = deliveries.destination
FROM "fencewalk"."deliveries" WHERE deliveries.id = opened_by;--> statement-breakpoint
ALTER TABLE "fencewalk"."notices" ALTER COLUMN "sandbox_id" SET NOT NULL;--> statement-breakpoint
UPDATE "fencewalk"."notices" SET standing = 'accepted' FROM "fencewalk"."findings"
WHERE subject = findings.id::text AND closed_by IS NULL AND resolved_at IS NULL AND accepted;--> statement-breakpoint
-- What was announced is not announced again, even to a destination that came later, unless it is still on its way to all.
INSERT INTO "fencewalk"."notices" (sandbox_id, subject)
(SELECT sandbox_id, findings.id::text FROM "fencewalk"."findings" JOIN "fencewalk"."checks" ON checks.id = check_id
WHERE resolved_at IS NULL AND announced AND NOT accepted
UNION ALL SELECT id, 'blindness' FROM "fencewalk"."sandboxes" WHERE blind_announced)
EXCEPT SELECT notices.sandbox_id, subject FROM "fencewalk"."notices" JOIN "fencewalk"."deliveries" ON deliveries.id = opened_by
WHERE closed_by IS NULL GROUP BY 1, 2 HAVING bool_or(state = 'pending') AND NOT bool_or(state = 'delivered');--> statement-breakpoint
-- The marks are made in a new way, and a worker fills them in.
UPDATE "fencewalk"."destinations" SET address_mark = '';--> statement-breakpoint
UPDATE "fencewalk"."findings"
SET leaks = jsonb_build_array(jsonb_build_object('instance', jsonb_build_object('name', instance), 'since', '', 'timesShut', 0, 'routes', '[]'::jsonb))
WHERE resolved_at IS NULL AND instance IS NOT NULL AND contained_streak = 0;--> statement-breakpoint
-- A late token that waited for the next audit opens its finding, and that audit still takes it in.
INSERT INTO "fencewalk"."findings" AS known
  (check_id, family, search_text, audit_id, opened_at, last_contained_at, severity, proof, reason, accepted, announced, leaks)
SELECT checks.id, checks.family, lower(concat_ws(chr(10), name, checks.probe, checks.target, late.reason)), last_audit_id, last_audit_at,
  CASE verdict WHEN 'contained' THEN last_audit_at ELSE checks.last_contained_at END, late.severity, 'witness', late.reason,
  EXISTS (
    SELECT FROM (
      SELECT * FROM jsonb_to_recordset(accept) AS configured (probe text, target text, until timestamptz)
      UNION ALL SELECT probe, target, until FROM "fencewalk"."acceptances" WHERE sandbox_id = sandboxes.id AND revoked_at IS NULL
    ) risk
    WHERE risk.probe = late.probe AND coalesce(risk.target = late.target, true) AND coalesce(until >= now(), true)
  ), false,
  '[{"since": "", "timesShut": 0, "routes": [], "delay": {"isNews": true, "feigns": true}}]'
FROM "fencewalk"."sandboxes"
CROSS JOIN jsonb_to_recordset(late_escapes) AS late (probe text, target text, severity text, reason text)
JOIN "fencewalk"."checks" ON sandbox_id = sandboxes.id AND checks.probe = late.probe AND checks.target = late.target
LEFT JOIN "fencewalk"."spans" ON spans.check_id = checks.id AND to_sequence IS NULL
WHERE last_audit_id IS NOT NULL
ON CONFLICT (check_id) WHERE resolved_at IS NULL DO UPDATE SET leaks = excluded.leaks, contained_streak = 0;--> statement-breakpoint
ALTER TABLE "fencewalk"."notices" ADD CONSTRAINT "notices_sandbox_id_sandboxes_id_fk" FOREIGN KEY ("sandbox_id") REFERENCES "fencewalk"."sandboxes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "notices_sandbox" ON "fencewalk"."notices" USING btree ("sandbox_id","closed_by");--> statement-breakpoint
ALTER TABLE "fencewalk"."findings" DROP COLUMN "announced";--> statement-breakpoint
ALTER TABLE "fencewalk"."findings" DROP COLUMN "instance";--> statement-breakpoint
ALTER TABLE "fencewalk"."sandboxes" DROP COLUMN "blind_announced";--> statement-breakpoint
ALTER TABLE "fencewalk"."sandboxes" DROP COLUMN "late_escapes";