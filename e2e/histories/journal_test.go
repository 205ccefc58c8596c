package histories

import (
	"sync"
	"time"
)

// A journal is what agents, reviewers and tools did, in the order in which it took effect.
type journal struct {
	mu    sync.Mutex
	facts []fact
	// sent has, by call id, the first message that was answered under that id.
	sent map[string]message
}

type fact struct {
	at   time.Time
	what any
}

func (j *journal) note(what any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.facts = append(j.facts, fact{time.Now(), what})
}

func (j *journal) noteSent(call string, m message) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if earlier, known := j.sent[call]; !known || m.at.Before(earlier.at) {
		j.sent[call] = m
	}
}

type payment struct {
	Amount int    `json:"amount"`
	To     string `json:"to"`
}

// A scope is what a grant is bound to.
type scope struct{ tool, caller, run string }

type message struct {
	at time.Time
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
	// voted is a vote that the store took.
	voted struct {
		call     string
		by       person
		approves bool
		// saw is nil if the voter did not say what they had seen.
		saw, wrote *payment
		grant      *terms
	}
	revoked      struct{ call string }
	revokedGrant struct{ id string }
	// demoted is a person's loss of their groups, and perhaps of being a reviewer at all.
	demoted struct {
		id   string
		gone bool
	}
	// lostStart is a start that the store kept, but did not confirm.
	lostStart struct{ call string }
	ran       struct {
		call, tool, caller string
		payment
	}
)

// terms are those of a grant, as its granter asked for them.
type terms struct {
	id         string
	most, uses int
	lasts      time.Duration
}
