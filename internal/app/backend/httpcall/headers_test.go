package httpcall

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

func TestAHeaderThatMisnamesTheBodyIsAMistake(t *testing.T) {
	for _, c := range []struct{ name, value string }{
		{"Content-Type", "application/x-www-form-urlencoded"},
		{"content-type", "multipart/form-data; boundary=json"},
		{"Content-Type", "application/xml"},
		{"Content-Type", "application/json; charset=ISO-8859-1"},
		{"Content-Encoding", "gzip"},
	} {
		for _, body := range [][]byte{nil, []byte(`"{{a}}"`)} {
			headers := templates(c.name, c.value)
			s := Settings{Method: "POST", URL: placeholder.Parse("http://h"), Headers: headers, Body: body}
			_, err := New(s, backendtest.Params(t, `{"a":{}}`))
			backendtest.ExpectMistakes(t, err, "headers."+c.name+": ...always JSON...")
		}
	}
}

func TestAWrittenBodyMayBeCalledPlainText(t *testing.T) {
	headers := templates("Content-Type", "text/plain")
	s := Settings{Method: "POST", URL: placeholder.Parse("http://h"), Headers: headers, Body: []byte(`{"q":"{{a}}"}`)}
	if _, err := New(s, backendtest.Params(t, `{"a":{}}`)); err != nil {
		t.Error(err)
	}
}

func TestABodyIsSentOnlyUnderItsOwnType(t *testing.T) {
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s <%s>", r.Header.Get("Content-Type"), body)
	})
	const form = "application/x-www-form-urlencoded"
	for _, c := range []struct{ method, path, contentType, args, want string }{
		{"PATCH", "/", "application/merge-patch+json", `{"a":1}`, `application/merge-patch+json <{"a":1}>`},
		{"POST", "/", "application/x-amz-json-1.1", `{}`, `application/x-amz-json-1.1 <{}>`},
		{"POST", "/", "Application/JSON; charset=UTF-8", `{}`, `Application/JSON; charset=UTF-8 <{}>`},
		{"POST", "/", "text/plain", `{"a":1}`, `text/plain <{"a":1}>`},
		{"POST", "/", "text/plain; charset=utf-8", `{"a":"é"}`, `text/plain; charset=utf-8 <{"a":"é"}>`},
		{"GET", "/", form, `{}`, form + " <>"},
		{"POST", "/?a={{a}}&b={{b}}&c={{c}}", form, `{"a":1}`, form + " <>"},
		{"POST", "/", "{{a}}", `{"a":"text/json","b":1}`, `text/json <{"b":1}>`},
		{"POST", "/", "{{a}}", `{"b":1}`, `application/json <{"b":1}>`},
		{"POST", "/", "{{a}}", `{"a":"` + form + `","b":"&admin=1"}`, "invalid: a: ...JSON..."},
	} {
		s := Settings{Method: c.method, Headers: templates("Content-Type", c.contentType)}
		r := newRunner(t, echo.URL+c.path, s)
		backendtest.Expect(t, backendtest.Call(t.Context(), t, r, c.args), c.want)
	}
}

func TestAHeaderDoesNotLoseAnArgumentsSpaces(t *testing.T) {
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "<%s>", r.Header.Get("X-A")) })
	const refused = "invalid: a: must not start or end with a space..."
	for _, c := range []struct{ template, args, want string }{
		{"{{a}}", `{"a":" x"}`, refused},
		{"v {{a}}", `{"a":"x\t"}`, refused},
		{`"{{a}}"`, `{"a":" é "}`, `<" é ">`},
		{"v {{a}}", `{"a":""}`, "<v>"},
	} {
		r := newRunner(t, echo.URL, Settings{Headers: templates("X-A", c.template)})
		backendtest.Expect(t, backendtest.Call(t.Context(), t, r, c.args), c.want)
	}
}
