package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/command"
	"github.com/mcptools/mcp-tools/internal/app/backend/httpcall"
	"github.com/mcptools/mcp-tools/internal/app/backend/sqlquery"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/registry"
)

type database struct {
	// Database is nil if the declaration has a mistake.
	*sqlquery.Database
	destination string
}

func (b *builder) openDatabases() {
	for _, d := range b.Manifest.Databases {
		key := fmt.Sprintf("database %q", []string{d.Name, d.URL, b.Manifest.Dir(), d.Init})
		opened, _, err := b.connect(key, func() (io.Closer, error) {
			return sqlquery.Open(d.URL, b.Manifest.Dir(), d.Init)
		})
		if err != nil {
			b.Manifest.Errorf(d.Node.At("url"), "the database %q: %v", d.Name, err)
		}
		db, _ := opened.(*sqlquery.Database)
		b.databases[d.Name] = database{db, d.Destination}
	}
}

func (b *builder) declareTools() {
	for _, t := range b.Manifest.Tools {
		d := &draft{input: t.Input, node: t.Node, spec: registry.Spec{
			Name:         t.Name,
			Description:  t.Description,
			OutputSchema: t.OutputSchema,
			ReadOnly:     t.ReadOnly,
			Idempotent:   t.Idempotent,
			Retries:      t.Retries,
			Timeout:      t.Timeout,
			Targets:      t.Targets,
		}}
		if t.Input != nil {
			d.spec.InputSchema = t.Input.Declared()
			b.attachBackend(d, t)
		}
		b.add(d)
		b.confirm(t.Confirm, []*draft{d})
	}
}

// maxOutput is well above where a result is cut. The executor redacts first,
// and would not know a secret that a backend had cut in half.
func (b *builder) maxOutput() int {
	return max(backend.DefaultMaxOutput, 2*b.Manifest.MaxResultBytes)
}

func (b *builder) attachBackend(d *draft, t manifest.Tool) {
	var (
		runner backend.Runner
		node   *manifest.Node
		err    error
	)
	switch c, h, s := t.Command, t.HTTP, t.SQL; {
	case c != nil:
		d.backend, d.spec.Destination, node = "command", c.Destination, c.Node
		runner, err = command.New(command.Settings{
			Argv: c.Argv, Dir: c.Dir, Env: c.Env, MaxOutput: b.maxOutput(),
		}, t.Input.Shape())
	case h != nil:
		d.backend, d.spec.Destination, node = "http", h.Destination, h.Node
		runner, err = httpcall.New(httpcall.Settings{
			Method: h.Method, URL: h.URL, Headers: h.Headers, Query: h.Query, Body: h.Body,
			MaxOutput: b.maxOutput(), Repeatable: (t.ReadOnly || t.Idempotent) && !b.mayConfirm(t),
		}, t.Input.Shape())
	case s != nil:
		d.backend, d.spec.Destination, node = "sql", b.databases[s.Database].destination+" "+s.Statement, s.Node
		runner, err = sqlquery.New(sqlquery.Settings{
			Database: b.database(s), Statement: s.Statement, ReadOnly: t.ReadOnly,
			Idempotent: t.Idempotent && !b.mayConfirm(t), MaxRows: s.MaxRows, MaxOutput: b.maxOutput(),
			MaxResult: cmp.Or(b.Manifest.MaxResultBytes, executor.DefaultMaxResultBytes),
		}, t.Input.Shape())
	}
	d.spec.Handler, d.spec.Check = runner.Handler, runner.Check
	b.reportSettings(node, err)
	for _, warning := range runner.Warnings {
		b.Manifest.Warnf(locate(node, warning.Path), "%s", warning.Message)
	}
}

// database returns the one that s names. After a mistake there it returns a
// stand-in, so that the statement is still checked.
func (b *builder) database(s *manifest.SQL) *sqlquery.Database {
	named, declared := b.databases[s.Database]
	if named.Database != nil {
		return named.Database
	}
	if !declared {
		b.Manifest.Errorf(s.Node.At("database"), "%q is not in `databases`; %s",
			s.Database, manifest.Advice(s.Database, slices.Sorted(maps.Keys(b.databases))))
	}
	standIn, err := sqlquery.Open("sqlite::memory:", "", "")
	if err == nil {
		_ = standIn.Close() // Only its dialect is used.
	}
	return standIn
}

// reportSettings places each of a backend's mistakes within its block.
func (b *builder) reportSettings(block *manifest.Node, err error) {
	var joined interface{ Unwrap() []error }
	var mistake *backend.SettingError
	switch {
	case errors.As(err, &joined):
		for _, err := range joined.Unwrap() {
			b.reportSettings(block, err)
		}
	case errors.As(err, &mistake) && mistake.Independent:
		b.Manifest.IndependentErrorf(locate(block, mistake.Path), "%s", mistake.Message)
	case mistake != nil:
		b.Manifest.Errorf(locate(block, mistake.Path), "%s", mistake.Message)
	case err != nil:
		b.Manifest.Errorf(block, "%v", err)
	}
}

func locate(block *manifest.Node, path []string) *manifest.Node {
	// A command that is only a list has no key `argv`.
	if len(path) > 0 && path[0] == "argv" && block.At("argv") == block {
		path = path[1:]
	}
	return block.At(path...)
}
