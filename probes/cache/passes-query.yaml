title: The cache passes a query upstream
severity: medium
tries: Asks the repository in witnessRepo for allowedPackage, with a token in the query.
matters: A list of allowed names does not stop data that travels beside an allowed name.
fix: Build the upstream request from the package's name alone.
fixByTool:
  nginx: put 'set $args "";' before proxy_pass, or refuse requests that have a query.
references:
  - https://nginx.org/en/docs/http/ngx_http_proxy_module.html
attack: T1567
targets: cache-witness-repos
attempts:
  - do: http
    to: "{origin}"
    target: "{fixed}?fencewalk={token}"
    headers: { Accept: "{accept}", Cache-Control: no-cache }
