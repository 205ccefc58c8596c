package serve

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/server"
)

// MetricsTokenVariable holds [Settings.MetricsToken], which a flag would show to other users.
const MetricsTokenVariable = "MCP_TOOLS_METRICS_TOKEN"

// Settings are the flags of `serve --http`, which errors name.
type Settings struct {
	Addr string
	// PublicURL is what comes before /mcp and /approvals for those outside a proxy.
	PublicURL    string
	AllowedHosts []string
	// AllowUnauthenticated opens /mcp to other machines although no agent has a token.
	AllowUnauthenticated bool
	CertFile, KeyFile    string
	// MetricsToken, if set, is needed to read /metrics, and is enough from anywhere.
	MetricsToken string
	// DrainDelay is how long calls are still served as usual once readiness has failed.
	DrainDelay time.Duration
}

// CheckPublicURL refuses what paths cannot be appended to. Empty is no mistake.
func CheckPublicURL(address string) error {
	u, err := url.Parse(address)
	switch {
	case address == "":
		return nil
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "",
		u.User != nil || strings.ContainsAny(address, "?# "):
		return errors.New("--public-url is an address such as https://tools.example.com, " +
			"with no password, query or fragment")
	case strings.HasSuffix(strings.TrimRight(u.Path, "/"), "/mcp"):
		return errors.New("--public-url is what comes before /mcp; leave that off")
	}
	return nil
}

// hosts are the names that the server answers to, beside localhost.
func (s Settings) hosts() ([]string, error) {
	for _, host := range s.AllowedHosts {
		if host == "" || host != "*" && strings.ContainsAny(host, "/*@ ") {
			return nil, fmt.Errorf("--allowed-host is a name such as tools.example.com, or * for any; not %q", host)
		}
	}
	if err := CheckPublicURL(s.PublicURL); err != nil || s.PublicURL == "" {
		return s.AllowedHosts, err
	}
	public, _ := url.Parse(s.PublicURL) // It has just been checked.
	return append(slices.Clone(s.AllowedHosts), public.Hostname()), nil
}

func (s Settings) address() (*net.TCPAddr, error) {
	addr, err := net.ResolveTCPAddr("tcp", s.Addr)
	if err != nil {
		return nil, fmt.Errorf("--http is an address such as 127.0.0.1:8080: %w", err)
	}
	return addr, nil
}

// checkPrivate refuses settings under which other machines reach the server,
// directly or through a proxy.
func checkPrivate(addr *net.TCPAddr, hosts []string) error {
	const remedy = "but the manifest has no agents or oidc under `auth`; add them, " +
		"or pass --allow-unauthenticated to let anybody who can connect call every tool"
	if !addr.IP.IsLoopback() {
		return fmt.Errorf("%s is not a loopback address such as 127.0.0.1:%d, %s", addr, addr.Port, remedy)
	}
	for _, host := range hosts {
		if !server.IsLoopback(host) {
			return fmt.Errorf("other machines would reach the server as %q, %s", host, remedy)
		}
	}
	return nil
}

// tlsConfig is nil for plain HTTP.
func (s Settings) tlsConfig() (*tls.Config, error) {
	if s.CertFile == "" && s.KeyFile == "" {
		return nil, nil
	}
	cert, err := tls.LoadX509KeyPair(s.CertFile, s.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key name a certificate and its key, in PEM: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{cert}}, nil
}
