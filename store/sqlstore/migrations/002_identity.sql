-- A call's key no longer covers its tool's definition. The new name also stops a process of format 1
-- that is still running, which would miss calls under their new keys and drop fields of their records.
ALTER TABLE mcp_tools_calls RENAME COLUMN call_key TO identity_key;

-- A request's arguments and schema, apart from the row that every step rewrites.
CREATE TABLE mcp_tools_payloads (
    id   TEXT PRIMARY KEY REFERENCES mcp_tools_calls (id) ON DELETE CASCADE,
    body TEXT NOT NULL
);
