package main

import (
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyTheHangupOfAClosingTerminalStopsAServer(t *testing.T) {
	for delay, stops := range map[time.Duration]bool{0: true, 900 * time.Millisecond: true, time.Hour: false} {
		synctest.Test(t, func(t *testing.T) {
			hangups := make(chan os.Signal, 1)
			var closed, stopped atomic.Bool
			go func() { stopped.Store(awaitHangup(t.Context(), hangups, func() bool { return !closed.Load() })) }()
			hangups <- syscall.SIGHUP // A reload.
			time.Sleep(time.Minute + time.Millisecond)
			closed.Store(true)
			time.Sleep(delay)
			hangups <- syscall.SIGHUP
			synctest.Wait()
			if stopped.Load() != stops {
				t.Errorf("a SIGHUP %s after the terminal closed: stopped = %t", delay, !stops)
			}
		})
	}
}
