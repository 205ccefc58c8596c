package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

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
		defer cancel()
		// A terminal that was hung up no longer answers as one.
		for logsToTerminal() {
			select {
			case <-hangups:
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}
