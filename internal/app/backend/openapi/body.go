package openapi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend/httpcall"
	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
)

// addBody makes arguments of a body. It must come before the parameters are named.
func (t *draft) addBody(body *content, parameters []parameter) error {
	t.settings.BodyFrom = httpcall.NoArguments
	if body == nil {
		return nil
	}
	mediaType := body.mediaType
	isString := first(t.parts(body.schema), "type").Text() == "string"
	isWildcard := mediaType == "*/*" || mediaType == "application/*" || strings.HasPrefix(mediaType, "application/*+")
	if isWildcard && body.schema != nil && !t.isBinary(body.schema) && !isString {
		mediaType = "application/json"
	}
	switch {
	case isJSON(mediaType) && !t.isBinary(body.schema):
		if mediaType != "application/json" {
			t.settings.Headers["Content-Type"] = placeholder.Join(placeholder.Part{Literal: mediaType})
		}
	case isForm(mediaType):
		if err := t.encodeFields(body); err != nil {
			return err
		}
	case strings.HasPrefix(mediaType, "multipart/"):
		return fmt.Errorf("a body of type %s cannot be sent", mediaType)
	default:
		t.addWholeContent(body, isString)
		return nil
	}
	t.addStructuredBody(body, parameters)
	return nil
}

// addWholeContent is for a body that is text or a file.
func (t *draft) addWholeContent(body *content, isString bool) {
	isWildcard := strings.Contains(body.mediaType, "*")
	isPlainString := isString && !t.isBinary(body.schema)
	var schema *document.Node
	t.settings.Encoding.MediaType = body.mediaType
	switch {
	case isWildcard && isPlainString:
		schema, t.settings.Encoding.MediaType = t.schema(body.schema, nil), "text/plain"
	case isWildcard:
		schema, t.settings.Encoding.MediaType = fileSchema("", "content_type"), binaryType
	case isPlainString:
		schema = t.schema(body.schema, nil)
	case isText(body.mediaType):
		schema = described(typed("string"), "The content, as "+body.mediaType+".")
	default:
		schema = fileSchema("The content, as " + body.mediaType + ".")
	}
	t.addBodyArgument(schema, body)
}

func (t *draft) addBodyArgument(schema *document.Node, body *content) {
	t.settings.BodyFrom = httpcall.BodyArgument
	t.bodyArguments.add(httpcall.BodyArgumentName, withWords(schema, body.description), body.required)
}

// addStructuredBody is for JSON or a form.
func (t *draft) addStructuredBody(body *content, parameters []parameter) {
	hidden := t.fixFields(body)
	object := t.objectBody(body.schema)
	if object == nil {
		if isForm(body.mediaType) && len(t.everyField(body.schema)) == 0 {
			t.addBodyArgument(typed("object").Set("additionalProperties", document.NewBool(true)), body)
			return
		}
		if len(t.settings.Encoding.Files) == 0 {
			t.addBodyArgument(t.schema(body.schema, hidden), body)
			return
		}
		// A union of forms with files is offered as one form, and the API judges the combination.
		object = &objectBody{fields: t.everyField(body.schema)}
	}
	fields := t.fieldArguments(object, hidden)
	collides := func(p parameter) bool { return fields.properties.Get(p.name) != nil }
	if slices.ContainsFunc(parameters, collides) {
		// Otherwise a call without the body would pass, although fields of it are required.
		body.required = body.required || fields.required.Len() > 0
		t.addBodyArgument(fields.schema(), body)
		return
	}
	t.bodyArguments, t.settings.BodyFrom = fields, httpcall.OtherArgumentsIfAny
	usuallyHasBody := slices.Contains([]string{"POST", "PUT", "PATCH"}, t.settings.Method)
	// Some servers want the type even of an empty body, but many refuse a multipart form that has no part.
	if body.required && !t.op.isRead() || usuallyHasBody && body.mediaType != httpcall.MultipartType {
		t.settings.BodyFrom = httpcall.OtherArguments
	}
}

func (t *draft) fieldArguments(object *objectBody, hidden []string) *arguments {
	fields := newArguments()
	for _, f := range object.fields {
		if !slices.Contains(hidden, f.name) {
			fields.add(f.name, t.fieldSchema(f), f.required)
		}
	}
	if object.additional != nil {
		fields.additional = t.schema(object.additional, nil)
	}
	for _, rule := range object.rules {
		fields.rules.Append(t.schema(rule, hidden))
	}
	return fields
}

func (t *draft) fieldSchema(f field) *document.Node {
	if !isForm(t.settings.Encoding.MediaType) {
		return t.schema(f.schema, nil)
	}
	if _, isFile := t.settings.Encoding.Files[f.name]; !isFile {
		return t.textSchema(f.schema)
	}
	description := first(t.parts(f.schema), "description").Text()
	if t.isBinary(f.schema) {
		return fileSchema(description, "filename", "content_type")
	}
	return described(typed("array").Set("items", fileSchema("", "filename", "content_type")), description)
}

// fixFields returns the names of the body's fields that the manifest fixes.
func (t *draft) fixFields(body *content) (hidden []string) {
	for _, f := range t.everyField(body.schema) {
		t.declared[f.name] = true
		if value, isFixed := t.fixed[f.name]; isFixed {
			t.fix(f.name, value, t.fieldSchema(f))
			hidden = append(hidden, f.name)
		}
	}
	return hidden
}

// encodeFields notes how each field of a form is spelled.
func (t *draft) encodeFields(form *content) (err error) {
	e := httpcall.Encoding{MediaType: form.mediaType, Styles: map[string]httpcall.Style{}, Files: map[string]string{}}
	for _, f := range t.everyField(form.schema) {
		declared := form.encoding.Get(f.name)
		contentType, _, _ := strings.Cut(declared.Get("contentType").Text(), ",")
		items := first(t.partsBesideNull(f.schema), "items")
		switch {
		case form.mediaType == httpcall.MultipartType && (t.isBinary(f.schema) || t.isBinary(items)):
			if strings.Contains(contentType, "*") {
				contentType = ""
			}
			e.Files[f.name] = contentType
		case declared.Get("style") != nil || declared.Get("explode") != nil:
			if e.Styles[f.name], err = readStyle(declared, "style", "form"); err != nil {
				return err
			}
		case isJSON(bareType(contentType)) && items != nil:
			e.Styles[f.name] = httpcall.Style{Layout: httpcall.WholeValue}
		default:
			e.Styles[f.name] = httpcall.Style{}
		}
	}
	t.settings.Encoding = e
	return nil
}
