//go:build unix

package server

import (
	"context"
	"io"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// watchHangup calls gone if out is a pipe or a socket that nobody reads any
// more. It gives up when ctx ends.
func watchHangup(ctx context.Context, out io.Writer, gone func()) {
	file, ok := out.(syscall.Conn)
	if !ok {
		return
	}
	raw, err := file.SyscallConn()
	for err == nil {
		err = raw.Control(func(fd uintptr) {
			state := []unix.PollFd{{Fd: int32(fd)}}
			if _, err := unix.Poll(state, 0); err == nil && state[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
				gone()
			}
		})
		select {
		case <-ctx.Done():
			return
		case <-time.After(20 * time.Millisecond):
		}
	}
}
