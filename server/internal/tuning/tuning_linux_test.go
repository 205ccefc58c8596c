package tuning

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestGCPercentBoundsTheHeadroom(t *testing.T) {
	const mib = 1 << 20
	for live, want := range map[uint64]int{0: 800, 4 * mib: 800, 10 * mib: 300, 17 * mib: 100, 4096 * mib: 100} {
		if got := gcPercent(32*mib, live); got != want {
			t.Errorf("gcPercent with %d MiB live = %d, want %d", live/mib, got, want)
		}
	}
}

// processorsAtStart is what a child gets too, whatever -cpu says.
var processorsAtStart = runtime.GOMAXPROCS(0)

// Tuning cannot be undone, so each case runs in a process of its own.
func TestStdio(t *testing.T) {
	if os.Getenv("TUNE_CHILD") != "" {
		reportTuning()
	}
	for name, c := range map[string]struct {
		stdin io.Reader
		env   []string
		want  string
	}{
		"a pipe": {
			strings.NewReader("hello"), nil, "input=hello blocking=true one=true gogc=400 stack=16384 large=100",
		},
		"the user's settings": {
			strings.NewReader("hello"), []string{"GOGC=50", "GOMAXPROCS=3"},
			"input=hello blocking=true one=false gogc=50 stack=16384 large=50",
		},
		"no pipe": {
			nil, nil,
			fmt.Sprintf("input= blocking=true one=%t gogc=400 stack=16384 large=100", processorsAtStart == 1),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestStdio$", "-test.timeout=1m")
			child.Stdin, child.Env = c.stdin, append(append(os.Environ(), "TUNE_CHILD=1", "GOGC="), c.env...)
			if got, err := child.CombinedOutput(); err != nil || string(got) != c.want {
				t.Errorf("got %s (%v)\nwant %s", got, err, c.want)
			}
		})
	}
}

func reportTuning() {
	input, _ := io.ReadAll(Stdio())
	flags, _ := unix.FcntlInt(0, unix.F_GETFL, 0)
	fmt.Printf("input=%s blocking=%t one=%t gogc=%d", input, flags&unix.O_NONBLOCK == 0, runtime.GOMAXPROCS(0) == 1,
		readMetric("/gc/gogc:percent"))

	// Both settings follow a collection, by way of other goroutines.
	large := make([]byte, 64<<20)
	for range 1000 {
		if readMetric("/gc/gogc:percent") <= 100 && readMetric("/gc/stack/starting-size:bytes") >= 16<<10 {
			break
		}
		runtime.GC()
	}
	fmt.Printf(" stack=%d large=%d", readMetric("/gc/stack/starting-size:bytes"), readMetric("/gc/gogc:percent"))
	runtime.KeepAlive(large)
	os.Exit(0)
}
