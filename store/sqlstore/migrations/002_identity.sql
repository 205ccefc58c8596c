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
