# Two replicas on one PostgreSQL, behind a proxy at http://localhost:8080.
#
#   export DB_PASSWORD=$(openssl rand -hex 16) BOT_TOKEN=$(openssl rand -hex 16) FINANCE_TOKEN=$(openssl rand -hex 16)
#   docker compose up --build
name: mcp-tools

x-replica: &replica
  build: ../..
  command: [serve, --http, ":8080", --public-url, "http://localhost:8080", --drain-delay, 2s]
  environment:
    MCP_TOOLS_STORE: postgres://tools:${DB_PASSWORD:?choose a password of letters and digits}@postgres/tools
    BILLING_URL: postgres://tools:${DB_PASSWORD}@postgres/billing
    BOT_TOKEN: ${BOT_TOKEN:?choose a token for the agent}
    FINANCE_TOKEN: ${FINANCE_TOKEN:?choose a token for the reviewer}
  volumes:
    - ./tools.yaml:/work/tools.yaml:ro
  read_only: true
  restart: unless-stopped
  # Longer than the drain's delay and the longest timeout of a tool.
  stop_grace_period: 70s
  depends_on:
    postgres: {condition: service_healthy}

services:
  one: *replica
  two: *replica

  proxy:
    image: caddy:2
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
    restart: unless-stopped
    depends_on: [one, two]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: tools
      POSTGRES_PASSWORD: ${DB_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./billing.sql:/docker-entrypoint-initdb.d/billing.sql:ro
    restart: unless-stopped
    healthcheck:
      # Over TCP, which is off until the first start has run billing.sql.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tools]
      interval: 2s
      retries: 30

volumes:
  postgres:
