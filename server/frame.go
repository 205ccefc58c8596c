package server

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// The limits on a request.
const (
	maxRequestBytes = 4 << 20
	maxRequestDepth = 64
	maxOutlineBytes = 4 << 10
)

// A frame collects the bytes of one request, and holds it to the limits. Of one
// that is too large it keeps only enough to address the refusal: a client that
// is not told the id waits in vain, and some clients write the id last.
type frame struct {
	data    []byte
	size    int
	outline outline
}

func (f *frame) Write(p []byte) (int, error) {
	if f.size += len(p); f.size <= maxRequestBytes {
		f.data = append(f.data, p...)
		return len(p), nil
	}
	f.outline.scan(f.data)
	f.outline.scan(p)
	f.data = nil
	return len(p), nil
}

// refusal returns why the request is past a limit, and its id if it has one. Call it once.
func (f *frame) refusal() (id json.RawMessage, refusal *jsonrpc.Error) {
	if bytes.Count(f.data, []byte("{"))+bytes.Count(f.data, []byte("[")) > maxRequestDepth {
		f.outline.scan(f.data)
	}
	switch {
	case f.size > maxRequestBytes:
		refusal = invalidRequest("the request is larger than the limit of %d MiB; send less", maxRequestBytes>>20)
	case f.outline.deepest > maxRequestDepth:
		refusal = invalidRequest("the request is nested deeper than the limit of %d levels; flatten it", maxRequestDepth)
	default:
		return nil, nil
	}
	var top envelope
	if json.Unmarshal(f.outline.text, &top) == nil && parseID(top.ID).IsValid() {
		id = top.ID
	}
	return id, refusal
}

// An outline is the top level of a JSON text, with the containers in it emptied.
type outline struct {
	text              []byte
	depth, deepest    int
	inString, escaped bool
}

func (o *outline) scan(p []byte) {
	for _, b := range p {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = b == '\\', b != '"'
		case b == '"':
			o.inString = true
		case b == '{' || b == '[':
			o.depth++
			o.deepest = max(o.deepest, o.depth)
		case b == '}' || b == ']':
			o.depth--
		}
		if min(before, o.depth) <= 1 && len(o.text) < maxOutlineBytes {
			o.text = append(o.text, b)
		}
	}
}

// An envelope is a JSON-RPC message, read as far as routing needs.
type envelope struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   json.RawMessage `json:"error"`
}

// parseID returns an invalid ID for anything but a string or an integer.
func parseID(raw json.RawMessage) jsonrpc.ID {
	var value any
	if n, err := json.Number(raw).Int64(); err == nil {
		value = float64(n)
	} else if text := ""; bytes.HasPrefix(raw, []byte(`"`)) && json.Unmarshal(raw, &text) == nil {
		value = text
	}
	id, _ := jsonrpc.MakeID(value) // It takes each of these.
	return id
}

func invalidRequest(format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf(format, args...)}
}

// response encodes a JSON-RPC response whose member is "result" or "error".
func response(id json.RawMessage, member string, value []byte) []byte {
	if id == nil {
		id = json.RawMessage("null")
	}
	out := make([]byte, 0, len(id)+len(value)+40)
	out = append(append(out, `{"jsonrpc":"2.0","id":`...), id...)
	out = append(append(append(out, `,"`...), member...), `":`...)
	return append(append(out, value...), '}')
}

func errorResponse(id json.RawMessage, err *jsonrpc.Error) []byte {
	data, _ := plainjson.Marshal(err) // Its data is JSON that this package or the SDK made.
	return response(id, "error", data)
}
