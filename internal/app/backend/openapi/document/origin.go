package document

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// A Getter sends a GET, and follows no redirect to another host.
type Getter func(*url.URL) (*http.Response, error)

// Fetch reads the document at address. Its references may lead to other files of the same origin.
func Fetch(address *url.URL, get Getter) (*Document, error) {
	return load(origin{first: address, get: get}, address)
}

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool {
	standardPort := map[string]string{"http": "80", "https": "443"}[a.Scheme]
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) &&
		cmp.Or(a.Port(), standardPort) == cmp.Or(b.Port(), standardPort)
}

type origin struct {
	first *url.URL
	get   Getter
}

func (origin) String() string { return "the document's origin" }

// name leaves out a password and the query, which may be secret.
func (o origin) name(address *url.URL) (string, bool) {
	upgraded := *o.first // A redirect to HTTPS is followed.
	upgraded.Scheme = "https"
	inside := SameOrigin(o.first, address) || o.first.Port() == "" && SameOrigin(&upgraded, address)
	return address.Scheme + "://" + address.Host + address.Path, inside
}

func (o origin) open(address *url.URL) (io.ReadCloser, *url.URL, error) {
	resp, err := o.get(address)
	if err != nil {
		return nil, nil, err
	}
	if resp.StatusCode == http.StatusOK {
		final := *resp.Request.URL
		final.RawQuery = address.RawQuery // The getter may have added a credential.
		return resp.Body, &final, nil
	}
	_ = resp.Body.Close()
	advice := ""
	if resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden {
		advice = "; the API's credentials are sent for its document only if `url` is set and has the same origin"
	}
	return nil, nil, fmt.Errorf("the server answered HTTP %d%s", resp.StatusCode, advice)
}
