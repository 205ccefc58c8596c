// Command bench measures mcp-tools beside other MCP servers, and prints the tables
// of docs/performance.md. It needs Linux, Go, Node, Python and PostgreSQL, and
// builds or installs the servers itself. From the repository's root:
//
//	go run -C e2e/bench . [-parts peers,startup] [-update]
//
// All load goes to servers that it has started on loopback.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A part takes one kind of measurement. An error may come with a table that explains it.
type part func(*bench, context.Context) (*table, error)

var parts = map[string]part{
	"peers":     (*bench).peers,
	"executor":  (*bench).executor,
	"startup":   (*bench).startup,
	"guard":     (*bench).guard,
	"growth":    (*bench).growth,
	"approvals": (*bench).approvals,
	"budget":    (*bench).budget,
	"page":      (*bench).page,
	"release":   (*bench).release,
	"chain":     (*bench).chain,
	"backends":  (*bench).backends,
	"sandbox":   (*bench).sandbox,
	"openapi":   (*bench).openAPI,
	"soak":      (*bench).soak,
}

// A bench holds the settings of a run.
type bench struct {
	rounds           int
	round, soakTime  time.Duration
	only, profileDir string
	documents        string
	// scratch holds binaries, manifests and stores until the run ends.
	scratch string
}

func main() {
	log.SetFlags(0)
	var b bench
	names := flag.String("parts",
		"peers,executor,startup,guard,growth,approvals,budget,page,release,chain,backends,sandbox",
		"what to measure; there are also soak and openapi")
	update := flag.Bool("update", false, "also put the tables in "+docsPath)
	flag.IntVar(&b.rounds, "rounds", 5, "how many interleaved rounds each median is taken from")
	flag.DurationVar(&b.round, "round", time.Second, "how long a round's load lasts")
	flag.DurationVar(&b.soakTime, "soak", 5*time.Minute, "how long the soak lasts")
	flag.StringVar(&b.only, "only", "", "for peers and approvals: only the rows that match this `regexp`")
	flag.StringVar(&b.profileDir, "profiles", "", "for peers: write the library server's CPU profiles to this `folder`")
	flag.StringVar(&b.documents, "documents", "", "for openapi: the `folder` of github.json and stripe.json")
	flag.Parse()
	if err := b.run(strings.Split(*names, ","), *update); err != nil {
		log.Fatal("bench: ", err)
	}
}

func (b *bench) run(names []string, update bool) (err error) {
	for _, name := range names {
		if parts[name] == nil {
			known := strings.Join(slices.Sorted(maps.Keys(parts)), ", ")
			return fmt.Errorf("there is no part %q; choose from %s", name, known)
		}
	}
	if b.rounds < 1 || b.round <= 0 || b.soakTime <= 0 {
		return errors.New("-rounds, -round and -soak must be above zero")
	}
	if update && (b.only != "" || b.profileDir != "") {
		return errors.New("-update is for whole tables; leave out -only and -profiles")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if b.scratch, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if err := b.build(ctx); err != nil {
		return err
	}

	fmt.Printf("%s\n\n", hardware())
	for _, name := range names {
		began := time.Now()
		t, err := parts[name](b, ctx)
		if t != nil {
			fmt.Printf("## %s\n\n%s\n", name, t)
		}
		if err == nil && update {
			err = updateDocs(docsPath, map[string]string{name: t.String(), "hardware": hardware() + "\n"})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		log.Printf("%s took %s", name, time.Since(began).Round(time.Second))
	}
	return nil
}
