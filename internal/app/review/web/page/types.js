// What the API sends, for the type checker. No page loads this file.

/** @import { Json } from "./json.js" */

/**
 * @typedef {object} ApprovalRequest
 * @property {string} id
 * @property {string} call_id
 * @property {string} run_id
 * @property {string} name The manifest's.
 * @property {string} caller
 * @property {string} tool
 * @property {Json} arguments
 * @property {Json} [schema]
 * @property {State} state
 * @property {boolean} inbox
 * @property {boolean} waiting
 * @property {boolean} [damaged]
 * @property {{id: string, outcome: string, time: string} | null} previous
 * @property {string[]} [twins]
 * @property {string} [description]
 * @property {Requirement[] | null} requirements
 * @property {{by: string, approved: boolean, reason?: string, grant?: string}[] | null} votes
 * @property {{kind: string, time: string, by?: string}[] | null} events
 * @property {BudgetUse[]} [budgets]
 * @property {Json} [edited_arguments]
 * @property {number} edits
 * @property {boolean} may_decide
 * @property {boolean} may_revoke
 * @property {boolean} voted
 * @property {{approved: boolean, reason?: string, edited_arguments?: Json, decided_by?: string}} [decision]
 * @property {{kind: string, message?: string, result?: {text?: string, json?: Json}}} [outcome]
 * @property {string} [revoked_by]
 * @property {string} created_at
 * @property {string} expires_at
 * @property {string} [decided_at]
 * @property {string} [started_at]
 * @property {string} [finished_at]
 */

/**
 * @typedef {object} Requirement
 * @property {string} rule
 * @property {string} [message]
 * @property {string[]} [reviewers]
 * @property {number} quorum
 * @property {string[]} [approved_by]
 * @property {boolean} met
 */

/** @typedef {{name: string, amount?: Json, spent: Json, max: Json, per_seconds: number, over: boolean}} BudgetUse */

/**
 * "gone" is the page's own word for a request that the store no longer has.
 * @typedef {"pending"|"approved"|"running"|"unknown"|"done"|"denied"|"revoked"|"expired"|"gone"} State
 */

/**
 * @typedef {object} LogEntry
 * @property {number} seq
 * @property {string} time
 * @property {string} call_id
 * @property {string} run_id
 * @property {string} caller
 * @property {string} tool
 * @property {string} outcome
 * @property {number} duration_ms
 * @property {string} [cause]
 * @property {number} [callers]
 * @property {boolean} [damaged]
 * @property {string} [request_id]
 * @property {Json} [arguments]
 * @property {string} [decision]
 * @property {string} [decided_by]
 * @property {number} [decided_after_ms]
 * @property {string} [reason]
 * @property {Json} [edited_arguments]
 */

/** @typedef {{path?: string, message: string}} Problem */

export {};
