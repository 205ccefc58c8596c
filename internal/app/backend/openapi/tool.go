package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/httpcall"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// A draft is the tool that is being made of an operation.
type draft struct {
	*importer
	*conversion
	op       operation
	settings httpcall.Settings
	// A model gives the arguments of the parameters and of the body. The manifest gives the fixed ones.
	parameterArguments, bodyArguments, fixedArguments *arguments
	// pathArguments are by the name of the path's variable.
	pathArguments map[string]string
	// places say where each argument of a parameter is sent.
	places map[string]string
}

func (im *importer) addTool(name string, op operation) error {
	if op.method == http.MethodTrace || op.method == "QUERY" {
		return fmt.Errorf("the method %s is not supported", op.method)
	}
	if err := checkPath(op.path); err != nil {
		return err
	}
	base, baseIdentity, err := im.baseURL(op)
	if err != nil {
		return err
	}
	t := im.newDraft(op)
	input, err := t.addArguments()
	if err != nil {
		return err
	}
	spec := registry.Spec{
		Name: name, Description: op.description(), InputSchema: input.Declared(),
		ReadOnly: op.isRead(), Timeout: im.timeout, Targets: im.targets,
	}
	s := &t.settings
	s.URL = urlTemplate(base, op.path, t.pathArguments)
	s.Strays = strayDetector(base, newRoute(op.path), im.routes[op.method])
	s.Repeatable = spec.ReadOnly && !im.host.MayConfirm(manifest.Tool{Spec: spec, Condition: im.confirm})
	runner, err := httpcall.New(*s, input.Shape())
	if err != nil {
		return err
	}
	if s.Repeatable {
		spec.Retries = im.retries
	}
	spec.Handler, spec.Check, spec.Effect = runner.Handler, runner.Check, runner.Effect
	spec.Destination = backend.Destination("api", op.method, baseIdentity, op.path, im.identities,
		t.places, s.Styles, s.BodyFrom, s.Encoding)
	im.specs, im.inputs[name] = append(im.specs, spec), input
	return nil
}

func (im *importer) newDraft(op operation) *draft {
	s := httpcall.Settings{
		Method:       op.method,
		Headers:      map[string]placeholder.Template{},
		Query:        map[string]placeholder.Template{},
		Cookies:      map[string]placeholder.Template{},
		Styles:       map[string]httpcall.Style{},
		Fixed:        map[string]json.RawMessage{},
		OAuth:        im.oauth,
		PointsOnward: true,
		MaxOutput:    im.host.MaxOutput(),
	}
	if accepted := im.accepted(op); accepted != "" {
		s.Headers["Accept"] = placeholder.Join(placeholder.Part{Literal: accepted})
	}
	for name, value := range im.headers {
		s.Headers[http.CanonicalHeaderKey(name)] = value
	}
	maps.Copy(s.Query, im.query)
	return &draft{
		importer: im, conversion: &conversion{converter: im.schemas}, op: op, settings: s,
		parameterArguments: newArguments(), bodyArguments: newArguments(), fixedArguments: newArguments(),
		pathArguments: map[string]string{}, places: map[string]string{},
	}
}

// addArguments gives each parameter and the body their places in the settings, and returns the input schema.
func (t *draft) addArguments() (*schema.Schema, error) {
	parameters, err := t.parameters(t.op)
	if err != nil {
		return nil, err
	}
	body, err := t.content(t.op, parameters)
	if err != nil {
		return nil, err
	}
	parameters = slices.DeleteFunc(parameters, func(p parameter) bool { return p.in == "body" || p.in == "formData" })
	parameters = slices.DeleteFunc(parameters, t.isSupplied)
	if err := t.addBody(body, parameters); err != nil {
		return nil, err
	}
	for _, p := range parameters {
		if err := t.addParameter(p, parameters); err != nil {
			return nil, err
		}
	}
	t.refuseFixedNames()
	if err := t.repairFixed(); err != nil {
		return nil, err
	}
	t.parameterArguments.addAll(t.bodyArguments)
	return t.compile(t.parameterArguments)
}

func (t *draft) addParameter(p parameter, all []parameter) error {
	style, err := p.style(isSwagger(t.doc))
	if err != nil {
		return err
	}
	valueSchema := withWords(t.textSchema(p.schema()), p.node.Get("description").Text())
	var argument string
	if key, isFixed := t.fixedKey(p); isFixed {
		if p.in == "path" && string(t.fixed[key]) == "null" {
			return fmt.Errorf("%s is a part of its path, so `fixed` must give it a value", p.name)
		}
		// The name of the parameter itself may be that of a fixed field too.
		argument = p.name + " in the " + p.in
		t.declared[key] = true
		t.fix(argument, t.fixed[key], valueSchema)
	} else {
		argument = t.freeName(p, all)
		t.declared[p.name] = true
		t.parameterArguments.add(argument, valueSchema, p.isRequired())
	}
	t.settings.Styles[argument], t.places[argument] = style, p.in+" "+p.name
	value := placeholder.Join(placeholder.Part{Name: argument})
	switch p.in {
	case "path":
		t.pathArguments[p.name] = argument
	case "query":
		t.settings.Query[p.name] = value
	case "header":
		t.settings.Headers[p.name] = value
	case "cookie":
		t.settings.Cookies[p.name] = value
	}
	return nil
}

// freeName returns the parameter's own name or, if an argument has that, one such as id_query.
func (t *draft) freeName(p parameter, all []parameter) string {
	isTaken := func(name string) bool {
		isOthers := name != p.name && slices.ContainsFunc(all, func(other parameter) bool { return other.name == name })
		_, isFixed := t.settings.Fixed[name]
		return isOthers || isFixed || backend.IsFact(name) ||
			cmp.Or(t.parameterArguments.properties.Get(name), t.bodyArguments.properties.Get(name)) != nil
	}
	name := p.name
	for isTaken(name) {
		name += "_" + p.in
	}
	return name
}
