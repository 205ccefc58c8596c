package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// A processStat is part of /proc/PID/stat.
type processStat struct {
	parent, group int
	// started is in clock ticks since the system booted.
	started int64
	// arguments and environment are where the kernel put them in the process's memory.
	arguments, environment addresses
}

type addresses struct{ start, end int64 }

// readStat reads the status of a process, named by its id or as "self".
func readStat(process string) (processStat, error) {
	line, err := os.ReadFile("/proc/" + process + "/stat")
	if err != nil {
		return processStat{}, err
	}
	// The second field is the program's name in parentheses, which may hold any character.
	fromThird := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
	if len(fromThird) < 49 {
		return processStat{}, fmt.Errorf("the status of process %s has too few fields", process)
	}
	// field counts from 1, as proc_pid_stat(5) does.
	field := func(number int) int64 {
		value, _ := strconv.ParseInt(fromThird[number-3], 10, 64)
		return value
	}
	return processStat{
		parent:      int(field(4)),
		group:       int(field(5)),
		started:     field(22),
		arguments:   addresses{field(48), field(49)},
		environment: addresses{field(50), field(51)},
	}, nil
}
