package openapi

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
)

// An operation is one method of one path.
type operation struct {
	method, path string
	// pathItem has what the operations of the path share.
	node, pathItem *document.Node
}

var methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "QUERY"}

// operations lists them all, and resolves no more than that takes.
func (im *importer) operations() (all []operation, _ error) {
	paths := im.doc.Root.Get("paths")
	for path, item := range paths.Members() {
		if strings.HasPrefix(path, "x-") {
			continue
		}
		found, err := im.operationsOf(path, item)
		if err := im.leaveOut("the path "+path, err); err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	if len(all) == 0 && len(im.warnings) == 0 {
		return nil, fmt.Errorf("%s: the document has no operation under `paths`", cmp.Or(paths, im.doc.Root).Place())
	}
	return all, nil
}

func (im *importer) operationsOf(path string, item *document.Node) (found []operation, _ error) {
	item, err := im.doc.Resolve(item)
	if err != nil {
		return nil, err
	}
	for key, value := range item.Members() {
		method := strings.ToUpper(key)
		if !slices.Contains(methods, method) {
			continue
		}
		node, err := im.doc.Resolve(value)
		if err == nil && !node.Is(document.Object) {
			err = fmt.Errorf("%s: an operation is a mapping", node.Place())
		}
		if err == nil {
			found = append(found, operation{method: method, path: path, node: node, pathItem: item})
		} else if err := im.leaveOut(method+" "+path, err); err != nil {
			return nil, err
		}
	}
	return found, nil
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

func (op operation) item() backend.Item {
	item := backend.Item{Name: strings.TrimSpace(op.node.Get("operationId").Text()), Place: op.method + " " + op.path}
	if item.Name == "" {
		item.Name = strings.Trim(notInName.ReplaceAllString(strings.ToLower(op.method)+" "+op.path, "_"), "_")
	}
	for _, tag := range op.node.Get("tags").Texts() {
		item.Labels = append(item.Labels, "tag:"+tag)
	}
	return item
}

func (op operation) isRead() bool { return op.method == http.MethodGet || op.method == http.MethodHead }

// maxDescription is the most characters that OpenAI takes in a tool's description.
const maxDescription = 1024

// formatting matches the HTML that documents use for layout, which would only cost a model tokens.
var formatting = regexp.MustCompile(`</?(p|a|br|em|strong|code|ul|ol|li)( [^<>]*)?/?>`)

func (op operation) description() string {
	text := func(key string) string {
		written := cmp.Or(op.node.Get(key).Text(), op.pathItem.Get(key).Text())
		return strings.TrimSpace(formatting.ReplaceAllString(written, ""))
	}
	summary, description := text("summary"), text("description")
	if !strings.HasPrefix(description, summary) {
		description = strings.TrimSpace(summary + "\n\n" + description)
	}
	description = cmp.Or(description, op.method+" "+op.path)
	if op.node.Get("deprecated").IsTrue() {
		description = "Deprecated. " + description
	}
	if letters := []rune(description); len(letters) > maxDescription {
		return string(letters[:maxDescription-1]) + "…"
	}
	return description
}

// accepted returns the first JSON type in which the operation answers a success, or "".
func (im *importer) accepted(op operation) string {
	types := cmp.Or(op.node.Get("produces"), im.doc.Root.Get("produces")).Texts()
	for status, response := range op.node.Get("responses").Members() {
		if strings.HasPrefix(status, "2") {
			response, _ = im.doc.Resolve(response) // The operation can do without its responses.
			for mediaType := range response.Get("content").Members() {
				types = append(types, mediaType)
			}
		}
	}
	for _, mediaType := range types {
		if bare := bareType(mediaType); isJSON(bare) {
			return bare
		}
	}
	return ""
}
