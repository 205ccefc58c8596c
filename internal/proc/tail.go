package proc

import (
	"slices"
	"strings"
	"sync"

	"github.com/mcptools/mcp-tools/internal/redact"
)

const (
	tailSize    = 4 << 10
	longestWord = 128
	// keptSize has room to see whether the tail begins inside a secret.
	keptSize = tailSize + redact.Margin
)

// A Tail keeps the last 4 KiB written to it: the end of a program's output,
// where it says why it failed. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	kept []byte
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p[max(0, len(p)-keptSize):]...)
	if len(t.kept) > 2*keptSize {
		t.kept = slices.Delete(t.kept, 0, len(t.kept)-keptSize)
	}
	return len(p), nil
}

// String returns the end as trimmed and valid text. It holds no part of a secret without the rest.
func (t *Tail) String() string {
	t.mu.Lock()
	kept := string(t.kept)
	t.mu.Unlock()
	size := tailSize
	if len(kept) > size {
		// Half of a word or a number would read as another.
		size -= strings.IndexAny(kept[len(kept)-size:][:longestWord], " \t\r\n") + 1
	}
	end := redact.Tail(kept, size)
	text := strings.TrimSpace(strings.ToValidUTF8(end, "\uFFFD"))
	if len(end) < len(kept) {
		return "… " + text
	}
	return text
}
