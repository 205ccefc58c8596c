package calls_test

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/mcptools/mcp-tools/internal/calls"
)

func aResultIsKeptForItsOwner(t *testing.T, s *site) {
	owner := calls.Identity{Name: "billing", Caller: "bot", Run: "job-17"}
	kept := calls.Result{CallID: "c1", Tool: "export", Body: []byte("007\x00é"), Unfinished: true}
	check(t, s.KeepResult(ctx, owner, calls.Result{CallID: "c1", Body: []byte("[]"), IsJSON: true}))
	check(t, s.KeepResult(ctx, owner, kept))

	replica := s.connect()
	if got := must(replica.Result(ctx, owner, "c1")); !reflect.DeepEqual(got, kept) {
		t.Errorf("got %+v, want %+v", got, kept)
	}
	for _, other := range []calls.Identity{
		{Name: "other", Caller: "bot", Run: "job-17"},
		{Name: "billing", Caller: "other", Run: "job-17"},
		{Name: "billing", Caller: "bot", Run: "other"},
		{Name: "billing", Caller: "bot"},
	} {
		if _, err := replica.Result(ctx, other, "c1"); !errors.Is(err, calls.ErrNotFound) {
			t.Errorf("%+v gets %v", other, err)
		}
	}
	for _, id := range []string{"", "c", "c1\x00", "\xff", "%"} {
		if _, err := replica.Result(ctx, owner, id); !errors.Is(err, calls.ErrNotFound) {
			t.Errorf("the id %q gives %v", id, err)
		}
	}
}

// A caller has room for four of the largest results, and the store for sixteen.
func theOldestResultsMakeRoom(t *testing.T, s *site) {
	largest := bytes.Repeat([]byte("x"), 16<<20)
	keep := func(caller, id string, body []byte) {
		check(t, s.KeepResult(ctx, calls.Identity{Caller: caller}, calls.Result{CallID: id, Body: body}))
	}
	wantKept := func(caller, id string, want bool) {
		t.Helper()
		_, err := s.Result(ctx, calls.Identity{Caller: caller}, id)
		if want && err != nil || !want && !errors.Is(err, calls.ErrNotFound) {
			t.Errorf("reading %s gives %v; it should be kept: %v", id, err, want)
		}
	}

	keep("modest", "small", []byte("x"))
	for i := range 5 {
		keep("greedy", fmt.Sprint("greedy", i), largest)
	}
	wantKept("greedy", "greedy0", false)
	wantKept("greedy", "greedy1", true)
	wantKept("modest", "small", true)

	for i := range 12 {
		keep(fmt.Sprint("caller", i), fmt.Sprint("result", i), largest)
	}
	wantKept("modest", "small", false)
	wantKept("greedy", "greedy1", true)
}
