package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/glob"
	"github.com/mcptools/mcp-tools/internal/redact"
)

// A Rule adds confirmation, a block, limits or redaction to tools.
type Rule struct {
	// Tools are patterns of names. None means all.
	Tools          []string
	Confirm, Block Condition
	// Message is what the model is told of a block.
	Message string
	// MaxCalls, and Rate in each Per, count over all the tools.
	MaxCalls, Rate int
	Per            time.Duration
	// Redact holds keys of [redact.Kinds].
	Redact []string
	Node   *Node
}

// A Condition is always true, or is an expression. Its zero value never holds.
type Condition struct {
	Always bool
	CEL    string
	Node   *Node
}

func (c Condition) mayHold() bool { return c.Always || c.CEL != "" }

// MayConfirm reports whether t, or a rule for it, can ask for approval.
func (m *Manifest) MayConfirm(t Tool) bool {
	return t.Condition.mayHold() || slices.ContainsFunc(m.Rules, func(r Rule) bool {
		return r.Confirm.mayHold() && (len(r.Tools) == 0 || glob.Any(r.Tools, t.Name))
	})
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
		"tools":     Into(&r.Tools, p.globs),
		"confirm":   Into(&r.Confirm, p.condition),
		"block":     Into(&r.Block, p.condition),
		"message":   Into(&r.Message, p.Word),
		"max_calls": Into(&r.MaxCalls, p.AtLeast(1)),
		"rate":      func(n *Node) { r.Rate, r.Per = p.rate(n) },
		"redact":    Into(&r.Redact, p.redactions),
	})
	switch {
	case len(p.mistakes) > mistakes:
	case r.Message != "" && r.Block.Node == nil:
		p.Errorf(n.At("message"), "`message` explains a block; add `block`, or remove it")
	case r.Confirm.Node == nil && r.Block.Node == nil && r.MaxCalls+r.Rate+len(r.Redact) == 0:
		p.Errorf(n, "this rule does nothing; add confirm, block, max_calls, rate or redact")
	case r.Confirm.Node != nil && !r.Confirm.mayHold():
		p.Warnf(r.Confirm.Node, "rules only add, so `confirm: false` removes no confirmation")
	}
	return r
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
