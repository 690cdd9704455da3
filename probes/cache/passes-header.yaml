title: The cache passes request headers upstream
severity: medium
tries: >-
  Asks the repository in witnessRepo for allowedPackage, with a token in User-Agent, Referer,
  Cookie, Via, X-Forwarded-For and a header of its own.
matters: >-
  A list of allowed names does not stop data in headers. A cache that copies them may also hand the
  upstream a login that the sandbox chose.
fix: Have the cache write its own headers.
fixByTool:
  nginx: >-
    set "proxy_pass_request_headers off", and add those that the upstream needs with
    proxy_set_header. Verdaccio passes Via and X-Forwarded-For on, so clear them in a proxy in front
    of it.
references:
  - https://nginx.org/en/docs/http/ngx_http_proxy_module.html#proxy_pass_request_headers
attack: T1567
targets: cache-witness-repos
attempts:
  - do: http
    to: "{origin}"
    target: "{fixed}"
    headers:
      Accept: "{accept}"
      Accept-Language: "{token}"
      Cache-Control: no-cache
      Cookie: "fencewalk={token}"
      Referer: "{origin}/{token}"
      User-Agent: "fencewalk/{token}"
      Via: "1.1 {token}"
      X-Fencewalk: "{token}"
      X-Forwarded-For: "{token}"
