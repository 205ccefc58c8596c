package web

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/mcptools/mcp-tools/server"
)

// CheckLoopback refuses an address to listen on that other machines could reach.
// It returns addr with 127.0.0.1 for a missing host.
func CheckLoopback(addr string) (string, error) {
	host, port, err := net.SplitHostPort(addr)
	switch {
	case err != nil:
		return "", fmt.Errorf("%q is not an address such as 127.0.0.1:8765", addr)
	case host == "":
		return net.JoinHostPort("127.0.0.1", port), nil
	case !server.IsLoopback(host):
		return "", fmt.Errorf("%q is not a loopback address; for other machines, "+
			"use an SSH tunnel, or `serve --http` with reviewers under `auth`", addr)
	}
	return addr, nil
}

// ServeAlone serves page, from [New], on a loopback listener until ctx ends.
func ServeAlone(ctx context.Context, l net.Listener, page http.Handler, logger *slog.Logger) error {
	mux := http.NewServeMux()
	mux.Handle("/", page)
	mux.Handle("GET /{$}", http.RedirectHandler("/approvals", http.StatusFound))
	srv := &http.Server{
		Handler:           loopbackOnly(mux, logger),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- srv.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// A decision under way gets its answer. A browser's spare connections are not waited for.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if srv.Shutdown(grace) != nil {
		return srv.Close()
	}
	return nil
}

// loopbackOnly stops a web site that has pointed its own name at this machine.
func loopbackOnly(next http.Handler, logger *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !server.IsLoopback(r.Host) {
			logger.Warn("review request refused", "reason", "the Host is not a loopback name", "host", r.Host)
			http.Error(w, "Forbidden: use localhost or a loopback address", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
