package calls

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// A Checkpoint is the inner form of store.Checkpoint.
type Checkpoint struct {
	Count int64
	Hash  string
}

func checkpointAt(l storage.Link) Checkpoint { return Checkpoint{Count: l.Seq, Hash: l.Digest()} }

// Checkpoint returns the log's present end.
func (s *Store) Checkpoint(ctx context.Context) (Checkpoint, error) {
	head, err := s.db.Head(ctx)
	if err != nil {
		return Checkpoint{}, err
	}
	return checkpointAt(head.Last), nil
}

// A Fault is what verification can find wrong. Package store describes each.
type Fault string

// The faults.
const (
	Changed   Fault = "changed"
	Removed   Fault = "removed"
	Added     Fault = "added"
	Rewritten Fault = "rewritten"
)

// A ChainError names the first place at which the log is not as it was written.
type ChainError struct {
	Fault   Fault
	Seq     int64
	Message string
}

func (e *ChainError) Error() string { return e.Message }

// ErrCheckpointsCut means that no checkpoint could be compared with the log.
var ErrCheckpointsCut = errors.New("every checkpoint is older than the oldest entry, and so proves nothing")

// Verified describes a log that is whole.
type Verified struct {
	// Cut is how many entries retention has deleted.
	Cut int64
	End Checkpoint
	// Witnessed is the count of the newest checkpoint that held.
	Witnessed int64
}

// progressStep is how many entries are verified between two reports of progress.
const progressStep = 2000

// Verify reads the whole log, in constant memory. progress may be nil.
func (s *Store) Verify(
	ctx context.Context, checkpoints []Checkpoint, progress func(done, total int64),
) (Verified, error) {
	v := verifier{ahead: slices.Clone(checkpoints), progress: progress}
	slices.SortFunc(v.ahead, func(a, b Checkpoint) int { return cmp.Compare(a.Count, b.Count) })
	if err := s.db.Chain(ctx, v.begin, v.visit); err != nil {
		return Verified{}, err
	}
	if err := v.end(); err != nil {
		return Verified{}, err
	}
	if len(checkpoints) > 0 && !v.compared {
		return Verified{}, fmt.Errorf("%w: the entries up to %d are gone; give a newer one, and take them more "+
			"often than retention cuts", ErrCheckpointsCut, v.head.Cut.Seq)
	}
	return Verified{Cut: v.head.Cut.Seq, End: checkpointAt(v.at), Witnessed: v.witnessed}, nil
}

// A verifier walks the chain from its oldest entry.
type verifier struct {
	head storage.Head
	// at is the last link that was found whole.
	at storage.Link
	// ahead are the checkpoints that the walk has yet to reach, in order.
	ahead     []Checkpoint
	compared  bool
	witnessed int64
	progress  func(done, total int64)
}

func (v *verifier) begin(head storage.Head) error {
	v.head, v.at = head, head.Cut
	if due := time.UnixMicro(head.Cut.KeepUntil); due.After(head.ReadAt) && !head.Bounded {
		return &ChainError{Removed, head.Cut.Seq, fmt.Sprintf(
			"the entries up to %d were removed too soon: entry %[1]d was to be kept until %s",
			head.Cut.Seq, due.UTC().Format(time.RFC3339))}
	}
	v.ahead = slices.DeleteFunc(v.ahead, func(c Checkpoint) bool { return c.Count < head.Cut.Seq })
	return v.compareCheckpoints()
}

func (v *verifier) visit(e storage.Entry) error {
	if e.Seq <= v.at.Seq || e.Seq > v.head.Last.Seq || e.Hash != e.HashAfter(v.at) {
		return v.faultAt(e.Seq)
	}
	v.at = e.Link
	done, total := e.Seq-v.head.Cut.Seq, v.head.Last.Seq-v.head.Cut.Seq
	if v.progress != nil && (done%progressStep == 0 || done == total) {
		v.progress(done, total)
	}
	return v.compareCheckpoints()
}

// faultAt explains why the row with this number does not follow the last link.
func (v *verifier) faultAt(seq int64) *ChainError {
	switch next, last := v.at.Seq+1, v.head.Last.Seq; {
	case seq < next:
		return &ChainError{Added, seq, fmt.Sprintf("entry %d was added: the log begins at entry %d", seq, next)}
	case next > last:
		return &ChainError{Added, seq, fmt.Sprintf("entry %d was added: the log ends at entry %d", seq, last)}
	case seq > next:
		return removed(next, min(seq-1, last), "")
	}
	return &ChainError{Changed, seq, fmt.Sprintf("entry %d was changed, or another was put in its place", seq)}
}

// compareCheckpoints checks those that the walk has reached.
func (v *verifier) compareCheckpoints() error {
	for len(v.ahead) > 0 && v.ahead[0].Count <= v.at.Seq {
		if v.ahead[0] != checkpointAt(v.at) {
			count := v.ahead[0].Count
			first := min(max(v.witnessed, v.head.Cut.Seq)+1, count)
			return &ChainError{Rewritten, first, fmt.Sprintf("the log does not match the checkpoint at entry %d: "+
				"its chain was computed anew after a change to %s, or the checkpoint is of another store",
				count, span(first, count))}
		}
		v.ahead = v.ahead[1:]
		v.compared, v.witnessed = true, v.at.Seq
	}
	return nil
}

func (v *verifier) end() error {
	switch last := v.head.Last; {
	case v.at.Seq < last.Seq:
		return removed(v.at.Seq+1, last.Seq, " from the end")
	case v.at != last:
		return &ChainError{Changed, last.Seq,
			fmt.Sprintf("entry %d was changed: it is not the one that the log's head names as the last", last.Seq)}
	case len(v.ahead) > 0:
		return removed(last.Seq+1, v.ahead[len(v.ahead)-1].Count,
			" from the end, or the checkpoint is of another store")
	}
	return nil
}

func removed(first, last int64, more string) *ChainError {
	verb := " were removed"
	if first == last {
		verb = " was removed"
	}
	return &ChainError{Removed, first, span(first, last) + verb + more}
}

func span(first, last int64) string {
	if first == last {
		return fmt.Sprintf("entry %d", first)
	}
	return fmt.Sprintf("entries %d to %d", first, last)
}
