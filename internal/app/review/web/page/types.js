// What the API sends, for the type checker. No page loads this file.

/** @import { Json } from "./json.js" */

/**
 * @typedef {object} ApprovalRequest
 * @property {string} id
 * @property {string} call_id
 * @property {string} run_id
 * @property {string} name The manifest's.
 * @property {string} caller
 * @property {string} [agent]
 * @property {string} tool
 * @property {string} [description]
 * @property {string} [summary]
 * @property {string} [effect]
 * @property {Preview} [preview]
 * @property {Json} arguments
 * @property {Json} [edited_arguments]
 * @property {number} edits
 * @property {number} revision
 * @property {Json} [schema]
 * @property {"pending"|"approved"|"running"|"unknown"|"done"|"denied"|"revoked"|"expired"} state
 * @property {boolean} inbox
 * @property {boolean} waiting
 * @property {boolean} [damaged]
 * @property {Earlier | null} previous
 * @property {Earlier} [refused]
 * @property {string} [replaces]
 * @property {string[]} [twins]
 * @property {Requirement[] | null} requirements
 * @property {{by: string, grant?: string}[] | null} votes
 * @property {RequestEvent[] | null} events
 * @property {BudgetUse[]} [budgets]
 * @property {boolean} may_decide
 * @property {boolean} may_grant
 * @property {boolean} may_revoke
 * @property {boolean} voted
 * @property {{approved: boolean, reason?: string, decided_by?: string}} [decision]
 * @property {{kind: string, message?: string, result?: {text?: string, json?: Json}}} [outcome]
 * @property {string} [revoked_by]
 * @property {string} created_at
 * @property {string} expires_at
 * @property {string} [started_at]
 */

/** @typedef {{format: string, content: string, error?: string, truncated?: boolean, recheck?: boolean}} Preview */
/** @typedef {{id: string, outcome: string, time: string, edited?: boolean}} Earlier */
/** @typedef {{name: string, amount?: Json, spent: Json, max: Json, per_seconds: number, over: boolean}} BudgetUse */
/** @typedef {{path?: string, message: string}} Problem */

/**
 * @typedef {object} Requirement
 * @property {string} rule
 * @property {string} [message]
 * @property {string[]} [reviewers]
 * @property {number} quorum
 * @property {string[]} [approved_by]
 * @property {boolean} met
 */

/**
 * @typedef {object} RequestEvent
 * @property {string} kind
 * @property {string} time
 * @property {string} [by]
 * @property {string} [outcome]
 * @property {string} [reason]
 * @property {string} [grant]
 * @property {string} [made_grant]
 */

/**
 * @typedef {object} Outline
 * @property {string} id
 * @property {string} name
 * @property {string} tool
 * @property {string} caller
 * @property {string} [agent]
 * @property {string} [summary]
 * @property {string} [gist]
 * @property {string} created_at
 * @property {string} standing
 * @property {string} [needs]
 * @property {string} [people]
 * @property {boolean} mine
 */

/**
 * @typedef {object} Grant
 * @property {string} id
 * @property {string} name
 * @property {string} tool
 * @property {string} caller
 * @property {string} [run_id]
 * @property {string} when
 * @property {number} uses
 * @property {number} used
 * @property {string} granted_by
 * @property {string} request_id
 * @property {string} expires_at
 * @property {string} state
 * @property {string} [revoked_by]
 * @property {string} [reason]
 */

/**
 * @typedef {object} LogEntry
 * @property {number} seq
 * @property {string} time
 * @property {string} name
 * @property {string} call_id
 * @property {string} run_id
 * @property {string} caller
 * @property {string} [agent]
 * @property {string} tool
 * @property {string} outcome
 * @property {number} duration_ms
 * @property {string} [message]
 * @property {string} [cause]
 * @property {number} [callers]
 * @property {number} [lost]
 * @property {boolean} [damaged]
 * @property {string} [request_id]
 * @property {Json} [arguments]
 * @property {Json} [edited_arguments]
 * @property {Json} [result]
 * @property {string[]} [cut]
 * @property {string} [decision]
 * @property {string} [decided_by]
 * @property {string[]} [approved_by]
 * @property {boolean} [unverified]
 * @property {string} [reason]
 * @property {string} [grant]
 * @property {string} [condition]
 */

export {};
