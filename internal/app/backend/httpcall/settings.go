package httpcall

import (
	"encoding/json"

	"github.com/mcptools/mcp-tools/internal/app/backend/oauth"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
)

// Settings describe an HTTP tool, whether a manifest declares it or an API's document does.
type Settings struct {
	// Method is by default GET, or POST when there is a Body.
	Method string
	URL    placeholder.Template
	// A header, query parameter or cookie whose argument is absent is left out.
	Headers, Query, Cookies map[string]placeholder.Template
	// Styles are those of the arguments in the URL, the headers and the cookies, by the argument's name.
	Styles map[string]Style
	// Fixed are arguments that a model cannot give. One that is null is sent nowhere.
	Fixed map[string]json.RawMessage
	// Strays, unless nil, reports whether an unescaped path leads to something other than this tool.
	Strays func(path string) bool
	// OAuth, unless nil, supplies the Authorization header.
	OAuth *oauth.Client

	// Body is JSON whose strings are templates. Without one, BodyFrom says what is sent.
	Body     json.RawMessage
	BodyFrom BodySource
	Encoding Encoding

	// ResponseHeaders make each result {status, headers, body}.
	ResponseHeaders []string
	// PointsOnward does the same for a response whose headers lead to a next page or another address.
	PointsOnward bool
	// MaxOutput is how many bytes of the response are read.
	MaxOutput int
	// Repeatable says that the request does no harm if it arrives twice, which
	// lets calls share connections.
	Repeatable bool
}

// A BodySource says what the body of a request is made of, if it has no template.
type BodySource string

// The sources of a body. The zero value is OtherArguments for POST, PUT and PATCH, and otherwise NoArguments.
const (
	NoArguments BodySource = "none"
	// OtherArguments is an object of the arguments that are used nowhere else.
	OtherArguments BodySource = "others"
	// OtherArgumentsIfAny sends no body in place of an empty object.
	OtherArgumentsIfAny BodySource = "others, if any"
	// BodyArgument is the value of the argument named [BodyArgumentName].
	BodyArgument BodySource = "argument"
)

// BodyArgumentName is the name of the argument that is a whole body.
const BodyArgumentName = "body"

// bodyKeys has the manifest's key for a body's template, by its [Encoding.MediaType].
var bodyKeys = map[string]string{"": "body", FormType: "form", MultipartType: "multipart"}
