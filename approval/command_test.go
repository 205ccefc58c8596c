//go:build unix

package approval

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"
)

func script(text string) *Command { return &Command{Argv: []string{"sh", "-c", text}} }

func TestCommandGetsTheRequest(t *testing.T) {
	t.Setenv("INHERITED", "server")
	port := script(`cat >request.json; echo "{\"approved\": true, \"reason\": \"$INHERITED $ADDED\"}"`)
	port.Dir, port.Env = t.TempDir(), []string{"ADDED=manifest"}
	sent := Request{ID: "r1", Tool: "pay", Arguments: json.RawMessage(`{"n":9007199254740993,"s":"<b>"}`)}

	got, err := port.Decide(t.Context(), sent)
	want := Decision{Approved: true, Reason: "server manifest", DecidedBy: "command"}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	var received Request
	data, _ := os.ReadFile(filepath.Join(port.Dir, "request.json"))
	if err := json.Unmarshal(data, &received); err != nil || !reflect.DeepEqual(received, sent) {
		t.Errorf("the program read %s, %v", data, err)
	}
}

func TestAFailedCommandApprovesNothing(t *testing.T) {
	const approve = `echo '{"approved": true}'; `
	for _, port := range []*Command{
		{}, {Argv: []string{"no-such-program"}},
		script("true"), script(approve + "exit 1"), script(approve + "kill -9 $$"), script(approve + "yes ' '"),
	} {
		if got, err := port.Decide(t.Context(), Request{}); err == nil || got.Approved {
			t.Errorf("%q gives %+v, %v", port.Argv, got, err)
		}
	}
}

func TestCommandEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	got, err := script(`echo '{"approved": true}'; sleep 60`).Decide(ctx, Request{})
	if !errors.Is(err, context.DeadlineExceeded) || got.Approved {
		t.Errorf("got %+v, %v", got, err)
	}
}
