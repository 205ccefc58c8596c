package histories

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
)

// A journal is what agents, reviewers and tools did, in the order in which it took effect.
type journal struct {
	mu    sync.Mutex
	facts []fact
	// known has the ids of the calls that were noted as asked.
	known map[string]bool
}

type fact struct {
	at   time.Time
	what any
}

func (f fact) String() string {
	kind := strings.TrimPrefix(fmt.Sprintf("%T", f.what), "histories.")
	return fmt.Sprintf("%s %s %+v", clock(f.at), kind, f.what)
}

func (j *journal) String() string {
	var text strings.Builder
	for _, f := range j.facts {
		fmt.Fprintln(&text, f)
	}
	return text.String()
}

func (j *journal) note(what any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.facts = append(j.facts, fact{time.Now(), what})
}

func (j *journal) noteIfNew(a asked) {
	j.mu.Lock()
	isNew := !j.known[a.call]
	j.known[a.call] = true
	j.mu.Unlock()
	if isNew {
		j.note(a)
	}
}

type onCommitKey struct{}

// noting returns a context under which the first commit puts what in the journal.
func noting(what any) context.Context {
	return context.WithValue(context.Background(), onCommitKey{}, &what)
}

// noteCommit notes what a commit amounts to, whether or not its maker will learn of it.
func (j *journal) noteCommit(ctx context.Context, tx *transaction) {
	if what, ok := ctx.Value(onCommitKey{}).(*any); ok && *what != nil {
		if vote, isVote := (*what).(voted); isVote && vote.grant != nil {
			vote.grant.id = tx.grant
		}
		j.note(*what)
		*what = nil
	}
	if tx.storesRequest {
		j.note(stored{visitOf(ctx).call})
	}
	// A call that needs no approval is not stored. It starts by spending its amount.
	if tx.starts || tx.spends && !tx.putsCall {
		j.note(started{visitOf(ctx).call, visitOf(ctx).began})
	}
}

type payment struct {
	Amount int    `json:"amount"`
	To     string `json:"to"`
}

// A scope is what a grant is bound to.
type scope struct{ tool, caller, run string }

type message struct {
	scope
	payment
}

type person struct {
	// id is the same under all of a person's names.
	id, name string
	groups   []string
	verified bool
}

// The facts.
type (
	// asked is a server's first sight of a call. resumed says that the message had a token, and so that
	// the call replaces a void one.
	asked struct {
		call string
		message
		destination, errand string
		resumed             bool
	}
	stored    struct{ call string }
	previewed struct{ call, shows string }
	reloaded  struct{ destination string }
	// voted is a vote that the store took.
	voted struct {
		call     string
		by       person
		approves bool
		// saw is nil if the voter did not say what they had seen.
		saw, wrote *payment
		// shown is the preview that the voter had, if any.
		shown string
		grant *terms
	}
	revoked      struct{ call string }
	revokedGrant struct{ id string }
	// demoted is a person's loss of their groups, and perhaps of being a reviewer at all.
	demoted struct {
		id   string
		gone bool
	}
	// started is a start that the store kept, for a message that came at began. The tool may never run.
	started struct {
		call  string
		began time.Time
	}
	ran struct {
		call, tool, caller, destination string
		payment
	}
	// answered reached an agent. kind is "ok" or an error's, and text the result or the message.
	answered struct {
		call, kind, text string
		began            time.Time
	}
	// errandEnded has the last answer of an errand, or no kind if the agent ran out of patience.
	errandEnded struct {
		errand, kind, text string
		took               time.Duration
		// named says that each message named its invocation.
		named bool
	}
	// counted is what the store said was spent of a caller's own budget, and of the shared one.
	counted struct {
		caller      string
		own, shared int
	}
)

// terms are those of a grant, as its granter asked for them.
type terms struct {
	id         string
	most, uses int
	lasts      time.Duration
}

// These print what the default would show as addresses and raw times.

func (v voted) String() string {
	return fmt.Sprintf("%s by %v: approves %t, saw %v and %q, wrote %v, grants %+v",
		v.call, v.by, v.approves, v.saw, v.shown, v.wrote, v.grant)
}

func (s started) String() string { return s.call + ", for a message of " + clock(s.began) }

func (a answered) String() string {
	return fmt.Sprintf("%s, to a message of %s: %s: %s", a.call, clock(a.began), a.kind, a.text)
}

func clock(t time.Time) string { return t.UTC().Format("15:04:05.000") }
