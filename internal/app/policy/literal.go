package policy

import (
	"fmt"
	"math"
	"math/big"
	"regexp"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"
)

var doubleLiteral = regexp.MustCompile(`^[-\s]*(\d*\.?\d+(?:[eE][-+]?\d+)?)`)

// exactLiterals gives each number in the condition the one representation of its
// value. CEL's parser has rounded a decimal, so that is read again from the source.
func exactLiterals(tree *cel.Ast) cel.ProgramOption {
	source := []rune(tree.Source().Content()) // Offsets count characters.
	positions := tree.NativeRep().SourceInfo()
	return cel.CustomDecoratorV2(func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		constant, ok := step.(interpreter.InterpretableConst)
		if !ok {
			return step, nil
		}
		switch parsed := constant.Value().(type) {
		case types.Uint:
			return interpreter.NewConstValue(step.ID(), number(exact(parsed))), nil
		case types.Double:
			position, _ := positions.GetOffsetRange(step.ID())
			written, err := readDecimal(string(source[position.Start:]), float64(parsed))
			if err != nil {
				return nil, err
			}
			return interpreter.NewConstValue(step.ID(), number(written)), nil
		}
		return step, nil
	})
}

// readDecimal reads the number at the start of text, which CEL's parser has rounded.
func readDecimal(text string, rounded float64) (*big.Rat, error) {
	unreadable := fmt.Errorf("the number near %g cannot be read exactly; write it in plain digits", rounded)
	found := doubleLiteral.FindStringSubmatch(text)
	if found == nil || !boundedNumber.MatchString("0"+found[1]) {
		return nil, unreadable
	}
	written, _ := new(big.Rat).SetString(found[1])
	if math.Signbit(rounded) {
		written.Neg(written)
	}
	if nearest, _ := written.Float64(); nearest != rounded {
		return nil, unreadable
	}
	return written, nil
}
