package histories

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/store"
)

// A world is some servers on one store, and those who use them.
type world struct {
	random  *rand.Rand
	journal *journal
	disk    *disk
	// store is read at once, and without fail.
	store      *store.Store
	hasProgram bool
	// faults are the kinds that this history has. One write in faultEvery has one, until the world is calm.
	faults     []fault
	faultEvery int
	calm       atomic.Bool
	// balance is what a preview shows.
	balance atomic.Int64
	// acts are what agents and reviewers are doing, and closing the servers that are shutting down.
	acts, closing sync.WaitGroup

	mu        sync.Mutex
	servers   []server
	isClosing bool
	// destination is where the tools of a server that starts or reloads now will pay.
	destination string
	// demotions are by person.
	demotions map[string]demoted
}

type server struct {
	*executor.Executor
	link *link
	// store is the way of a reviewer who uses the store directly, under no rules.
	store *store.Store
}

func newWorld(seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 0))
	w := &world{
		random: r, journal: &journal{known: map[string]bool{}}, disk: newDisk(), hasProgram: r.IntN(3) == 0,
		faultEvery: pick(r, 5, 10, 30), servers: make([]server, 2+r.IntN(2)),
		destination: destinations[0], demotions: map[string]demoted{},
	}
	// A history that lacks some kinds of fault gets further with the others.
	w.faults = slices.DeleteFunc(slices.Clone(faults), func(fault) bool { return r.IntN(2) == 0 })
	w.store = (*store.Store)(calls.New(w.disk))
	w.mu.Lock()
	defer w.mu.Unlock()
	for place := range w.servers {
		w.start(place, r.Uint64())
	}
	return w
}

func (w *world) fork() *rand.Rand { return rand.New(rand.NewPCG(w.random.Uint64(), 0)) }

func (w *world) anyFault(r *rand.Rand, rarity int) fault {
	if w.calm.Load() || len(w.faults) == 0 || r.IntN(w.faultEvery*rarity) > 0 {
		return ""
	}
	trouble := pick(r, w.faults...)
	w.journal.note(trouble)
	return trouble
}

// start needs the world's mutex, since a server can be killed as soon as it exists.
func (w *world) start(place int, seed uint64) {
	s := server{link: &link{disk: w.disk, world: w, place: place, seed: seed}}
	s.store = (*store.Store)(calls.New(s.link))
	options := w.options(w.destination)
	options.Store = s.store
	s.Executor = must(executor.New(tools()[w.destination], options))
	w.servers[place] = s
}

// replace starts another server in place of the link's, and shuts that one down.
func (w *world) replace(ctx context.Context, l *link) {
	w.mu.Lock()
	defer w.mu.Unlock()
	old := w.servers[l.place]
	if old.link == l && !w.isClosing {
		w.start(l.place, l.seed*31+7)
		w.closing.Go(func() { _ = old.Close(ctx) }) // A killed server does not close in time.
	}
}

func (w *world) kill(l *link) {
	l.dead.Store(true)
	atOnce, cancel := context.WithCancel(context.Background())
	cancel()
	w.replace(atOnce, l)
}

// reload has one server take up the manifest, in which the tools may have moved.
func (w *world) reload(r *rand.Rand) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.destination = pick(r, w.destination, pick(r, destinations...))
	must(pick(r, w.servers...).Reload(tools()[w.destination], w.options(w.destination)))
	w.journal.note(reloaded{w.destination})
}

