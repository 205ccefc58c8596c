// Package backend holds what the manifest's backends share. Each backend, in a
// package below this one, is a function from its settings to a [Runner].
package backend

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mcptools/mcp-tools/internal/placeholder"
	"github.com/mcptools/mcp-tools/internal/suggest"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// A Runner is the part of a [registry.Spec] that a backend supplies.
type Runner struct {
	Handler registry.Handler
	// Check refuses, before any approval, arguments that could not be passed
	// on as data. It may be nil.
	Check func(schema.Arguments) error
}

// A SettingError is a mistake in a backend's settings.
type SettingError struct {
	// Path leads to the mistake from the backend's own block of the manifest.
	Path []string
	// Message says what to type.
	Message string
}

func (e *SettingError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Message }

// A Review collects every mistake in one tool's settings.
type Review struct {
	// Params is the shape of the tool's arguments.
	Params schema.Shape

	mistakes []error
}

// Addf records a mistake at path.
func (r *Review) Addf(path []string, format string, args ...any) {
	r.mistakes = append(r.mistakes, &SettingError{Path: path, Message: fmt.Sprintf(format, args...)})
}

// Template records each placeholder of t that names no parameter.
func (r *Review) Template(path []string, t placeholder.Template) {
	for _, name := range t.Names() {
		r.Parameter(path, name, "{{%s}}")
	}
}

// Parameter records a mistake unless the tool has the named parameter.
// spelling is the format in which the setting refers to one.
func (r *Review) Parameter(path []string, name, spelling string) {
	if _, declared := r.Params.Property(name); declared || r.Params.Open() {
		return
	}
	names := r.Params.Names()
	advice := "declare it under params"
	if nearest := suggest.Nearest(name, names); nearest != "" {
		advice = "did you mean " + fmt.Sprintf(spelling, nearest) + "?"
	} else if len(names) > 0 {
		advice += ", or use one of: " + strings.Join(names, ", ")
	}
	r.Addf(path, "%s names no parameter; %s", fmt.Sprintf(spelling, name), advice)
}

// Err joins the mistakes, each a [*SettingError]. It is nil if there are none.
func (r *Review) Err() error { return errors.Join(r.mistakes...) }
