package executor

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/registry"
)

// A Confirm makes calls need approval, and says whose.
type Confirm struct {
	// Tools are the names of the tools, as [path.Match] patterns, less those of Except. None means all.
	Tools, Except []string
	// Name tells reviewers which rule asked. Give different rules different names.
	Name string
	// When reports whether a call needs the approval. If it is nil, or panics, the call does.
	When func(registry.Call) bool
	Approvers
	// NoGrants has each call decided by itself.
	NoGrants bool
}

// Approvers say whose approval a rule needs. The zero value takes anybody's. A request that names or
// counts people goes to the inbox, and no other port is asked.
type Approvers struct {
	// Reviewers are names of people or groups; see [approval.Decision].
	Reviewers []string
	// Quorum is how many distinct people must approve. The default is one.
	Quorum int
	// Message tells them why they are asked.
	Message string
	// Notify, if set, is called when a request that the rule asked for is left to people, off the
	// call's path, and as well as the inbox's own.
	Notify func(ctx context.Context, req approval.Request)
}

func (a Approvers) requirement(rule string, noGrants bool) approval.Requirement {
	return approval.Requirement{
		Reason:    approval.Reason{Rule: rule, Message: a.Message},
		Reviewers: a.Reviewers, Quorum: max(1, a.Quorum), NoGrants: noGrants,
	}
}

// A Budget bounds the sum of an amount over a set of tools, in any period of length Per, for each
// caller across its runs. An amount is taken when its tool starts, approved or not, and is never
// given back.
type Budget struct {
	// Tools are the names of the tools, as [path.Match] patterns, less those of Except. None means all.
	Tools, Except []string
	// Name says what is summed. The store keeps one sum for the budgets that have the same Name,
	// Tools, Except, Per and Shared, so those must have the same Amount.
	Name string
	// Amount returns a call's part. One that fails, panics or is negative is over the budget.
	Amount func(registry.Call) (*big.Rat, error)
	Max    *big.Rat
	Per    time.Duration
	// Shared makes one sum of all callers' amounts.
	Shared bool
	// Over, if set, may approve a call that would pass Max. Otherwise it gets [RunLimitExceeded].
	Over *Approvers
}

// overRule is the name under which the budget asks for approval.
func (b Budget) overRule() string {
	most, _ := b.Max.Float64()
	return fmt.Sprintf("over the budget for %s, %s in %s", b.Name, strconv.FormatFloat(most, 'f', -1, 64), b.Per)
}

func (b Budget) check() error {
	if b.Name == "" || b.Amount == nil || b.Max == nil || b.Max.Sign() < 0 || b.Per <= 0 {
		return errors.New("a budget needs a Name, an Amount, a period in Per, and a Max that is not negative")
	}
	return nil
}
