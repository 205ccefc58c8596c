// Package logging makes the program's logger: readable on a terminal, JSON
// elsewhere, and free of the manifest's secrets.
package logging

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lmittmann/tint"
	"golang.org/x/term"

	"github.com/mcptools/mcp-tools/internal/redact"
)

// Secrets are values to mask. They become known after the logger is made, when
// the manifest is read. The zero value masks nothing.
type Secrets struct {
	mask atomic.Pointer[func(string) string]

	mu     sync.Mutex
	values []string
}

// Add adds secrets, also to those that no cut of a program's output may split. None is
// ever dropped: after a reload, calls and upstream servers may still use the old ones.
func (s *Secrets) Add(values []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := slices.Concat(s.values, values)
	slices.Sort(all)
	s.values = slices.Compact(all)
	redact.KeepWhole(s.values)
	mask := redact.Values(s.values)
	s.mask.Store(&mask)
}

// Mask returns text without the secrets.
func (s *Secrets) Mask(text string) string {
	if mask := s.mask.Load(); mask != nil {
		return (*mask)(text)
	}
	return text
}

// New returns a logger that writes to out. format is "text", "json" or "auto".
func New(out *os.File, level, format string, secrets *Secrets) (*slog.Logger, error) {
	var threshold slog.Level
	if threshold.UnmarshalText([]byte(level)) != nil {
		return nil, fmt.Errorf("--log-level is debug, info, warn or error, not %q", level)
	}
	terminal := term.IsTerminal(int(out.Fd()))
	w := redact.Writer(out, secrets.Mask) // A handler writes each record whole.
	switch {
	case format == "text", format == "auto" && terminal:
		plain := !terminal || os.Getenv("NO_COLOR") != ""
		opts := &tint.Options{Level: threshold, TimeFormat: time.TimeOnly, NoColor: plain}
		return slog.New(tint.NewTextHandler(w, opts)), nil
	case format == "json", format == "auto":
		return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: threshold})), nil
	}
	return nil, fmt.Errorf("--log-format is text, json or auto, not %q", format)
}
