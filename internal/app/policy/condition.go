// Package policy evaluates the CEL conditions of a manifest.
//
// A condition decides whether a person is asked, so it must not be false by
// accident. Two things follow. Every field that it names is checked against the
// tool's schema at load, and numbers are exact: nothing is rounded on
// the way in, or by arithmetic.
package policy

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/env"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"github.com/mcptools/mcp-tools/internal/suggest"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// environment is built on first use, so a manifest without conditions starts sooner.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	standard := env.NewLibrarySubset().AddExcludedMacros(operators.Has)
	options := presence()
	for name, declaration := range arithmetic() {
		standard.AddExcludedFunctions(&env.Function{Name: name})
		options = append(options, declaration)
	}
	return cel.NewCustomEnv(append(options,
		cel.StdLib(cel.StdLibSubset(standard)),
		ext.Strings(),
		under(),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
		cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable("tool", cel.StringType),
		cel.Variable("caller", cel.StringType),
	)...)
})

// A Condition is a compiled expression. It is safe for concurrent use.
type Condition struct {
	program cel.Program
	uses    *uses
}

// Compile reads a condition. Its error is one line that says what to type.
func Compile(source string) (*Condition, error) {
	e, err := environment()
	if err != nil {
		return nil, err
	}
	tree, issues := e.Compile(source)
	if issues.Err() != nil {
		return nil, errors.New(explain(e, source, issues.Errors()[0].Message))
	}
	if t := tree.OutputType(); t.Kind() != types.BoolKind && t.Kind() != types.DynKind {
		return nil, fmt.Errorf("a condition must be true or false, and this is of type %s", t)
	}
	used := usesOf(tree.NativeRep().Expr())
	for _, folder := range used.folders {
		if _, err := cleanPath(folder); err != nil {
			return nil, fmt.Errorf("under(%q) can never be evaluated: the folder %w", folder, err)
		}
	}
	program, err := e.Program(tree, append(bounded(e), exactLiterals(tree))...)
	if err != nil {
		return nil, err
	}
	return &Condition{program: program, uses: used}, nil
}

var (
	undeclared = regexp.MustCompile(`^undeclared reference to '([^']+)'`)
	// habits are what people bring from Python and SQL.
	habits = []struct {
		sign   *regexp.Regexp
		advice string
	}{
		{regexp.MustCompile(`[“”‘’]`), `use straight quotes (" or ')`},
		{regexp.MustCompile(`(?i)\b(and|or|not)\s`), "write &&, || and ! for and, or and not"},
		{regexp.MustCompile(`[^=!<>]=[^=]`), "compare with =="},
		{regexp.MustCompile(`\{\{|\$\{`), "write an argument as args.NAME"},
	}
	otherSpellings = map[string]string{
		"True": "true", "False": "false", "None": "null", "nil": "null", "len": "size",
		"arguments": "args", "params": "args", "input": "args",
	}
)

func explain(e *cel.Env, source, message string) string {
	m := undeclared.FindStringSubmatch(message)
	if m == nil {
		message, _, _ = strings.Cut(message, " expecting {")
		for _, habit := range habits {
			if habit.sign.MatchString(source) {
				return message + "; " + habit.advice
			}
		}
		return message
	}
	name, known := m[1], []string{"args", "tool", "caller"}
	advice := fmt.Sprintf("a condition sees args, tool and caller, so an argument is args.%s", name)
	if strings.Contains(source, name+"(") {
		known, advice = nil, "CEL has no such function"
		for function := range e.Functions() {
			known = append(known, function)
		}
	}
	meant, ok := otherSpellings[name]
	if !ok {
		meant = suggest.Nearest(name, known)
	}
	if meant != "" && meant != name {
		advice = fmt.Sprintf("did you mean %q?", meant)
	}
	return fmt.Sprintf("unknown name %q; %s", name, advice)
}

// Eval evaluates the condition for a call to a tool whose arguments have the
// given shape. After an error the caller must take the cautious course.
func (c *Condition) Eval(call registry.Call, shape schema.Shape) (bool, error) {
	deadline := time.Now().Add(timeLimit)
	if !call.CheckBy.IsZero() && call.CheckBy.Before(deadline) {
		deadline = call.CheckBy
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	root := &adapter{ctx: ctx, shape: &shape}
	// This is a function so that it runs inside the program, which recovers from abort.
	args := func() ref.Val { return root.NativeToValue(call.Arguments.Values) }
	value, _, err := c.program.ContextEval(ctx, map[string]any{"args": args, "tool": call.Tool, "caller": call.Caller})
	if err != nil {
		return false, err
	}
	result, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("the result is of type %s, not true or false", value.Type().TypeName())
	}
	return bool(result), nil
}
