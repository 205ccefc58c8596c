package histories

import (
	"context"
	"encoding/json"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/store"
)

// A world is three servers on one store, and those who use them.
type world struct {
	t       *testing.T
	random  *rand.Rand
	journal *journal
	db      storage.DB
	// store is read at once, and without fail.
	store              *store.Store
	faulty, hasProgram bool
	// events are those last seen of each request.
	events map[string][]approval.Event

	mu      sync.Mutex
	servers [3]server
	started []server
	// demotions are by person.
	demotions map[string]demoted
}

type server struct {
	*executor.Executor
	link *link
	// store is the way of a reviewer who uses the store directly, under no rules.
	store *store.Store
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), journal: &journal{sent: map[string]message{}},
		db: storage.NewMemory(), faulty: seed%2 == 1, hasProgram: seed%3 == 2,
		events: map[string][]approval.Event{}, demotions: map[string]demoted{},
	}
	w.store = (*store.Store)(calls.New(w.db))
	for i := range w.servers {
		w.restart(i)
	}
	return w
}

func (w *world) fork() *rand.Rand { return rand.New(rand.NewPCG(w.random.Uint64(), 0)) }

// restart leaves the store as a killed server would, and starts another in its place.
func (w *world) restart(i int) {
	s := server{link: &link{DB: w.db, journal: w.journal, faulty: w.faulty, random: w.fork()}}
	s.store = (*store.Store)(calls.New(s.link))
	options := w.options()
	options.Store = s.store
	s.Executor = must(executor.New(w.tools(), options))

	w.mu.Lock()
	defer w.mu.Unlock()
	if killed := w.servers[i].link; killed != nil {
		killed.cut.Store(true)
	}
	w.servers[i], w.started = s, append(w.started, s)
}

func (w *world) anyServer(r *rand.Rand) server {
	w.mu.Lock()
	defer w.mu.Unlock()
	return pick(r, w.servers[:]...)
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func pause(r *rand.Rand, longest time.Duration) { time.Sleep(time.Duration(r.Int64N(int64(longest)))) }

// play begins one act after another, without waiting for their ends.
func (w *world) play(steps int) {
	var acts sync.WaitGroup
	for step := range steps {
		r := w.fork()
		switch n := w.random.IntN(200); {
		case n < 80:
			acts.Go(func() { w.call(r) })
		case n < 100:
			acts.Go(func() { w.comeBack(r) })
		case n < 186:
			acts.Go(func() { w.review(r) })
		case n < 190:
			acts.Go(func() { w.revoke(r) })
		case n < 194:
			acts.Go(func() { w.revokeGrant(r) })
		case n < 195:
			w.demote(r)
		case n < 196 && w.faulty:
			w.restart(r.IntN(len(w.servers)))
		case n < 197:
			pause(w.random, expires)
		}
		pause(w.random, 300*time.Millisecond)
		if step%10 == 0 {
			w.checkEventsOnlyGrow()
		}
	}
	acts.Wait()
	for _, s := range w.started {
		check(s.Close(context.Background()))
	}
	w.checkEventsOnlyGrow()
}

func (w *world) requests(f store.Filter) []*store.Call {
	return must(w.store.List(context.Background(), f))
}

func (w *world) grants(f store.GrantFilter) []approval.Grant {
	return must(w.store.Grants(context.Background(), f))
}

func (w *world) checkEventsOnlyGrow() {
	for _, request := range w.requests(store.Filter{All: true, Brief: true}) {
		before, now := w.events[request.ID], request.Events
		if len(now) < len(before) || len(before) > 0 && !reflect.DeepEqual(now[:len(before)], before) {
			w.t.Errorf("the events of a request were %+v, and are now %+v", before, now)
		}
		w.events[request.ID] = now
	}
}

// An account is what the store says at the end. The model checks all of it.
type account struct {
	grants []approval.Grant
	// grantUsed has, by call id, the grant that is said to have approved the call.
	grantUsed map[string]string
	// votes counts those of people and programs, by call id.
	votes map[string]int
	// spent is by caller, and under "" for all of them.
	spent map[string]int
	at    time.Time
}

func (w *world) account() account {
	a := account{
		grants: w.grants(store.GrantFilter{All: true}), at: time.Now(),
		grantUsed: map[string]string{}, votes: map[string]int{}, spent: map[string]int{},
	}
	for _, request := range w.requests(store.Filter{All: true}) {
		for _, e := range request.Events {
			switch {
			case e.Grant != "":
				a.grantUsed[request.CallID] = e.Grant
			case e.Kind == approval.Voted:
				a.votes[request.CallID]++
			}
		}
	}
	for _, caller := range callers {
		shown := w.budgetsShownTo(caller)
		a.spent[caller] = must(strconv.Atoi(shown[0].Spent.String()))
		a.spent[""] = must(strconv.Atoi(shown[1].Spent.String()))
	}
	return a
}

// budgetsShownTo makes a request that is over both budgets, and takes no time for it.
func (w *world) budgetsShownTo(caller string) []approval.BudgetUse {
	options := w.options()
	options.Store = w.store
	for i := range options.Budgets {
		options.Budgets[i].Max, options.Budgets[i].Over = new(big.Rat), options.Budgets[0].Over
	}
	e := must(executor.New(w.tools(), options))
	defer func() { check(e.Close(context.Background())) }()
	reply := e.Serve(context.Background(), executor.Request{
		Tool: "pay", Caller: caller, Arguments: json.RawMessage(`{"amount":1,"to":"probe"}`), GiveUpAt: time.Now(),
	})
	return must(w.store.Get(context.Background(), reply.Err.Resume)).Budgets
}
