package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"
)

// notifyHangup makes SIGHUP harmless for the rest of the process's life, and returns the signals.
func notifyHangup() <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	return signals
}

// untilTerminalCloses returns a context that also ends at the SIGHUP of a closed terminal, if the
// log goes to one. Otherwise an HTTP server would keep its port where nobody can see or interrupt it.
func untilTerminalCloses(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	logsToTerminal := func() bool { return term.IsTerminal(int(os.Stderr.Fd())) }
	if !logsToTerminal() {
		return ctx, cancel
	}
	hangups := notifyHangup()
	go func() {
		if awaitHangup(ctx, hangups, logsToTerminal) {
			cancel()
		}
	}()
	return ctx, cancel
}

// hangupDelay is how long after a terminal has closed its SIGHUP may still come, at least.
const hangupDelay = time.Second

// awaitHangup reports whether a SIGHUP came from a terminal that closed. A server that was disowned
// gets none then, and for it any later SIGHUP means a reload.
func awaitHangup(ctx context.Context, hangups <-chan os.Signal, hasTerminal func() bool) bool {
	ticker := time.NewTicker(hangupDelay)
	defer ticker.Stop()
	for wasClosed := false; ; {
		select {
		case <-hangups:
			if !hasTerminal() { // One that was hung up no longer answers as a terminal.
				return true
			}
		case <-ticker.C:
			if wasClosed {
				return false
			}
			wasClosed = !hasTerminal()
		case <-ctx.Done():
			return false
		}
	}
}
