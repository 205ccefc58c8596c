//go:build linux

package crash

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const bill = `{"bill":1}`

func TestADeadServersCallIsUnknown(t *testing.T) {
	t.Parallel()
	const slow = `{"bill":1,"takes":50}`
	p := newProject(t, "inbox")
	runner, survivor := p.serve(), p.serve()
	id := p.want(runner, slow, "approval-pending")
	p.run("approvals", "approve", id)
	p.want(runner, slow, "tool-running")
	p.eventually("the effect", func() bool { return len(p.effects()) > 0 })

	runner.kill()
	killed := time.Now()
	p.settle(survivor, slow, "outcome-unknown")
	var listed []struct{ ID, State string }
	check(json.Unmarshal(p.run("approvals", "list", "--json"), &listed))
	if len(listed) != 1 || listed[0].ID != id || listed[0].State != "unknown" {
		t.Errorf("the reviewer sees %+v", listed)
	}
	if took := time.Since(killed); took > 15*time.Second {
		t.Errorf("the call looked alive for %s", took)
	}

	p.want(survivor, slow, "outcome-unknown")
	p.run("approvals", "revoke", id)
	p.want(survivor, slow, "approval-pending")
	p.wantEffects(1)
}

// slowPort is a project whose port notes each question, and approves once a file says so.
func slowPort(t *testing.T) (p *project, asked func() []string) {
	p = newProject(t, "{command: [sh, port.sh]}")
	p.write("asked", "")
	p.write("port.sh", `cat >> asked; until [ -e approve ]; do sleep 0.05; done; echo '{"approved":true}'`)
	return p, func() (ids []string) {
		for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(p.dir, "asked"))))) {
			var request struct{ ID string }
			if json.Unmarshal([]byte(line), &request) == nil {
				ids = append(ids, request.ID)
			}
		}
		return ids
	}
}

func TestASlowPortIsAskedOnce(t *testing.T) {
	p, asked := slowPort(t)
	a, b := p.serve(), p.serve()
	id := p.want(a, bill, "approval-pending")
	p.want(b, bill, "approval-pending")
	p.write("approve", "")
	p.eventually("the approval", func() bool {
		return strings.Contains(string(p.run("approvals", "list", "--json")), `"decision"`)
	})
	p.wantEffects(0)
	p.settle(b, bill, paid)
	p.wantEffects(1)
	if got := asked(); !slices.Equal(got, []string{id}) {
		t.Errorf("the port was asked %v, want %s once", got, id)
	}
}

func TestAKilledAskersPortIsAskedAgain(t *testing.T) {
	t.Parallel()
	p, asked := slowPort(t)
	asker := p.serve()
	id := p.want(asker, bill, "approval-pending")
	p.eventually("the question", func() bool { return len(asked()) > 0 })
	asker.kill()
	p.write("approve", "")
	p.settle(p.serve(), bill, paid)
	p.wantEffects(1)
	if got := asked(); !slices.Equal(got, []string{id, id}) {
		t.Errorf("the port was asked %v, want %s twice", got, id)
	}
}
