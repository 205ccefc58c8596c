// Package parent takes tools, and an approval port, from the program that started the server.
//
// The two speak lines of JSON over descriptors that the server inherits and passes to nobody. The parent's
// first line is a hello. After that the server sends jobs, and the parent answers each, in any order.
// The other end is python/src/mcp_tools_camel/_channel.py.
package parent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/glob"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

type hello struct {
	manifest.Additions
	Functions []function `json:"functions"`
	// Terminal says that the parent decides by asking a person there, and Colour that it can show colours.
	Terminal bool `json:"terminal"`
	Colour   bool `json:"colour"`
	// ReadOnly has globs of the functions that change nothing.
	ReadOnly       []string `json:"read_only"`
	TimeoutSeconds float64  `json:"timeout_seconds"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	Destination string          `json:"destination"`
}

// A Program is the server's parent.
type Program struct {
	hello   hello
	channel *channel
	word    func(request approval.Request, colour bool) string
}

// Connect reads the parent's hello. word puts a request into words for a terminal.
func Connect(in io.Reader, out io.Writer, word func(request approval.Request, colour bool) string) (*Program, error) {
	p := &Program{channel: &channel{out: out, ended: make(chan struct{})}, word: word}
	lines := json.NewDecoder(in)
	lines.DisallowUnknownFields() // A setting that was ignored might be one that asks for approval.
	if err := lines.Decode(&p.hello); err != nil {
		return nil, fmt.Errorf("cannot read what the starting program sent, which may be of another version: %w", err)
	}
	go p.channel.readAnswers(lines)
	return p, nil
}

// Ended is closed when the parent has gone.
func (p *Program) Ended() <-chan struct{} { return p.channel.ended }

// Additions are the parent's settings.
func (p *Program) Additions() manifest.Additions { return p.hello.Additions }

// Open returns the parent's functions.
func (p *Program) Open(_ context.Context, host *backend.Host) []backend.Import {
	if len(p.hello.Functions) == 0 {
		return nil
	}
	from := backend.Import{Label: "the program", Node: manifest.AddedNode(), ClashAdvice: "rename one of them"}
	for _, f := range p.hello.Functions {
		from.Specs = append(from.Specs, registry.Spec{
			Name: f.Name, Description: f.Description, InputSchema: f.InputSchema, Destination: f.Destination,
			ReadOnly: glob.Any(p.hello.ReadOnly, f.Name), Handler: p.handler(f.Name),
			Timeout: time.Duration(p.hello.TimeoutSeconds * float64(time.Second)),
		})
	}
	for _, pattern := range p.hello.ReadOnly {
		matches := func(f function) bool { return glob.Any([]string{pattern}, f.Name) }
		if !slices.ContainsFunc(p.hello.Functions, matches) {
			host.Errorf(from.Node, "%q in read_only matches no function", pattern)
		}
	}
	return []backend.Import{from}
}

func (p *Program) handler(name string) registry.Handler {
	return func(ctx context.Context, args schema.Arguments) (registry.Result, error) {
		a, err := p.channel.do(ctx, job{
			Invocation: registry.CallFrom(ctx).Invocation, Function: name, Arguments: args.JSON,
		})
		switch {
		case errors.Is(err, errNotSent):
			return registry.Result{}, registry.Errorf("%s did not run, because its program had ended.", name)
		case err != nil:
			return registry.Result{}, fmt.Errorf("%w: %w", registry.ErrOutcomeUnknown, err)
		case a.Refusal != nil:
			return registry.Result{}, registry.Errorf("%s", *a.Refusal)
		case a.Failure != nil:
			return registry.Result{}, errors.New(*a.Failure)
		}
		return registry.Result{Text: a.Text, JSON: a.JSON}, nil
	}
}

// Decide puts a request to the parent.
func (p *Program) Decide(ctx context.Context, request approval.Request) (approval.Decision, error) {
	asking, reviewer := job{Invocation: registry.CallFrom(ctx).Invocation, Request: &request}, "function"
	if p.hello.Terminal {
		asking.Question, reviewer = p.word(request, p.hello.Colour), "terminal"
	}
	a, err := p.channel.do(ctx, asking)
	if err != nil {
		// The server stops with its parent. An error before that would end a request that the next run can find.
		<-ctx.Done()
		return approval.Decision{}, err
	}
	if a.Failure != nil {
		return approval.Decision{}, errors.New(*a.Failure)
	}
	return approval.ParseDecision(a.JSON, reviewer)
}
