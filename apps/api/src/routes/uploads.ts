import { MAX_SANDBOXES_PER_TOKEN, MAX_UPLOAD_AGE_MS } from "@fencewalk/core";
import { MAX_UPLOAD_BYTES, uploadReceiptSchema, uploadSchema } from "@fencewalk/core/views";
import { operation } from "../operation.ts";
import { Problem } from "../problem.ts";

const TOO_OLD = `It is more than ${MAX_UPLOAD_AGE_MS / 86_400_000} days old. Audit again, or set the clock.`;
const NOT_UPLOADED =
  "That name belongs to a sandbox that the service audits itself, or did. Give yours another name.";

const REFUSALS = {
  "outside-pattern": [
    403,
    "The token is limited to other names. Rename the sandbox, or use another token.",
  ],
  "other-token": [
    403,
    "Another token uploads that sandbox. Revoke that one, or use a token that was made with --sandboxes.",
  ],
  "too-many": [
    403,
    `The token has the limit of ${MAX_SANDBOXES_PER_TOKEN} sandboxes. Retire some, and use the same name for each run.`,
  ],
  "not-uploaded": [409, NOT_UPLOADED],
  "too-old": [422, TOO_OLD],
} as const;

export const uploadRoutes = [
  operation({
    method: "post",
    path: "/uploads",
    operationId: "uploadAudit",
    summary: "Record an audit that was made elsewhere",
    description:
      "A repeat changes nothing, and gets the same answer. Unknown fields are dropped, long texts are cut, and if a check comes twice, the worse result counts. An audit may have 5,000 results. One that ended before the sandbox's last shows no fix, but its escapes open findings as of now, unless a finding has told of them. One that ends in the future is taken to have ended now. An admin may upload too.",
    role: "runner",
    tokenOnly: true,
    body: uploadSchema,
    maxBodyBytes: MAX_UPLOAD_BYTES,
    dropsUnknownFields: true,
    answer: { status: 201, schema: uploadReceiptSchema },
    problems: {
      403: `The token may not upload, or not for this sandbox, or it has made ${MAX_SANDBOXES_PER_TOKEN} that are not retired.`,
      409: NOT_UPLOADED,
      422: TOO_OLD,
    },
    log: null,
    handle: async ({ service: { store, clock, announcer, log }, caller, body }) => {
      const { role, tokenId, sandboxes = null } = caller;
      const uploader = role === "runner" && tokenId !== null ? { tokenId, sandboxes } : null;
      const outcome = await store.recordUpload(body, uploader, clock.now(), announcer);
      const about = { sandbox: body.audit?.sandbox ?? body.sandbox, id: body.id, by: caller.name };
      if (typeof outcome === "string") {
        log.info({ ...about, outcome }, "took an upload");
        return { id: body.id };
      }
      log.warn({ ...about, ...outcome }, "refused an upload");
      const [status, detail] = REFUSALS[outcome.refusal];
      throw new Problem(status, detail);
    },
  }),
];
