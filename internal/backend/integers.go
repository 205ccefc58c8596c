package backend

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/schema"
)

// widestInteger, in bits, keeps 1e999 from growing into a thousand digits.
const widestInteger = 128

// withPlainIntegers respells each of args.Values that is declared an integer.
// JSON Schema takes 12.0 and 1000e-1 for integers. A program, a URL or SQL would
// refuse them or, worse, read 1000 where the rules saw 100.
func withPlainIntegers(args schema.Arguments, params schema.Shape) schema.Arguments {
	args.Values, _ = respell(args.Values, params).(map[string]any)
	return args
}

func respell(value any, shape schema.Shape) any {
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			if property, declared := shape.Property(name); declared {
				field = respell(field, property)
			}
			fields[name] = field
		}
		return fields
	case []any:
		element, _ := shape.Items()
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = respell(item, element)
		}
		return items
	case json.Number:
		if strings.ContainsAny(value.String(), ".eE") && onlyIntegers(shape.Types()) {
			if r, ok := new(big.Rat).SetString(value.String()); ok && r.IsInt() && r.Num().BitLen() <= widestInteger {
				return json.Number(r.Num().String())
			}
		}
	}
	return value
}

func onlyIntegers(types []string) bool {
	return slices.Contains(types, "integer") && !slices.Contains(types, "number")
}
