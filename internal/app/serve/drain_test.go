package serve_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/serve"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/store"
)

func TestAResumeIsServedWhileDraining(t *testing.T) {
	t.Parallel()
	r := start(t, &rig{auth: team, finish: make(chan struct{}), exec: executor.Options{AnswerWithin: time.Second}})
	token := regexp.MustCompile(`"` + server.CallMetaKey + `":"[^"]+"`).FindString(r.call("bot-token", "pay"))
	resume := func() string { return r.callWith("bot-token", `{"name":"pay","_meta":{`+token+`}}`) }
	open, err := r.exec.Store.List(t.Context(), store.Filter{})
	must(t, err)
	_, err = r.exec.Store.Review(t.Context(), open[0].ID, approval.Decision{Approved: true})
	must(t, err)
	contains(t, resume(), "tool-running")

	r.terminate()
	eventually(t, "new calls to be refused", func() bool {
		return strings.Contains(r.call("bot-token", "look"), "shutting down")
	})
	contains(t, resume(), "tool-running")
	close(r.finish)
	must(t, r.served())
}

func TestDrainingEndsAConnectionOnlyAfterAnAnswer(t *testing.T) {
	t.Parallel()
	r := start(t, &rig{auth: team, settings: serve.Settings{DrainDelay: time.Hour}})
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
	must(t, err)
	defer conn.Close()
	answers := bufio.NewReader(conn)
	lastOnConnection := func() bool {
		fmt.Fprint(conn, "HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
		resp, err := http.ReadResponse(answers, &http.Request{Method: http.MethodHead})
		must(t, err)
		defer resp.Body.Close()
		return resp.Close
	}
	equal(t, "the connection ends before the signal", lastOnConnection(), false)
	r.terminate()
	r.awaitReadiness(503)
	equal(t, "the connection ends after the signal", lastOnConnection(), true)
}
