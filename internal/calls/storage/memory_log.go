package storage

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/glob"
)

// memoryLogSize is how many entries a [Memory] keeps at least.
const memoryLogSize = 10_000

// Log implements [DB].
func (m *Memory) Log(_ context.Context, q LogQuery) ([]Entry, error) {
	for _, wanted := range []*string{&q.Name, &q.CallID, &q.RunID, &q.Caller, &q.Tool} {
		*wanted = Text(*wanted)
	}
	expression, err := glob.Regexp(cmp.Or(q.Tool, "*"))
	if err != nil {
		return nil, err
	}
	tool := regexp.MustCompile(expression)
	m.mu.Lock()
	defer m.mu.Unlock()
	ofCall := m.byLoggedID(q.Name, q.CallID, func(e Entry) string { return e.CallID })
	ofRun := m.byLoggedID(q.Name, q.RunID, func(e Entry) string { return e.RunID })
	var found []Entry
	for _, e := range m.log {
		inTime := !e.Time.Before(q.Since) && (q.Until.IsZero() || e.Time.Before(q.Until))
		inPage := e.Seq > q.After && (q.Before <= 0 || e.Seq < q.Before)
		hasOutcome := q.Outcomes == nil || slices.Contains(q.Outcomes, e.Outcome)
		hasText := q.Search == "" || strings.Contains(strings.ToLower(string(e.Body)), strings.ToLower(q.Search))
		if hasText && inTime && inPage && hasOutcome && is(q.Name, e.Name) && is(q.Caller, e.Caller) && ofCall(e) &&
			ofRun(e) &&
			tool.MatchString(e.Tool) {
			found = append(found, e)
		}
	}
	switch {
	case q.Limit <= 0 || len(found) <= q.Limit:
		return found, nil
	case q.Oldest:
		return found[:q.Limit], nil
	default:
		return found[len(found)-q.Limit:], nil
	}
}

// byLoggedID returns the test for one of the ids of a [LogQuery].
func (m *Memory) byLoggedID(name, wanted string, id func(Entry) string) func(Entry) bool {
	exact := func(e Entry) bool { return is(name, e.Name) && is(wanted, id(e)) }
	if slices.ContainsFunc(m.log, exact) {
		return exact
	}
	return func(e Entry) bool { return strings.HasPrefix(id(e), wanted) }
}

// Head implements [DB].
func (m *Memory) Head(context.Context) (Head, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return *m.readHead(), nil
}

// Chain implements [DB].
func (m *Memory) Chain(_ context.Context, begin func(Head) error, visit func(Entry) error) error {
	m.mu.Lock()
	head, log := *m.readHead(), slices.Clone(m.log)
	m.mu.Unlock()
	if err := begin(head); err != nil {
		return err
	}
	for _, e := range log {
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}

func (m *Memory) readHead() *Head {
	m.head.Bounded, m.head.ReadAt = true, time.Now()
	return &m.head
}

func (m *Memory) pruneLog(keep time.Duration) {
	head, due := m.readHead(), 0
	for due < len(m.log) && head.Due(m.log[due], keep) {
		due++
	}
	m.cutLog(due)
}

// cutLog deletes the oldest entries.
func (m *Memory) cutLog(count int) {
	if count > 0 {
		m.head.Cut = m.log[count-1].Link
		m.log = slices.Delete(m.log, 0, count)
	}
}

func (tx *memoryTx) Append(entries []Entry) error {
	m := (*Memory)(tx)
	head := m.readHead()
	for _, e := range entries {
		head.Extend(&e)
		m.log = append(m.log, e)
	}
	if len(m.log) > 2*memoryLogSize {
		m.cutLog(len(m.log) - memoryLogSize)
	}
	return nil
}
