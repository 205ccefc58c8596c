package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A server is an entry of the manifest's `servers`.
type server struct {
	Name      string            `yaml:"name"`
	Command   []string          `yaml:"command,omitempty,flow"`
	Args      []string          `yaml:"args,omitempty,flow"`
	Dir       string            `yaml:"dir,omitempty"`
	Env       map[string]string `yaml:"env,omitempty"`
	URL       string            `yaml:"url,omitempty"`
	Transport string            `yaml:"transport,omitempty"`
	Headers   map[string]string `yaml:"headers,omitempty"`
	Prefix    string            `yaml:"prefix,omitempty"`
	Include   []string          `yaml:"include,omitempty,flow"`
	Exclude   []string          `yaml:"exclude,omitempty,flow"`
	Confirm   string            `yaml:"confirm"`
	Optional  bool              `yaml:"optional"`
}

// server returns why the entry cannot be used, if that is so.
func (c *client) server(name string, value any) (server, error) {
	e, err := newEntry(name, value)
	if err != nil {
		return server{}, err
	}
	if e.is("disabled", true) || e.is("enabled", false) {
		return server{}, errors.New("it is disabled")
	}
	s := server{
		Name: name, Confirm: "writes", Optional: true,
		Include: e.list("includeTools"), Exclude: append(e.list("disabledTools"), e.list("excludeTools")...),
	}
	transport := strings.ToLower(e.text("type", "transport", "transportType"))
	command, address := e.text("command"), e.text("url", "serverUrl", "httpUrl")
	switch {
	case command != "" && (address == "" || transport == "stdio"):
		err = c.readProgram(&s, e, command)
	case address != "" && (command == "" || transport != ""):
		err = c.readRemote(&s, e, address, transport)
	default:
		err = errors.New(`it needs either a "command" or a "url"`)
	}
	if err := cmp.Or(e.err, err); err != nil {
		return server{}, err
	}
	if unread := e.unread(); len(unread) > 0 {
		c.notef("%q has settings that are not carried over: %q", name, unread)
	}
	return s, nil
}

var endsInSSE = regexp.MustCompile(`^[^?#]*/sse/?([?#]|$)`)

func (c *client) readRemote(s *server, e *entry, address, transport string) error {
	prefersSSE := e.is("prefer_sse", true)
	switch strings.NewReplacer("-", "", "_", "").Replace(transport) {
	case "sse":
		s.Transport = "sse"
	case "streamablehttp":
	case "", "http":
		// Given either, clients try one transport and then the other.
		if prefersSSE || endsInSSE.MatchString(address) {
			s.Transport = "sse"
		}
	default:
		return fmt.Errorf("a url of the type %q is not supported", transport)
	}
	if !isWebURL(address) && !strings.HasPrefix(address, "${") {
		return errors.New("its url begins with neither http:// nor https://")
	}
	s.URL = c.setting(e.name, "", address)
	s.Headers = e.mapping("headers")
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		s.Headers[name] = c.setting(e.name, name, s.Headers[name])
	}
	return nil
}
