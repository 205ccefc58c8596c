package server_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/server"
)

var update = flag.Bool("update", false, "write what the server sends into testdata/*.txtar")

// TestTranscripts plays each conversation in testdata over both transports. Its sections are, in any order:
//
//	client    JSON-RPC messages, sent one by one. After each, the clock runs for a second.
//	reviewer  a decision on the one open request.
//	wait      a duration for the clock to run.
//	server    what the server has sent in the step before. "server stdio" and "server http" where they differ.
//
// -update writes the server's sections. Random ids and tokens read ID1, ID2 and so on, in both directions.
// A file whose name starts with "verbatim" is played with [server.Options.Verbatim].
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %d transcripts: %v", len(paths), err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			opts := server.Options{Verbatim: strings.HasPrefix(filepath.Base(path), "verbatim")}
			got := record(t, txtar.Parse(want), opts)
			if *update {
				if err := os.WriteFile(path, got, 0o644); err != nil {
					t.Fatal(err)
				}
			} else if !bytes.Equal(got, want) {
				t.Errorf("the conversation is now as follows; if that is right, run with -update\n%s", got)
			}
		})
	}
}

// record returns the transcript with what the server sends today.
func record(t *testing.T, transcript *txtar.Archive, opts server.Options) []byte {
	steps := slices.DeleteFunc(transcript.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "server") })
	overStdio := play(t, steps, opts, connectStdio)
	overHTTP := play(t, steps, opts, connectHTTP)

	recorded := &txtar.Archive{Comment: transcript.Comment}
	add := func(name string, data []byte) {
		if len(data) > 0 {
			recorded.Files = append(recorded.Files, txtar.File{Name: name, Data: data})
		}
	}
	for i, step := range steps {
		add(step.Name, step.Data)
		if bytes.Equal(overStdio[i], overHTTP[i]) {
			add("server", overStdio[i])
		} else {
			add("server stdio", overStdio[i])
			add("server http", overHTTP[i])
		}
	}
	return txtar.Format(recorded)
}

// A connector connects a client to s. What the server sends goes to out.
type connector func(t *testing.T, s *shop, out *output) (send func(message string))

// play returns what a new server sends in each step.
func play(t *testing.T, steps []txtar.File, opts server.Options, connect connector) [][]byte {
	sent := make([][]byte, len(steps))
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, executor.Options{Port: &approval.Inbox{}}, opts)
		out := &output{}
		send := connect(t, s, out)
		for i, step := range steps {
			switch step.Name {
			case "client":
				for _, message := range splitJSON(t, step.Data) {
					send(out.restoreIDs(message))
					time.Sleep(time.Second)
				}
			case "reviewer":
				var decision approval.Decision
				if err := json.Unmarshal(step.Data, &decision); err != nil {
					t.Fatal(err)
				}
				s.decideOnly(t, decision)
				time.Sleep(time.Second)
			case "wait":
				duration, err := time.ParseDuration(string(bytes.TrimSpace(step.Data)))
				if err != nil {
					t.Fatal(err)
				}
				time.Sleep(duration)
			default:
				t.Fatalf("unknown section %q", step.Name)
			}
			synctest.Wait()
			sent[i] = out.take(t)
		}
	})
	return sent
}

func connectStdio(t *testing.T, s *shop, out *output) func(string) {
	in, client := io.Pipe()
	t.Cleanup(func() { client.Close() })
	go func() {
		if err := s.ServeStdio(t.Context(), in, out, server.StdioOptions{}); err != nil {
			t.Error(err)
		}
	}()
	return func(message string) { fmt.Fprintln(client, message) }
}

// connectHTTP sends each message in a POST of its own, with the headers that its protocol version asks for.
func connectHTTP(t *testing.T, s *shop, out *output) func(string) {
	handler := s.Handler(server.HTTPOptions{})
	negotiated := ""
	return func(message string) {
		var request struct {
			Method string
			Params struct {
				Name, URI, ProtocolVersion string
				Meta                       map[string]any `json:"_meta"`
			}
		}
		if err := json.Unmarshal([]byte(message), &request); err != nil {
			t.Fatal(err)
		}
		r := mcpRequest(strings.NewReader(message)).WithContext(t.Context())
		if version, ok := request.Params.Meta["io.modelcontextprotocol/protocolVersion"].(string); ok {
			r.Header.Set("Mcp-Protocol-Version", version)
			r.Header.Set("Mcp-Method", request.Method)
			r.Header.Set("Mcp-Name", request.Params.Name+request.Params.URI)
		} else if request.Method == "initialize" {
			negotiated = request.Params.ProtocolVersion
		} else {
			r.Header.Set("Mcp-Protocol-Version", negotiated)
		}
		go handler.ServeHTTP(&httpOutput{httptest.NewRecorder(), out}, r)
	}
}

// An httpOutput passes on the messages in a response, and its status if that is an error.
type httpOutput struct {
	*httptest.ResponseRecorder
	out *output
}

var eventFraming = regexp.MustCompile(`(?m)^(event: .*|:.*|data: )`)

func (w *httpOutput) Write(p []byte) (int, error) {
	if w.Code >= 400 {
		fmt.Fprintf(w.out, `"HTTP %d"`, w.Code)
	}
	_, err := w.out.Write(eventFraming.ReplaceAll(p, nil))
	return len(p), err
}

// An output collects what a server sends.
type output struct {
	mu   sync.Mutex
	data []byte
	// ids are the random ids so far. The first reads ID1.
	ids []string
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.data = append(o.data, p...)
	return len(p), nil
}

var randomID = regexp.MustCompile(`\b[0-9a-f]{20}\b`)

// take returns the messages since it was last called, indented and with placeholders for random ids.
func (o *output) take(t *testing.T) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	var text bytes.Buffer
	for _, message := range splitJSON(t, o.data) {
		_ = json.Indent(&text, []byte(message), "", "  ") // splitJSON has checked it.
		text.WriteByte('\n')
	}
	o.data = nil
	return randomID.ReplaceAllFunc(text.Bytes(), func(id []byte) []byte {
		if !slices.Contains(o.ids, string(id)) {
			o.ids = append(o.ids, string(id))
		}
		return fmt.Append(nil, "ID", slices.Index(o.ids, string(id))+1)
	})
}

func (o *output) restoreIDs(message string) string {
	for i, id := range o.ids {
		message = strings.ReplaceAll(message, fmt.Sprint("ID", i+1), id)
	}
	return message
}

// splitJSON returns each JSON value in data, on one line.
func splitJSON(t *testing.T, data []byte) []string {
	t.Helper()
	var values []string
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			t.Fatalf("%v in %s", err, data)
		}
		var line bytes.Buffer
		_ = json.Compact(&line, value) // The decoder has checked it.
		values = append(values, line.String())
	}
	return values
}
