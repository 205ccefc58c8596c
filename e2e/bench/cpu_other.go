//go:build !linux

package main

import (
	"errors"
	"time"
)

func (p *process) cpuTime() (time.Duration, error) {
	return 0, errors.New("another process's CPU time is measured only on Linux")
}
