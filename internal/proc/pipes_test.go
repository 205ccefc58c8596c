//go:build unix

package proc

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// The script does what `exec > >(tee log)` does in bash.
func TestAFilterOfTheOutputIsLetFinish(t *testing.T) {
	defer func(usual time.Duration) { flushTime = usual }(flushTime)
	flushTime = time.Minute
	var stdout bytes.Buffer
	p := shell("mkfifo pipe; sort <pipe & exec >pipe; seq 20000")
	p.Dir, p.Stdout = t.TempDir(), &stdout
	err := Run(t.Context(), p)
	if lines := bytes.Count(stdout.Bytes(), []byte("\n")); err != nil || lines != 20000 {
		t.Errorf("got %d lines, %v", lines, err)
	}
}

// A lateWriter lets the program go on, and then stalls until long after the program has ended.
type lateWriter struct {
	fifo    string
	written []byte
}

func (w *lateWriter) Write(p []byte) (int, error) {
	if w.written == nil {
		if err := os.WriteFile(w.fifo, []byte("\n"), 0); err != nil {
			return 0, err
		}
		time.Sleep(flushTime + drainTime + 500*time.Millisecond)
	}
	w.written = append(w.written, p...)
	return len(p), nil
}

func TestOutputIsNotLostWhenItIsCopiedLate(t *testing.T) {
	t.Parallel()
	p := shell("mkfifo go; echo first; read -r _ <go; echo last")
	p.Dir = t.TempDir()
	stdout := &lateWriter{fifo: filepath.Join(p.Dir, "go")}
	p.Stdout = stdout
	if err := Run(t.Context(), p); err != nil || string(stdout.written) != "first\nlast\n" {
		t.Errorf("got %q, %v", stdout.written, err)
	}
}
