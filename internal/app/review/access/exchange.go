package access

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// send makes one request of the API, and returns its reply if that is a success.
func (s *Remote) send(ctx context.Context, method, path string, body any) (*http.Response, error) {
	var data []byte
	if body != nil {
		var err error
		data, err = plainjson.Marshal(body)
		if err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, s.address+"/approvals/api/"+path, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", "application/json")
	reply, err := s.client.Do(request)
	if err != nil {
		return nil, inDoubt(method, s.unreachable(err))
	}
	if reply.StatusCode == http.StatusOK {
		return reply, nil
	}
	defer reply.Body.Close()
	err = s.failureOf(reply)
	if reply.StatusCode >= http.StatusInternalServerError {
		return nil, inDoubt(method, err)
	}
	return nil, err
}

// inDoubt adds to the failure of a step that the server may have taken all the same.
func inDoubt(method string, err error) error {
	if method == http.MethodGet {
		return err
	}
	return fmt.Errorf("%w; look again to see whether this was recorded", err)
}

// exchange reads a reply into a value, and returns the reply's headers.
func (s *Remote) exchange(ctx context.Context, method, path string, body, into any) (http.Header, error) {
	reply, err := s.send(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if err := json.NewDecoder(reply.Body).Decode(into); err != nil {
		return nil, inDoubt(method, s.unreadable(err))
	}
	return reply.Header, nil
}

// readList reads an array an item at a time, for as long as each returns true.
func readList[T any](ctx context.Context, s *Remote, path string, each func(T, http.Header) bool) error {
	reply, err := s.send(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	list := json.NewDecoder(reply.Body)
	opening, err := list.Token()
	if err != nil {
		return s.unreadable(err)
	}
	if opening != json.Delim('[') {
		return s.notTheAPI("with JSON that is no list")
	}
	for list.More() {
		var item T
		if err := list.Decode(&item); err != nil {
			return s.unreadable(err)
		}
		if !each(item, reply.Header) {
			return nil
		}
	}
	// Only the closing bracket tells a whole list from one that broke off between items.
	if _, err := list.Token(); err != nil {
		return s.unreadable(err)
	}
	return nil
}
