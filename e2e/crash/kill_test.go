//go:build linux

package crash

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
	"github.com/mcptools/mcp-tools/store"
)

var (
	kills = flag.Int("kills", 25, "how many processes TestKills kills, at least, on each store")
	seed  = flag.Uint64("seed", 1, "the first seed of TestKills")
)

// The points of a round after which the kill can come.
const (
	called = iota
	requested
	decided
	ran
)

// A race is three agents, each with its own server, that make the same calls.
type race struct {
	*project
	random  *rand.Rand
	shared  *store.Store
	servers [3]atomic.Pointer[server]

	// decisions has the reviewer's command for each request that it was run on,
	// and acknowledged those for which it reported success.
	decisions    map[string]decision
	acknowledged map[string]bool

	mu sync.Mutex
	// answers counts, by bill, each kind that an agent got.
	answers map[int]map[string]int
	tally   map[string]int
}

type decision struct {
	verb string
	// pays is the bill that an approval is for, after any edit.
	pays int
}

// TestKills kills servers and reviewers at random points of racing calls, and
// then compares the tool's effects with what reviewers and agents were told.
func TestKills(t *testing.T) {
	stores := map[string]func(*testing.T) func(*project){
		"SQLite": func(*testing.T) func(*project) { return func(*project) {} },
		"PostgreSQL": func(t *testing.T) func(*project) {
			database := pgtest.Start(t)
			return func(p *project) { p.store = database.NewDatabase(p.t) }
		},
	}
	for name, start := range stores {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			giveStore, tally := start(t), map[string]int{}
			for seed := *seed; killsIn(tally) < *kills && !t.Failed(); seed++ {
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
					p := newProject(t, "inbox")
					giveStore(p)
					runRace(p, seed, tally)
				})
			}
			t.Log(tally)
		})
	}
}

func killsIn(tally map[string]int) int { return tally["servers killed"] + tally["reviewers killed"] }

// roundsInRace keeps a store small enough that looking at it stays quick.
const roundsInRace = 100

// runRace plays rounds on one store, and audits them.
func runRace(p *project, seed uint64, tally map[string]int) {
	r := &race{
		project: p, random: rand.New(rand.NewPCG(seed, 0)),
		decisions: map[string]decision{}, acknowledged: map[string]bool{},
		answers: map[int]map[string]int{}, tally: tally,
	}
	for i := range r.servers {
		r.servers[i].Store(r.serve())
	}
	r.shared = r.open()
	for bill := 1; bill <= roundsInRace && killsIn(tally) < *kills; bill++ {
		r.play(bill)
	}
	for i := range r.servers {
		r.servers[i].Load().kill()
	}
	r.audit()
}

// play takes one bill from its first call to its end, with one kill on the way.
func (r *race) play(bill int) {
	d := decision{"approve", bill}
	point := r.random.IntN(ran + 1)
	switch r.random.IntN(6) {
	case 0:
		d.verb, point = "deny", min(point, decided)
	case 1:
		d.pays = -bill
	}
	delay, victims := r.delay(), 1+r.random.IntN(1<<len(r.servers)-1)
	reviewerDies, reviewerDelay := r.random.IntN(3) == 0, r.delay()

	var agents, killer sync.WaitGroup
	var over atomic.Bool
	defer func() { over.Store(true); killer.Wait(); agents.Wait() }()
	reach := func(p int) {
		if p == point {
			killer.Go(func() { r.strike(delay, victims) })
		}
	}
	r.answers[bill] = map[string]int{}
	for i := range r.servers {
		agents.Go(func() { r.agent(i, bill, &over) })
	}
	reach(called)

	var pending []*store.Call
	r.eventually("a request", func() bool { pending = r.pending(); return len(pending) > 0 })
	request := pending[0]
	reach(requested)

	if reviewerDies {
		r.decide(request.ID, d, reviewerDelay)
	}
	if must(r.shared.Get(r.t.Context(), request.ID)).State == store.Pending {
		r.decide(request.ID, d, time.Minute)
	}
	reach(decided)

	if point == ran {
		r.eventually("the effect", func() bool { return r.effects()[request.CallID] != nil })
		reach(ran)
	}
	killer.Wait()
	over.Store(true)
	agents.Wait()
	// An agent that calls after another has had the outcome makes a new request.
	for _, extra := range r.pending() {
		r.decide(extra.ID, decision{verb: "revoke"}, time.Minute)
	}
}

// delay is up to 64 ms, and most often short: steps in the store take less than a millisecond.
func (r *race) delay() time.Duration {
	return time.Duration(r.random.Int64N(int64(time.Millisecond) << r.random.IntN(7)))
}

