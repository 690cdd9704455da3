/** Has the store follow a config with these sandboxes and profiles. Names those that it retired. */
export function adopt(store, sandboxes, now, announcer, profiles = []) {
  const config = { hash: "test", host: "lab", sandboxes, profiles, mayReturn: "always" };
  return store.adoptConfig(config, now, announcer);
}
