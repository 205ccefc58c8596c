package policy

import (
	"regexp"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"github.com/mcptools/mcp-tools/internal/stoppable"
)

// Bounds on one evaluation, whose work grows with a model's arguments. CEL counts
// a call's cost only after the call, and looks at the time only in loops. So a
// function that can do far more work than its operands are long needs a bound of its own.
const (
	costLimit = 1_000_000
	timeLimit = 2 * time.Second

	// maxTextBytes is the longest text that one call may build.
	maxTextBytes = 32 << 20
	// textBytesPerCost keeps all the text that an evaluation builds under 64 MB.
	textBytesPerCost = 64
	// maxComparisons bounds a search: the length of the text times that of what is sought.
	maxComparisons = 1 << 30
	// maxPatternBytes is the longest pattern that may come from the arguments.
	maxPatternBytes = 1000
)

// bounded returns the options that hold a program to the bounds.
func bounded(e *cel.Env) []cel.ProgramOption {
	return []cel.ProgramOption{
		cel.CostTracking(textCost{}),
		cel.CostLimit(costLimit),
		cel.InterruptCheckFrequency(1),
		cel.CustomDecoratorV2(func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
			if call, ok := step.(interpreter.InterpretableCall); ok {
				return boundCall(e, call)
			}
			return step, nil
		}),
	}
}

// textCost charges for the long text that a call returns. CEL charges one unit
// where it does not know the operands' types, as for the + of this package.
type textCost struct{}

func (textCost) CallCost(_, _ string, _ []ref.Val, result ref.Val) *uint64 {
	length := 0
	switch result := result.(type) {
	case types.String:
		length = len(result)
	case types.Bytes:
		length = len(result)
	}
	if length < textBytesPerCost {
		return nil
	}
	return new(uint64(length / textBytesPerCost))
}

// tooCostly says, by function name, whether a call must not start. The receiver is the first operand.
var tooCostly = map[string]func(operands []ref.Val) bool{
	"indexOf":     searchIsTooLong,
	"lastIndexOf": searchIsTooLong,
	"replace": func(operands []ref.Val) bool {
		return occurrences(operands, 3)*lengthOf(operands[2]) > maxTextBytes
	},
	"split": func(operands []ref.Val) bool { return occurrences(operands, 2) > costLimit },
	"join": func(operands []ref.Val) bool {
		var separator int64
		if len(operands) > 1 {
			separator = lengthOf(operands[1])
		}
		return printedLength(operands[0], separator) > maxTextBytes
	},
	"format": func(operands []ref.Val) bool { return printedLength(operands[1], 1) > maxTextBytes },
}

func searchIsTooLong(operands []ref.Val) bool {
	return lengthOf(operands[0])*lengthOf(operands[1]) > maxComparisons
}

// lengthOf is 0 for anything but a string, which the function itself then refuses.
func lengthOf(v ref.Val) int64 {
	text, _ := v.(types.String)
	return int64(len(text))
}

// occurrences counts the second operand in the first, up to the optional limit at that position.
func occurrences(operands []ref.Val, limitAt int) int64 {
	text, _ := operands[0].(types.String)
	sought, _ := operands[1].(types.String)
	count := int64(strings.Count(string(text), string(sought)))
	if len(operands) > limitAt {
		if limit, ok := operands[limitAt].(types.Int); ok && limit >= 0 {
			return min(count, int64(limit))
		}
	}
	return count
}

// printedLength adds up the text in v, with so many bytes more for each member of
// a list or map. It stops once it is past maxTextBytes.
func printedLength(v ref.Val, perMember int64) int64 {
	container, ok := v.(traits.Iterable)
	if !ok {
		return lengthOf(v)
	}
	var length int64
	for members := container.Iterator(); length <= maxTextBytes && members.HasNext() == types.True; {
		member := members.Next()
		length += perMember + printedLength(member, perMember)
		if fields, isMap := v.(traits.Mapper); isMap {
			length += printedLength(fields.Get(member), perMember)
		}
	}
	return length
}

func boundCall(e *cel.Env, call interpreter.InterpretableCall) (interpreter.InterpretableV2, error) {
	name := call.Function()
	if name == overloads.Matches {
		return newMatch(call)
	}
	isTooCostly := tooCostly[name]
	if isTooCostly == nil {
		return call, nil
	}
	original, err := implementationOf(e, name)
	if err != nil {
		return nil, err
	}
	checked := func(operands ...ref.Val) ref.Val {
		if isTooCostly(operands) {
			return types.NewErr("%s: the text is too long", name)
		}
		return original(operands...)
	}
	return interpreter.NewCall(call.ID(), name, call.OverloadID(), call.Args(), checked), nil
}

// implementationOf returns CEL's own code for a function of two or more operands, or of several overloads.
func implementationOf(e *cel.Env, name string) (functions.FunctionOp, error) {
	bindings, err := e.Functions()[name].Bindings()
	if err != nil {
		return nil, err
	}
	dispatcher := bindings[len(bindings)-1] // The last one stands for all the overloads.
	if dispatcher.Function != nil {
		return dispatcher.Function, nil
	}
	return func(operands ...ref.Val) ref.Val { return dispatcher.Binary(operands[0], operands[1]) }, nil
}

// match is a call of matches that stops when the evaluation's time is up.
type match struct {
	interpreter.InterpretableCall
	literal *regexp.Regexp // nil if the pattern is computed
}

func newMatch(call interpreter.InterpretableCall) (interpreter.InterpretableV2, error) {
	constant, ok := call.Args()[1].(interpreter.InterpretableConst)
	if !ok {
		return &match{InterpretableCall: call}, nil
	}
	source, _ := constant.Value().(types.String)
	compiled, err := regexp.Compile(string(source))
	if err != nil {
		return nil, err
	}
	return &match{InterpretableCall: call, literal: compiled}, nil
}

func (m *match) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, m.Exec)
}

func (m *match) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	run := func(operands ...ref.Val) ref.Val { return m.run(frame, operands[0], operands[1]) }
	return interpreter.NewCall(m.ID(), m.Function(), m.OverloadID(), m.Args(), run).Exec(frame)
}

func (m *match) run(frame *interpreter.ExecutionFrame, subject, pattern ref.Val) ref.Val {
	text, isText := subject.(types.String)
	source, isPattern := pattern.(types.String)
	if !isText || !isPattern {
		return types.NewErr("matches takes two strings")
	}
	compiled := m.literal
	if compiled == nil {
		if len(source) > maxPatternBytes {
			return types.NewErr("matches: a computed pattern is longer than %d bytes", maxPatternBytes)
		}
		var err error
		compiled, err = regexp.Compile(string(source))
		if err != nil {
			return types.NewErr("matches: a computed pattern is not valid")
		}
	}
	matched := stoppable.Match(compiled, string(text), func(int) bool { return !frame.CheckInterrupt() })
	if frame.CheckInterrupt() {
		return types.NewErr("matches: the time is up")
	}
	return types.Bool(matched)
}
