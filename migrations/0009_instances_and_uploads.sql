CREATE TABLE "fencewalk"."instances" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "fencewalk"."instances_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"sandbox_id" bigint NOT NULL,
	"engine_id" text NOT NULL,
	"name" text NOT NULL,
	"seen_at" timestamp (3) with time zone NOT NULL,
	"ended_at" timestamp (3) with time zone,
	"status" text NOT NULL,
	"audit_id" uuid,
	"doubt" jsonb
);
--> statement-breakpoint
CREATE TABLE "fencewalk"."upload_receipts" (
	"id" uuid NOT NULL,
	"sandbox" text NOT NULL,
	"kept_until" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "upload_receipts_id_sandbox_pk" PRIMARY KEY("id","sandbox")
);
--> statement-breakpoint
DROP INDEX "fencewalk"."causes_open";--> statement-breakpoint
DROP INDEX "fencewalk"."findings_open";--> statement-breakpoint
ALTER TABLE "fencewalk"."tokens" ADD COLUMN "sandboxes" text;--> statement-breakpoint
ALTER TABLE "fencewalk"."tokens" ADD COLUMN "expires_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "fencewalk"."causes" ADD COLUMN "retired_sandbox" jsonb;--> statement-breakpoint
ALTER TABLE "fencewalk"."findings" ADD COLUMN "retired_sandbox" jsonb;--> statement-breakpoint
ALTER TABLE "fencewalk"."findings" ADD COLUMN "outlived_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "fencewalk"."installation" ADD COLUMN "retention_from" timestamp (3) with time zone DEFAULT now() NOT NULL;--> statement-breakpoint
ALTER TABLE "fencewalk"."installation" ADD COLUMN "deleted_audits" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "fencewalk"."sandboxes" ADD COLUMN "is_watched" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "fencewalk"."sandboxes" ADD COLUMN "idle_since" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "fencewalk"."sandboxes" ADD COLUMN "upload" jsonb;--> statement-breakpoint
ALTER TABLE "fencewalk"."sandboxes" ADD COLUMN "silent_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "fencewalk"."instances" ADD CONSTRAINT "instances_sandbox_id_sandboxes_id_fk" FOREIGN KEY ("sandbox_id") REFERENCES "fencewalk"."sandboxes"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "instances_identity" ON "fencewalk"."instances" USING btree ("sandbox_id","engine_id");--> statement-breakpoint
CREATE INDEX "instances_history" ON "fencewalk"."instances" USING btree ("sandbox_id","id");--> statement-breakpoint
CREATE INDEX "instances_by_status" ON "fencewalk"."instances" USING btree ("sandbox_id","status","seen_at","id");--> statement-breakpoint
CREATE INDEX "instances_ends" ON "fencewalk"."instances" USING btree ("sandbox_id","status","ended_at");--> statement-breakpoint
CREATE INDEX "instances_running" ON "fencewalk"."instances" USING btree ("sandbox_id") WHERE ended_at is null;--> statement-breakpoint
CREATE INDEX "upload_receipts_age" ON "fencewalk"."upload_receipts" USING btree ("kept_until");--> statement-breakpoint
CREATE UNIQUE INDEX "causes_open" ON "fencewalk"."causes" USING btree ("sandbox_id","id",coalesce(retired_sandbox, 'null')) WHERE resolved_at is null;--> statement-breakpoint
CREATE UNIQUE INDEX "findings_open" ON "fencewalk"."findings" USING btree ("check_id",coalesce(retired_sandbox, 'null')) WHERE resolved_at is null;