package calls

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// maxDecimals is where an amount that has more is rounded up, so that running totals stay short.
const maxDecimals = 18

// A Spend is what one call would take from a budget.
type Spend struct {
	// Key names the sum in the store. Spends with one key have the same Amount and Window, and count once.
	Key string
	// Name says to people what is summed.
	Name string
	// Amount is nil if it could not be worked out, or is negative. Such a spend is over any budget.
	Amount *big.Rat
	Max    *big.Rat
	Window time.Duration
	// Over, if set, is what lets a call pass Max.
	Over *approval.Requirement
}

// A BudgetError means that a call would pass a budget that no approval lifts.
type BudgetError struct{ Use approval.BudgetUse }

func (e *BudgetError) Error() string { return fmt.Sprintf("the budget for %s is used up", e.Use.Name) }

// An OverBudgetError means that a call which has no approval needs one to pass a budget.
type OverBudgetError struct{ Needs []approval.Requirement }

func (e *OverBudgetError) Error() string { return "the call is over a budget, and needs approval" }

// budgets are a call's budgets as a transaction has read them.
type budgets struct {
	uses []approval.BudgetUse
	// needs is what the call needs because it is over some of them.
	needs []approval.Requirement
	// rows record the call's amounts, by key.
	rows map[string]storage.Spend
}

// readBudgets fails with a [*BudgetError] if no approval could let the call through.
func readBudgets(tx storage.Tx, spends []Spend) (budgets, error) {
	if len(spends) == 0 {
		return budgets{}, nil
	}
	now, err := tx.Now()
	if err != nil {
		return budgets{}, err
	}
	b := budgets{rows: map[string]storage.Spend{}}
	for _, s := range spends {
		use, err := b.read(tx, s, now)
		if err != nil {
			return b, err
		}
		b.uses = append(b.uses, use)
		switch {
		case use.Over && s.Over == nil:
			return b, &BudgetError{use}
		case use.Over:
			b.needs = append(b.needs, *s.Over)
		}
	}
	return b, nil
}

func (b *budgets) read(tx storage.Tx, s Spend, now time.Time) (use approval.BudgetUse, err error) {
	last, err := tx.LastSpend(s.Key)
	if err != nil {
		return use, err
	}
	first, err := tx.FirstSpend(s.Key, now.Add(-s.Window))
	if err != nil {
		return use, err
	}
	total, totalIsNumber := new(big.Rat).SetString(cmp.Or(last.After, "0"))
	beforeWindow, beforeIsNumber := new(big.Rat).SetString(cmp.Or(first.Before, last.After, "0"))
	if !totalIsNumber || !beforeIsNumber {
		return use, fmt.Errorf("the stored total of the budget for %s is damaged", s.Name)
	}
	spent := new(big.Rat).Sub(total, beforeWindow)
	use = approval.BudgetUse{
		Name: s.Name, Spent: decimal(spent), Max: decimal(s.Max), PerSeconds: s.Window.Seconds(), Over: true,
	}
	if s.Amount == nil {
		return use, nil
	}
	amount := roundedUp(s.Amount)
	use.Amount = decimal(amount)
	use.Over = new(big.Rat).Add(spent, amount).Cmp(s.Max) > 0

	// Times must rise with the totals, even if the clock stands still or steps back.
	at := now.Truncate(time.Microsecond)
	if !at.After(last.Time) {
		at = last.Time.Add(time.Microsecond)
	}
	after := new(big.Rat).Add(total, amount)
	b.rows[s.Key] = storage.Spend{
		Time: at, KeepUntil: at.Add(s.Window), Before: string(decimal(total)), After: string(decimal(after)),
	}
	return use, nil
}

func (b budgets) spend(tx storage.Tx) error {
	for key, row := range b.rows {
		if err := tx.AddSpend(key, row); err != nil {
			return err
		}
	}
	return nil
}

// ShowBudgets gives a pending request the budgets of its latest edit, and the requirements of those
// that it is over. It takes nothing from them. edits is the count of edits that spends are for.
func (s *Store) ShowBudgets(ctx context.Context, id string, edits int, spends []Spend) error {
	_, err := s.update(ctx, id, relaxed, func(c *Call, tx storage.Tx) error {
		if c.State != Pending || c.Edits != edits {
			return &StateError{c}
		}
		budgets, err := readBudgets(tx, spends)
		if _, refuses := errors.AsType[*BudgetError](err); err != nil && !refuses {
			return err
		}
		c.Budgets = budgets.uses
		c.require(budgets.needs)
		c.row.Revision++
		return nil
	})
	return err
}

// wentOverUnseen reports whether the call is over a budget only for what was spent after its reviewers
// were shown that budget. Their votes were then not for passing it.
func (c *Call) wentOverUnseen(now approval.BudgetUse) bool {
	if !now.Over {
		return false
	}
	for _, shown := range slices.Concat(c.Budgets, c.record.BudgetsBeforeEdit) {
		if shown.Name != now.Name || shown.PerSeconds != now.PerSeconds || shown.Max != now.Max {
			continue
		}
		spent, _ := new(big.Rat).SetString(shown.Spent.String())
		amount, _ := new(big.Rat).SetString(now.Amount.String())
		most, _ := new(big.Rat).SetString(now.Max.String())
		if spent == nil || amount == nil || spent.Add(spent, amount).Cmp(most) > 0 {
			return false
		}
	}
	return true
}

// CheckBudgets fails with a [*BudgetError] if no approval could let these amounts through now.
func (s *Store) CheckBudgets(ctx context.Context, spends []Spend) error {
	fits := errors.New("the amounts fit") // It ends the transaction, which has nothing to commit.
	err := s.db.Write(ctx, relaxed, func(tx storage.Tx) error {
		_, err := readBudgets(tx, spends)
		return cmp.Or(err, fits)
	})
	if errors.Is(err, fits) {
		return nil
	}
	return err
}

// roundedUp returns an amount that is not negative with at most maxDecimals decimals.
func roundedUp(amount *big.Rat) *big.Rat {
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(maxDecimals), nil)
	scaled := new(big.Int).Mul(amount.Num(), scale)
	units, rest := new(big.Int).QuoRem(scaled, amount.Denom(), new(big.Int))
	if rest.Sign() > 0 {
		units.Add(units, big.NewInt(1))
	}
	return new(big.Rat).SetFrac(units, scale)
}

func decimal(r *big.Rat) json.Number {
	text := strings.TrimRight(r.FloatString(maxDecimals), "0")
	return json.Number(strings.TrimSuffix(text, "."))
}
