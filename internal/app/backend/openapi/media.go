package openapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend/httpcall"
	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
)

// A content is the one form in which an operation's body is sent.
type content struct {
	// mediaType has no parameters.
	mediaType string
	// schema and encoding, which says how a form's fields are spelled, may be nil.
	schema, encoding *document.Node
	description      string
	required         bool
}

const binaryType = "application/octet-stream"

func bareType(mediaType string) string {
	bare, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(bare))
}

func isJSON(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
}

func isForm(mediaType string) bool {
	return mediaType == httpcall.FormType || mediaType == httpcall.MultipartType
}

func isText(mediaType string) bool {
	endings := []string{"xml", "yaml", "ndjson", "jsonl", "graphql", "sql"}
	hasEnding := func(ending string) bool { return strings.HasSuffix(mediaType, ending) }
	return strings.HasPrefix(mediaType, "text/") || slices.ContainsFunc(endings, hasEnding)
}

// preferredType picks the type in which a model's arguments lose the least.
func preferredType(types []string) string {
	rank := func(mediaType string) int {
		bare := bareType(mediaType)
		qualities := []bool{
			bare == "application/json", isJSON(bare) && !strings.Contains(bare, "*"), bare == httpcall.FormType,
			bare == httpcall.MultipartType, isText(bare), true,
		}
		return slices.Index(qualities, true)
	}
	return slices.MinFunc(types, func(a, b string) int { return rank(a) - rank(b) })
}

// content returns nil for an operation that takes no body.
func (im *importer) content(op operation, parameters []parameter) (*content, error) {
	consumes := cmp.Or(op.node.Get("consumes"), im.doc.Root.Get("consumes")).Texts()
	var fields []parameter
	for _, p := range parameters {
		switch p.in {
		case "body":
			mediaType := bareType(preferredType(append(consumes, "*/*")))
			return &content{mediaType, p.node.Get("schema"), nil, p.node.Get("description").Text(), p.isRequired()}, nil
		case "formData":
			fields = append(fields, p)
		}
	}
	if len(fields) > 0 {
		return swaggerForm(fields, consumes), nil
	}
	body, err := im.doc.Resolve(op.node.Get("requestBody"))
	var types []string
	for mediaType := range body.Get("content").Members() {
		types = append(types, mediaType)
	}
	if err != nil || len(types) == 0 {
		return nil, err
	}
	mediaType := preferredType(types)
	media := body.Get("content").Get(mediaType)
	return &content{
		mediaType: bareType(mediaType), schema: media.Get("schema"), encoding: media.Get("encoding"),
		description: body.Get("description").Text(), required: body.Get("required").IsTrue(),
	}, nil
}

// swaggerForm says of formData parameters what OpenAPI 3 would.
func swaggerForm(fields []parameter, consumes []string) *content {
	form := &content{mediaType: httpcall.FormType, encoding: document.NewObject()}
	takes := func(mediaType string) bool {
		return slices.ContainsFunc(consumes, func(t string) bool { return bareType(t) == mediaType })
	}
	if takes(httpcall.MultipartType) && !takes(httpcall.FormType) {
		form.mediaType = httpcall.MultipartType
	}
	properties, required := document.NewObject(), document.NewArray()
	for _, field := range fields {
		properties.Set(field.name, field.node)
		format := cmp.Or(field.node.Get("collectionFormat"), document.NewString("csv"))
		form.encoding.Set(field.name, document.NewObject().Set("style", format))
		if field.isRequired() {
			required.Append(document.NewString(field.name))
			form.required = true
		}
		if field.node.Get("type").Text() == "file" {
			form.mediaType = httpcall.MultipartType
		}
	}
	form.schema = typed("object").Set("properties", properties).Set("required", required)
	return form
}

// isBinary reports whether a schema, or the option of it that is not null, stands for a file's bytes.
func (c *conversion) isBinary(n *document.Node) bool {
	return slices.ContainsFunc(c.partsBesideNull(n), func(part *document.Node) bool {
		encoding := part.Get("contentEncoding").Text()
		hasMediaType := part.Get("contentMediaType") != nil && !isJSON(part.Get("contentMediaType").Text())
		return part.Get("format").Text() == "binary" || part.Get("type").Text() == "file" ||
			encoding == "binary" || encoding == "" && hasMediaType
	})
}

// partsBesideNull is parts, with those of the one option of a union with null.
func (c *conversion) partsBesideNull(n *document.Node) []*document.Node {
	parts := c.parts(n)
	for _, part := range slices.Clone(parts) {
		options := slices.DeleteFunc(cmp.Or(part.Get("anyOf"), part.Get("oneOf")).Items(), isOnlyNull)
		if len(options) == 1 {
			parts = append(parts, c.parts(options[0])...)
		}
	}
	return parts
}

// first returns the value of a keyword in the first of the parts that has it, or nil.
func first(parts []*document.Node, keyword string) *document.Node {
	for _, part := range parts {
		if value := part.Get(keyword); value != nil {
			return value
		}
	}
	return nil
}

// fileSchema is that of an upload. It has no key for a path: a model gives the content itself.
func fileSchema(description string, keys ...string) *document.Node {
	descriptions := map[string]string{
		"filename":     "The file's name, without a folder.",
		"content_type": "The file's media type, such as image/png.",
		"text":         "The content, if it is text. Give either this or base64.",
		"base64":       "The content in base64, if it is not text.",
	}
	properties := document.NewObject()
	for _, key := range append(keys, "text", "base64") {
		properties.Set(key, described(typed("string"), descriptions[key]))
	}
	return described(typed("object").Set("properties", properties), cmp.Or(description, "A file."))
}

// described gives a schema a description, unless that is empty.
func described(schema *document.Node, description string) *document.Node {
	if description = strings.TrimSpace(description); description != "" && schema.Is(document.Object) {
		schema.Set("description", document.NewString(description))
	}
	return schema
}
