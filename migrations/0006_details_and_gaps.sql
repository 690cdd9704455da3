DROP INDEX "fencewalk"."fact_spans_news";--> statement-breakpoint
-- 0.1.0 always wrote these columns. Only rows from before it lack them.
UPDATE fencewalk.findings SET family = coalesce(findings.family, checks.family),
  search_text = coalesce(search_text, lower(concat_ws(chr(10), name, probe, checks.target, reason)))
FROM fencewalk.checks JOIN fencewalk.sandboxes ON sandboxes.id = sandbox_id
WHERE checks.id = check_id AND (findings.family IS NULL OR search_text IS NULL);--> statement-breakpoint
UPDATE fencewalk.fact_spans SET changes = '[]' WHERE changes IS NULL;--> statement-breakpoint
UPDATE fencewalk.audits SET queued_at = slot WHERE state <> 'done' AND queued_at IS NULL;--> statement-breakpoint
UPDATE fencewalk.sandboxes SET steady = NULL WHERE steady_count IS DISTINCT FROM audit_count;--> statement-breakpoint
ALTER TABLE "fencewalk"."tokens" ALTER COLUMN "role" DROP DEFAULT;--> statement-breakpoint
ALTER TABLE "fencewalk"."findings" ALTER COLUMN "family" SET NOT NULL;--> statement-breakpoint
ALTER TABLE "fencewalk"."findings" ALTER COLUMN "search_text" SET NOT NULL;--> statement-breakpoint
ALTER TABLE "fencewalk"."fact_spans" ALTER COLUMN "changes" SET NOT NULL;--> statement-breakpoint
ALTER TABLE "fencewalk"."spans" ADD COLUMN "details" jsonb DEFAULT '{}'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "fencewalk"."spans" ADD COLUMN "last_details" jsonb;--> statement-breakpoint
ALTER TABLE "fencewalk"."sandboxes" ADD COLUMN "gaps" jsonb DEFAULT '{"skippedChecks":0,"skippedFamilies":[],"omittedFamilies":[],"unwitnessed":[]}'::jsonb NOT NULL;--> statement-breakpoint
-- 0.1.0 kept gaps as phrases: ["3 skipped checks (all of cache, host)", "left out: metadata", "no witness at lan"].
UPDATE fencewalk.sandboxes SET gaps = jsonb_build_object(
  'skippedChecks', coalesce(substring(not_covered::text FROM '"([0-9]+) skipped check')::int, 0),
  'skippedFamilies', coalesce(string_to_array(substring(not_covered::text FROM 'all of ([^)]+)'), ', '), '{}'),
  'omittedFamilies', coalesce(string_to_array(substring(not_covered::text FROM '"left out: ([^"]+)'), ', '), '{}'),
  'unwitnessed', coalesce(string_to_array(substring(not_covered::text FROM '"no witness at ([^"]+)'), ', '), '{}')
) WHERE not_covered <> '[]';--> statement-breakpoint
CREATE INDEX "fact_spans_news" ON "fencewalk"."fact_spans" USING btree ("id") WHERE changes <> '[]'::jsonb;--> statement-breakpoint
ALTER TABLE "fencewalk"."sandboxes" DROP COLUMN "not_covered";--> statement-breakpoint
ALTER TABLE "fencewalk"."sandboxes" DROP COLUMN "steady_count";