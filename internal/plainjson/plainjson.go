// Package plainjson marshals JSON for models and people to read: compact, and
// with <, > and & left as they are.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Marshal is [json.Marshal] without HTML escaping.
func Marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), nil
}

// Quote returns s as a JSON string.
func Quote(s string) []byte {
	data, _ := Marshal(s) // A string always marshals.
	return data
}
