# Sluice beside an agent's container. Copy .env.example to .env first; docs/deploy.md has the rest.
name: sluice

services:
  sluice:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    env_file: .env
    ports:
      - 127.0.0.1:8787:8787 # for agents on the host
    volumes:
      - ./config:/etc/sluice:ro # the folder, since a mounted file misses an editor's rename
      - ledger:/var/lib/sluice
    restart: unless-stopped
    stop_grace_period: 35s # drain_timeout (25s by default), and time to close the ledger
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  # docker compose run --rm agent
  agent:
    image: ${AGENT_IMAGE:-node:24}
    profiles: [agent]
    command: bash
    depends_on:
      sluice: {condition: service_healthy}
    environment:
      OPENAI_BASE_URL: http://sluice:8787/v1
      OPENAI_API_KEY: ${SLUICE_KEY:?set it in .env, for example to the output of openssl rand -hex 24}
      ANTHROPIC_BASE_URL: http://sluice:8787
      ANTHROPIC_AUTH_TOKEN: ${SLUICE_KEY}
    volumes:
      - ${AGENT_WORKSPACE:-./workspace}:/workspace
    working_dir: /workspace

volumes:
  ledger:
