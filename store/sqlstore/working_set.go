package sqlstore

import (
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
	// stepWrote says that the write which is running has changed something.
	stepWrote bool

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

// noteWrite is note for a statement that changes the database.
func (s *workingSet) noteWrite(err error) error {
	s.stepWrote = true
	return s.note(err)
}

// run returns the write's refusal, if any. A panic must not end the process, since the caller is on another
// goroutine.
func (s *workingSet) run(w *write) (refusal error) {
	if s.err != nil {
		return s.err
	}
	s.stepWrote = false
	defer func() {
		if cause := recover(); cause != nil {
			refusal = s.note(fmt.Errorf("a step in the store panicked: %v", cause))
		}
	}()
	refusal = w.run(s)
	if s.stepWrote {
		return s.note(refusal) // Only a rollback can take half a step back.
	}
	return refusal
}

// flush sends the changes to the database, unless that has failed already.
func (s *workingSet) flush() {
	if s.err == nil {
		s.err = s.writeChanges()
	}
}

func (s *workingSet) writeChanges() error {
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
	s.stepWrote = true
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
	s.stepWrote = true
	s.meters[name] = &workingMeter{Meter: m, changed: true}
	return nil
}

func (s *workingSet) Grants(q storage.GrantQuery) ([]storage.Grant, error) {
	grants, err := s.t.Grants(q)
	return grants, s.note(err)
}

func (s *workingSet) PutGrant(g storage.Grant) error { return s.noteWrite(s.t.PutGrant(g)) }

func (s *workingSet) FirstSpend(budget string, after time.Time) (storage.Spend, error) {
	spend, err := s.t.FirstSpend(budget, after)
	return spend, s.note(err)
}

func (s *workingSet) LastSpend(budget string) (storage.Spend, error) {
	spend, err := s.t.LastSpend(budget)
	return spend, s.note(err)
}

func (s *workingSet) AddSpend(budget string, spend storage.Spend) error {
	return s.noteWrite(s.t.AddSpend(budget, spend))
}

func (s *workingSet) PutResult(r storage.Result) error { return s.noteWrite(s.t.PutResult(r)) }

func (s *workingSet) TrimResults(owner string, most int) error {
	return s.noteWrite(s.t.TrimResults(owner, most))
}
