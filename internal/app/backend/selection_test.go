package backend

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestNamesAreLegalAndDistinctInAnyOrder(t *testing.T) {
	long := strings.Repeat("x", 70)
	selection := Selection{Prefix: "p_"}
	digested := selection.Names([]Item{{Name: "a.b"}, {Name: "a_b"}})[0]
	if digested != "p_a_b_2e7336dc" {
		t.Errorf("a name that rules may hold has changed to %s", digested)
	}
	items := []Item{
		{Name: "a.b"}, {Name: "a_b"}, {Name: "a/b"}, {Name: "c d"}, {Name: long + "1"}, {Name: long + "2"},
		{Name: "get", Place: "GET /a"}, {Name: "get", Place: "GET /b"}, {Name: "größe"},
		{Name: strings.TrimPrefix(digested, "p_")},
	}
	names := selection.Names(items)
	if names[1] != "p_a_b" || names[3] != "p_c_d" || names[8] != "p_gr__e" || names[9] != digested {
		t.Errorf("got %q", names)
	}
	legal := regexp.MustCompile(`^p_[\w-]{1,62}$`)
	for i, name := range names {
		if !legal.MatchString(name) || slices.Index(names, name) != i {
			t.Errorf("%q is illegal or repeated", name)
		}
	}
	slices.Reverse(items)
	slices.Reverse(names)
	if again := selection.Names(items); !slices.Equal(again, names) {
		t.Errorf("got %q, then %q", names, again)
	}
}

func TestPatternsMatchNamesAndLabels(t *testing.T) {
	item := Item{Name: "repos/get", Labels: []string{"tag:Pull requests", "tag:refunds"}}
	for pattern, want := range map[string]bool{
		"repos/get": true, "repos_get": true, "repos/*": true, "repos*": true, "*": true, "repos": false,
		"tag:refunds": true, "tag:Pull requests": true, "tag:Pull_*": true, "tag:repos/get": false,
		"t*": false, "*refunds": false, "refunds": false,
	} {
		included := Selection{Include: []string{pattern}}.Includes(item)
		excluded := !Selection{Exclude: []string{pattern}}.Includes(item)
		if included != want || excluded != want {
			t.Errorf("%s: included=%t, excluded=%t", pattern, included, excluded)
		}
	}
	got := Selection{}.Unmatched("include", []string{"tag:refund", "repos/*", "zzz"}, "API", []Item{item})
	want := []string{
		`include "tag:refund" matches no tool; did you mean "tag:refunds"?`,
		`include "zzz" matches no tool; write the API's own names, without the prefix`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func BenchmarkSelectingAmong2000(b *testing.B) {
	var items []Item
	for i := range 2000 {
		items = append(items, Item{Name: fmt.Sprint("repos/get-thing-", i), Labels: []string{"tag:repos"}})
	}
	selection := Selection{Include: []string{"issues/*", "pulls/get", "tag:repos"}, Exclude: []string{"*-7"}}
	for b.Loop() {
		isLeftOut := func(item Item) bool { return !selection.Includes(item) }
		selection.Names(slices.DeleteFunc(slices.Clone(items), isLeftOut))
	}
}
