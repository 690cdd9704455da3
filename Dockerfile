# Fencewalk with Python, Git, docker and ssh. For other clients, build on it:
#
#   FROM fencewalk:local
#   COPY kubectl /usr/local/bin/
#   USER root
#   RUN apt-get update && apt-get install --yes --no-install-recommends podman
#   USER 14600:14600
#
# Mount their logins under the home, /var/lib/fencewalk. For Podman, mount the host's socket and set
# CONTAINER_HOST. The health check is in compose.yaml, since only the API has a route for one.
ARG NODE_IMAGE=node:24-bookworm-slim
ARG DOCKER_IMAGE=docker:28-cli

FROM ${DOCKER_IMAGE} AS docker

FROM ${NODE_IMAGE} AS base
# Python sends and hears pings, and compiles the scout in the build.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git openssh-client python3 tini \
  && rm -rf /var/lib/apt/lists/*

FROM base AS build
WORKDIR /source
COPY . .
RUN npm pack --silent \
  && npm install --global --prefix /installed --ignore-scripts --no-audit ./fencewalk-*.tgz

FROM base
COPY --from=docker /usr/local/bin/docker /usr/local/bin/docker
COPY --from=build /installed /usr/local
# Not 1000, which is often the id of a person on the host, or of a sandbox's user.
RUN useradd --uid 14600 --user-group --no-log-init --create-home \
  --home-dir /var/lib/fencewalk fencewalk
USER 14600:14600
ENV HOME=/var/lib/fencewalk
WORKDIR /etc/fencewalk
EXPOSE 4600
# With --pid=host tini is not process 1, and needs -s to reap what drivers leave.
ENTRYPOINT ["tini", "-s", "--", "fencewalk"]
CMD ["serve", "--data", "/var/lib/fencewalk/data"]
