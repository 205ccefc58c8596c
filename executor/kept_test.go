package executor_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/jsoncut"
	"github.com/mcptools/mcp-tools/registry"
)

var (
	wayOn      = regexp.MustCompile(`call read_result with id (\w+) and offset (\d+)`)
	textNotice = regexp.MustCompile(`\n\[truncated: [^\n]*\]$`)
)

func readAt(id string, offset int) executor.Request {
	return executor.Request{Tool: "read_result", Arguments: fmt.Appendf(nil, `{"id":%q,"offset":%d}`, id, offset)}
}

// next returns the call that the answer says to make for more, if it does.
func (a answer) next() (id string, offset int, more bool) {
	a.t.Helper()
	if a.err != nil {
		a.t.Fatal(a.err)
	}
	text := a.result.String()
	found := wayOn.FindStringSubmatch(text[max(0, len(text)-200):])
	if found == nil {
		return "", 0, false
	}
	offset, _ = strconv.Atoi(found[2])
	return found[1], offset, true
}

// readOn returns an answer and all the parts after it, none of which may have over most bytes.
func (r *rig) readOn(s server, a answer, most int) (parts []string) {
	r.t.Helper()
	for {
		id, offset, more := a.next()
		part := a.result.String()
		if len(part) > most || !utf8.ValidString(part) {
			r.t.Fatalf("a part has %d bytes: %q", len(part), part)
		}
		parts = append(parts, part)
		if !more {
			return parts
		}
		a = r.call(s, readAt(id, offset))
	}
}

func joinText(parts []string) string {
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(textNotice.ReplaceAllString(part, ""))
	}
	return text.String()
}

type jsonPart[T any] struct {
	Result    T
	Truncated bool
	Cuts      []jsoncut.Cut
	Note      string
}

func decodePart[T any](t *testing.T, text string) (part jsonPart[T]) {
	t.Helper()
	check(t, json.Unmarshal([]byte(text), &part))
	return part
}

func sequence(count int) (numbers []int, encoded json.RawMessage) {
	for i := range count {
		numbers = append(numbers, i)
	}
	encoded, _ = json.Marshal(numbers)
	return numbers, encoded
}

func TestAToolsOwnLimit(t *testing.T) {
	for _, own := range []int{200, 3000} {
		scenario(t, fmt.Sprint(own), func(t *testing.T, r *rig) {
			r.MaxResultBytes, r.Spec.MaxResultBytes = 1000, own
			r.returns(registry.Text(strings.Repeat("x", 5000)), nil)
			text := r.call(r.start(), pay(five)).result.Text
			equal(t, "the size", len(text), own)
			contains(t, text, "of 5000; ask for less]")
		})
	}
}

