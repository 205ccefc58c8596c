package main

import (
	"context"
)

const echoManifest = `
tools:
  - &echo
    name: echo
    description: Print a number.
    params: {n: {type: integer}}
    command: [echo, "{{n}}"]
`

// sandbox measures what confinement adds to a command, beside one start of the binary.
func (b *bench) sandbox(ctx context.Context) (*table, error) {
	plain, err := b.serve(ctx, echoManifest, "", overStdio)
	if err != nil {
		return nil, err
	}
	defer plain.stop()
	mixed, err := b.serve(ctx, echoManifest+"  - {<<: *echo, name: confined, sandbox: {}}\n", "", overStdio)
	if err != nil {
		return nil, err
	}
	defer mixed.stop()
	calls := func(p *process, tool string) load {
		call := func(ctx context.Context, n string) (string, error) { return p.text(ctx, tool, `{"n":`+n+`}`) }
		return load{nil, 1, echoes(call)}
	}
	startBinary := func(ctx context.Context, _ int64) error {
		_, err := command(ctx, ".", b.binary("mcp-tools"), "--version")
		return err
	}
	costs, err := b.compare(ctx, b.round/2,
		calls(plain, "echo"), calls(mixed, "echo"), calls(mixed, "confined"), load{nil, 1, startBinary})
	if err != nil {
		return nil, err
	}
	t := newTable("One at a time", "µs")
	for i, label := range []string{
		"A command, with no sandbox in the manifest", "The same, beside a tool that has one", "The same, confined",
		"For comparison, `mcp-tools --version`",
	} {
		t.add(label, whole(costs[i].elapsed()))
	}
	return t, nil
}
