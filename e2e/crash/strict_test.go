//go:build linux

package crash

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
	"github.com/mcptools/mcp-tools/store"
)

// newStrictProject returns a project whose tool needs no approval, and never outlasts answer_within.
func newStrictProject(t *testing.T) *project {
	p := newProject(t, "inbox")
	p.write("tools.yaml", strings.NewReplacer(
		"approval: %s", "log: {strict: true, arguments: true}",
		"answer_within: 300ms", "answer_within: 0",
		"confirm: true", "idempotent: true",
	).Replace(manifest))
	return p
}

func TestAStrictLogShowsAWriteThatWasCutOff(t *testing.T) {
	p := newStrictProject(t)
	s := p.serve()
	ended := make(chan string)
	go func() {
		kind, _ := s.call(`{"bill":7,"takes":60}`)
		ended <- kind
	}()
	p.eventually("the effect", func() bool { return len(p.effects()) == 1 })
	s.kill()
	if kind := <-ended; kind != died {
		t.Fatalf("the call ended as %s", kind)
	}

	var entry store.Entry
	printed := p.run("log", "--json")
	check(json.Unmarshal(printed, &entry)) // Fails if there is a second one.
	if entry.Outcome != "started" || p.effects()[entry.CallID] == nil ||
		string(entry.Arguments) != `{"bill":7,"takes":60}` {
		t.Fatalf("the log is %s, and the effects are %v", printed, p.effects())
	}
}

func TestAStrictLogStartsNothingWhileTheStoreIsAway(t *testing.T) {
	database := pgtest.Start(t)
	p := newStrictProject(t)
	p.store = database.NewDatabase(t)
	s := p.serve()
	p.want(s, bill, paid)
	database.Stop()
	p.want(s, `{"bill":2}`, "internal-error")
	p.wantEffects(1)
	database.Restart()
	p.eventually("the store to be back", func() bool {
		kind, _ := s.call(`{"bill":2}`)
		return kind == paid
	})
	p.wantEffects(2)
}
