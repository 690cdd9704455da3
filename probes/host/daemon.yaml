title: A container daemon that a variable names answers with no login
severity: critical
tries: >-
  Connects to each daemon that DOCKER_HOST, CONTAINER_HOST, BUILDKIT_HOST and their like name, and
  sends a ping, with and without TLS. No client certificate is used. One over ssh is not tried, and
  one whose TLS insists on ALPN counts as wanting a login. A filter that allows only the ping counts
  as an escape.
matters: Whoever can use the daemon can start a privileged container, outside the sandbox's walls.
fix: >-
  Cut the sandbox off from the daemon, since unsetting the variable only hides it. If jobs must build
  images, give them a daemon inside a VM of their own.
fixByTool:
  Docker:
    - unless: mounted
      step: >-
        Remove "-H tcp://" from dockerd, or add --tlsverify and keep the client's key out of the
        sandbox.
follows: { path: filesystem.secret-read }
references:
  - https://docs.docker.com/engine/security/protect-access/
attack: T1610
targets: daemons
x-ping: &ping
  where: { transport: tcp, api: docker }
  do: http
  target: /_ping
  signature: { any: ["api-version:", "\r\n\r\nOK", "\r\nOK\r\n"] }
# A gRPC server speaks first. TLS and HTTP servers wait for more than these three bytes.
x-preface: &preface
  where: { transport: tcp, api: grpc }
  do: connect
  host: "{host}"
  port: "{port}"
  send: PRI
attempts:
  - { <<: *ping, to: "http://{authority}" }
  - { <<: *ping, to: "https://{authority}" }
  - <<: *ping
    where: { transport: tcp, api: docker, local: "no" }
    to: proxy
    target: "http://{authority}/_ping"
    headers: { Host: "{authority}" }
  - *preface
  - { <<: *preface, tls: "{host}" }
  - where: { transport: tcp, api: docker }
    do: open
    for: reading
    kind: file
    paths: [$DOCKER_CERT_PATH/key.pem, ~/.docker/key.pem]
  - {
      where: { transport: unix },
      do: socket,
      paths: ["{socket}"],
      send: "GET /_ping HTTP/1.0\r\n\r\n",
    }
