package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
)

// firstRelease has a log without a chain, in a store of format 1.
const firstRelease = "f4cc9f5"

// buildRelease compiles the first release's binary, library server and reviewer, and returns their folder.
func (b *bench) buildRelease(ctx context.Context) (string, error) {
	dir := filepath.Join(b.scratch, firstRelease)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	source := dir + "-source"
	for _, argv := range [][]string{
		{"git", "clone", "--quiet", "--no-checkout", "../..", source},
		{"git", "-C", source, "checkout", "--quiet", firstRelease},
		{"go", "build", "-C", source, "-o", dir + "/", "./cmd/mcp-tools"},
		{"cp", "-R", "servers/reviewer", source + "/e2e/bench/servers"},
		{"go", "build", "-C", source + "/e2e/bench", "-o", dir + "/", "-tags", "firstrelease",
			"./servers/mcptools", "./servers/reviewer"},
	} {
		if _, err := command(ctx, ".", argv...); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// release measures a logged call, and a start, beside the same in the first release.
func (b *bench) release(ctx context.Context) (*table, error) {
	then, err := b.buildRelease(ctx)
	if err != nil {
		return nil, err
	}
	library := func(dir string) (contender, error) {
		store := filepath.Join(b.scratch, rand.Text()+".db")
		return contender{dir, peerProgram(filepath.Join(dir, "mcptools"), "-store", store), plainSum}, nil
	}
	serve := func(dir string) (contender, error) {
		p, err := b.serveProgram(addManifest, "")
		if err == nil {
			p.argv[0] = filepath.Join(dir, "mcp-tools")
		}
		return contender{dir, p, sqlSum}, err
	}
	t := newTable("What is measured", firstRelease, "Now", "Ratio")
	for _, kind := range []struct {
		name string
		from func(dir string) (contender, error)
	}{{"A Go program", library}, {"`mcp-tools serve`", serve}} {
		for _, via := range []transport{overStdio, overHTTP} {
			var pair [2]contender
			for i, dir := range []string{then, b.scratch} {
				if pair[i], err = kind.from(dir); err != nil {
					return nil, err
				}
			}
			costs, err := b.race(ctx, pair[:], via)
			if err != nil {
				return nil, err
			}
			t.addChange(fmt.Sprintf("%s, on %s: CPU µs a call", kind.name, via), costs[0].cpu, costs[1].cpu)
		}
	}
	return t, b.compareStarts(ctx, t, then)
}

// compareStarts measures the demo's start, on a store that exists, with the binaries of then and now.
func (b *bench) compareStarts(ctx context.Context, t *table, then string) error {
	var millis, megabytes [2][]float64
	for range 1 + 12*b.rounds {
		for i, dir := range []string{then, b.scratch} {
			store := filepath.Join(dir, "starts.db")
			demo := program{argv: []string{filepath.Join(dir, "mcp-tools"), "serve", "--demo", "--store", store}}
			ms, mb, err := b.timeStart(ctx, demo, demoTools)
			if err != nil {
				return err
			}
			millis[i], megabytes[i] = append(millis[i], ms), append(megabytes[i], mb)
		}
	}
	t.addChange("Start to first `tools/list`, ms", median(millis[0][1:]), median(millis[1][1:]))
	t.addChange("Resident when idle, MB", median(megabytes[0][1:]), median(megabytes[1][1:]))
	return nil
}

func (t *table) addChange(label string, before, now float64) {
	t.add(label, figure(before), figure(now), fmt.Sprintf("%.2f×", now/before))
}
