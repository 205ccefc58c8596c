package calls

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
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
	// format1 is what store format 1 kept for the same definition. It covered the description too.
	format1 string
}

// Validity returns the validity of calls made for d.
func (d Definition) Validity() Validity {
	return Validity{
		current: Digest("validity", d.Port, d.Schema, d.Destination),
		format1: Digest(d.Name, d.Port, d.Tool, d.Description, d.Schema, d.Destination),
	}
}

// Covers reports whether c was made for a tool of this validity.
func (v Validity) Covers(c *Call) bool {
	return slices.Contains([]string{v.current, v.format1}, c.record.Validity)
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
