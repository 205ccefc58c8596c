package server

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/redact"
)

// CheckHost stops DNS rebinding, by which a web page points its own name at this
// machine and so reads from it. [Server.Handler] calls it; call it for the routes
// that you mount beside that.
//
// Loopback names and AllowedHosts always pass. On a connection from another
// machine so does an IP address, which cannot be rebound, and, where tokens are
// required and no hosts are listed, any name.
func (o HTTPOptions) CheckHost(r *http.Request) error {
	host := hostname(r.Host)
	listed := slices.ContainsFunc(o.AllowedHosts, func(allowed string) bool {
		return allowed == "*" || hostname(allowed) == host
	})
	local, overTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if listed || IsLoopback(host) || !overTCP {
		return nil
	}
	_, err := netip.ParseAddr(host)
	if !local.IP.IsLoopback() && (err == nil || o.Authenticate != nil && len(o.AllowedHosts) == 0) {
		return nil
	}
	return fmt.Errorf("the Host %q is not among the allowed hosts", redact.HeadForLog(r.Host, 100))
}

// IsLoopback reports whether a host, with or without a port, is localhost or a
// loopback address.
func IsLoopback(host string) bool {
	host = hostname(host)
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback()
}

func hostname(host string) string {
	if strings.Count(host, ":") < 2 || strings.HasPrefix(host, "[") { // Not a bare IPv6 address.
		host = (&url.URL{Host: host}).Hostname()
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}
