package main

import (
	"time"

	"golang.org/x/sys/unix"
)

// cpuTime is the user and system time of all the process's threads, without its children's.
func (p *process) cpuTime() (time.Duration, error) {
	// The clock's id is that of clock_getcpuclockid(3). /proc counts only in 10 ms ticks.
	var used unix.Timespec
	err := unix.ClockGettime(int32(^p.cmd.Process.Pid<<3|2), &used)
	return time.Duration(used.Nano()), err
}
