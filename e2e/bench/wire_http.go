package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
)

const sessionHeader = "Mcp-Session-Id"

// An httpWire is streamable HTTP on kept-alive connections. It takes an answer as
// JSON or as an event stream, and stays in the session if the server opens one.
type httpWire struct {
	url    string
	http   *http.Client
	header http.Header
}

func newHTTPWire(url string) *httpWire {
	pooled := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	return &httpWire{url: url, http: pooled, header: http.Header{
		"Content-Type":         {"application/json"},
		"Accept":               {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {protocolVersion},
	}}
}

// with returns a client of the same HTTP server that adds a header to its requests.
func (c *client) with(name, value string) *client {
	w := *c.wire.(*httpWire)
	w.header = maps.Clone(w.header)
	w.header.Set(name, value)
	return &client{wire: &w}
}

// A statusError is an answer with an HTTP error status.
type statusError struct{ status, body string }

func (e *statusError) Error() string { return e.status + ": " + e.body }

func (w *httpWire) exchange(ctx context.Context, id int64, message []byte) (*answer, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	req.Header = w.header
	body, header, err := fetch(w.http, req)
	if err != nil || id == 0 {
		return nil, err
	}
	if session := header.Get(sessionHeader); session != "" && w.header.Get(sessionHeader) == "" {
		w.header = maps.Clone(w.header) // This is the handshake, so nothing else is in flight.
		w.header.Set(sessionHeader, session)
	}
	if strings.HasPrefix(header.Get("Content-Type"), "text/event-stream") {
		_, body, _ = bytes.Cut(body, []byte("data:"))
	}
	var a answer
	return &a, json.Unmarshal(body, &a)
}

func (w *httpWire) close() { w.http.CloseIdleConnections() }

func fetch(c *http.Client, req *http.Request) ([]byte, http.Header, error) {
	resp, err := c.Do(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode >= 300 {
		err = &statusError{resp.Status, string(body)}
	}
	return body, resp.Header, err
}

func get(ctx context.Context, url string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	body, _, err := fetch(http.DefaultClient, req)
	return string(body), err
}
