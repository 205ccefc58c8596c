package schema

import (
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
	"github.com/mcptools/mcp-tools/schema/internal/recent"
)

// A walk's work is bounded by the size of the arguments, whatever the schema.
const (
	baseSteps    = 5_000_000
	stepsPerByte = 16
	// Steps for what allocates, against one for looking at a value.
	memoSteps, faultSteps = 16, 4
	bytesPerStep          = 16
)

// mode is how a value is checked against a form.
type mode uint8

const (
	// literal is plain JSON Schema. Conditions use it: their schemas name only the
	// properties that they care about, so nothing is closed or implied.
	literal mode = iota
	// exact also closes objects.
	exact
	// repairing is exact, after fixing what has one reading. It leaves a value
	// that fits exactly as it is.
	repairing
)

// walker checks one call's arguments against a schema. It never changes a value:
// a repair is a copy.
type walker struct {
	root *normal.Form
	flat *normal.Branch

	deadline     deadline
	steps        int
	backtracking time.Duration
	// stopReason is why the walk's answer cannot be trusted. It overrides the outcome,
	// since under a "not" a failure would otherwise count as success.
	stopReason string
	memo       map[visit]outcome

	// In long arguments, equal small values are one value. These caches give them one
	// result too, in place of a copy each. They are nil for short arguments.
	fitted    recent.Cache[visit, outcome]
	completed recent.Cache[placement, completion]
}

func (w *walker) rememberRepeats() {
	w.fitted = recent.Cache[visit, outcome]{}
	w.completed = recent.Cache[placement, completion]{}
}

type visit struct {
	form  *normal.Form
	value *jsonvalue.Value
	mode  mode
}

// outcome is a value that fits, or a fault.
type outcome struct {
	value   *jsonvalue.Value
	branch  *normal.Branch // the one that the value fits
	repairs int
	fault   *fault
}

var notChecked = ruleFault("Not checked.")

func (w *walker) spend(steps int) bool {
	w.steps -= steps
	if w.steps < 0 && w.stopReason == "" {
		w.stopReason = "are too complex to check against this tool's schema: send less, or nest less"
	}
	return w.inTime(steps)
}

// inTime counts work toward the next look at the deadline, but not against the
// bound on steps. It reports whether the walk may go on.
func (w *walker) inTime(steps int) bool {
	if !w.deadline.allows(steps) {
		w.stopReason = "were not checked in time"
	}
	return w.stopReason == ""
}

func (w *walker) fits(f *normal.Form, v *jsonvalue.Value, m mode) bool {
	return w.fit(f, v, m).fault == nil
}

// fit checks a value against a form. A nil form admits anything.
func (w *walker) fit(f *normal.Form, v *jsonvalue.Value, m mode) outcome {
	if f == nil {
		return outcome{value: v}
	}
	if !w.spend(1 + len(f.Alternatives)) {
		return outcome{fault: notChecked}
	}
	if w.fitted == nil {
		return w.fitUncached(f, v, m)
	}
	result, known := w.fitted[visit{f, v, m}]
	if !known {
		result = w.fitUncached(f, v, m)
		w.fitted.Put(visit{f, v, m}, result)
	}
	return result
}

func (w *walker) fitUncached(f *normal.Form, v *jsonvalue.Value, m mode) outcome {
	if m == repairing && !v.IsContainer() {
		return w.repairScalar(f, v)
	}
	candidates := candidatesFor(f, v, m)
	// Only where several schemas apply to a value can the walk meet the same value and form twice.
	// Remembering those places keeps nested unions from taking exponential time.
	remember := len(candidates) > 1 && !isSmall(v) || slices.ContainsFunc(candidates, checksTwice)
	if remember {
		if known, ok := w.memo[visit{f, v, m}]; ok {
			return known
		}
	}
	stepsBefore := w.steps
	var result outcome
	switch len(candidates) {
	case 0:
		result.fault = mismatch(f, v)
	case 1:
		result = w.branch(f, candidates[0].Branch, v, m)
	default:
		result = w.union(f, candidates, v, m)
	}
	if result.fault != nil {
		w.spend(faultSteps)
	}
	// A memo of each item in a long list would take more memory than the list. The cache serves the cheap ones.
	isCheap := w.fitted != nil && stepsBefore-w.steps <= 2*memoSteps
	if remember && !isCheap && w.spend(memoSteps) {
		if w.memo == nil {
			w.memo = map[visit]outcome{}
		}
		w.memo[visit{f, v, m}] = result
	}
	return result
}

// isSmall reports a value that is cheaper to check again than to remember.
func isSmall(v *jsonvalue.Value) bool {
	isNested := func(m jsonvalue.Member) bool { return m.Value.IsContainer() }
	return len(v.Members) <= memoSteps && !slices.ContainsFunc(v.Members, isNested)
}

// checksTwice reports whether the alternative may check one value against several schemas.
func checksTwice(a normal.Alternative) bool {
	severalRulesForKeys := len(a.Rest) > 1 || len(a.Rest) == 1 && len(a.Rest[0].Patterns) > 0
	return len(a.Conditions) > 0 || len(a.Contains) > 0 || severalRulesForKeys
}

// candidatesFor returns the alternatives that admit the value's type.
func candidatesFor(f *normal.Form, v *jsonvalue.Value, m mode) []normal.Alternative {
	t := normal.TypeOf(v)
	excluded := func(a normal.Alternative) bool { return !a.Intended.Has(t) && (m != literal || !a.Types.Has(t)) }
	found := f.Alternatives
	for len(found) > 0 && excluded(found[0]) {
		found = found[1:]
	}
	for len(found) > 0 && excluded(found[len(found)-1]) {
		found = found[:len(found)-1]
	}
	if slices.ContainsFunc(found, excluded) { // Usually they stand together, and need no copy.
		return slices.DeleteFunc(slices.Clone(found), excluded)
	}
	return found
}

// branch checks a value against one of f's branches, which admits its type.
func (w *walker) branch(f *normal.Form, b *normal.Branch, v *jsonvalue.Value, m mode) outcome {
	var result outcome
	switch v.Kind {
	case jsonvalue.Object:
		result = w.object(b, v, m)
	case jsonvalue.Array:
		result = w.array(b, v, m)
	default:
		result.value = v
		if !w.scalar(b, v) {
			return outcome{fault: mismatch(f, v)}
		}
		result.fault = w.conditions(b, v).join()
	}
	result.branch = b
	return result
}
