package executor

import (
	"math/big"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
)

// needs is what a call must have before its tool starts.
type needs struct {
	// approvals has a requirement for each rule that asks.
	approvals []approval.Requirement
	// spends are the call's amounts. The store adds a requirement for each that is over its budget.
	spends []calls.Spend
}

// authorize works out what the prepared call needs.
func (c *call) authorize() needs {
	var n needs
	for _, rule := range c.plan.confirms {
		if c.asks(rule) {
			n.approvals = append(n.approvals, rule.requirement(rule.Name, rule.NoGrants))
		}
	}
	if c.replaces != nil && len(n.approvals) == 0 { // It is asked again even if no rule would ask by now.
		n.approvals = c.replaces.Requirements
	}
	for _, budget := range c.plan.budgets {
		n.spends = append(n.spends, c.spend(budget))
	}
	return n
}

func (c *call) asks(rule Confirm) bool {
	asks := true
	if rule.When == nil {
		return asks
	}
	err := protect(func() error {
		asks = rule.When(c.Call)
		return nil
	})
	if err != nil {
		c.e.logger.Error("a confirm rule failed, so the call needs approval",
			"tool", c.Tool, "error", c.clean(err.Error()))
	}
	return asks
}

func (c *call) spend(b Budget) calls.Spend {
	owner := "caller " + c.Caller
	if b.Shared {
		owner = "everybody"
	}
	// Max is no part of the key, so that changing it forgets nothing.
	key := calls.Digest("budget", c.catalog.Name, owner, toolsDigest(b.Tools, b.Except), b.Name, b.Per.String())
	spend := calls.Spend{Key: key, Name: b.Name, Max: b.Max, Window: b.Per}
	if b.Over != nil {
		spend.Over = new(b.Over.requirement(b.overRule(), true))
	}
	var amount *big.Rat
	err := protect(func() (err error) {
		amount, err = b.Amount(c.Call)
		return err
	})
	switch {
	case err != nil:
		c.e.logger.Warn("an amount could not be worked out, so the call is over its budget",
			"tool", c.Tool, "call_id", c.ID, "budget", b.Name, "error", c.clean(err.Error()))
	case amount != nil && amount.Sign() >= 0:
		spend.Amount = amount
	}
	return spend
}
