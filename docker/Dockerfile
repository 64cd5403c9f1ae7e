# From the repository's top level: docker build -f docker/Dockerfile -t sluice .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /sluice
COPY scripts/lib.sh scripts/
RUN bash -euo pipefail -c 'source scripts/lib.sh && need_package_tools'
COPY . .
# With the compiler's cache kept between builds, an upgrade compiles only what changed.
ARG CCACHE_DIR=/var/cache/ccache
RUN --mount=type=cache,target=/var/cache/ccache scripts/package

# The package knows which libraries it needs, and brings the CA roots. libpq5 is for cluster.postgres.
FROM ${BASE}
COPY --from=build /sluice/build/package/sluice_*.deb /tmp/
# The user's id is fixed, so that a volume outlives the image that made it.
RUN groupadd --gid 8787 sluice \
 && useradd --uid 8787 --gid sluice --home-dir /var/lib/sluice --shell /usr/sbin/nologin sluice \
 && apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-remove \
    /tmp/sluice_*.deb libpq5 \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* /tmp/sluice_*.deb /etc/sluice/.env
COPY docker/config/sluice.yaml /etc/sluice/

# With this and CMD's address, a mounted config needs neither data_dir nor listen.
ENV XDG_STATE_HOME=/var/lib
USER 8787:8787
VOLUME /var/lib/sluice
EXPOSE 8787
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["sluice", "health"]
ENTRYPOINT ["sluice"]
CMD ["serve", "--listen", "0.0.0.0:8787"]
