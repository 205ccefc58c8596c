package server_test

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/server"
)

// The large call is of an unknown tool, so that only the transport is measured.
var benchmarkCalls = map[string]string{
	"small": callLine(1, "echo", `{"value":"hello"}`),
	"large": callLine(1, "absent", `{"value":"`+strings.Repeat("x", 4_000_000)+`"}`),
}

func mcpRequest(body io.Reader) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "http://localhost/mcp", body)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	return r
}

func BenchmarkHTTP(b *testing.B) {
	for name, call := range benchmarkCalls {
		b.Run(name, func(b *testing.B) {
			handler := openShop(b, executor.Options{}, server.Options{}).Handler(server.HTTPOptions{})
			b.ReportAllocs()
			for b.Loop() {
				handler.ServeHTTP(httptest.NewRecorder(), mcpRequest(strings.NewReader(call)))
			}
		})
	}
}

func BenchmarkStdio(b *testing.B) {
	for name, call := range benchmarkCalls {
		b.Run(name, func(b *testing.B) {
			s := openShop(b, executor.Options{}, server.Options{})
			serverIn, clientOut := io.Pipe()
			clientIn, serverOut := io.Pipe()
			defer clientOut.Close()
			go func() {
				serverOut.CloseWithError(s.ServeStdio(b.Context(), serverIn, serverOut, server.StdioOptions{}))
			}()
			answers := bufio.NewScanner(clientIn)
			exchange := func(line []byte) {
				if _, err := clientOut.Write(line); err != nil || !answers.Scan() {
					b.Fatal("no answer", err)
				}
			}
			exchange([]byte(handshake("2025-11-25")))
			line := []byte(call)
			b.ReportAllocs()
			for b.Loop() {
				exchange(line)
			}
		})
	}
}
