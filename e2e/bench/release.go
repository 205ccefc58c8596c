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

// buildRelease compiles the first release's binary and library server, and returns their folder.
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
		{"go", "build", "-C", source + "/e2e/bench", "-o", dir + "/", "./servers/mcptools"},
	} {
		if _, err := command(ctx, ".", argv...); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// release measures a logged call beside the same in the first release.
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
	t := newTable("A logged call", firstRelease+": CPU µs", "Now: CPU µs", "Ratio")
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
			before, now := costs[0].cpu, costs[1].cpu
			t.add(fmt.Sprintf("%s, on %s", kind.name, via), figure(before), figure(now),
				fmt.Sprintf("%.2f×", now/before))
		}
	}
	return t, nil
}
