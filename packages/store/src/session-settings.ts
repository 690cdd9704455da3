import type { Sql, TransactionSql } from "postgres";

export const SESSION_SETTINGS = {
  // A worker that dies with its socket open must not keep its locks.
  idle_in_transaction_session_timeout: 15_000,
  // With a large fleet the planner takes short queries for long ones, and would compile them.
  jit: "off",
};

const ENTRIES = Object.entries(SESSION_SETTINGS);
/** Not a select, after which a transaction could no longer choose its isolation level. */
const IN_TRANSACTION = ENTRIES.map(([name, value]) => `set local ${name} = ${value}`).join("; ");
/** Outside `begin`, Postgres would log a warning for each `set local`. */
const IN_BATCH = `select ${ENTRIES.map(([name, value]) => `set_config('${name}', '${value}', true)`)}`;

/**
 * A pooler takes no settings at start-up, and may give each transaction another session. So this
 * makes the two calls that Drizzle uses send the settings every time, for that transaction alone.
 */
export function withSettingsInEachTransaction(client: Sql): Sql {
  const { begin, unsafe } = client;
  return Object.assign(client, {
    begin: (work: (transaction: TransactionSql) => Promise<unknown>) =>
      begin(async (transaction) => {
        await transaction.unsafe(IN_TRANSACTION);
        return work(transaction);
      }),
    unsafe: (text: string, values: Parameters<typeof unsafe>[1]) => {
      const query = unsafe(text, values);
      // A batch is one transaction. It starts a tick later, once `values` may have been called.
      const rows = Promise.resolve()
        .then(() => client.batch([unsafe(IN_BATCH), query]))
        .then(([, answer]) => answer);
      const asArrays = (): typeof rows => {
        query.values();
        return rows;
      };
      return Object.assign(rows, { values: asArrays });
    },
  });
}
