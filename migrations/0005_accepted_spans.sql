ALTER TABLE "fencewalk"."findings" ADD COLUMN "accepted_spans" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
CREATE INDEX "findings_ever_accepted" ON "fencewalk"."findings" USING btree ("resolved_at") WHERE accepted_spans <> '[]'::jsonb;--> statement-breakpoint
-- 0.1.0 kept no times of acceptance beside its findings, so they are worked out from what it did keep.
WITH given AS (
  SELECT finding.id AS finding_id, acceptance.created_at AS began,
    least(acceptance.revoked_at, acceptance.until + interval '1 millisecond') AS ended
  FROM fencewalk.acceptances acceptance
  JOIN fencewalk.checks own ON own.sandbox_id = acceptance.sandbox_id AND own.probe = acceptance.probe
    AND coalesce(acceptance.target, own.target) = own.target
  JOIN fencewalk.findings finding ON finding.check_id = own.id
), escapes AS (
  SELECT finding.id AS finding_id, own.sandbox_id, span.accepted, span.ended_at,
    greatest(span.started_at, finding.opened_at) AS began,
    coalesce(span.to_sequence - 1, box.audit_count) AS last_sequence,
    lead(span.started_at) OVER in_order AS next_at,
    lead(span.accepted) OVER in_order AS is_next_accepted
  FROM fencewalk.findings finding
  JOIN fencewalk.checks own ON own.id = finding.check_id
  JOIN fencewalk.sandboxes box ON box.id = own.sandbox_id
  JOIN fencewalk.spans span ON span.check_id = own.id AND span.verdict = 'escaped'
    AND span.started_at < coalesce(finding.resolved_at, 'infinity')
    AND finding.opened_at < coalesce(span.ended_at, 'infinity')
  WINDOW in_order AS (PARTITION BY finding.id ORDER BY span.from_sequence)
), configured AS (
  -- Audits recorded it as accepted, and not through the API. If the next escape was not, the
  -- status tells when the acceptance ended.
  SELECT finding_id, began, coalesce((
    SELECT max(status.started_at) FROM fencewalk.status_spans status
    WHERE status.sandbox_id = escapes.sandbox_id AND status.status = 'escaped' AND NOT is_next_accepted
      AND status.started_at > last.at AND status.started_at < escapes.ended_at
  ), next_at) AS ended
  FROM escapes, LATERAL (
    SELECT coalesce(max(started_at + duration_ms * interval '1 millisecond'), escapes.began) AS at
    FROM fencewalk.audits WHERE sandbox_id = escapes.sandbox_id AND sequence = last_sequence
  ) last
  WHERE accepted AND (
    NOT EXISTS (SELECT FROM given WHERE given.finding_id = escapes.finding_id
      AND given.began <= escapes.began AND escapes.began < given.ended)
    OR NOT EXISTS (SELECT FROM given WHERE given.finding_id = escapes.finding_id
      AND given.began <= last.at AND last.at < given.ended))
  UNION ALL
  -- Between two audits, only an acceptance could end the status escaped.
  SELECT finding_id, status.started_at, status.ends_at
  FROM escapes JOIN fencewalk.status_spans status USING (sandbox_id)
  WHERE NOT accepted AND status.status <> 'escaped'
    AND status.started_at > began AND status.started_at < coalesce(ended_at, 'infinity')
    AND NOT EXISTS (SELECT FROM given WHERE given.finding_id = escapes.finding_id
      AND given.began <= status.started_at AND status.started_at < given.ended)
  UNION ALL
  -- The config accepts it now.
  SELECT finding.id, coalesce(box.reviewed_at, box.last_audit_at), NULL
  FROM fencewalk.findings finding
  JOIN fencewalk.checks own ON own.id = finding.check_id
  JOIN fencewalk.sandboxes box ON box.id = own.sandbox_id
  WHERE finding.resolved_at IS NULL AND finding.acceptance->>'source' = 'config'
), stretches AS (
  SELECT * FROM given
  UNION ALL
  SELECT finding_id, began, least(ended, acceptance_ended_at,
    (acceptance->>'until')::timestamptz + interval '1 millisecond')
  FROM configured JOIN fencewalk.findings ON id = finding_id
), in_ms AS (
  SELECT finding_id, round(extract(epoch FROM began) * 1000)::bigint AS began,
    coalesce(round(extract(epoch FROM ended) * 1000)::bigint, 8640000000000001) AS ended
  FROM stretches JOIN fencewalk.findings ON id = finding_id
  WHERE greatest(began, opened_at) < coalesce(least(ended, resolved_at), 'infinity')
), runs AS (
  SELECT *, count(*) FILTER (WHERE is_after_gap) OVER (PARTITION BY finding_id ORDER BY began) AS run
  FROM (
    SELECT *, began > max(ended) OVER (PARTITION BY finding_id ORDER BY began
      ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS is_after_gap
    FROM in_ms
  ) marked
), joined AS (
  SELECT finding_id, min(began) AS began, max(ended) AS ended FROM runs GROUP BY finding_id, run
)
UPDATE fencewalk.findings SET accepted_spans = spans
FROM (
  SELECT finding_id, jsonb_agg(jsonb_build_object('from', began, 'to', ended) ORDER BY began) AS spans
  FROM joined GROUP BY finding_id
) found WHERE id = finding_id;