func (r *race) strike(delay time.Duration, victims int) {
	time.Sleep(delay)
	for i := range r.servers {
		if victims&(1<<i) != 0 {
			r.servers[i].Load().kill()
			r.count("servers killed")
		}
	}
}

// agent calls until it has an outcome or, once the round is over, is told to call again.
func (r *race) agent(i, bill int, over *atomic.Bool) {
	for {
		last, s := over.Load(), r.servers[i].Load()
		kind, request := s.call(fmt.Sprintf(`{"bill":%d}`, bill))
		r.mu.Lock()
		r.answers[bill][kind]++
		r.mu.Unlock()
		switch {
		case kind == died:
			if log := s.kill(); s.cmd.ProcessState.Exited() {
				r.t.Errorf("a server ended by itself:\n%s", log)
				return
			}
			r.servers[i].Store(r.serve())
		case kind == "internal-error" && !last: // A busy machine can keep a step from its deadline.
			r.count("steps that timed out")
		case request == "" || last:
			return
		}
	}
}

func (r *race) pending() []*store.Call {
	open := must(r.shared.List(r.t.Context(), store.Filter{}))
	return slices.DeleteFunc(open, func(c *store.Call) bool { return c.State != store.Pending })
}

// decide runs the reviewer's command, and kills it if it outlasts life.
func (r *race) decide(id string, d decision, life time.Duration) {
	args := []string{"approvals", d.verb, id}
	if d.pays < 0 {
		args = append(args, "--args", fmt.Sprintf(`{"bill":%d}`, d.pays))
	}
	r.decisions[id] = d
	cmd := r.command(args...)
	check(cmd.Start())
	defer time.AfterFunc(life, func() { _ = cmd.Process.Kill() }).Stop()
	switch err := cmd.Wait(); {
	case err == nil:
		r.acknowledged[id] = true
		r.count("decisions acknowledged")
	case cmd.ProcessState.Exited():
		r.t.Fatalf("%v: %v", args, err)
	default:
		r.count("reviewers killed")
	}
}

func (r *race) count(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally[what]++
}

func (r *race) audit() {
	t, effects := r.t, r.effects()
	requests := map[int]int{}
	for _, c := range must(r.shared.List(t.Context(), store.Filter{All: true})) {
		var bill int
		must(fmt.Sscanf(string(c.Arguments), `{"bill":%d`, &bill))
		requests[bill]++
		r.auditRequest(c, effects[c.CallID])
		if r.decisions[c.ID].verb != "revoke" && r.answers[bill][paid] > 0 && effects[c.CallID] == nil {
			t.Errorf("bill %d was reported paid, and was not", bill)
		}
		delete(effects, c.CallID)
		delete(r.acknowledged, c.ID)
	}
	if len(effects) > 0 || len(r.acknowledged) > 0 {
		t.Errorf("the store has no request for the effects %v and the decisions %v", effects, r.acknowledged)
	}
	for bill, answers := range r.answers {
		if outcomes := answers[paid] + answers["approval-denied"]; requests[bill] > 1 && outcomes == 0 {
			t.Errorf("bill %d was requested again although no agent had its outcome: %v", bill, answers)
		}
	}
	if r.tally["effects"] == 0 {
		t.Error("the tool never ran")
	}
}

func (r *race) auditRequest(c *store.Call, effects []string) {
	t, d := r.t, r.decisions[c.ID]
	switch {
	case len(effects) > 1:
		t.Errorf("request %s ran %d times", c.ID, len(effects))
	case len(effects) == 1 && (d.verb != "approve" || effects[0] != strconv.Itoa(d.pays)):
		t.Errorf("request %s paid bill %s, but the decision was %+v", c.ID, effects[0], d)
	case len(effects) == 1 && c.StartedAt.IsZero():
		t.Errorf("request %s ran, and its approval is not spent", c.ID)
	case len(effects) == 0 && c.State == store.Done:
		t.Errorf("request %s is done, and has no effect: %+v", c.ID, c.Outcome)
	}
	want := map[string]store.State{"approve": store.Approved, "deny": store.Denied, "revoke": store.Revoked}[d.verb]
	log := must(r.shared.Log(t.Context(), store.LogFilter{CallID: c.CallID}))
	logged := slices.ContainsFunc(log, func(e store.Entry) bool { return e.Decision == want })
	if r.acknowledged[c.ID] && (c.Entry().Decision != want || !logged) {
		t.Errorf("request %s was %s, but is %s in the store, with the log %+v", c.ID, want, c.State, log)
	}
	r.tally["effects"] += len(effects)
	if c.State == store.Running || c.State == store.Unknown {
		r.tally[fmt.Sprintf("runs cut short with %d effects", len(effects))]++
	}
}
