package calls_test

import (
	"database/sql"
	"errors"
	"path/filepath"
	"testing"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

func TestAStoreThatCannotBeWrittenStillGivesARetryItsOutcome(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "state.db")
	s := newSite(t, func() *calls.Store {
		opened := must(sqlstore.Open(t.Context(), file))
		t.Cleanup(func() { check(t, opened.Close()) })
		return (*calls.Store)(opened)
	})
	done := s.in(calls.Done, "pay")
	admin := must(sql.Open("sqlite", file))
	defer admin.Close()
	must(admin.Exec("CREATE TRIGGER full BEFORE INSERT ON mcp_tools_calls BEGIN SELECT RAISE(FAIL, 'no room'); END"))

	_, errOfOpen := s.w.Open(ctx, proposal("pay"), calls.Start{})
	_, errOfJoin := s.w.Join(ctx, proposal("pay"))
	for _, err := range []error{errOfOpen, errOfJoin} {
		uncounted, isUncounted := errors.AsType[*calls.UncountedError](err)
		if !isUncounted || uncounted.Call.ID != done.ID || uncounted.Call.State != calls.Done {
			t.Errorf("got %v, want an error that has the finished call", err)
		}
	}
}

// The retry was sent while the tool ran, and its step waited behind the one that stored the outcome.
func aRetryJoinsUntilTheHandover(t *testing.T, s *site) {
	running := s.in(calls.Running, "pay")
	watch := s.w.Watch(must(s.w.Join(ctx, proposal("pay"))), calls.Waiter)
	defer watch.Stop()
	check(t, s.w.Finish(ctx, running, paid))
	if retry := s.open(proposal("pay")); retry.ID != running.ID {
		t.Errorf("the retry got the request %s, want %s", retry.ID, running.ID)
	}
}
