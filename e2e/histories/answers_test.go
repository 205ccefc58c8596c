package histories

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// This file judges what agents and the log were told, once the model knows all that ran.

// refusals are the kinds of answer that say that the tool did not run.
var refusals = []string{"approval-denied", "guardrail-blocked", "tool-args-invalid", "run-limit-exceeded"}

func (m *model) judgeAnswer(f fact) error {
	switch what := f.what.(type) {
	case answered:
		m.seen[what.kind]++
		return m.judgeReply(what)
	case errandEnded:
		return m.judgeErrand(what)
	}
	return nil
}

func (m *model) judgeReply(a answered) error {
	c := m.calls[a.call]
	hasRun := c != nil && !c.ranAt.IsZero()
	switch {
	case a.kind == "ok" && (!hasRun || c.ranAt.After(m.now) || !strings.Contains(a.text, "paid by "+a.call)):
		return errors.New("this is not the result of a run of the call")
	case !hasRun || !slices.Contains(refusals, a.kind):
		return nil
	case a.kind == "run-limit-exceeded" || strings.Contains(a.text, "taken over"):
		// These leave the request open, and another message may start it.
		if !c.ranAt.Before(a.began) {
			return nil
		}
	}
	return fmt.Errorf("the call ran at %s", clock(c.ranAt))
}

// judgeErrand holds the product to its promise as an agent meets it: however often a call is tried, it has one
// effect at most, and the last answer is true.
func (m *model) judgeErrand(e errandEnded) error {
	if e.kind == "" {
		return errors.New("the call has not ended, although the faults have")
	}
	// Outcomes are kept only until they expire.
	mayBeAskedAnew := e.took > expires
	effects, banks := 0, map[string]bool{}
	for _, c := range m.calls {
		if c.errand != e.errand {
			continue
		}
		mayBeAskedAnew, banks[c.destination] = mayBeAskedAnew || c.cleared, true
		// Only a call that needed approval is promised to run once.
		if !c.ranAt.IsZero() && !c.storedAt.IsZero() {
			effects++
		}
	}
	switch {
	case mayBeAskedAnew:
	case len(banks) > 1 && !e.named: // Without a name, the same arguments for another destination are another call.
	case effects > 1:
		return fmt.Errorf("the errand had %d effects", effects)
	case effects == 1 && slices.Contains(refusals, e.kind):
		return errors.New("the errand had its effect")
	}
	return nil
}

func (m *model) auditLog() error {
	if m.account.logErr != nil {
		return m.account.logErr
	}
	for id, c := range m.calls {
		outcomes := m.account.logged[id]
		switch {
		case !c.ranAt.IsZero() && !slices.Contains(outcomes, "started"):
			return fmt.Errorf("the call %s ran, and the log has only %v", id, outcomes)
		case c.ranAt.IsZero() && slices.Contains(outcomes, "ok"):
			return fmt.Errorf("the call %s did not run, and the log has %v", id, outcomes)
		}
	}
	return nil
}
