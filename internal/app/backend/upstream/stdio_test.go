package upstream

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
	"github.com/mcptools/mcp-tools/registry"
)

const (
	testPatience = 50 * time.Millisecond
	// giveUp bounds a wait that ends at once unless the test fails.
	giveUp = 20 * time.Second
)

// start begins a call, and returns where its answer will be, in the form of [backendtest.Call].
func start(
	ctx context.Context, t *testing.T, s *Server, name, args string, progress func(registry.Progress),
) <-chan string {
	arguments := backendtest.Arguments(t, args)
	answer := make(chan string, 1)
	go func() {
		result, err := handlerOf(s, name)(registry.NewContext(ctx, registry.Call{}, progress), arguments)
		if err != nil {
			answer <- "failed: " + err.Error()
			return
		}
		answer <- result.String()
	}()
	return answer
}

// begin is start, for a tool that reports progress. It returns once the tool has begun.
func begin(ctx context.Context, t *testing.T, s *Server, name string) <-chan string {
	begun := make(chan struct{})
	answer := start(ctx, t, s, name, `{}`, func(registry.Progress) { close(begun) })
	<-begun
	return answer
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// hold makes the fake wait at the named point, until release is called.
func hold(t *testing.T, s Settings, point string) (release func()) {
	path := filepath.Join(s.Dir, "hold-"+point)
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return func() { _ = os.Remove(path) }
}

func expectStarts(t *testing.T, s Settings, want int) {
	t.Helper()
	starts, _ := os.ReadFile(filepath.Join(s.Dir, "starts"))
	if len(starts) != want {
		t.Errorf("the program started %d times, want %d", len(starts), want)
	}
}

func rawReply(line string, padding int) string {
	return fmt.Sprintf(`{"line":%q,"size":%d}`, line, padding)
}

func TestOnlyInvalidParamsReachTheModel(t *testing.T) {
	server := connect(t, fake(t, "serves"))
	for failure, want := range map[string]string{
		`{"code":-32602,"message":"no such date"}`:                  "tool-error: no such date",
		`{"code":-32602,"message":"Invalid","data":{"path":"day"}}`: `tool-error: Invalid: {"path":"day"}`,
		`{"code":-32603,"message":"disk full"}`:                     "failed: ...disk full",
	} {
		reply := rawReply(`{"jsonrpc":"2.0","id":ID,"error":`+failure+`}`, 0)
		backendtest.Expect(t, call(t, server, "raw", reply), want)
	}
}

func TestACallThatADyingProgramNeverReadGoesToTheNext(t *testing.T) {
	server := connect(t, fake(t, "serves"))
	backendtest.Expect(t, call(t, server, "quit", `{}`), "bye")
	backendtest.Expect(t, call(t, server, "echo", `{}`), "echo {}")
}

func TestACallRightAfterAProgramsDeathIsAnswered(t *testing.T) {
	server := connect(t, fake(t, "serves"))
	for range 20 {
		pid, err := strconv.Atoi(call(t, server, "pid", `{}`))
		if err != nil {
			t.Fatal(err)
		}
		child, err := os.FindProcess(pid)
		if err != nil {
			t.Fatal(err)
		}
		_ = child.Kill()
		for child.Signal(syscall.Signal(0)) == nil {
			runtime.Gosched()
		}
	}
}

func TestAnUnreadableAnswerFailsItsCallAlone(t *testing.T) {
	for name, c := range map[string]struct {
		line    string
		padding int
		want    string
	}{
		"huge, id first": {`{"jsonrpc":"2.0","id":ID,"result":{"id":1,"x":"PAD"}}`, maxMessage, "...over 32 MiB"},
		"huge, id last":  {`{"result":{"x":"PAD","id":1},"jsonrpc":"2.0","id":ID}`, maxMessage, "...over 32 MiB"},
		"Python's NaN":   {`{"jsonrpc": "2.0", "id": ID, "result": {"x": NaN}}`, 0, "...not JSON-RPC"},
	} {
		t.Run(name, func(t *testing.T) {
			s := fake(t, "serves")
			server := connect(t, s)
			other := begin(t.Context(), t, server, "slow")
			answer := start(within(t, giveUp), t, server, "raw", rawReply(c.line, c.padding), nil)
			backendtest.Expect(t, <-answer, "failed: "+c.want)
			backendtest.Expect(t, call(t, server, "echo", `{}`), "echo {}")
			expectStarts(t, s, 1)
			if len(other) > 0 {
				t.Errorf("another call ended: %s", <-other)
			}
		})
	}
}

func TestAStuckProgressReaderHoldsUpNoCall(t *testing.T) {
	server := connect(t, fake(t, "serves"))
	stuck, unstick := make(chan struct{}), make(chan struct{})
	defer close(unstick)
	signal := sync.OnceFunc(func() { close(stuck) })
	own := start(within(t, giveUp), t, server, "flood", `{"count":100,"size":40000}`, func(registry.Progress) {
		signal()
		<-unstick
	})
	<-stuck
	backendtest.Expect(t, <-start(within(t, giveUp), t, server, "echo", `{}`, nil), "echo {}")
	backendtest.Expect(t, <-own, "done")
}

func TestProgressArrivesInOrderBeforeTheResult(t *testing.T) {
	server := connect(t, fake(t, "serves"))
	reports := make(chan float64, 200)
	answer := start(t.Context(), t, server, "flood", `{"count":200}`, func(p registry.Progress) { reports <- p.Done })
	backendtest.Expect(t, <-answer, "done")
	if len(reports) != 200 {
		t.Fatalf("%d reports came before the result", len(reports))
	}
	for want := 1.0; want <= 200; want++ {
		if got := <-reports; got != want {
			t.Fatalf("report %v came in place of %v", got, want)
		}
	}
}

func TestAHungProgramIsRestarted(t *testing.T) {
	for name, args := range map[string]string{
		"with room in its stdin": `{}`,
		"with a full stdin":      `{"pad":"` + strings.Repeat("x", 1<<20) + `"}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := fake(t, "serves")
			s.patience = testPatience
			server := connect(t, s)
			hold(t, s, "call")
			ctx, cancel := context.WithCancel(t.Context())
			hung := begin(ctx, t, server, "busy")
			queued := start(within(t, testPatience), t, server, "echo", args, nil)
			backendtest.Expect(t, <-queued, "failed: ...deadline exceeded")
			cancel()
			<-hung
			backendtest.Expect(t, <-start(within(t, giveUp), t, server, "echo", `{}`, nil), "echo {}")
			expectStarts(t, s, 2)
		})
	}
}

// The fake has one thread, so it cannot answer a ping while it is busy.
func TestABusyProgramIsNotRestarted(t *testing.T) {
	for name, giveUpOnACall := range map[string]func(t *testing.T, server *Server){
		"another call timed out": func(t *testing.T, server *Server) {
			begin(t.Context(), t, server, "busy")
			<-start(within(t, time.Millisecond), t, server, "echo", `{}`, nil)
		},
		"the call was cancelled before its timeout": func(t *testing.T, server *Server) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			busy := begin(ctx, t, server, "busy")
			cancel()
			<-busy
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := fake(t, "ignores pings")
			s.patience = testPatience
			server := connect(t, s)
			release := hold(t, s, "call")
			giveUpOnACall(t, server)
			held := start(within(t, 6*testPatience), t, server, "echo", `{}`, nil)
			backendtest.Expect(t, <-held, "failed: ...deadline exceeded")
			release()
			backendtest.Expect(t, <-start(within(t, giveUp), t, server, "echo", `{}`, nil), "echo {}")
			expectStarts(t, s, 1)
		})
	}
}

func TestASlowRestartOutlivesTheCallsThatWaitForIt(t *testing.T) {
	s := fake(t, "serves")
	server := connect(t, s)
	call(t, server, "crash", `{}`)
	release := hold(t, s, "start")
	for range 3 {
		waiting := start(within(t, testPatience), t, server, "echo", `{}`, nil)
		backendtest.Expect(t, <-waiting, "failed: ...deadline exceeded")
	}
	release()
	backendtest.Expect(t, call(t, server, "echo", `{}`), "echo {}")
	expectStarts(t, s, 2)
}
