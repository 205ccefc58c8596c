package console

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/utf8text"
	"github.com/mcptools/mcp-tools/store"
)

// maxCheckpointBytes holds a server's log line for every minute of two years.
const maxCheckpointBytes = 256 << 20

// checkpointInLine finds one on a line of its own, after a date, or in a server's log.
var checkpointInLine = regexp.MustCompile(`(?:^|[\s"])(\d+\s+[[:xdigit:]]{64})\b`)

// ReadCheckpoints reads one from each line that is not empty or a comment. It passes over no other line,
// since a damaged checkpoint must not look like one that held.
func ReadCheckpoints(r io.Reader) ([]store.Checkpoint, error) {
	text, err := utf8text.Read(r, maxCheckpointBytes)
	if err != nil {
		return nil, err
	}
	var checkpoints []store.Checkpoint
	for i, line := range strings.Split(lineEnds.Replace(string(text)), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		found := checkpointInLine.FindAllStringSubmatch(line, 2)
		if len(found) > 1 {
			return nil, fmt.Errorf("line %d: give each checkpoint a line of its own", i+1)
		}
		if len(found) == 1 {
			line = found[0][1]
		}
		checkpoint, err := store.ParseCheckpoint(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		checkpoints = append(checkpoints, checkpoint)
	}
	if len(checkpoints) == 0 {
		return nil, errors.New("it has no checkpoint; `mcp-tools log checkpoint` prints one")
	}
	return checkpoints, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// DescribeVerified says how much a verification has shown, and no more.
func DescribeVerified(v store.Verified) string {
	if v.End.Count == 0 {
		return "The log is empty.\n"
	}
	said := fmt.Sprintf("The chain is whole, from entry %d to entry %d.\n", v.Cut+1, v.End.Count)
	if v.End.Count == v.Cut {
		said = fmt.Sprintf("The log is empty: all %d entries were past their retention.\n", v.Cut)
	}
	switch {
	case v.Witnessed == 0:
		return said +
			"No checkpoint vouches for it, so somebody who can write the store may have rewritten all of it.\n"
	case v.Witnessed < v.End.Count:
		return said + fmt.Sprintf("A checkpoint vouches for it up to entry %d, but not for later ones.\n", v.Witnessed)
	}
	return said + "A checkpoint vouches for all of it.\n"
}
