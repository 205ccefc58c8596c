//go:build linux

package crash

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
	"github.com/mcptools/mcp-tools/store"
)

func TestTwentyProcessesKeepOneChainInSQLite(t *testing.T) {
	writeThroughKills(newStrictProject(t), 20)
}

func TestTwoReplicasKeepOneChainInPostgreSQL(t *testing.T) {
	p := newStrictProject(t)
	p.store = pgtest.Start(t).URL
	writeThroughKills(p, 2)
}

// writeThroughKills verifies the log again and again, while servers write it, die and cut it.
func writeThroughKills(p *project, writers int) {
	t := p.t
	p.edit("strict: true", "strict: true, keep: 1s")
	shared, random := p.open(), rand.New(rand.NewPCG(*seed, 0))
	servers := make([]atomic.Pointer[server], writers)
	answered := make([]atomic.Int32, writers)
	var over atomic.Bool
	var agents sync.WaitGroup
	stop := func() { over.Store(true); agents.Wait() }
	defer stop()
	for i := range servers {
		servers[i].Store(p.serve())
		agents.Go(func() {
			for bill := 0; !over.Load(); bill++ {
				// A refusal is entered in a batch, and a start in a transaction of its own.
				arguments := []string{`{"bill":%d,"takes":0}`, `{"bill":"no. %d"}`}[bill%2]
				if kind, _ := servers[i].Load().call(fmt.Sprintf(arguments, bill)); kind == died {
					servers[i].Store(p.serve())
				}
				answered[i].Add(1)
			}
		})
	}
	for i := range answered {
		p.eventually("every server to write", func() bool { return answered[i].Load() > 1 })
	}

	var last store.Verified
	for kills := 0; kills < chainRounds || last.Cut == 0; kills++ {
		time.Sleep(time.Duration(random.Int64N(int64(100 * time.Millisecond))))
		servers[random.IntN(writers)].Load().kill()
		check(shared.Prune(t.Context()))
		now, err := shared.VerifyLog(t.Context(), store.VerifyOptions{})
		if err != nil || now.End.Count < last.End.Count || kills > 1000 {
			t.Fatalf("after %d kills the log is %+v, and was %+v: %v", kills, now, last, err)
		}
		last = now
	}
	p.write("checkpoint", string(p.run("log", "checkpoint")))
	stop()
	for i := range servers {
		servers[i].Load().kill()
	}
	said := string(p.run("log", "verify", "--checkpoint", "checkpoint"))
	if !strings.Contains(said, "The chain is whole") || !strings.Contains(said, "A checkpoint vouches") {
		t.Errorf("verify says %q", said)
	}
	t.Log(said)
}

const chainRounds = 16
