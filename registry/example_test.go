package registry_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/mcptools/mcp-tools/registry"
)

func ExampleAddFunc() {
	type parcel struct {
		Kilos   float64 `json:"kilos" jsonschema:"The weight."`
		Express bool    `json:"express,omitempty"`
	}
	tools := registry.New()
	err := registry.AddFunc(tools, registry.Spec{Name: "postage", Description: "Price a parcel.", ReadOnly: true},
		func(_ context.Context, p parcel) (float64, error) {
			if p.Kilos > 30 {
				return 0, registry.Errorf("A parcel weighs 30 kg at most. Split it.")
			}
			return 4 + p.Kilos/2, nil
		})
	if err != nil {
		log.Fatal(err)
	}
	postage, _ := tools.Lookup("postage")
	inferred, _ := json.MarshalIndent(postage.InputSchema, "", "  ")
	fmt.Println(string(inferred))
	// Output:
	// {
	//   "type": "object",
	//   "properties": {
	//     "kilos": {
	//       "type": "number",
	//       "description": "The weight."
	//     },
	//     "express": {
	//       "type": "boolean"
	//     }
	//   },
	//   "required": [
	//     "kilos"
	//   ],
	//   "additionalProperties": false
	// }
}
