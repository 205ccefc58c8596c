package proc

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/testenv"
)

// escapee says that it is ready only when it has left the group.
const escapee = `sh -c 'echo ready; sleep 10; echo survived'`

func TestAKillReachesDescendantsOutsideTheGroup(t *testing.T) {
	testenv.Program(t, "setsid")
	for name, script := range map[string]string{
		"a new session":                     "setsid " + escapee + " & wait",
		"an orphan":                         "(setsid " + escapee + " &); sleep 10",
		"an empty environment":              "env -i setsid " + escapee + " & wait",
		"an orphan's child, with it empty":  `(setsid sh -c "env -i setsid ` + escapee + `; echo went on" &); sleep 10`,
		"a script that waits for the child": "setsid -w " + escapee + "; echo went on",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			line := newLifeline(t)
			p := shell(script)
			p.Stdout = line.w
			ctx, cancel := context.WithCancel(t.Context())
			go func() { line.awaitLine(); cancel() }()
			if err := Run(ctx, p); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
			line.expectEnd(t)
		})
	}
}

func TestKillsSpareTheDescendantsOfOtherPrograms(t *testing.T) {
	testenv.Program(t, "setsid")
	spared, release := newLifeline(t), newLifeline(t)
	p := shell(`exec 3<&0; (setsid sh -c 'echo ready; read -r _ <&3; echo spared' &); sleep 600`)
	p.Stdin, p.Stdout = release.r, spared.w

	// Some start before it and some after, and all are killed at once.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var killed sync.WaitGroup
	var bystander *Process
	for i := range 12 {
		line := newLifeline(t)
		doomed := shell("(setsid " + escapee + " &); sleep 10")
		doomed.Stdout = line.w
		killed.Go(func() {
			_ = Run(ctx, doomed)
			line.expectEnd(t)
		})
		line.awaitLine()
		if i == 1 {
			var err error
			if bystander, err = Start(t.Context(), p); err != nil {
				t.Fatal(err)
			}
			spared.awaitLine()
		}
	}
	cancel()
	killed.Wait()

	_ = release.w.Close()
	_ = spared.w.Close()
	if said := spared.awaitLine(); said != "spared\n" {
		t.Errorf("the other program's daemon said %q", said)
	}
	bystander.Kill()
	<-bystander.Done()
}

func TestSuddenDeathReachesDescendantsOutsideTheGroup(t *testing.T) {
	testenv.Program(t, "setsid")
	killServer(t, "/bin/sh", "(setsid "+escapee+" &); sleep 10")
}
