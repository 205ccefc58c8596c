package server_test

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/server"
)

const noRoom = "limit of bytes in flight, so this request started nothing"

var fourMegabytes = strings.Repeat("x", 4_000_000)

// largeCall has arguments of its own for each id. Three fit in a caller's share, and four in the budget.
func largeCall(id int) string {
	return callLine(id, "gate", fmt.Sprintf(`{"value":"%d%s"}`, id, fourMegabytes))
}

var smallCall = callLine(99, "echo", `{"value":"small"}`)

func TestLargeCallsShareOneBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, executor.Options{AnswerWithin: executor.HoldOpen}, server.Options{})
		g := s.addGate(t, registry.Spec{Name: "gate"})
		stdio := s.dialStdio(t.Context(), t, "greedy")
		stdio.send(largeCall(1))
		s.post(t, "greedy", largeCall(2))
		s.post(t, "greedy", largeCall(3))

		began := time.Now()
		pastShare := s.post(t, "greedy", largeCall(4))
		stdio.send(largeCall(5))
		other := s.post(t, "other", largeCall(6))
		pastBudget := s.post(t, "third", largeCall(7))
		if got := g.entered.Load(); got != 4 {
			t.Fatalf("%d calls run, want three of one caller and one of another", got)
		}
		stdio.send(smallCall)
		wantIn(t, stdio.receive(), `"id":99`, "small")
		wantIn(t, <-s.post(t, "greedy", smallCall), "small")
		if waited := time.Since(began); waited != 0 {
			t.Errorf("small calls waited for %s", waited)
		}
		wantIn(t, <-pastShare, "200 ", `"isError":true`, "run-limit-exceeded", noRoom)
		wantIn(t, <-pastBudget, "200 ", noRoom)
		wantIn(t, stdio.receive(), `"id":5`, noRoom)

		waiting := s.post(t, "third", largeCall(8))
		close(g.open)
		wantIn(t, <-other, "passed")
		wantIn(t, <-waiting, "passed")
		wantIn(t, stdio.receive(), "passed")
		if got := g.entered.Load(); got != 5 {
			t.Errorf("%d calls ran, want none of the refused ones", got)
		}
	})
}

func TestTheWaitForRoomCountsTowardsAnswerWithin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, executor.Options{AnswerWithin: 2 * time.Second}, server.Options{})
		g := s.addGate(t, registry.Spec{Name: "gate"})
		for id := range 3 {
			s.post(t, "bot", largeCall(id))
		}
		refused := s.post(t, "bot", largeCall(3))
		time.Sleep(1500 * time.Millisecond)
		if len(refused) == 0 {
			t.Fatal("a call has waited for room for more than half of answer_within")
		}
		began := time.Now()
		wantIn(t, <-s.post(t, "bot", largeCall(4)), "tool-running")
		if took := time.Since(began); took != 2*time.Second || g.entered.Load() != 4 {
			t.Errorf("answered after %s, with %d calls running", took, g.entered.Load())
		}
	})
}

func TestStalledUploadsKeepOutNeitherResumesNorOtherCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, executor.Options{}, server.Options{})
		g := s.addGate(t, registry.Spec{Name: "gate"})
		resume := resumeLine(t, largeCall(1), <-s.post(t, "bot", largeCall(1)))

		rest, neverSent := io.Pipe()
		for range 20 {
			s.upload(t, "bot", io.MultiReader(strings.NewReader(resume[:3_000_000]), rest))
		}
		defer neverSent.Close()
		close(g.open)
		began := time.Now()
		wantIn(t, <-s.post(t, "bot", largeCall(1)), noRoom, "An earlier call with the same arguments is not affected")
		if took := time.Since(began); took < 3*time.Second || took > 4*time.Second {
			t.Errorf("refused after %s, want a pause that slows a loop of retries", took)
		}
		wantIn(t, <-s.post(t, "bot", resume), "passed")
		wantIn(t, <-s.post(t, "bot", smallCall), "small")
		wantIn(t, <-s.post(t, "other", largeCall(2)), "passed")

		neverSent.Close()
		synctest.Wait()
		wantIn(t, <-s.post(t, "bot", largeCall(3)), "passed")
	})
}

func TestALargeRequestIsNotCopiedOverAndOver(t *testing.T) {
	handler := openShop(t, executor.Options{}, server.Options{}).Handler(server.HTTPOptions{})
	call := benchmarkCalls["large"]
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	handler.ServeHTTP(httptest.NewRecorder(), mcpRequest(strings.NewReader(call)))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(3*len(call)) {
		t.Errorf("%d bytes were allocated for a request of %d", allocated, len(call))
	}
}

// A deadlineRecorder is a client that does not read.
type deadlineRecorder struct {
	*httptest.ResponseRecorder
	deadline time.Time
}

func (d *deadlineRecorder) SetWriteDeadline(deadline time.Time) error {
	d.deadline = deadline
	return nil
}

func (d *deadlineRecorder) Write([]byte) (int, error) {
	time.Sleep(time.Until(d.deadline))
	return 0, io.ErrClosedPipe
}

func TestUnreadHTTPAnswersPastTheBudgetAreGivenUpSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, executor.Options{MaxResultBytes: 5 << 20}, server.Options{})
		s.add(t, registry.Spec{Name: "big"}, func(context.Context, schema.Arguments) (registry.Result, error) {
			return registry.Text(fourMegabytes), nil
		})
		ended := make(chan struct{}, 14)
		for id := range cap(ended) {
			go func() {
				w := &deadlineRecorder{ResponseRecorder: httptest.NewRecorder()}
				s.Handler(server.HTTPOptions{}).ServeHTTP(w, mcpRequest(strings.NewReader(callLine(id, "big", `{}`))))
				ended <- struct{}{}
			}()
		}
		time.Sleep(3 * time.Second)
		if len(ended) != 2 {
			t.Errorf("%d answers were given up, want the 2 beyond the 12 that fit", len(ended))
		}
		time.Sleep(time.Minute)
	})
}
