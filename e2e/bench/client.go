package main

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
)

const protocolVersion = "2025-06-18"

// A client speaks MCP with no SDK, so that it favours none. It is safe for concurrent use.
type client struct {
	wire   wire
	lastID atomic.Int64
}

// A wire carries messages to a server.
type wire interface {
	// exchange sends a message and, unless id is zero, returns its answer.
	exchange(ctx context.Context, id int64, message []byte) (*answer, error)
	close()
}

// An answer is a JSON-RPC response, as far as the benchmarks read one.
type answer struct {
	ID     int64
	Error  json.RawMessage
	Result struct {
		Content []struct{ Type, Text string }
		IsError bool
		Tools   []struct{ Name string }
	}
}

func (c *client) request(ctx context.Context, method, params string) (*answer, error) {
	id := c.lastID.Add(1)
	message := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params)
	a, err := c.wire.exchange(ctx, id, message)
	if err == nil && a.ID != id {
		err = fmt.Errorf("request %d was answered as %d", id, a.ID)
	}
	return a, err
}

func (c *client) initialize(ctx context.Context) error {
	const params = `{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`
	a, err := c.request(ctx, "initialize", fmt.Sprintf(params, protocolVersion))
	if err != nil {
		return err
	}
	if a.Error != nil {
		return fmt.Errorf("initialize: %s", a.Error)
	}
	_, err = c.wire.exchange(ctx, 0, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	return err
}

// list fails unless the server lists that many tools.
func (c *client) list(ctx context.Context, tools int) error {
	a, err := c.request(ctx, "tools/list", `{}`)
	if err == nil && len(a.Result.Tools) != tools {
		err = fmt.Errorf("tools/list has %d tools, want %d %s", len(a.Result.Tools), tools, a.Error)
	}
	return err
}

func (c *client) call(ctx context.Context, tool, arguments string) (*answer, error) {
	return c.request(ctx, "tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`)
}

// text returns a call's result, which must be one text block.
func (c *client) text(ctx context.Context, tool, arguments string) (string, error) {
	a, err := c.call(ctx, tool, arguments)
	if err != nil {
		return "", err
	}
	if r := a.Result; r.IsError || len(r.Content) != 1 || r.Content[0].Type != "text" {
		return "", fmt.Errorf("%s(%.80s) = %+v %s, want one text block", tool, arguments, r.Content, a.Error)
	}
	return a.Result.Content[0].Text, nil
}

func (c *client) expect(ctx context.Context, tool, arguments, want string) error {
	got, err := c.text(ctx, tool, arguments)
	if err == nil && got != want {
		err = fmt.Errorf("%s(%.80s) = %s, want %s", tool, arguments, got, want)
	}
	return err
}

// expectRefusal fails unless the call ends in an error of either sort.
func (c *client) expectRefusal(ctx context.Context, tool, arguments string) error {
	a, err := c.call(ctx, tool, arguments)
	if err == nil && a.Error == nil && !a.Result.IsError {
		err = fmt.Errorf("%s(%.80s) = %+v, want a refusal", tool, arguments, a.Result.Content)
	}
	return err
}

// add checks one sum, which the server writes in the given format.
func (c *client) add(ctx context.Context, tool, format string, n int64) error {
	return c.expect(ctx, tool, fmt.Sprintf(`{"a":%d,"b":7}`, n), fmt.Sprintf(format, n+7))
}
