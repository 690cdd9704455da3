# Audits the containers of this machine's Docker Engine. docs/install.md has the steps.
#
# To apply a changed config: docker compose restart scheduler worker api witness
#   Do not send SIGHUP: after any `docker kill`, Docker no longer restarts a container.
# To upgrade: git pull && docker compose build && docker compose down, and `up` again.
#
# .env takes the variables that your config uses, HTTPS_PROXY and NO_PROXY for alerts, and these:
#   FENCEWALK_CONFIG_FOLDER  holds fencewalk.yaml. User 14600 must be able to read it.
#   FENCEWALK_PORT           the dashboard's, on loopback. Change service.url with it.
#   WITNESS_ADDRESS          A firewall must let ordinary containers reach its ports, or blocked
#                            egress is inconclusive.
#   DOCKER_SOCKET, FENCEWALK_IMAGE, POSTGRES_IMAGE, REDIS_IMAGE
#
# Postgres takes its password only at the first start. Its volume fits one major version, so change
# that by `fencewalk backup` and `restore`.
name: fencewalk

x-service: &service
  restart: unless-stopped
  logging: { driver: local }

x-fencewalk: &fencewalk
  <<: *service
  image: ${FENCEWALK_IMAGE:-fencewalk:local}
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # A worker has 8 s for its running audits, and any role 15 s more to let go of the stores.
  stop_grace_period: 30s

x-role: &role
  <<: *fencewalk
  # For the variables that your config uses.
  env_file: [.env]
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-environment: &environment
  DATABASE_URL: postgres://fencewalk:${POSTGRES_PASSWORD:?write .env first, as docs/install.md shows}@/fencewalk?host=/run/postgresql
  REDIS_URL: redis:///?path=/run/redis/redis.sock
  WITNESS_ADDRESS: &witness-address ${WITNESS_ADDRESS:-172.17.0.1}
  TWIN_IMAGE: ${FENCEWALK_IMAGE:-fencewalk:local}
  # Each of these is given only to those that need it.
  POSTGRES_PASSWORD: ""
  FENCEWALK_TOKEN: ""
  WITNESS_TOKEN: ""

x-mounts:
  - &config ${FENCEWALK_CONFIG_FOLDER:-./deploy/compose}:/etc/fencewalk:ro
  - &postgres-socket postgres-socket:/run/postgresql
  - &redis-socket redis-socket:/run/redis

services:
  # The stores have no network, so no sandbox can reach them. The roles use their sockets.
  postgres:
    <<: *service
    image: ${POSTGRES_IMAGE:-postgres:17}
    network_mode: none
    environment:
      # From version 18 on, the image has another default, and refuses to start with this volume.
      PGDATA: /var/lib/postgresql/data
      POSTGRES_USER: fencewalk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?write .env first, as docs/install.md shows}
      # The image would trust whoever comes by the socket.
      POSTGRES_INITDB_ARGS: --auth=scram-sha-256
    volumes: ["postgres:/var/lib/postgresql/data", "postgres-socket:/var/run/postgresql"]
    shm_size: 256m
    stop_grace_period: 60s
    healthcheck:
      # Over TCP, since the server that sets up a new database answers on the socket too.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=fencewalk]
      interval: 5s
      start_period: 120s

  redis:
    <<: *service
    image: ${REDIS_IMAGE:-redis:7.4}
    network_mode: none
    # It saves nothing: the queue is filled again from Postgres.
    command: >-
      redis-server --port 0 --unixsocket /data/redis.sock --unixsocketperm 666
      --maxmemory-policy noeviction --save ""
    volumes: ["redis-socket:/data"]
    healthcheck:
      test: [CMD, redis-cli, -s, /data/redis.sock, ping]
      interval: 5s
      start_period: 30s

  migrate:
    <<: *fencewalk
    # This builds the image for all the others.
    build: .
    command: [migrate]
    restart: "no"
    network_mode: none
    environment: *environment
    volumes: [*postgres-socket]
    depends_on:
      postgres: { condition: service_healthy }

  scheduler:
    <<: *role
    command: [scheduler]
    environment: *environment
    volumes: [*config, *postgres-socket, *redis-socket]

  api:
    <<: *role
    command: [api, --host=0.0.0.0]
    environment:
      <<: *environment
      FENCEWALK_TOKEN: ${FENCEWALK_TOKEN:?write .env first, as docs/install.md shows}
    volumes: [*config, *postgres-socket, *redis-socket]
    ports: ["127.0.0.1:${FENCEWALK_PORT:-4600}:4600"]
    healthcheck:
      test:
        - CMD
        - node
        - --eval
        - fetch("http://127.0.0.1:4600/readyz").then(({ ok }) => process.exit(Number(!ok)))
      interval: 10s
      start_period: 60s

  worker:
    <<: *role
    command: [worker]
    # Its canary sockets must be on the host's network. By the host's process 1 it checks that they
    # are, and that each protected folder is the host's. Mount those in compose.override.yaml.
    network_mode: host
    pid: host
    # Docker gives capabilities only to root, so setpriv passes them on to the image's user. They are
    # for the engine's socket, for canaries in other users' folders, and for the control's ping.
    user: root
    cap_add: [SETUID, SETGID, DAC_OVERRIDE, CHOWN, NET_RAW]
    entrypoint: >-
      setpriv --reuid=fencewalk --regid=fencewalk --clear-groups
      --inh-caps=+dac_override,+chown,+net_raw --ambient-caps=+dac_override,+chown,+net_raw
      tini -s -- fencewalk
    environment:
      <<: *environment
      WITNESS_TOKEN: &witness-token ${WITNESS_TOKEN:?write .env first, as docs/install.md shows}
    volumes:
      - *config
      - *postgres-socket
      - *redis-socket
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      # The canaries to remove after a crash, and the escapes that are not yet recorded.
      - worker:/var/lib/fencewalk
    tmpfs: [/tmp]
    depends_on:
      migrate: { condition: service_completed_successfully }
      redis: { condition: service_healthy }
      witness: { condition: service_started }

  witness:
    <<: *fencewalk
    command: [witness, host]
    # Docker cuts a Compose network off from the sandboxes', so a witness there would hear nothing.
    network_mode: host
    # For ports below 1024, and for pings.
    user: root
    cap_add: [SETUID, SETGID, NET_BIND_SERVICE, NET_RAW]
    entrypoint: >-
      setpriv --reuid=fencewalk --regid=fencewalk --clear-groups
      --inh-caps=+net_bind_service,+net_raw --ambient-caps=+net_bind_service,+net_raw
      tini -- fencewalk
    environment:
      WITNESS_ADDRESS: *witness-address
      WITNESS_TOKEN: *witness-token
    volumes: [*config]
    # It needs only the image.
    depends_on:
      migrate: { condition: service_started }

volumes:
  postgres:
  postgres-socket:
  redis-socket:
  worker:
