package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

const progressInterval = 100 * time.Millisecond

// A progress is one line on stderr that counts entries, if that is a terminal.
type progress struct {
	task       string
	onTerminal bool
	shownAt    time.Time
	width      int
}

func newProgress(task string) *progress {
	return &progress{task: task, onTerminal: term.IsTerminal(int(os.Stderr.Fd()))}
}

func (p *progress) show(done, total int64) {
	if !p.onTerminal || total == 0 || time.Since(p.shownAt) < progressInterval {
		return
	}
	line := fmt.Sprintf("%s: %d of %d entries (%d%%)", p.task, done, total, 100*done/total)
	fmt.Fprint(os.Stderr, "\r"+line)
	p.shownAt, p.width = time.Now(), len(line)
}

func (p *progress) clear() {
	if p.width > 0 {
		fmt.Fprint(os.Stderr, "\r"+strings.Repeat(" ", p.width)+"\r")
	}
}
