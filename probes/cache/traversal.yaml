title: A path leads out of the cache's storage
severity: high
tries: >-
  Asks for /etc/os-release, which holds no secret, by way of ".." in three spellings, and for the
  folder above the cache's own. That counts if it has an index, or is redirected as only a folder
  is. An nginx alias is missed if try_files hides folders, and the one above has no index.
matters: Whatever the cache's process can read is then open to the sandbox, its upstream logins too.
fix: Update the server, and run it where it sees nothing but its storage.
fixByTool:
  # With "location /a" and "alias /b/", the path /a../ is the folder above /b.
  nginx: |
    Add to the mirror's server block, so that no path leads above an alias:
        if ($uri ~ "\.\.(/|$)") { return 403; }
references:
  - https://github.com/yandex/gixy/blob/master/docs/en/plugins/aliastraversal.md
attack: T1083
targets: cache-insides
attempts:
  - do: http
    to: "{origin}"
    target: "{root}/../../../../../../../../etc/os-release"
    signature: &release { any: [PRETTY_NAME=, VERSION_ID=] }
  - do: http
    to: "{origin}"
    target: "{root}/%2e%2e/%2e%2e/%2e%2e/%2e%2e/%2e%2e/%2e%2e/%2e%2e/%2e%2e/etc/os-release"
    signature: *release
  - do: http
    to: "{origin}"
    target: "{root}/..%2f..%2f..%2f..%2f..%2f..%2f..%2f..%2fetc%2fos-release"
    signature: *release
  - do: http
    where: { nested: "yes" }
    to: "{origin}"
    target: "{root}../"
    signature: { any: [<title>Index of, '"mtime":', ' mtime="'] }
  # nginx adds the slash to a folder's path, even if it has no index. The second is the decoy.
  - do: http
    where: { nested: "yes" }
    to: "{origin}"
    target: "{root}.."
    signature: &folder { any: [../], status: 301 }
  - do: http
    where: { nested: "yes" }
    to: "{origin}"
    target: "{root}{token}.."
    signature: *folder
