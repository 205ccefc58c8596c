package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/internal/app/backend"
)

// firstRoundPause and longestRoundPause bound the wait before each further round of a call, which doubles.
const firstRoundPause, longestRoundPause = 10 * time.Millisecond, time.Second

// callTool sends a call at most once.
//
// A server over HTTP can give the same status for a lost session as for a call
// that ran and failed. So it is asked about the session before a call that may
// have effects. A call that only reads can ask afterwards, which saves a request.
func (s *session) callTool(ctx context.Context, tool listedTool, arguments json.RawMessage) (json.RawMessage, error) {
	if err := s.gate.enter(ctx); err != nil {
		return nil, err
	}
	defer s.gate.leave()
	asksAfterwards := tool.Annotations.ReadOnly && !s.settings.SSE
	if !asksAfterwards && s.forgotten(ctx) {
		s.gate.shut()
		return nil, fmt.Errorf("%w: the server refuses the session", errNotDelivered)
	}
	x := &exchange{}
	result, err := s.sendCall(ctx, x, tool, arguments, "")
	if err == nil {
		return s.continueCall(ctx, tool, arguments, result)
	}
	if refusal := refusedArguments(err); refusal != nil {
		return nil, refusal
	}
	err = s.explain(ctx, err)
	switch {
	case ctx.Err() != nil:
		s.noteUnanswered(ctx)
	case !x.sent.Load(), s.tap.unread(x), asksAfterwards && refusesSession(err) && s.forgotten(ctx):
		s.gate.shut()
		return nil, fmt.Errorf("%w: %w", errNotDelivered, err)
	case errors.Is(err, errRedirected):
		s.gate.shut() // The next handshake finds the new address.
	case errorCode(err) == mcp.CodeHeaderMismatch:
		s.settings.markStale() // The tool's x-mcp-header may have changed.
	}
	if redirected, ok := errors.AsType[*redirectedError](err); ok && !tool.Annotations.ReadOnly {
		return nil, backend.RedirectedWrite("call", redirected.status, "a call is not sent twice")
	}
	return nil, err
}

// continueCall hands a server back its requestState for as long as it answers with nothing
// else. That is how it spreads one call over several requests. The call's timeout bounds them.
func (s *session) continueCall(
	ctx context.Context, tool listedTool, arguments, result json.RawMessage,
) (json.RawMessage, error) {
	for wait := firstRoundPause; ; wait = min(2*wait, longestRoundPause) {
		state := s.stateToReturn(result)
		if state == "" {
			return result, nil
		}
		if !pause(ctx, wait) {
			return nil, ctx.Err()
		}
		var err error
		result, err = s.sendCall(ctx, &exchange{}, tool, arguments, state)
		switch {
		case err != nil && ctx.Err() != nil:
			s.noteUnanswered(ctx)
			return nil, ctx.Err()
		case err != nil:
			// The cause is not wrapped, as it may say that nothing was sent, which is untrue of the earlier rounds.
			return nil, errors.New("the call began, and could not be continued: " + s.explain(ctx, err).Error())
		}
	}
}

// stateToReturn returns the requestState of a result that asks for nothing else, or "".
func (s *session) stateToReturn(result json.RawMessage) string {
	if s.usesHandshake() {
		return "" // A server of those versions would take the next round for a new call.
	}
	var answer struct {
		ResultType    string         `json:"resultType"`
		RequestState  string         `json:"requestState"`
		InputRequests map[string]any `json:"inputRequests"`
	}
	err := json.Unmarshal(result, &answer)
	if err != nil || answer.ResultType != "input_required" || len(answer.InputRequests) > 0 {
		return ""
	}
	return answer.RequestState
}

func (s *session) sendCall(
	ctx context.Context, x *exchange, tool listedTool, arguments json.RawMessage, state string,
) (json.RawMessage, error) {
	token := fmt.Sprint("call-", s.tokens.Add(1))
	progress := &progressQueue{call: ctx}
	defer progress.flush()
	stopFollowing := s.tap.follow(token, progress)
	defer stopFollowing()

	params := &mcp.CallToolParams{Name: tool.Name, Arguments: arguments, RequestState: state}
	params.SetProgressToken(token)
	for field, value := range backend.TraceFields(ctx) {
		params.Meta[field] = value
	}
	if s.sendsParamHeaders() {
		x.headers = tool.headers.of(arguments)
	}
	return s.request(ctx, x, func(ctx context.Context) error {
		_, err := s.client.CallTool(ctx, params)
		return err
	})
}

// errorCode returns the code of a server's JSON-RPC error, or 0.
func errorCode(err error) int64 {
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return refusal.Code
	}
	return 0
}
