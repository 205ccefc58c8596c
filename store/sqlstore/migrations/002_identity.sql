-- A call's key no longer covers its tool's definition. The new name also stops a process of format 1
-- that is still running, which would miss calls under their new keys and drop fields of their records.
ALTER TABLE mcp_tools_calls RENAME COLUMN call_key TO identity_key;

-- A request's arguments and schema, apart from the row that every step rewrites.
CREATE TABLE mcp_tools_payloads (
    id   TEXT PRIMARY KEY REFERENCES mcp_tools_calls (id) ON DELETE CASCADE,
    body TEXT NOT NULL
);

CREATE TABLE mcp_tools_grants (
    seq        {{serial}},
    id         TEXT NOT NULL UNIQUE,
    grant_key  TEXT NOT NULL,
    scope      TEXT NOT NULL,
    live_until BIGINT NOT NULL,
    keep_until BIGINT NOT NULL,
    body       TEXT NOT NULL
);
CREATE INDEX mcp_tools_grants_key ON mcp_tools_grants (grant_key, live_until);

-- A row for each call that a budget counts, with the budget's running total before and after it.
CREATE TABLE mcp_tools_spends (
    seq          {{serial}},
    budget       TEXT NOT NULL,
    spent_at     BIGINT NOT NULL,
    keep_until   BIGINT NOT NULL,
    total_before TEXT NOT NULL,
    total_after  TEXT NOT NULL,
    UNIQUE (budget, spent_at)
);
CREATE INDEX mcp_tools_spends_keep ON mcp_tools_spends (keep_until);

-- The whole of each result that was cut, for its caller to read on. The body may hold NUL, which TEXT cannot.
CREATE TABLE mcp_tools_results (
    seq        {{serial}},
    id         TEXT NOT NULL UNIQUE,
    owner      TEXT NOT NULL,
    size       BIGINT NOT NULL,
    keep_until BIGINT NOT NULL,
    header     TEXT NOT NULL,
    body       BYTEA NOT NULL
);

-- The log becomes a hash chain, which the program then moves the old entries into. A writer of format 1
-- that is still running cannot add to it, since it gives no hash.
DROP INDEX mcp_tools_log_time;
ALTER TABLE mcp_tools_log RENAME TO mcp_tools_log_format1;
CREATE TABLE mcp_tools_log (
    seq        {{numbered}},
    logged_at  BIGINT NOT NULL,
    scope      TEXT NOT NULL,
    call_id    TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    caller     TEXT NOT NULL,
    tool       TEXT NOT NULL,
    outcome    TEXT NOT NULL,
    keep_until BIGINT NOT NULL,
    hash       TEXT NOT NULL,
    body       TEXT NOT NULL
);
CREATE INDEX mcp_tools_log_time ON mcp_tools_log (logged_at);

-- The last entry that retention has cut, and the last that was written.
CREATE TABLE mcp_tools_log_head (
    id              INTEGER PRIMARY KEY CHECK (id = 1),
    cut_seq         BIGINT NOT NULL,
    cut_keep_until  BIGINT NOT NULL,
    cut_hash        TEXT NOT NULL,
    last_seq        BIGINT NOT NULL,
    last_keep_until BIGINT NOT NULL,
    last_hash       TEXT NOT NULL
);
INSERT INTO mcp_tools_log_head VALUES (1, 0, 0, '', 0, 0, '');
