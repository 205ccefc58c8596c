package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/internal/suggest"
)

// A Rule adds confirmation, a block, limits, a budget, redaction, a size of results or caching to tools.
type Rule struct {
	// Tools are patterns of names, less those of Except. None means all.
	Tools, Except  []string
	Confirm, Block Condition
	// Message is what the model is told of a block or, in a rule without one, why reviewers are asked.
	Message string
	Approvers
	Showing
	// MaxCalls, and Rate in each Per, count over all the tools.
	MaxCalls, Rate int
	Per            time.Duration
	Budget         *Budget
	// Redact holds keys of [redact.Kinds].
	Redact []string
	// MaxResultBytes and Cache are for the tools that have none of their own, or of an earlier rule.
	MaxResultBytes int
	Cache          time.Duration
	Node           *Node
}

// A Condition is always true, is true for the tools that write, or is an expression. Its zero value never holds.
type Condition struct {
	Always, Writes bool
	CEL            string
	Node           *Node
}

// Concerns reports whether the condition is to be tested on the calls of a tool that is, or is not, read-only.
func (c Condition) Concerns(readOnly bool) bool {
	return c.Always || c.CEL != "" || c.Writes && !readOnly
}

// MayConfirm reports whether t, or a rule for it, can ask for approval.
func (m *Manifest) MayConfirm(t Tool) bool {
	return t.Condition.Concerns(t.ReadOnly) || slices.ContainsFunc(m.Rules, func(r Rule) bool {
		return r.selects(t.Name) && (r.Confirm.Concerns(t.ReadOnly) || r.asksOverBudget())
	})
}

func (r Rule) asksOverBudget() bool { return r.Budget != nil && r.Budget.Confirm }

// Confirm reads when calls need approval.
func (p *Parser) Confirm(n *Node) Condition {
	if n.text == "writes" {
		return Condition{Writes: true, Node: n}
	}
	if suggest.Nearest(n.text, []string{"writes"}) != "" {
		p.Errorf(n, `unknown value %q; did you mean "writes"?`, n.text)
		return Condition{}
	}
	return p.condition(n)
}

func (p *Parser) condition(n *Node) Condition {
	if value, ok := n.boolean(); ok {
		return Condition{Always: value, Node: n}
	}
	if n.kind != scalar || strings.TrimSpace(n.text) == "" {
		p.Errorf(n, "expected true, false or a condition such as args.amount > 100; put one that begins with [ or { "+
			"in quotes")
		return Condition{}
	}
	return Condition{CEL: p.Text(n), Node: n}
}

func (p *Parser) rule(n *Node) Rule {
	r := Rule{Node: n}
	mistakes := len(p.mistakes)
	p.Object(n, "a rule", Keys{
		"tools":     Into(&r.Tools, p.Globs),
		"except":    Into(&r.Except, p.Globs),
		"confirm":   Into(&r.Confirm, p.Confirm),
		"reviewers": Into(&r.Reviewers, p.reviewers),
		"quorum":    Into(&r.Quorum, p.AtLeast(1)),
		"notify":    Into(&r.Notify, p.notify),
		"grants":    func(n *Node) { r.NoGrants = !p.boolean(n) },
		"summary":   Into(&r.Summary, p.Word),
		"preview":   Into(&r.Preview, p.preview),
		"block":     Into(&r.Block, p.condition),
		"message":   Into(&r.Message, p.Word),
		"max_calls": Into(&r.MaxCalls, p.AtLeast(1)),
		"rate":      func(n *Node) { r.Rate, r.Per = p.rate(n) },
		"budget":    Into(&r.Budget, p.budget),
		"redact":    Into(&r.Redact, p.redactions),

		"max_result_bytes": Into(&r.MaxResultBytes, p.maxResultBytes),
		"cache":            Into(&r.Cache, p.Duration),
	})
	if len(p.mistakes) == mistakes {
		p.checkPurpose(r)
	}
	return r
}

// checkPurpose reports the keys of a rule that could have no effect.
func (p *Parser) checkPurpose(r Rule) {
	asks := r.Confirm.Concerns(false) || r.asksOverBudget()
	addAsking := "add `confirm`"
	if r.Budget != nil {
		addAsking = "add `over: confirm` to its budget"
	}
	for _, key := range []string{"reviewers", "quorum", "notify", "grants"} {
		if value := r.Node.Get(key); value != nil && !asks {
			p.Errorf(value, "`%s` applies to the calls that its own rule asks about, and this rule never asks; %s",
				key, addAsking)
			return
		}
	}
	limits := r.Budget != nil || r.MaxCalls+r.Rate > 0
	shapesResults := len(r.Redact) > 0 || r.MaxResultBytes > 0 || r.Cache > 0
	switch {
	case r.Message != "" && r.Block.Node == nil && !asks:
		p.Errorf(r.Node.At("message"), "`message` explains a block or a request; add `block`, %s, or remove it",
			addAsking)
	case r.Confirm.Node == nil && r.Block.Node == nil && !limits && !shapesResults && r.Showing == Showing{}:
		p.Errorf(r.Node, "this rule does nothing; add confirm, block, max_calls, rate, budget, redact, summary, "+
			"preview, max_result_bytes or cache")
	case r.Confirm.Node != nil && !r.Confirm.Concerns(false):
		p.Warnf(r.Confirm.Node, "rules only add, so `confirm: false` removes no confirmation")
	}
}

func (p *Parser) limits(n *Node) []Rule {
	if n.kind == null {
		return nil
	}
	r := Rule{Node: n}
	p.Object(n, "`limits`", Keys{
		"max_calls": Into(&r.MaxCalls, p.AtLeast(1)),
		"rate":      func(n *Node) { r.Rate, r.Per = p.rate(n) },
	})
	return []Rule{r}
}

var periods = map[string]string{
	"s": "1s", "sec": "1s", "second": "1s", "m": "1m", "min": "1m", "minute": "1m",
	"h": "1h", "hour": "1h", "d": "1d", "day": "1d",
}

func (p *Parser) rate(n *Node) (calls int, per time.Duration) {
	count, period, _ := strings.Cut(strings.ReplaceAll(n.text, " ", ""), "/")
	if unit, ok := periods[period]; ok {
		period = unit
	}
	calls, err := strconv.Atoi(count)
	per, ok := ParseDuration(period)
	if err != nil || !ok || calls < 1 || per <= 0 {
		p.Errorf(n, "expected a rate such as 5/s, 10/m, 100/h, 1000/d or 3/15m%s", instead(n))
		return 0, 0
	}
	return calls, per
}

func (p *Parser) redactions(n *Node) []string {
	kinds := p.Words(n)
	for i := range kinds {
		p.choice(n.At(strconv.Itoa(i)), slices.Sorted(maps.Keys(redact.Kinds))...)
	}
	return kinds
}
