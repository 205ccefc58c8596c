// Package tuning fits the Go runtime to a process that serves MCP calls. Package
// server documents the effects, and docs/performance.md what each is worth.
package tuning

import (
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"syscall"
	"time"
)

// Stdio tunes the process for one client, and returns the standard input to read.
func Stdio() *os.File {
	tuneMemory(16 << 20)
	in := pollableStdin()
	// A blocking read would keep the only processor from the call that it has just read.
	if in != os.Stdin && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	return in
}

// HTTP tunes the process for many clients, whose calls allocate four times as much.
func HTTP() { tuneMemory(32 << 20) }

var tuned sync.Once

func tuneMemory(headroom uint64) {
	tuned.Do(func() {
		raiseStackSize()
		if os.Getenv("GOGC") == "" {
			keepHeadroom(headroom, 0)
			go releaseWhenIdle()
		}
	})
}

// pollableStdin returns a standard input that waits in the runtime's poller, not in
// a system call; or os.Stdin, if there can be none. It opens the pipe anew, which
// leaves it blocking for the other processes that share it.
func pollableStdin() *os.File {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode().Type() != fs.ModeNamedPipe || runtime.GOOS != "linux" {
		return os.Stdin
	}
	reopened, err := os.OpenFile("/proc/self/fd/0", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return os.Stdin
	}
	return reopened
}

// keepHeadroom sets the collector's pace anew after each collection. A server's live
// heap is small, so at the default pace the garbage of its calls is collected very often.
func keepHeadroom(headroom uint64, current int) {
	percent := gcPercent(headroom, readMetric("/gc/heap/live:bytes"))
	if percent != current { // Setting it stops the world.
		debug.SetGCPercent(percent)
	}
	// The cleanup of an object that nothing holds runs after the next collection.
	runtime.AddCleanup(new(*byte), func(percent int) { keepHeadroom(headroom, percent) }, percent)
}

// gcPercent is the GOGC that lets a heap grow by up to headroom, or else double.
// It moves in steps, and so seldom.
func gcPercent(headroom, live uint64) int {
	const leastHeap = 4 << 20 // The runtime paces a smaller heap as one of this size.
	return 100 * int(max(1, headroom/max(live, leastHeap)))
}

// releaseWhenIdle returns the headroom to the system after a spell of work. The
// runtime would keep it, and a machine may run a server for each of many agents.
func releaseWhenIdle() {
	const little, much = 256 << 10, 4 << 20
	const allocs = "/gc/heap/allocs:bytes"
	atTick, atRelease := readMetric(allocs), uint64(0)
	for range time.Tick(5 * time.Second) {
		allocated := readMetric(allocs)
		if allocated-atTick < little && allocated-atRelease > much {
			debug.FreeOSMemory()
			atRelease = allocated
		}
		atTick = allocated
	}
}

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// raiseStackSize makes goroutines start with 16 KiB of stack. Every call runs on
// new ones, and would spend a quarter of its time doubling their stacks. The runtime
// has no setting for this: it starts them at the average depth that the last
// collection saw. So this parks some goroutines at the depth of a call.
func raiseStackSize() {
	for range 64 {
		go func() {
			var frame [14 << 10]byte
			park(&frame)
		}()
	}
}

//go:noinline
func park(*[14 << 10]byte) { select {} }
