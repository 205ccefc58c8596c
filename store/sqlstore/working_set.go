package sqlstore

import (
	"context"
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// A workingSet is the [storage.Tx] of a group of writes. Nobody else writes meanwhile, so it reads a row once,
// and writes it once, however many steps change it. working_calls.go has the part for calls.
type workingSet struct {
	t *transaction
	// err is the first failure of the database, after which the transaction is of no use.
	err error

	calls   workingCalls
	meters  map[string]*workingMeter
	entries []storage.Entry
}

type workingMeter struct {
	storage.Meter
	changed bool
}

func newWorkingSet(t *transaction) *workingSet {
	return &workingSet{t: t, calls: newWorkingCalls(), meters: map[string]*workingMeter{}}
}

// note is for every error of the database, and returns it.
func (s *workingSet) note(err error) error {
	if s.err == nil {
		s.err = err
	}
	return err
}

// runAll runs the writes, and sends what they wrote to the database. It returns the error of each.
func (s *workingSet) runAll(writes []*write) (refusals []error) {
	refusals = make([]error, len(writes))
	s.readExpected(writes)
	for i, w := range writes {
		if s.err != nil {
			return nil
		}
		if refusals[i] = context.Cause(w.ctx); refusals[i] == nil {
			refusals[i] = s.run(w)
		}
	}
	if s.err == nil {
		_ = s.note(s.flush())
	}
	return refusals
}

// run keeps one write's panic from ending the process, since its caller is on another goroutine.
func (s *workingSet) run(w *write) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = s.note(fmt.Errorf("a step in the store panicked: %v", cause))
		}
	}()
	return w.run(s)
}

func (s *workingSet) flush() error {
	if err := s.flushCalls(); err != nil {
		return err
	}
	for name, m := range s.meters {
		if !m.changed {
			continue
		}
		if err := s.t.PutMeter(name, m.Meter); err != nil {
			return err
		}
	}
	return s.t.appendEntries(s.entries)
}

func (s *workingSet) Now() (time.Time, error) {
	now, err := s.t.Now()
	return now, s.note(err)
}

func (s *workingSet) Append(entries []storage.Entry) error {
	s.entries = append(s.entries, entries...)
	return nil
}

func (s *workingSet) Meter(name string) (storage.Meter, error) {
	if s.meters[name] == nil {
		m, err := s.t.Meter(name)
		if err != nil {
			return m, s.note(err)
		}
		s.meters[name] = &workingMeter{Meter: m}
	}
	return s.meters[name].Meter, nil
}

func (s *workingSet) PutMeter(name string, m storage.Meter) error {
	s.meters[name] = &workingMeter{Meter: m, changed: true}
	return nil
}

func (s *workingSet) Grants(q storage.GrantQuery) ([]storage.Grant, error) {
	grants, err := s.t.Grants(q)
	return grants, s.note(err)
}

func (s *workingSet) PutGrant(g storage.Grant) error { return s.note(s.t.PutGrant(g)) }

func (s *workingSet) FirstSpend(budget string, after time.Time) (storage.Spend, error) {
	spend, err := s.t.FirstSpend(budget, after)
	return spend, s.note(err)
}

func (s *workingSet) LastSpend(budget string) (storage.Spend, error) {
	spend, err := s.t.LastSpend(budget)
	return spend, s.note(err)
}

func (s *workingSet) AddSpend(budget string, spend storage.Spend) error {
	return s.note(s.t.AddSpend(budget, spend))
}

func (s *workingSet) PutResult(r storage.Result) error { return s.note(s.t.PutResult(r)) }

func (s *workingSet) TrimResults(owner string, most int) error {
	return s.note(s.t.TrimResults(owner, most))
}
