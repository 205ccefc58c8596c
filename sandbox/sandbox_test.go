package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/proc/confine"
	"github.com/mcptools/mcp-tools/sandbox"
)

// inProject makes the current folder one that has work/ and state.db.
func inProject(t *testing.T) {
	if err := confine.Supported(); err != nil {
		t.Skip(err)
	}
	t.Chdir(t.TempDir())
	if err := os.Mkdir("work", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("state.db", []byte("private"), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAProgramReachesOnlyWhatThePolicyAllows(t *testing.T) {
	inProject(t)
	for _, c := range []struct {
		policy sandbox.Policy
		want   string
	}{
		{sandbox.Policy{Write: []string{"work"}, Private: []string{"state.db"}}, "given"},
		{sandbox.Policy{Write: []string{"work"}, Read: []string{"state.db"}}, "givenprivate"},
	} {
		box, err := sandbox.New(c.policy)
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		err = box.Run(t.Context(), sandbox.Command{
			Argv: []string{"sh", "-c", "cat > copy; cat copy ../state.db"}, Dir: "work",
			Stdin: strings.NewReader("given"), Stdout: &out,
		})
		if out.String() != c.want || (err == nil) != (c.policy.Read != nil) {
			t.Errorf("under %s: got %q and %v, want %q", box, out.String(), err, c.want)
		}
	}
}

func TestAnArgumentDoesNotWidenTheSandbox(t *testing.T) {
	inProject(t)
	box, err := sandbox.New(sandbox.Policy{})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err = box.Run(t.Context(), sandbox.Command{Argv: []string{"sh", "state.db"}, Stderr: &out})
	if err == nil || !strings.Contains(out.String(), "Permission denied") {
		t.Errorf("got %v, and %q", err, out.String())
	}
}

func TestAPolicyThatWouldNotHoldIsRefused(t *testing.T) {
	inProject(t)
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Link("state.db", "work/alias"); err != nil {
		t.Fatal(err)
	}
	private := []string{"state.db"}
	for want, policy := range map[string]sandbox.Policy{
		"holds a private file":        {Read: []string{"."}, Private: private},
		"hard link to a private file": {Read: []string{"work"}, Private: private},
		"holds this program's binary": {Write: []string{filepath.Dir(binary)}},
		"there is no folder":          {Write: []string{"absent"}},
		"path is empty":               {Write: []string{""}},
	} {
		if _, err := sandbox.New(policy); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
