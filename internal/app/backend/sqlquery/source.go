package sqlquery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

// Source is a tool's `sql`, and the `databases` that it names.
var Source = backend.Source{
	ToolKey: "sql", ReadTool: readTool, Role: backend.RunsToolsAndPreviews,
	SectionKey: sectionKey, ReadSection: readDatabases,
}

const sectionKey = "databases"

type declaration struct {
	database string
	settings Settings
	node     *manifest.Node
}

func readTool(p *manifest.Parser, n *manifest.Node) backend.Declaration {
	d := declaration{node: n}
	p.Object(n, "`sql`", manifest.Keys{
		"database":  manifest.Into(&d.database, p.Word),
		"statement": manifest.Into(&d.settings.Statement, p.Word),
		"max_rows":  manifest.Into(&d.settings.MaxRows, p.AtLeast(1)),
	}, "database", "statement")
	return d
}

func (d declaration) Runner(host *backend.Host, tool manifest.Tool) backend.Runner {
	s := d.settings
	declared, _ := host.Sections[sectionKey].(databases)
	entry, found := declared[d.database]
	if found {
		s.Database = entry.open(host)
	} else {
		host.Errorf(d.node.At("database"), "%q is not in `databases`; %s",
			d.database, manifest.Advice(d.database, slices.Sorted(maps.Keys(declared))))
	}
	// After a mistake in the database, the statement is still checked.
	s.Database = cmp.Or(s.Database, &Database{dialect: sqliteDialect})
	s.ReadOnly = tool.ReadOnly
	s.Idempotent = tool.Idempotent && !host.MayConfirm(tool)
	s.MaxOutput = host.MaxOutput()
	s.MaxResult = host.MaxResultBytesOf(tool)
	if tool.IsPreview {
		s.MaxResult = 1 // So the rows are never put in an envelope, and stay a table.
	}
	runner, err := New(s, tool.Input.Shape())
	host.Report(d.node, tool, runner, err)
	runner.Destination, runner.PreviewFormat = entry.destination+" "+s.Statement, approval.TableFormat
	if tool.IsPreview {
		tool.Backend = d
		host.Previews = append(host.Previews, tool)
	}
	return runner
}

// databases are the entries of `databases`, by name.
type databases map[string]databaseEntry

type databaseEntry struct {
	name, initSQL, destination string
	initFile, poolKey          string
	url                        manifest.Setting
	node                       *manifest.Node
}

func readDatabases(p *manifest.Parser, section *manifest.Node) backend.Section {
	all := databases{}
	for key, n := range p.Entries(section, "`databases`") {
		name := key.Text()
		d := databaseEntry{name: name, node: n}
		p.Object(n, "a database", manifest.Keys{
			"url":  func(n *manifest.Node) { d.url = p.Setting(n, manifest.InURL) },
			"init": func(n *manifest.Node) { d.initFile, d.initSQL = p.Path(n), p.TextFile(n) },
		}, "url")
		d.poolKey = fmt.Sprintf("database %q", []string{name, d.url.Value, p.Dir, d.initSQL})
		d.destination = backend.Destination("sql", d.url.Identity)
		if strings.HasPrefix(d.url.Value, "sqlite:") {
			d.destination = backend.Destination("sql", d.url.Identity, p.Dir)
		}
		all[name] = d
	}
	return all
}

func (all databases) Open(_ context.Context, host *backend.Host) []backend.Import {
	inOrder := func(a, b databaseEntry) int { return a.node.Line() - b.node.Line() }
	for _, d := range slices.SortedFunc(maps.Values(all), inOrder) {
		if d.initSQL != "" {
			host.RefuseIfWritable(d.node.At("init"), d.initFile)
		}
		db := d.open(host)
		host.Probes = append(host.Probes, func(ctx context.Context) []string { return d.probe(ctx, host, db) })
	}
	return nil
}

// open returns the entry's one pool, or nil after a mistake.
func (d databaseEntry) open(host *backend.Host) *Database {
	open := func() (io.Closer, error) { return Open(d.url.Value, host.Dir, d.initSQL) }
	opened, _, err := host.Connect(d.poolKey, open)
	if err != nil {
		host.Errorf(d.node.At("url"), "the database %q: %v", d.name, err)
		return nil
	}
	return opened.(*Database)
}

// probe has db prepare the statement of each of its tools. What it finds is a
// warning, not a mistake, because a table may be created after the check.
func (d databaseEntry) probe(ctx context.Context, host *backend.Host, db *Database) (warnings []string) {
	var tools []manifest.Tool
	var stmts []*statement
	for _, t := range slices.Concat(host.Tools, host.Previews) {
		if sql, isSQL := t.Backend.(declaration); isSQL && sql.database == d.name {
			tools = append(tools, t)
			diags := &backend.Diagnostics{Params: t.Input.Shape()}
			stmts = append(stmts, parseStatement(sql.settings.Statement, db.dialect, diags))
		}
	}
	problems, err := db.engine.inspect(ctx, db.initSQL, stmts)
	for i, problem := range problems {
		if problem != nil {
			statement := tools[i].Backend.(declaration).node.At("statement")
			warnings = append(warnings, host.Warning(statement, "the statement of %s: %v", tools[i].Label(), problem))
		}
	}
	const unchecked = "so its statements are not checked"
	initFailure, inInit := errors.AsType[*InitError](err)
	switch {
	case err == nil:
		return warnings
	case inInit && ctx.Err() != nil:
		return append(warnings, host.Warning(d.node.At("init"),
			"the `init` of the database %q did not end within %s, %s", d.name, backend.ProbeTimeout, unchecked))
	case inInit:
		return append(warnings, host.Warning(d.node.At("init"),
			"the `init` of the database %q fails, %s: %v", d.name, unchecked, initFailure.Cause))
	}
	return append(warnings, host.Warning(d.node, "the database %q does not answer, %s: %v", d.name, unchecked, err))
}
