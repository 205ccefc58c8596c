package approval

import (
	"time"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// DefaultGrantTime is how long a grant lasts if its [Allowance] does not say.
const DefaultGrantTime = time.Hour

// An Allowance asks for a [Grant] along with an approval.
type Allowance struct {
	// When is the condition that later calls must meet, for an [Evaluator] to read. It must hold for
	// the call that is approved. If it is empty, every call of the tool is covered.
	When string
	// For is how long the grant lasts, which can be no longer than a request does.
	For time.Duration
	// Uses, unless zero, is the most calls that the grant covers after the one that is approved.
	Uses int
}

// An Evaluator reports whether a grant's condition holds for a call, whose tool has the given schema.
type Evaluator func(condition string, call registry.Call, input *schema.Schema) (bool, error)

// A Grant is a reviewer's standing approval of one caller's calls of one tool. It is that reviewer's
// vote and no more, and is void once the tool has another destination or schema.
type Grant struct {
	ID string `json:"id"`
	// Name is that of the manifest, or of the executor.
	Name   string `json:"name"`
	Tool   string `json:"tool"`
	Caller string `json:"caller"`
	// RunID, if set, is the one explicit run that is covered. Otherwise calls that name no run are.
	RunID string `json:"run_id,omitempty"`
	When  string `json:"when"`
	// Uses is the most calls that it covers, or zero for any number. Used counts those that have started.
	Uses int `json:"uses"`
	Used int `json:"used"`

	GrantedBy string `json:"granted_by"`
	// RequestID is the request that the grant was made from.
	RequestID string     `json:"request_id"`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt time.Time  `json:"expires_at"`
	State     GrantState `json:"state"`
	// RevokedBy is the reviewer who ended the grant. If a server did, Reason says why.
	RevokedBy string `json:"revoked_by,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

// A GrantState says whether a grant covers calls and, if not, why.
type GrantState string

// The states of a grant.
const (
	GrantLive    GrantState = "live"
	GrantUsedUp  GrantState = "used-up"
	GrantExpired GrantState = "expired"
	GrantRevoked GrantState = "revoked"
)
