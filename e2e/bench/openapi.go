package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	openAPIVenv = "../../.tools/bench-venv-openapi"
	// listingLimit is the CPU time after which a server that has not listed its tools is stopped.
	listingLimit = time.Minute
	fewTools     = 10
)

// A listing is what it cost a server to start and list its tools.
type listing struct {
	seconds, megabytes float64
	// unfinished says that the server was stopped at listingLimit.
	unfinished bool
}

// openAPI measures the import of large documents, beside FastMCP.
func (b *bench) openAPI(ctx context.Context) (*table, error) {
	if b.documents == "" {
		return nil, errors.New("give -documents a folder that has github.json and stripe.json")
	}
	const pins = "servers/openapi/requirements.txt"
	err := install(ctx, pins, openAPIVenv, []string{"python3", "-m", "venv", "--clear", openAPIVenv},
		[]string{openAPIVenv + "/bin/pip", "install", "--requirement", pins})
	if err != nil {
		return nil, err
	}
	t := newTable("Document and server", "Tools", "CPU s", "FastMCP's over it", "Peak MB")
	for _, name := range []string{"github.json", "stripe.json"} {
		if err := b.compareImports(ctx, t, name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return t, nil
}

func (b *bench) compareImports(ctx context.Context, t *table, name string) error {
	path, err := filepath.Abs(filepath.Join(b.documents, name))
	if err != nil {
		return err
	}
	began := time.Now()
	ids, err := operationIDs(path)
	if err != nil {
		return err
	}
	readingTime := time.Since(began)

	peer := peerProgram(openAPIVenv+"/bin/python", "servers/openapi/server.py", path)
	theirs, err := b.medianListing(ctx, peer, len(ids))
	if err != nil {
		return err
	}
	over := ""
	if theirs.unfinished {
		over = "over "
	}
	t.add(name+", FastMCP", whole(float64(len(ids))), over+figure(theirs.seconds), "", over+whole(theirs.megabytes))

	var chosen []string
	for i := range fewTools {
		chosen = append(chosen, strings.ReplaceAll(ids[i*len(ids)/fewTools], "/", "_"))
	}
	for _, c := range []struct {
		tools   int
		include string
	}{{len(ids), `"*"`}, {fewTools, strings.Join(chosen, ", ")}} {
		const manifest = "approval: inbox\napis: [{name: api, openapi: %q, url: 'http://127.0.0.1:1', include: [%s]}]\n"
		prog, err := b.serveProgram(fmt.Sprintf(manifest, path, c.include), "")
		if err != nil {
			return err
		}
		ours, err := b.medianListing(ctx, prog, c.tools)
		if err != nil {
			return err
		}
		t.add(name+", mcp-tools", whole(float64(c.tools)), fmt.Sprintf("%.2f", ours.seconds),
			over+ratio(theirs.seconds, ours.seconds), whole(ours.megabytes))
	}
	t.add(name+", only read by `encoding/json`", "", fmt.Sprintf("%.2f", readingTime.Seconds()), "", "")
	return nil
}

// operationIDs decodes the whole of a document, which shows what reading it costs.
func operationIDs(path string) (ids []string, _ error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var document map[string]any
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	paths, _ := document["paths"].(map[string]any)
	for item := range maps.Values(paths) {
		operations, _ := item.(map[string]any)
		for value := range maps.Values(operations) {
			operation, _ := value.(map[string]any)
			if id, ok := operation["operationId"].(string); ok {
				ids = append(ids, id)
			}
		}
	}
	if len(ids) < fewTools {
		return nil, fmt.Errorf("it has only %d operations with an operationId", len(ids))
	}
	slices.Sort(ids)
	return ids, nil
}

func (b *bench) medianListing(ctx context.Context, prog program, tools int) (listing, error) {
	var seconds, megabytes []float64
	for range b.rounds {
		l, err := timeListing(ctx, prog, tools)
		if err != nil || l.unfinished {
			return l, err
		}
		seconds, megabytes = append(seconds, l.seconds), append(megabytes, l.megabytes)
	}
	return listing{seconds: median(seconds), megabytes: median(megabytes)}, nil
}

func timeListing(ctx context.Context, prog program, tools int) (l listing, err error) {
	p := newProcess(ctx, prog)
	defer p.stop()
	if err := p.startStdio(); err != nil {
		return l, err
	}
	listed := make(chan error, 1)
	go func() { listed <- errors.Join(p.initialize(ctx), p.list(ctx, tools)) }()
	for isListed := false; !isListed && !l.unfinished; {
		select {
		case err = <-listed:
			isListed = true
		case <-time.After(time.Second):
		}
		used, cpuErr := p.cpuTime()
		if err := errors.Join(err, cpuErr); err != nil {
			return l, err
		}
		l.seconds, l.unfinished = used.Seconds(), !isListed && used > listingLimit
	}
	l.megabytes, err = p.statusMB("VmHWM")
	return l, err
}
