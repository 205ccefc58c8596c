package web

import (
	"embed"
	"net/http"
	"path"
)

//go:embed page
var page embed.FS

// mediaTypes stands in for the system's table, which on Windows may call a script plain text.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}

// mountPage serves the page. All of its addresses are relative, so that a proxy
// may put it under any prefix.
func mountPage(mux *http.ServeMux) {
	mux.HandleFunc("GET /approvals", func(w http.ResponseWriter, r *http.Request) {
		serveFile(w, r, "index.html")
	})
	mux.HandleFunc("GET /approvals/assets/{file}", func(w http.ResponseWriter, r *http.Request) {
		serveFile(w, r, r.PathValue("file"))
	})
	mux.HandleFunc("GET /approvals/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "../approvals") // http.Redirect would make it absolute.
		w.WriteHeader(http.StatusFound)
	})
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	data, err := page.ReadFile("page/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
	_, _ = w.Write(data)
}
