package offer

import (
	"encoding/json"
	"fmt"
	"strings"
)

// amounts offers calls for no more than this one: first for the same purpose, then for any.
func (s subject) amounts() []Offer {
	t := terms{uses: usesForOther}
	t.bounded = s.declared(func(name string) bool {
		_, isNumber := s.values[name].(json.Number)
		return isNumber && isAmount(name)
	})
	if len(t.bounded) == 0 {
		return nil
	}
	var words []string
	for _, name := range t.bounded {
		// A negative amount may move money the other way, and to some tools zero means all of it.
		t.conditions = append(t.conditions,
			fmt.Sprintf("%s > 0 && %[1]s <= %s", s.field(name), literal(s.values[name])))
		words = append(words, fmt.Sprintf("%s is above 0 and at most %s", list([]string{name}), s.values[name]))
	}
	t.words = strings.Join(words, " and ")
	offers := []Offer{s.offer(t)}
	t.free = s.declared(s.isPurpose)
	if len(t.free) > 0 {
		offers = append(offers, s.offer(t))
	}
	return offers
}
