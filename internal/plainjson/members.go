package plainjson

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// A Member is a value in a JSON object or array.
type Member struct {
	// Key is the index, in an array.
	Key   string
	Value json.RawMessage
}

// Members returns what is in a valid JSON object or array, in order. Any other value has none.
func Members(container json.RawMessage) (all []Member) {
	dec := json.NewDecoder(bytes.NewReader(container))
	opening, _ := dec.Token()
	for dec.More() {
		m := Member{Key: strconv.Itoa(len(all))}
		if opening == json.Delim('{') {
			key, _ := dec.Token()
			m.Key, _ = key.(string)
		}
		if dec.Decode(&m.Value) != nil {
			break
		}
		all = append(all, m)
	}
	return all
}
