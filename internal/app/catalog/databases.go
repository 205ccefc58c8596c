package catalog

import (
	"context"
	"errors"

	"github.com/mcptools/mcp-tools/internal/app/backend/sqlquery"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

// probeDatabase has d prepare the statement of each of its tools. What it finds
// is a warning, not a mistake, because a table may be created after the check.
func (s *Set) probeDatabase(ctx context.Context, d manifest.Database) []string {
	m := s.Manifest
	var tools []manifest.Tool
	var queries []sqlquery.Query
	for _, t := range m.Tools {
		if t.SQL != nil && t.SQL.Database == d.Name {
			tools = append(tools, t)
			queries = append(queries, sqlquery.Query{Statement: t.SQL.Statement, Params: t.Input.Shape()})
		}
	}
	problems, err := s.databases[d.Name].Inspect(ctx, queries)

	var warnings []string
	for i, problem := range problems {
		if problem != nil {
			statement := tools[i].SQL.Node.At("statement")
			warnings = append(warnings, m.Warning(statement, "the statement of %s: %v", tools[i].Name, problem))
		}
	}
	const unchecked = "so its statements are not checked"
	initFailure, inInit := errors.AsType[*sqlquery.InitError](err)
	switch {
	case err == nil:
		return warnings
	case inInit && ctx.Err() != nil:
		return append(warnings, m.Warning(d.Node.At("init"),
			"the `init` of the database %q did not end within %s, %s", d.Name, probeTimeout, unchecked))
	case inInit:
		return append(warnings, m.Warning(d.Node.At("init"),
			"the `init` of the database %q fails, %s: %v", d.Name, unchecked, initFailure.Cause))
	}
	return append(warnings, m.Warning(d.Node, "the database %q does not answer, %s: %v", d.Name, unchecked, err))
}
