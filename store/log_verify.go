package store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcptools/mcp-tools/internal/calls"
)

// A Checkpoint stands for the whole log as it was at one moment. Kept where the store's writers cannot
// reach it, it shows later that none of those entries was changed or removed.
type Checkpoint struct {
	// Count is the Seq of the last entry, so it includes the entries that retention has cut.
	Count int64 `json:"count"`
	// Hash is a SHA-256 hash, in lower-case hexadecimal.
	Hash string `json:"hash"`
}

// String returns the count and the hash, with a space between them.
func (c Checkpoint) String() string { return fmt.Sprintf("%d %s", c.Count, c.Hash) }

var checkpointText = regexp.MustCompile(`^(\d+) ([[:xdigit:]]{64})$`)

// ParseCheckpoint reads what [Checkpoint.String] returns.
func ParseCheckpoint(text string) (Checkpoint, error) {
	parts := checkpointText.FindStringSubmatch(strings.Join(strings.Fields(text), " "))
	if parts != nil {
		if count, err := strconv.ParseInt(parts[1], 10, 64); err == nil {
			return Checkpoint{Count: count, Hash: strings.ToLower(parts[2])}, nil
		}
	}
	return Checkpoint{}, errors.New("a checkpoint is a count, a space and 64 hexadecimal digits")
}

// Checkpoint returns the log's present end. It reads one row, and verifies nothing.
func (s *Store) Checkpoint(ctx context.Context) (Checkpoint, error) {
	c, err := s.inner().Checkpoint(ctx)
	return Checkpoint(c), err
}

// A Fault is what [Store.VerifyLog] can find wrong.
type Fault string

// The faults.
const (
	// EntryChanged is an entry that is not the one that was written in its place.
	EntryChanged Fault = "changed"
	// EntryRemoved is one that is missing, although retention was not due to cut it.
	EntryRemoved Fault = "removed"
	// EntryAdded is one that stands outside the chain.
	EntryAdded Fault = "added"
	// ChainRewritten is a chain that is whole, but not the one that a checkpoint was taken of.
	ChainRewritten Fault = "rewritten"
)

// A ChainError names the first place at which the log is not as it was written.
type ChainError struct {
	Fault Fault `json:"fault"`
	// Seq is the entry. For [ChainRewritten] it is the first that no earlier checkpoint vouches for.
	Seq     int64  `json:"seq"`
	Message string `json:"message"`
}

func (e *ChainError) Error() string { return e.Message }

// ErrCheckpointsCut means that retention has cut the log past every checkpoint that was given.
var ErrCheckpointsCut = calls.ErrCheckpointsCut

// VerifyOptions configure [Store.VerifyLog].
type VerifyOptions struct {
	// Checkpoints are compared with the log, except those that retention has cut past. Without one, a
	// chain that somebody has computed anew passes.
	Checkpoints []Checkpoint
	// Progress, if set, is told now and then how many entries have been read.
	Progress func(done, total int64)
}

// Verified describes a log that is whole.
type Verified struct {
	// Cut is how many entries retention has deleted. Those from Cut+1 to End.Count were read.
	Cut int64      `json:"cut"`
	End Checkpoint `json:"end"`
	// Witnessed is the last entry that a checkpoint vouches for, or zero.
	Witnessed int64 `json:"witnessed"`
}

// VerifyLog checks that every entry, of any manifest, is as it was written, and returns a [*ChainError] for
// the first that is not. It reads the log as it stands at one moment, in constant memory, and holds up no writer.
func (s *Store) VerifyLog(ctx context.Context, opts VerifyOptions) (Verified, error) {
	checkpoints := make([]calls.Checkpoint, len(opts.Checkpoints))
	for i, c := range opts.Checkpoints {
		checkpoints[i] = calls.Checkpoint(c)
	}
	v, err := s.inner().Verify(ctx, checkpoints, opts.Progress)
	if broken, ok := errors.AsType[*calls.ChainError](err); ok {
		err = &ChainError{Fault: Fault(broken.Fault), Seq: broken.Seq, Message: broken.Message}
	}
	return Verified{Cut: v.Cut, End: Checkpoint(v.End), Witnessed: v.Witnessed}, err
}
