// Package sqlquery is the backend that runs one SQL statement, with bound
// parameters, on SQLite or PostgreSQL.
package sqlquery

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// DefaultMaxRows is how many rows a result holds when [Settings] name no limit.
const DefaultMaxRows = 1000

// Settings describe a SQL tool.
type Settings struct {
	Database *Database
	// Statement is one statement, in which :name binds an argument. One that is
	// absent binds NULL.
	Statement string
	// ReadOnly has the database refuse any write.
	ReadOnly bool
	// Idempotent says that the statement may be sent again if its answer is lost.
	Idempotent bool
	// MaxRows and MaxOutput, in bytes, cap the rows that are returned.
	MaxRows   int
	MaxOutput int
	// MaxResult is the size, in bytes, at which the executor cuts a result.
	MaxResult int
}

// New returns the runner of a tool whose arguments have the shape params. It
// does not touch the database. Its error is [backend.SettingErrors].
func New(s Settings, params schema.Shape) (backend.Runner, error) {
	diags := &backend.Diagnostics{Params: params}
	stmt := parseStatement(s.Statement, s.Database.dialect, diags)
	stmt.readOnly = s.ReadOnly
	stmt.repeatable = s.ReadOnly || s.Idempotent
	diags.Unused(":%s")
	return diags.Runner(func(ctx context.Context, args schema.Arguments) (registry.Result, error) {
		if err := s.Database.initialise(ctx); err != nil {
			return registry.Result{}, err
		}
		rows := newTable(s.MaxRows, s.MaxOutput)
		if err := s.Database.engine.run(ctx, stmt, args, rows); err != nil {
			return registry.Result{}, err
		}
		return rows.result(stmt, s.MaxResult), nil
	}, stmt.checkCollections, func(args schema.Arguments) string { return effect(s.Statement, stmt, args) })
}

// effect lists the values after the statement, since they are bound and never part of it.
func effect(written string, stmt *statement, args schema.Arguments) string {
	lines := []string{strings.TrimSpace(written)}
	for _, b := range stmt.bindings {
		value, _ := plainjson.Marshal(args.Values[b.name]) // It was read from JSON.
		if line := fmt.Sprintf("-- :%s = %s", b.name, value); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// refusal is the tool-error for a value that the database, or a function in it, would not take.
func refusal(message string) error {
	return registry.Errorf("the database refused the statement: %s", message)
}

// violation is the tool-error for a broken constraint.
func violation(message string) error {
	return registry.Errorf("the database refused the change: %s", message)
}
