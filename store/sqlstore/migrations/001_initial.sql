-- Times are Unix microseconds, and flags 0 or 1. A body is JSON.

CREATE TABLE mcp_tools_calls (
    seq           {{serial}},
    id            TEXT NOT NULL UNIQUE,
    call_key      TEXT NOT NULL,
    scope         TEXT NOT NULL,
    caller        TEXT NOT NULL,
    state         TEXT NOT NULL,
    reviewed      INTEGER NOT NULL,
    live          INTEGER NOT NULL,
    revision      BIGINT NOT NULL,
    expires_at    BIGINT NOT NULL,
    lease_until   BIGINT NOT NULL,
    waiting_until BIGINT NOT NULL,
    keep_until    BIGINT NOT NULL,
    body          TEXT NOT NULL
);
CREATE INDEX mcp_tools_calls_key ON mcp_tools_calls (call_key, seq);
CREATE INDEX mcp_tools_calls_live ON mcp_tools_calls (scope, caller) WHERE live = 1;
CREATE INDEX mcp_tools_calls_live_seq ON mcp_tools_calls (seq) WHERE live = 1;
CREATE INDEX mcp_tools_calls_keep ON mcp_tools_calls (keep_until);

CREATE TABLE mcp_tools_meters (
    name       TEXT PRIMARY KEY,
    keep_until BIGINT NOT NULL,
    body       TEXT NOT NULL
);

CREATE TABLE mcp_tools_log (
    seq       {{serial}},
    logged_at BIGINT NOT NULL,
    scope     TEXT NOT NULL,
    call_id   TEXT NOT NULL,
    run_id    TEXT NOT NULL,
    caller    TEXT NOT NULL,
    tool      TEXT NOT NULL,
    outcome   TEXT NOT NULL,
    body      TEXT NOT NULL
);
CREATE INDEX mcp_tools_log_time ON mcp_tools_log (logged_at);
