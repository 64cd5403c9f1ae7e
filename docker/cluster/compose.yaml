# Two Sluice nodes behind nginx, with shared limits on Redis and one ledger on PostgreSQL.
# Copy .env.example to .env first; docs/deploy.md has the rest.
name: sluice-cluster

x-node: &node
  build:
    context: ../..
    dockerfile: docker/Dockerfile
  env_file: .env
  # A node serves without either, so it waits for them only to start with the cluster's keys and spend.
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 35s # drain_timeout (25s by default), and time to close the ledger
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # Each node has a volume of its own: rows wait there until PostgreSQL has them.
  node1:
    <<: *node
    hostname: node1
    volumes: ["./config:/etc/sluice:ro", "node1:/var/lib/sluice"]

  node2:
    <<: *node
    hostname: node2
    volumes: ["./config:/etc/sluice:ro", "node2:/var/lib/sluice"]

  balancer:
    image: nginx:1.28-alpine
    ports:
      - 127.0.0.1:8787:8787
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    # nginx looks the nodes up as it starts, and a new container has a new address.
    depends_on:
      node1: {condition: service_healthy, restart: true}
      node2: {condition: service_healthy, restart: true}
    restart: unless-stopped

  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: sluice
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, for example to the output of openssl rand -hex 24}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sluice]
      interval: 2s
      retries: 30
    restart: unless-stopped

  # It keeps nothing on disk, since the nodes rebuild its spend from their ledgers.
  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  node1:
  node2:
  postgres:
