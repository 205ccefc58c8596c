package schema

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

const (
	maxProblems    = 50
	maxErrorBytes  = 16 << 10
	maxMessageSize = 2000 // characters
	maxKeyInPath   = 64   // characters
)

// Problem is one thing wrong with a call's arguments.
type Problem struct {
	// Path leads to the value, such as "stops[2].id". It is empty for the
	// arguments as a whole.
	Path string
	// Message says what was expected. It never repeats a value that was sent.
	Message string
}

// ArgumentsError refuses a call's arguments.
type ArgumentsError struct {
	// Problems are in the order of the arguments. Past 50, a last one says that there are more.
	Problems []Problem
}

// Error lists the problems, in words meant for the model that made the call.
func (e *ArgumentsError) Error() string {
	var text strings.Builder
	for i, p := range e.Problems {
		if i > 0 {
			text.WriteString("; ")
		}
		if text.Len() > maxErrorBytes {
			fmt.Fprintf(&text, "and %d more", len(e.Problems)-i)
			break
		}
		text.WriteString(cmp.Or(p.Path, "arguments") + ": " + p.Message)
	}
	return text.String()
}

func refusal(path, message string) error {
	return &ArgumentsError{Problems: []Problem{{Path: path, Message: message}}}
}

// fault is why a value does not fit. Most faults are thrown away, when another
// branch fits or a repair works, so one is put into words only when it is reported.
type fault struct {
	// size counts the faults directly inside, to find a union's nearest branch.
	size  int
	write func(*report)
}

func newFault(message func() string) *fault {
	return &fault{size: 1, write: func(r *report) { r.add(message()) }}
}

// ruleFault turns a rule, written as a sentence, into a fault.
func ruleFault(text string) *fault {
	return newFault(func() string { return strings.ToLower(text[:1]) + strings.TrimSuffix(text[1:], ".") })
}

var kindPhrases = [...]string{
	jsonvalue.Null: "null", jsonvalue.Bool: "a boolean", jsonvalue.Number: "a number",
	jsonvalue.String: "a string", jsonvalue.Array: "an array", jsonvalue.Object: "an object",
}

// mismatch says all that the form expects, so that the next try meets every bound.
func mismatch(f *normal.Form, v *jsonvalue.Value) *fault {
	return newFault(func() string {
		switch {
		case f.Never():
			return "is not allowed: leave it out"
		case f.Types().Has(normal.TypeOf(v)):
			return "expected " + f.Expected()
		case v.Kind == jsonvalue.Number && f.Types().Has(normal.Integer):
			return "expected " + f.Expected() + ", got a number with a fraction"
		default:
			return "expected " + f.Expected() + ", got " + kindPhrases[v.Kind]
		}
	})
}

// at places the fault under a key or an index.
func (f *fault) at(step any) *fault {
	return &fault{size: 1, write: func(r *report) {
		r.path = append(r.path, step)
		f.write(r)
		r.path = r.path[:len(r.path)-1]
	}}
}

// faults collects the faults of one value.
type faults []*fault

func (fs *faults) add(f *fault) {
	if f != nil {
		*fs = append(*fs, f)
	}
}

func (fs faults) full() bool { return len(fs) > maxProblems }

func (fs faults) join() *fault {
	if len(fs) == 0 {
		return nil
	}
	return &fault{size: len(fs), write: func(r *report) {
		for _, f := range fs {
			if r.count <= maxProblems {
				f.write(r)
			}
		}
	}}
}

type report struct {
	path        []any
	usedAliases map[string]string // how the caller named a top-level parameter
	problems    []Problem
	count       int
}

func (r *report) add(message string) {
	path := slices.Clone(r.path)
	if len(path) > 0 {
		name, _ := path[0].(string)
		path[0] = cmp.Or(r.usedAliases[name], name)
	}
	p := Problem{Path: formatPath(path), Message: shorten(message, maxMessageSize)}
	r.count++
	if r.count == maxProblems+1 {
		p = Problem{Message: fmt.Sprintf("there are more problems than these %d", len(r.problems))}
	}
	if r.count <= maxProblems+1 && !slices.Contains(r.problems, p) {
		r.problems = append(r.problems, p)
	}
}

func (f *fault) asError(usedAliases map[string]string) error {
	r := report{usedAliases: usedAliases}
	f.write(&r)
	return &ArgumentsError{Problems: r.problems}
}

var plainKey = regexp.MustCompile(`^[\pL\pN_$@-]+$`)

func formatPath(steps []any) string {
	var path strings.Builder
	for _, step := range steps {
		key, isKey := step.(string)
		key = shorten(key, maxKeyInPath)
		switch {
		case !isKey:
			fmt.Fprintf(&path, "[%d]", step)
		case !plainKey.MatchString(key):
			path.WriteString("[" + strconv.Quote(key) + "]")
		case path.Len() > 0:
			path.WriteString("." + key)
		default:
			path.WriteString(key)
		}
	}
	return path.String()
}

func shorten(text string, characters int) string {
	if utf8.RuneCountInString(text) <= characters {
		return text
	}
	return fmt.Sprintf("%.*s…", characters, text)
}
