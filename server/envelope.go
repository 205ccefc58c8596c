package server

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptools/mcp-tools/internal/plainjson"
)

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
	if _, err := json.Number(raw).Int64(); err == nil {
		value = json.Number(raw)
	} else if bytes.HasPrefix(raw, []byte(`"`)) {
		_ = json.Unmarshal(raw, &value) // A malformed string leaves it nil.
	}
	id, _ := jsonrpc.MakeID(value) // It takes each of these.
	return id
}

func invalidRequest(format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf(format, args...)}
}

func invalidParams(format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf(format, args...)}
}

// response encodes a JSON-RPC response whose member is "result" or "error".
func response(id json.RawMessage, member string, value []byte) []byte {
	if id == nil {
		id = json.RawMessage("null")
	}
	out := make([]byte, 0, len(id)+len(value)+40) // With room for a line break.
	out = append(append(out, `{"jsonrpc":"2.0","id":`...), id...)
	out = append(append(append(out, `,"`...), member...), `":`...)
	return append(append(out, value...), '}')
}

func errorResponse(id json.RawMessage, err *jsonrpc.Error) []byte {
	data, _ := plainjson.Marshal(err) // Its data is JSON that this package or the SDK made.
	return response(id, "error", data)
}
