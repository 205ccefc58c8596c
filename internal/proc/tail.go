package proc

import (
	"slices"
	"strings"
	"sync"
)

const tailSize = 4 << 10

// A Tail keeps the last 4 KiB written to it: the end of a program's stderr,
// where it says why it failed. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	kept []byte
	cut  bool
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.kept)+len(p) > tailSize
	end := p[max(0, len(p)-tailSize):]
	t.kept = append(slices.Delete(t.kept, 0, max(0, len(t.kept)+len(end)-tailSize)), end...)
	return len(p), nil
}

// String returns what was kept, as trimmed and valid text.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(strings.ToValidUTF8(string(t.kept), "\uFFFD"))
	if !t.cut {
		return text
	}
	// Redaction would not know half a secret, so the word that was cut goes.
	return "… " + text[strings.IndexAny(text, " \t\r\n")+1:]
}
