package upstream

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/mcptools/mcp-tools/registry"
)

func TestASlowCallerGetsTheNewestProgressThatFits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []float64
		resume := make(chan struct{})
		queue := &progressQueue{call: registry.NewContext(t.Context(), registry.Call{}, func(p registry.Progress) {
			<-resume
			got = append(got, p.Done)
		})}
		for i := range 10 {
			queue.add(registry.Progress{Done: float64(i), Message: strings.Repeat("x", maxQueuedProgress/3)})
			synctest.Wait()
		}
		close(resume)
		queue.flush()
		if want := []float64{0, 8, 9}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
