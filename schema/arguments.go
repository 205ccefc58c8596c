package schema

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/recent"
)

const (
	maxArgumentBytes = 4 << 20
	maxArgumentDepth = 64

	// Past longArguments, the walk does its work once for the values that repeat.
	longArguments = 16 << 10
	// Past sharedArguments, equal values in Arguments.Values may be one map or slice. That is more
	// than a model writes, so a handler that changes its arguments against the rule is rarely hurt.
	sharedArguments = 512 << 10
)

// Arguments are a call's arguments, repaired and validated.
type Arguments struct {
	// Values holds them as encoding/json would decode them, with json.Number for numbers.
	// It must not be changed: in arguments of over 512 KiB, equal values may be one map or slice.
	Values map[string]any
	// JSON is the same value, compact, with every digit kept and no HTML escaping.
	// Keys are sorted, but a free-form object keeps the order in which it was sent,
	// which can carry meaning (a sort order, say).
	JSON json.RawMessage
}

// Canonical returns bytes that are equal for equal arguments, whatever the order
// of their keys or the spelling of their numbers (100, 100.0, 1e2). It is meant
// for hashing a call's identity.
func (a Arguments) Canonical() []byte {
	text := a.JSON
	if text == nil {
		text, _ = json.Marshal(a.Values) // What encoding/json decodes, it encodes.
	}
	canonical, err := jsonvalue.Canonicalize(text, maxArgumentDepth)
	if err != nil {
		return text // These arguments did not come from Prepare.
	}
	return canonical
}

// Prepare turns what a model sent into what the tool gets. It parses the arguments
// (nothing or null means {}), maps aliases back, repairs near misses that have one
// reading, fills in defaults and validates. Preparing the result again changes
// nothing. Every error is an *ArgumentsError.
func (s *Schema) Prepare(arguments []byte) (Arguments, error) {
	return s.PrepareContext(context.Background(), arguments)
}

// PrepareContext is [Schema.Prepare], but stops working when ctx ends, and then
// returns an error that wraps ctx.Err(). Every other error is an *ArgumentsError.
// It calls ctx.Err and ctx.Deadline only after some work, so small arguments are
// prepared even if ctx has ended. It never calls ctx.Done.
func (s *Schema) PrepareContext(ctx context.Context, arguments []byte) (Arguments, error) {
	w := &walker{root: s.root, flat: s.flat, steps: baseSteps + stepsPerByte*len(arguments)}
	w.deadline.ctx = ctx
	if len(arguments) > longArguments {
		w.rememberRepeats()
	}
	prepared, err := s.prepare(w, arguments)
	if w.deadline.err != nil {
		return Arguments{}, fmt.Errorf("checking the arguments: %w", w.deadline.err)
	}
	return prepared, err
}

func (s *Schema) prepare(w *walker, arguments []byte) (Arguments, error) {
	sent, err := parseArguments(arguments, &w.deadline)
	if err != nil {
		return Arguments{}, err
	}
	usedAliases, err := s.aliases.resolve(sent)
	if err != nil {
		return Arguments{}, err
	}
	result := w.fit(s.root, sent, repairing)
	if result.fault == nil {
		result.value = w.complete(s.root, result.value, 0)
	}
	if w.stopReason != "" {
		return Arguments{}, refusal("", w.stopReason)
	}
	if result.fault != nil {
		return Arguments{}, result.fault.asError(usedAliases)
	}
	length := result.value.Length()
	if length > maxArgumentBytes || result.value != sent && result.value.Depth() > maxArgumentDepth {
		return Arguments{}, grownTooLarge()
	}
	text := result.value.Append(make([]byte, 0, max(length, len(arguments))))
	if len(text) > maxArgumentBytes {
		return Arguments{}, grownTooLarge()
	}
	var shared recent.Cache[*jsonvalue.Value, any]
	if len(text) > sharedArguments {
		shared = recent.Cache[*jsonvalue.Value, any]{}
	}
	values, _ := result.value.Native(shared).(map[string]any)
	return Arguments{Values: values, JSON: text}, nil
}

func grownTooLarge() error {
	const message = "exceed the limit of 4 MiB and %d levels once repaired and given their defaults: send less"
	return refusal("", fmt.Sprintf(message, maxArgumentDepth))
}

func parseArguments(arguments []byte, until *deadline) (*jsonvalue.Value, error) {
	if len(arguments) > maxArgumentBytes {
		return nil, refusal("", "exceed the limit of 4 MiB: send less")
	}
	if len(bytes.TrimSpace(arguments)) == 0 {
		return jsonvalue.NewObject(), nil
	}
	v, syntax := jsonvalue.ParseShared(arguments, maxArgumentDepth, until.allows)
	switch {
	case syntax != nil && len(syntax.Path) == 0:
		return nil, refusal("", "the text "+syntax.Message)
	case syntax != nil:
		return nil, refusal(formatPath(syntax.Path), syntax.Message)
	case v.Kind == jsonvalue.Null:
		return jsonvalue.NewObject(), nil
	case v.Kind != jsonvalue.Object:
		return nil, refusal("", "expected a JSON object of named arguments, got "+kindPhrases[v.Kind])
	}
	return v, nil
}
