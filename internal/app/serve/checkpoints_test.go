package serve_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/review/console"
	"github.com/mcptools/mcp-tools/internal/app/serve"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/store"
)

func TestCheckpointsAreLoggedWhileTheLogMovesAndCanBeReadBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var output bytes.Buffer
		st := store.Memory()
		write := func() {
			w := calls.NewWorker((*calls.Store)(st), slog.Default())
			defer w.Close()
			w.Append(calls.Entry{Time: time.Now(), Outcome: store.OK})
		}
		stop := serve.LogCheckpoints(st, slog.New(slog.NewJSONHandler(&output, nil)))
		time.Sleep(90 * time.Second)
		write()
		write()
		time.Sleep(time.Hour)
		write()
		stop()

		checkpoints, err := console.ReadCheckpoints(strings.NewReader(output.String()))
		if err != nil || len(checkpoints) != 2 || checkpoints[0].Count != 2 {
			t.Fatalf("%v in\n%s", err, &output)
		}
		verified, err := st.VerifyLog(t.Context(), store.VerifyOptions{Checkpoints: checkpoints})
		if verified.Witnessed != 3 {
			t.Errorf("got %+v, %v", verified, err)
		}
	})
}
