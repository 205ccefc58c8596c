package calls

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// An Identity is what identical calls have in common.
type Identity struct {
	// Name is that of the manifest.
	Name, Tool, Caller string
	// Run is the explicit run, if any.
	Run string
	// Session stands in for a missing Run, but only for calls without approval: an approval
	// outlives its connection.
	Session string
	// Arguments are in their canonical form.
	Arguments string
}

// reviewedKey names the identity's calls that need approval.
func (i Identity) reviewedKey() string {
	return Digest("reviewed call", i.Name, i.Tool, i.Caller, i.Run, i.Arguments)
}

// directKey names those that need none.
func (i Identity) directKey() string {
	return Digest("direct call", i.Name, i.Tool, i.Caller, cmp.Or(i.Run, i.Session), i.Arguments)
}

// A Definition is what a call was made for.
type Definition struct {
	Name, Tool, Description, Schema, Destination string
	// Port is the kind of port that decides: "inbox", "asked" or "none".
	Port string
}

// A Validity says which stored calls may run on a tool as it is defined now. One that was made for
// another destination, schema or kind of port may not.
type Validity struct {
	current string
	// destination is the part of current that says where an effect lands.
	destination string
	// format1 is what store format 1 kept for the same definition. It covered the descriptions too.
	format1 string
}

// Validity returns the validity of calls made for d.
func (d Definition) Validity() Validity {
	return Validity{
		current:     Digest("validity", d.Port, withoutAnnotations(d.Schema), d.Destination),
		destination: Digest("destination", d.Destination),
		format1:     Digest(d.Name, d.Port, d.Tool, d.Description, d.Schema, d.Destination),
	}
}

// Covers reports whether c was made for a tool of this validity.
func (v Validity) Covers(c *Call) bool {
	return slices.Contains([]string{v.current, v.format1}, c.record.Validity)
}

// sharesEffect reports whether c has started, and so has had the effect that a call of this validity
// would have again, whatever has become of the schema or the port since.
func (v Validity) sharesEffect(c *Call) bool {
	return !c.StartedAt.IsZero() && c.record.Destination == v.destination
}

// withoutAnnotations returns a JSON Schema less the words that only explain it, with sorted keys.
func withoutAnnotations(schema string) string {
	decoder := json.NewDecoder(strings.NewReader(schema))
	decoder.UseNumber()
	var root any
	if decoder.Decode(&root) != nil {
		return schema
	}
	dropAnnotations(root)
	bare, _ := json.Marshal(root) // What was decoded can be encoded.
	return string(bare)
}

func dropAnnotations(schemas any) {
	list, _ := schemas.([]any)
	for _, schema := range list {
		dropAnnotations(schema)
	}
	keywords, _ := schemas.(map[string]any)
	for keyword, value := range keywords {
		switch keyword {
		case "description", "title", "examples", "$comment":
			delete(keywords, keyword)
		case "const", "enum", "default", "dependentRequired": // These hold data, whose keys are no keywords.
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
			byName, _ := value.(map[string]any)
			dropAnnotations(slices.Collect(maps.Values(byName)))
		default:
			dropAnnotations(value)
		}
	}
}

// Digest names a list of strings. Stored calls are found by such names, so it must give the same
// answer in every release.
func Digest(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		h.Write([]byte(part))
	}
	return hex.EncodeToString(h.Sum(nil))
}