func (w *world) anyServer(r *rand.Rand) server {
	w.mu.Lock()
	defer w.mu.Unlock()
	return pick(r, w.servers...)
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func pause(r *rand.Rand, longest time.Duration) { time.Sleep(time.Duration(r.Int64N(int64(longest)))) }

// play begins one act after another, without waiting for their ends.
func (w *world) play(acts int) {
	for range acts {
		w.act(w.fork())
		pause(w.random, 80*time.Millisecond)
	}
	if w.random.IntN(4) == 0 {
		w.journal.note(w.readBudgets(pick(w.random, callers...)))
	}
	w.settle()
}

func (w *world) act(r *rand.Rand) {
	hasRequests := len(must(w.disk.Calls(context.Background(), storage.Query{States: []string{"pending"}}))) > 0
	switch n := r.IntN(100); {
	case n < 45 && hasRequests:
		w.acts.Go(func() { w.review(r) })
	case n < 58:
		w.acts.Go(func() { w.call(r) })
	case n < 68:
		w.acts.Go(func() { w.runErrand(r) })
	case n < 82:
		w.acts.Go(func() { w.comeBack(r) })
	case n < 85:
		w.acts.Go(func() { w.revoke(r) })
	case n < 87:
		w.acts.Go(func() { w.revokeGrant(r) })
	case n < 88:
		w.demote(r)
	case n < 91:
		w.reload(r)
	case n < 96:
		w.balance.Add(1)
	case n < 97:
		w.replace(context.Background(), w.anyServer(r).link)
	default:
		pause(r, pick(r, time.Second, 2*window, 2*expires))
	}
}

// settle stops the faults, and has reviewers decide whatever is asked, until every agent has finished.
func (w *world) settle() {
	w.calm.Store(true)
	finished := make(chan struct{})
	go func() {
		w.acts.Wait()
		close(finished)
	}()
	r := w.fork()
	for isOver, wait := false, 100*time.Millisecond; !isOver; wait = min(2*wait, 2*time.Second) {
		select {
		case <-finished:
			isOver = true
		case <-time.After(wait):
			w.decideAll(r)
		}
	}
	w.mu.Lock()
	w.isClosing = true
	w.mu.Unlock()
	for _, s := range w.servers {
		check(s.Close(context.Background()))
	}
	w.closing.Wait()
	time.Sleep(lease + time.Second)
}

func (w *world) requests(f store.Filter) []*store.Call {
	return must(w.store.List(context.Background(), f))
}

func (w *world) grants(f store.GrantFilter) []approval.Grant {
	return must(w.store.Grants(context.Background(), f))
}

// An account is what the store says at the end. The model checks all of it.
type account struct {
	grants []approval.Grant
	// grantUsed has, by call id, the grant that is said to have approved the call.
	grantUsed map[string]string
	// votes counts those of people and programs, by call id.
	votes map[string]int
	// running has the ids of the calls that are said to be running still.
	running []string
	// logged has the outcomes of each call's entries, and logErr what is wrong with their chain.
	logged map[string][]string
	logErr error
}

func (w *world) account() account {
	a := account{
		grants:    w.grants(store.GrantFilter{All: true}),
		grantUsed: map[string]string{}, votes: map[string]int{}, logged: map[string][]string{},
	}
	for _, request := range w.requests(store.Filter{All: true, Brief: true}) {
		if request.State == store.Running {
			a.running = append(a.running, request.CallID)
		}
		for _, e := range request.Events {
			switch {
			case e.Grant != "":
				a.grantUsed[request.CallID] = e.Grant
			case e.Kind == approval.Voted:
				a.votes[request.CallID]++
			}
		}
	}
	_, a.logErr = w.store.VerifyLog(context.Background(), store.VerifyOptions{})
	check(w.disk.Chain(context.Background(), func(storage.Head) error { return nil }, func(e storage.Entry) error {
		a.logged[e.CallID] = append(a.logged[e.CallID], e.Outcome)
		return nil
	}))
	return a
}

// readBudgets learns what is spent from a request that is over both budgets. It takes no time.
func (w *world) readBudgets(caller string) counted {
	ctx, options := context.Background(), w.options(destinations[0])
	options.Store, options.Guards, options.Limits, options.FindReviewer = w.store, nil, nil, nil
	for i := range options.Budgets {
		options.Budgets[i].Max, options.Budgets[i].Over = new(big.Rat), options.Budgets[0].Over
	}
	e := must(executor.New(tools()[destinations[0]], options))
	defer func() { check(e.Close(ctx)) }()
	reply := e.Serve(ctx, executor.Request{
		Tool: "pay", Caller: caller, Arguments: json.RawMessage(fmt.Sprintf(`{"amount":1,"to":%q}`, probe)),
		GiveUpAt: time.Now(),
	})
	shown := must(w.store.Revoke(ctx, reply.Err.Resume, "ops")).Budgets
	return counted{caller, must(strconv.Atoi(shown[0].Spent.String())), must(strconv.Atoi(shown[1].Spent.String()))}
}
