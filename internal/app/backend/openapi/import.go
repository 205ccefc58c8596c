package openapi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
	"github.com/mcptools/mcp-tools/internal/suggest"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// maxSchemaBytes bounds the input schemas of an API together. Each repeats the definitions that it uses.
const maxSchemaBytes = 64 << 20

// imported is what came of an API's document.
type imported struct {
	specs    []registry.Spec
	inputs   map[string]*schema.Schema
	warnings []string
	// failed says that a mistake was reported, and that there may be more tools.
	failed bool
}

// An importer makes the tools of one API.
type importer struct {
	*api
	*imported
	host    *backend.Host
	doc     *document.Document
	schemas *converter
	// routes are those of all the operations, chosen or not, by method.
	routes map[string][]route
	// credentials are the parameters that the document's security schemes name.
	credentials []location

	schemaBytes int
	// declared has the name of each parameter and field that was met, to find a misspelt key of `fixed`.
	declared map[string]bool
	// otherServers has the servers that the document names and that are worth a warning.
	otherServers map[string]bool
}

// importTools reports its mistakes to host.
func (a *api) importTools(ctx context.Context, host *backend.Host) *imported {
	im := &importer{
		api: a, imported: &imported{inputs: map[string]*schema.Schema{}}, host: host,
		declared: map[string]bool{}, otherServers: map[string]bool{},
	}
	if err := im.run(ctx); err != nil {
		host.Errorf(a.node.At("openapi"), "the API %q: %v", a.name, err)
		return &imported{failed: true}
	}
	return im.imported
}

func (im *importer) run(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	if im.doc, err = im.readDocument(ctx); err != nil {
		return err
	}
	im.schemas, im.credentials = newConverter(im.doc), credentials(im.doc)
	operations, err := im.operations()
	if err != nil {
		return err
	}
	im.routes = routesByMethod(operations)
	items := make([]backend.Item, len(operations))
	for i, op := range operations {
		items[i] = op.item()
	}
	var chosen []operation
	// Names are given before the choice, so that a tool's name does not depend on what else is included.
	for i, name := range im.selection.Names(items) {
		if !im.selection.Includes(items[i]) {
			continue
		}
		chosen = append(chosen, operations[i])
		what := fmt.Sprintf("%s (%s)", name, items[i].Place)
		if err := im.leaveOut(what, im.addTool(name, operations[i])); err != nil {
			return err
		}
	}
	im.host.RefuseIfWritable(im.node.At("openapi"), im.doc.LocalFiles()...)
	im.checkSelection(items)
	im.checkFixed()
	im.warnOfMissingCredential(chosen)
	im.warnOfServers()
	return nil
}

// leaveOut turns an error that concerns only a part of the document into a warning.
func (im *importer) leaveOut(what string, err error) error {
	if _, concernsAll := errors.AsType[*document.Refusal](err); concernsAll || err == nil {
		return err
	}
	im.warnf("%s is left out: %v", what, err)
	return nil
}

// warnf drops the control characters of a document, which could rewrite a terminal's screen.
func (im *importer) warnf(format string, args ...any) {
	warning := strings.Join(strings.FieldsFunc(fmt.Sprintf(format, args...), unicode.IsControl), " ")
	im.warnings = append(im.warnings, warning)
}

func (im *importer) checkSelection(items []backend.Item) {
	unmatched := im.selection.Unmatched("include", im.selection.Include, "API", items)
	for _, complaint := range unmatched {
		if len(unmatched) == len(im.selection.Include) { // No tool is left, which nobody means.
			im.host.IndependentErrorf(im.node.At("include"), "%s", complaint)
		} else {
			im.warnf("%s", complaint)
		}
	}
	// A misspelt exclusion would offer the very tool that it was to hide.
	for _, complaint := range im.selection.Unmatched("exclude", im.selection.Exclude, "API", items) {
		im.host.IndependentErrorf(im.node.At("exclude"), "%s", complaint)
	}
}

// checkFixed refuses a name that nothing has, since the argument that was meant would be the model's to choose.
func (im *importer) checkFixed() {
	for _, name := range slices.Sorted(maps.Keys(im.fixed)) {
		if im.declared[name] {
			continue
		}
		advice := "to send it anyway, put it under `query` or `headers`"
		if nearest := suggest.Nearest(name, slices.Sorted(maps.Keys(im.declared))); nearest != "" {
			advice = fmt.Sprintf("did you mean %q?", nearest)
		}
		im.host.IndependentErrorf(im.node.At("fixed", name),
			"no chosen operation has a parameter or a body's field named %q; %s", name, advice)
	}
}
