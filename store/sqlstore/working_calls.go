package sqlstore

import (
	"reflect"
	"slices"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// workingCalls is what a [workingSet] knows of calls. It answers the queries that every approval makes. Before any
// other, the changed rows are written, and the database answers.
type workingCalls struct {
	// byID has rows with their bodies. A Payload is nil unless it is known.
	byID map[string]storage.Call
	// unusedKeys are those that no call has.
	unusedKeys map[string]bool
	// requests has the live, reviewed calls of some callers, newest first.
	requests map[owner][]storage.Call
	// changed are the rows to write, in the order in which they first changed.
	changed []storage.Call
}

type owner struct{ scope, caller string }

func newWorkingCalls() workingCalls {
	return workingCalls{
		byID: map[string]storage.Call{}, unusedKeys: map[string]bool{}, requests: map[owner][]storage.Call{},
	}
}

// readExpected makes two queries in place of one or more for each write.
func (s *workingSet) readExpected(writes []*write) {
	var ids, keys []string
	for _, w := range writes {
		for _, q := range w.expected {
			ids, keys = append(ids, q.IDs...), append(keys, q.Keys...)
		}
	}
	if len(ids) > 0 {
		rows, err := s.t.callsWithSmallPayloads(ids)
		if s.note(err) != nil {
			return
		}
		for _, row := range rows {
			s.calls.byID[row.ID] = row
			s.t.setClock(row.ReadAt)
		}
	}
	if len(keys) > 0 {
		unused, err := s.t.unusedKeys(keys)
		_ = s.note(err)
		for _, key := range unused {
			s.calls.unusedKeys[key] = true
		}
	}
}

func (s *workingSet) Calls(q storage.Query) ([]storage.Call, error) {
	if rows, known := s.calls.answer(q); known {
		now, err := s.Now()
		for i := range rows {
			rows[i].ReadAt = now
		}
		return rows, err
	}
	if err := s.flushCalls(); err != nil {
		return nil, s.note(err)
	}
	rows, err := s.t.Calls(q)
	if asksForRequests(q) {
		s.calls.requests[owner{q.Scope, q.Caller}] = slices.Clone(rows)
	}
	return rows, s.note(err)
}

// answer returns rows of the caller's own.
func (c *workingCalls) answer(q storage.Query) (rows []storage.Call, known bool) {
	isUsed := func(key string) bool { return !c.unusedKeys[key] }
	switch {
	case len(q.Keys) > 0:
		return nil, !slices.ContainsFunc(q.Keys, isUsed)
	case asksForRequests(q):
		rows, known = c.requests[owner{q.Scope, q.Caller}]
		return slices.Clone(rows), known
	case len(q.IDs) != 1 || !reflect.DeepEqual(q, storage.Query{IDs: q.IDs, Detail: q.Detail}):
		return nil, false
	}
	row, known := c.byID[q.IDs[0]]
	if q.Detail == storage.WithPayload {
		return []storage.Call{row}, row.Payload != nil
	}
	row.Payload = nil
	return []storage.Call{row}, known
}

// asksForRequests reports whether q selects exactly what [workingCalls.requests] holds for one caller.
func asksForRequests(q storage.Query) bool {
	requests := storage.Query{Scope: q.Scope, Caller: q.Caller, Reviewed: true, Live: true, Detail: storage.ColumnsOnly}
	return q.Scope != "" && q.Caller != "" && reflect.DeepEqual(q, requests)
}

func (s *workingSet) PutCall(row storage.Call) error {
	s.stepWrote = true
	c := &s.calls
	isSame := func(other storage.Call) bool { return other.ID == row.ID }
	c.changed = replaceOrAppend(c.changed, row, isSame)
	delete(c.unusedKeys, row.Key)
	if row.Payload == nil {
		row.Payload = c.byID[row.ID].Payload
	}
	c.byID[row.ID] = row

	of := owner{row.Scope, row.Caller}
	requests, known := c.requests[of]
	i := slices.IndexFunc(requests, isSame)
	switch {
	case !known || !row.Reviewed:
	case !row.Live:
		c.requests[of] = slices.DeleteFunc(requests, isSame)
	case i >= 0:
		requests[i] = row
	default:
		c.requests[of] = slices.Insert(requests, 0, row)
	}
	return nil
}

// replaceOrAppend keeps a payload that has yet to be written.
func replaceOrAppend(rows []storage.Call, row storage.Call, isSame func(storage.Call) bool) []storage.Call {
	i := slices.IndexFunc(rows, isSame)
	if i < 0 {
		return append(rows, row)
	}
	if row.Payload == nil {
		row.Payload = rows[i].Payload
	}
	rows[i] = row
	return rows
}

func (s *workingSet) flushCalls() error {
	changed := s.calls.changed
	s.calls.changed = nil
	return s.t.putCalls(changed)
}
