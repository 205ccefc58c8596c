package httpcall

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/registry"
)

// maxImage is the size of the largest image that is passed on. Part of one is of no use.
const maxImage = 8 << 20

// content is the body of a response, with what the headers say of it.
type content struct {
	// data is unpacked as it is read, so a limit on reading also limits a compression bomb.
	data io.Reader
	// mediaType is in lower case, and has no parameters. Both it and charset may be empty.
	mediaType, charset string
	// unknownCoding names a compression that could not be unpacked.
	unknownCoding string
	// length is as the server declared it, or -1.
	length int64
}

// openContent returns nil for an empty body.
func openContent(resp *http.Response) (*content, error) {
	body := bufio.NewReader(resp.Body)
	_, err := body.Peek(1)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	c := &content{data: body, length: resp.ContentLength}
	c.mediaType, c.charset = parseContentType(resp.Header.Get("Content-Type"))
	// net/http unpacks only the gzip that it asked for, and then removes the header.
	switch coding := strings.ToLower(resp.Header.Get("Content-Encoding")); coding {
	case "gzip", "x-gzip":
		c.length = -1
		c.data, err = gzip.NewReader(body)
	case "deflate":
		c.length = -1
		c.data, err = zlib.NewReader(body)
	case "br", "zstd", "compress":
		c.unknownCoding = coding
	}
	return c, err
}

// readResult makes a tool's result from a successful response.
func readResult(resp *http.Response, limit int) (registry.Result, error) {
	c, err := openContent(resp)
	switch {
	case err != nil:
		return registry.Result{}, err
	case c == nil:
		return registry.Text(describeEmpty(resp)), nil
	case c.isImage():
		return c.readImage(status(resp))
	}
	output, err := c.readText(limit)
	if err != nil {
		return registry.Result{}, err
	}
	if c.isBinary(output) {
		return registry.Text(status(resp) + ": " + c.describeBinary()), nil
	}
	return output.NotedResult(), nil
}

// readExcerpt returns the beginning of a response's body, or as much of that as arrives, for an error message.
func readExcerpt(resp *http.Response, limit int) string {
	c, err := openContent(resp)
	if err != nil || c == nil {
		return ""
	}
	output, _ := c.readText(limit) // The status is the answer, whatever becomes of the body.
	if c.isBinary(output) {
		return c.describeBinary()
	}
	return output.Excerpt()
}

func status(resp *http.Response) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)))
}

// describeEmpty returns what a response without a body has to tell, beyond its success.
func describeEmpty(resp *http.Response) string {
	if location := resp.Header.Get("Location"); location != "" {
		return status(resp) + "\nLocation: " + location
	}
	if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusNoContent {
		return ""
	}
	return status(resp)
}

// isImage is false for SVG, which is text that a model can read, and that may hold a secret.
func (c *content) isImage() bool {
	return strings.HasPrefix(c.mediaType, "image/") && !c.declaresText() && c.unknownCoding == ""
}

func (c *content) readImage(status string) (registry.Result, error) {
	data, err := io.ReadAll(io.LimitReader(c.data, maxImage+1))
	if err != nil {
		return registry.Result{}, err
	}
	if len(data) > maxImage {
		const tooLarge = "%s: an image (%s) of more than %d MiB, which is not shown"
		return registry.Text(fmt.Sprintf(tooLarge, status, c.mediaType, maxImage>>20)), nil
	}
	return registry.Result{
		// Some clients, CAMEL among them, read only the text.
		Text:  fmt.Sprintf("%s: an image (%s, %d bytes)", status, c.mediaType, len(data)),
		Media: []registry.Media{{MIMEType: c.mediaType, Data: data}},
	}, nil
}

// readText decodes by the declared charset. With none, or one that nobody knows, the bytes stay as they are.
func (c *content) readText(limit int) (*backend.Output, error) {
	encoding, name := charset.Lookup(c.charset)
	if encoding == nil || name == "utf-8" {
		return backend.ReadOutput(c.data, limit)
	}
	return backend.ReadOutput(encoding.NewDecoder().Reader(c.data), limit)
}

func (c *content) declaresText() bool {
	return strings.HasPrefix(c.mediaType, "text/") ||
		strings.HasSuffix(c.mediaType, "json") || strings.HasSuffix(c.mediaType, "xml")
}

// isBinary lets a body of any other type pass as text if it is valid text, since many types are, such as YAML.
func (c *content) isBinary(output *backend.Output) bool {
	if c.unknownCoding != "" {
		return true
	}
	if c.declaresText() {
		return false
	}
	return !output.IsUTF8() || strings.ContainsRune(output.Result().Text, 0)
}

func (c *content) describeBinary() string {
	facts := []string{cmp.Or(c.mediaType, "no Content-Type")}
	if c.unknownCoding != "" {
		facts = append(facts, "compressed with "+c.unknownCoding)
	}
	if c.length >= 0 {
		facts = append(facts, fmt.Sprintf("%d bytes", c.length))
	}
	return fmt.Sprintf("binary data (%s), which is not shown", strings.Join(facts, ", "))
}

// parseContentType returns empty strings for the parts that are absent or malformed.
func parseContentType(value string) (mediaType, charsetLabel string) {
	mediaType, parameters, _ := mime.ParseMediaType(value)
	return mediaType, parameters["charset"]
}

func isUTF8(charsetLabel string) bool {
	_, name := charset.Lookup(charsetLabel)
	return name == "utf-8"
}