func TestReadResult(t *testing.T) {
	const most = 1000
	long := strings.Repeat("Grüße \"an\"\x00 acme 😀\n", 300)
	kept := func(name string, test func(*testing.T, *rig)) {
		scenario(t, name, func(t *testing.T, r *rig) {
			r.HelperTools, r.Spec.MaxResultBytes = bothHelpers, most
			r.returns(registry.Text(long), nil)
			test(t, r)
		})
	}

	kept("gives redacted text to its end, on any replica", func(t *testing.T, r *rig) {
		r.Guards, r.Limits = []executor.Guard{hiding("acme")}, []executor.Limit{{MaxCalls: 1}}
		first := r.call(r.start(), pay(five))
		_, offset, _ := first.next()
		equal(t, "the offset", offset, len(joinText([]string{first.result.Text})))
		equal(t, "the text", joinText(r.readOn(r.start(), first, most)), strings.ReplaceAll(long, "acme", "***"))
		r.ran(five)
	})

	kept("gives JSON between items, with true counts", func(t *testing.T, r *rig) {
		want, items := sequence(2000)
		r.returns(registry.Result{JSON: fmt.Appendf(nil, `{"data":%s,"page":1}`, items)}, nil)
		s := r.start()
		parts := r.readOn(s, r.call(s, pay(five)), most)
		var got []int
		for i, text := range parts {
			part := decodePart[struct{ Data []int }](t, text)
			equal(t, "the cut", part.Cuts[len(part.Cuts)-1],
				jsoncut.Cut{Path: "/data", Unit: "items", From: len(got), Shown: len(part.Result.Data), Total: 2000})
			equal(t, "truncated", part.Truncated, i < len(parts)-1)
			got = append(got, part.Result.Data...)
		}
		equal(t, "the items", got, want)
		contains(t, parts[0], `"page":1`, `"next":{"tool":"read_result","id":"`)
		contains(t, parts[len(parts)-1], "to 2000 of 2000 of result/data", "This is the end")
	})

	kept("gives the source of JSON that cannot be cut", func(t *testing.T, r *rig) {
		number := strings.Repeat("1234567890", 500)
		r.returns(registry.Result{JSON: json.RawMessage(number)}, nil)
		r.Spec.MaxResultBytes = 2000
		s, got := r.start(), ""
		for _, text := range r.readOn(s, r.call(s, pay(five)), 2000) {
			got += decodePart[string](t, text).Result
		}
		equal(t, "the source", got, number)
	})

	kept("moves on under a limit that is too small", func(t *testing.T, r *rig) {
		r.Spec.MaxResultBytes = 1
		s := r.start()
		equal(t, "the text", joinText(r.readOn(s, r.call(s, pay(five)), 256)), long)
	})

	for name, text := range map[string]string{"a cut result": long, "a result that only just fits": long[:most-11]} {
		kept("loses nothing of "+name+" to a reviewer's edit", func(t *testing.T, r *rig) {
			text := strings.ToValidUTF8(text, "")
			r.returns(registry.Text(text), nil)
			r.port(time.Second, edit(`{"amount":4}`))
			s := r.start()
			parts := r.readOn(s, r.call(s, pay(five)), most)
			contains(t, parts[0], `"edited_arguments":{"amount":4}`)
			equal(t, "the text", decodePart[string](t, parts[0]).Result+joinText(parts[1:]), text)
		})
	}

	kept("follows a slow call", func(t *testing.T, r *rig) {
		r.Takes = 10 * time.Second
		first, second := r.start(), r.start()
		id := r.call(first, pay(five)).fails(executor.ToolRunning).err.Resume
		equal(t, "the text", joinText(r.readOn(second, r.call(second, waitFor(id)), most)), long)
	})

	kept("follows a cached result", func(t *testing.T, r *rig) {
		r.Spec.ReadOnly, r.Spec.Cache = true, 2*time.Hour
		s := r.start()
		r.call(s, pay(five))
		time.Sleep(90 * time.Minute)
		equal(t, "the text", joinText(r.readOn(s, r.call(s, pay(five)), most)), long)
		r.ran(five)
	})

	kept("is for the caller alone, for an hour", func(t *testing.T, r *rig) {
		s := r.start()
		id, offset, _ := r.call(s, pay(five)).next()
		for _, req := range strangers(readAt(id, offset)) {
			r.call(s, req).fails(executor.ToolError, "No result with that id")
		}
		r.call(s, readAt(id, len(long))).fails(executor.ToolArgsInvalid, "no offset")
		r.call(s, readAt(id, -1)).fails(executor.ToolArgsInvalid, "offset")
		time.Sleep(time.Hour - time.Second)
		contains(t, r.call(s, readAt(id, 3)).result.Text, "bytes 2 to") // 3 is inside the ü.
		time.Sleep(time.Second)
		r.call(s, readAt(id, offset)).fails(executor.ToolError, "for an hour")
	})

	kept("says where what was kept ends", func(t *testing.T, r *rig) {
		r.Spec.MaxResultBytes = 9 << 20
		r.returns(registry.Text(strings.Repeat("x", executor.MaxKeptBytes+1)), nil)
		s := r.start()
		id, offset, _ := r.call(s, pay(five)).next()
		last := r.call(s, readAt(id, offset)).result.Text
		equal(t, "the ending", last[executor.MaxKeptBytes-offset:],
			"\n[truncated: the output was longer, and no more of it was kept]")
	})

	kept("claims no total for output that a backend cut", func(t *testing.T, r *rig) {
		_, items := sequence(1000)
		r.returns(registry.Result{JSON: items, Truncated: true}, nil)
		s := r.start()
		parts := r.readOn(s, r.call(s, pay(five)), most)
		for _, text := range parts {
			part := decodePart[[]int](t, text)
			equal(t, "the total", part.Cuts[0].Total, 0)
			equal(t, "truncated", part.Truncated, true)
		}
		contains(t, parts[len(parts)-1], "no more of it was kept")
	})

	kept("withholds what a newer rule would redact", func(t *testing.T, r *rig) {
		s := r.start()
		id, offset, _ := r.call(s, pay(five)).next()
		r.Guards = []executor.Guard{hiding("acme")}
		_, err := s.Reload(r.tools(), r.Options)
		check(t, err)
		r.call(s, readAt(id, offset)).fails(executor.GuardrailBlocked, "withheld")
	})

	kept("is not offered when the store cannot keep the result", func(t *testing.T, r *rig) {
		r.Spec.ReadOnly = true
		for _, health := range []int32{down, stuck} {
			s := r.start()
			s.link.set(health)
			contains(t, r.call(s, pay(five)).result.Text, "ask for less]")
			s.link.set(healthy)
		}
		contains(t, r.logs.String(), "cannot keep a long result")
	})
}
