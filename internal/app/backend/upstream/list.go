package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/registry"
)

// A listing is a server's answer to tools/list, over all its pages.
type listing struct {
	entries []json.RawMessage
	// endless says that the pages never ended.
	endless bool
	// withParamHeaders says that calls must heed x-mcp-header.
	withParamHeaders bool
}

type page struct {
	Tools      []json.RawMessage `json:"tools"`
	NextCursor *string           `json:"nextCursor"`
}

// list reads every page of the server's tools.
func (s *session) list(ctx context.Context) (*listing, error) {
	first, err := s.listPage(ctx, nil)
	if err != nil {
		return nil, err
	}
	listed := &listing{entries: first.Tools, withParamHeaders: s.sendsParamHeaders()}
	followed := map[string]bool{}
	for cursor := first.NextCursor; cursor != nil; {
		if followed[*cursor] || len(followed) == registry.MaxTools || len(listed.entries) > registry.MaxTools {
			listed.endless = true
			break
		}
		followed[*cursor] = true
		next, err := s.listPage(ctx, cursor)
		// An empty cursor is a cursor. But some servers write one to say that there are no more
		// pages, and these refuse it, or begin again.
		if *cursor == "" && (refusedArguments(err) != nil || err == nil && next.repeats(first)) {
			break
		}
		if err != nil {
			return nil, err
		}
		listed.entries, cursor = append(listed.entries, next.Tools...), next.NextCursor
	}
	return listed, nil
}

// repeats reports whether p is empty, or begins with a tool of the earlier page. A server may list in any order.
func (p page) repeats(earlier page) bool {
	if len(p.Tools) == 0 {
		return p.NextCursor == nil || *p.NextCursor == ""
	}
	for _, tool := range earlier.Tools {
		if reflect.DeepEqual(tool, p.Tools[0]) {
			return true
		}
	}
	return false
}

func (s *session) listPage(ctx context.Context, cursor *string) (listed page, err error) {
	raw, err := s.listTools(ctx, cursor)
	if err == nil && json.Unmarshal(raw, &listed) != nil {
		err = errors.New("the answer is not a list of tools")
	}
	return listed, err
}

func (s *session) listTools(ctx context.Context, cursor *string) (json.RawMessage, error) {
	return s.request(ctx, &exchange{cursor: cursor}, func(ctx context.Context) error {
		_, err := s.client.ListTools(ctx, &mcp.ListToolsParams{})
		return err
	})
}

// withCursor adds a cursor to a request's params. go-sdk would leave out an empty one.
func withCursor(params json.RawMessage, cursor string) json.RawMessage {
	fields := map[string]any{}
	_ = json.Unmarshal(params, &fields) // The client wrote them, if there are any.
	fields["cursor"] = cursor
	edited, _ := json.Marshal(fields) // They were read from JSON.
	return edited
}
