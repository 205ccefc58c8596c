// Package backend holds what the manifest's backends share. Each backend, in a
// package below this one, is a [Source] that reads its own keys and makes tools of them.
package backend

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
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
	// Effect words a call for reviewers. The catalog masks the manifest's secrets in it.
	Effect func(registry.Call) string
	// Destination says where the calls land; see [Destination].
	Destination string
	// PreviewFormat and Rechecked are the defaults of a preview that this runner makes.
	PreviewFormat approval.PreviewFormat
	Rechecked     bool
	// Warnings name settings that work, but perhaps not as was meant.
	Warnings []*SettingError
}

// A SettingError is a mistake in a backend's settings.
type SettingError struct {
	// Path leads to the mistake from the backend's own block of the manifest.
	Path []string
	// Message says what to type.
	Message string
	// Independent says that no other mistake in the same setting can have caused this one.
	Independent bool
	// unused marks the warning of a parameter that is passed nowhere.
	unused bool
}

func (e *SettingError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Message }

// SettingErrors is every mistake in one tool's settings.
type SettingErrors []*SettingError

func (e SettingErrors) Error() string { return fmt.Sprint([]*SettingError(e)) }

// Diagnostics collects every mistake in one tool's settings.
type Diagnostics struct {
	// Params is the shape of the tool's arguments.
	Params schema.Shape
	// Supplied names the arguments that the backend adds to a model's.
	Supplied []string

	mistakes SettingErrors
	warnings []*SettingError
	// used are the parameters, and facts the facts about the call, to which the settings refer.
	used, facts []string
}

// Addf records a mistake at path.
func (d *Diagnostics) Addf(path []string, format string, args ...any) {
	d.mistakes = append(d.mistakes, &SettingError{Path: path, Message: fmt.Sprintf(format, args...)})
}

// Warnf records a doubt about the setting at path.
func (d *Diagnostics) Warnf(path []string, format string, args ...any) {
	d.warnings = append(d.warnings, &SettingError{Path: path, Message: fmt.Sprintf(format, args...)})
}

var braced = regexp.MustCompile(`\{\{ *([^{}]*?) *\}\}`)

// Template records each placeholder of t that names no parameter, and warns of
// a parameter's name in braces that are no placeholder.
func (d *Diagnostics) Template(path []string, t placeholder.Template) {
	for _, name := range t.Names() {
		d.Parameter(path, name, "{{%s}}")
	}
	for _, part := range t.Parts() {
		for _, m := range braced.FindAllStringSubmatch(part.Literal, -1) {
			if _, declared := d.Params.Property(m[1]); declared {
				d.Warnf(path, "%s stays as it is; a placeholder has no spaces and begins with a letter, as in {{name}}",
					m[0])
			}
		}
	}
}

// Parameter records a mistake unless the name is that of a parameter, or of a fact about the call.
// spelling is the format in which the setting refers to one.
func (d *Diagnostics) Parameter(path []string, name, spelling string) {
	_, declared := d.Params.Property(name)
	if IsFact(name) && !declared {
		d.facts = append(d.facts, name)
		return
	}
	meansFact := strings.HasPrefix(name, factPrefix)
	if declared || d.Params.Open() || slices.Contains(d.Supplied, name) {
		if meansFact && !declared {
			d.Warnf(path, spelling+" is an argument that the model chooses; the facts about a call are %s",
				name, strings.Join(factNames(), ", "))
		}
		d.used = append(d.used, name)
		return
	}
	names := d.Params.Names()
	if meansFact {
		names = factNames()
	}
	advice := "declare it under params"
	if nearest := suggest.Nearest(name, names); nearest != "" {
		advice = "did you mean " + fmt.Sprintf(spelling, nearest) + "?"
	} else if len(names) > 0 {
		advice += ", or use one of: " + strings.Join(names, ", ")
	}
	message := fmt.Sprintf(spelling, name) + " names no parameter; " + advice
	d.mistakes = append(d.mistakes, &SettingError{Path: path, Message: message, Independent: true})
}

// Unused warns of each parameter to which no setting has referred, for a
// backend that has no other way to pass it on.
func (d *Diagnostics) Unused(spelling string) {
	for _, name := range d.Params.Names() {
		if !slices.Contains(d.used, name) {
			const advice = "the parameter %q is passed nowhere; write %s where it belongs"
			message := fmt.Sprintf(advice, name, fmt.Sprintf(spelling, name))
			d.warnings = append(d.warnings, &SettingError{Message: message, unused: true})
		}
	}
}

// Runner ends the checks. Its error is [SettingErrors].
// The functions get their integers in plain digits, and the facts among the values. Only run is needed.
func (d *Diagnostics) Runner(
	run registry.Handler, check func(schema.Arguments) error, effect func(schema.Arguments) string,
) (Runner, error) {
	if len(d.mistakes) > 0 {
		return Runner{}, d.mistakes
	}
	params, facts := d.Params, d.facts
	complete := func(args schema.Arguments, call registry.Call) schema.Arguments {
		return withFacts(withPlainIntegers(args, params), facts, call)
	}
	runner := Runner{Warnings: d.warnings}
	runner.Handler = func(ctx context.Context, args schema.Arguments) (registry.Result, error) {
		return run(ctx, complete(args, registry.CallFrom(ctx)))
	}
	if check != nil {
		runner.Check = func(args schema.Arguments) error { return check(complete(args, unmadeCall)) }
	}
	if effect != nil {
		runner.Effect = func(call registry.Call) string {
			call.ApprovedBy = []string{"APPROVERS"} // They are not known yet.
			return effect(complete(call.Arguments, call))
		}
	}
	return runner, nil
}
