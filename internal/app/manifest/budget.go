package manifest

import (
	"math/big"
	"regexp"
	"strings"
	"time"
)

// A Budget bounds the sum of an amount over a rule's tools, in any period of length Per.
type Budget struct {
	// Sum is the CEL that gives a call's amount.
	Sum string
	Max *big.Rat
	Per time.Duration
	// Confirm says that a call which would pass Max needs approval. Otherwise it is refused.
	Confirm bool
	// Shared makes one sum for all callers.
	Shared bool
	Node   *Node
}

func (p *Parser) budget(n *Node) *Budget {
	b := &Budget{Node: n}
	p.Object(n, "a budget", Keys{
		"sum":    func(n *Node) { b.Sum = strings.TrimSpace(p.Word(n)) },
		"max":    Into(&b.Max, p.amount),
		"per":    Into(&b.Per, p.Duration),
		"over":   func(n *Node) { b.Confirm = p.choice(n, "block", "confirm") == "confirm" },
		"shared": Into(&b.Shared, p.boolean),
	}, "sum", "max", "per")
	return b
}

// plainAmount has no more decimals than the store keeps, and no exponent that could fill the memory.
var plainAmount = regexp.MustCompile(`^(0|[1-9]\d{0,39})(\.\d{1,18})?([eE]\+?\d{1,2})?$`)

// amount reads a number from its digits, so that 0.1 is a tenth.
func (p *Parser) amount(n *Node) *big.Rat {
	digits := strings.ReplaceAll(n.text, "_", "")
	if !plainAmount.MatchString(digits) {
		p.Errorf(n, "expected a number from 0 up, such as 500 or 99.95%s", instead(n))
		return nil
	}
	amount, _ := new(big.Rat).SetString(digits)
	return amount
}
