package serve

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/review/web"
)

// resources are the addresses of /mcp that a token may have as its audience. They
// come from the flags and never from a request, whose Host the client chooses: a
// token that was issued for another server must not work here.
func (s *Service) resources() []string {
	if s.publicURL() != "" {
		return []string{s.publicURL() + "/mcp"}
	}
	defaultPort := ":80"
	if s.tls != nil {
		defaultPort = ":443"
	}
	var resources []string
	for _, host := range s.ownHosts() {
		if _, _, err := net.SplitHostPort(host); err != nil {
			host = net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(s.addr.Port))
		}
		resources = append(resources, s.scheme()+strings.TrimSuffix(strings.ToLower(host), defaultPort)+"/mcp")
	}
	return resources
}

// ownHosts leaves out localhost where other machines reach the server, since it
// names another server on each of them.
func (s *Service) ownHosts() []string {
	switch {
	case len(s.settings.AllowedHosts) > 0:
		return slices.DeleteFunc(slices.Clone(s.settings.AllowedHosts), func(host string) bool { return host == "*" })
	case s.addr.IP.IsLoopback():
		return []string{s.addr.IP.String(), "localhost"}
	case s.addr.IP == nil || s.addr.IP.IsUnspecified():
		return nil
	}
	return []string{s.addr.IP.String()}
}

// signIn returns nil unless the review page is a client of a provider.
func (s *Service) signIn(p *provider) *web.SignIn {
	if p == nil || p.settings.SignIn == nil {
		return nil
	}
	client := p.settings.SignIn
	return &web.SignIn{
		Issuer: p.settings.Issuer, ClientID: client.ClientID, ClientSecret: client.ClientSecret,
		Scopes: client.Scopes, Parameters: client.Parameters, BaseURL: s.urlFor,
	}
}
