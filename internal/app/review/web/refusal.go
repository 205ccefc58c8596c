package web

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
)

// A refusal is an error as the API sends it.
type refusal struct {
	Kind     string    `json:"kind"`
	Message  string    `json:"message"`
	Problems []problem `json:"problems,omitempty"`

	status int
	// cause is for the log alone.
	cause error
}

type problem struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

func refuse(status int, kind, format string, args ...any) *refusal {
	return &refusal{status: status, Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) *refusal {
	return refuse(http.StatusBadRequest, "bad-request", format, args...)
}

func (r *refusal) because(cause error) *refusal {
	r.cause = cause
	return r
}

func (r *refusal) Unwrap() error { return r.cause }

func (r *refusal) Error() string {
	if r.cause == nil {
		return r.Message
	}
	return r.Message + ": " + r.cause.Error()
}

// refusalFor classifies an endpoint's error. What it does not know came from the database.
func refusalFor(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	if invalid, ok := errors.AsType[*schema.ArgumentsError](err); ok {
		r := refuse(http.StatusUnprocessableEntity, "invalid-edit", "the edit does not fit the tool's schema")
		for _, p := range invalid.Problems {
			r.Problems = append(r.Problems, problem(p))
		}
		return r
	}
	if refused, ok := errors.AsType[*executor.Error](err); ok {
		return refusalOfEdit(refused)
	}
	switch {
	case errors.Is(err, store.ErrNotAllowed):
		return refuse(http.StatusForbidden, "not-allowed", "%v", err)
	case errors.Is(err, store.ErrAlreadyVoted):
		return refuse(http.StatusConflict, "already-voted", "%v", err)
	case errors.Is(err, store.ErrEditedSince):
		return refuse(http.StatusConflict, "edited-since", "%v", err)
	case errors.Is(err, store.ErrBadGrant):
		return refuse(http.StatusUnprocessableEntity, "bad-grant", "%v", err)
	case errors.As(err, new(*store.StateError)):
		return refuse(http.StatusConflict, "too-late", "%v", err)
	case errors.Is(err, store.ErrNotInbox):
		return refuse(http.StatusConflict, "not-inbox", "%v", err)
	case errors.Is(err, store.ErrDamaged):
		return refuse(http.StatusConflict, "damaged", "%v", err)
	case errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrNoSuchGrant):
		return refuse(http.StatusNotFound, "not-found", "%v", err)
	case errors.Is(err, store.ErrAmbiguous):
		return badRequest("%v", err)
	}
	return refuse(http.StatusServiceUnavailable, "store-unavailable",
		"the store failed, and the server's log says why").because(err)
}

// refusalOfEdit words an executor's refusal of edited arguments. Its message was written for a model.
func refusalOfEdit(refused *executor.Error) *refusal {
	if refused.Kind == executor.GuardrailBlocked || refused.Kind == executor.RunLimitExceeded {
		return refuse(http.StatusUnprocessableEntity, "blocked", "a rule blocks the edit: %s", refused.Message)
	}
	return refuse(http.StatusUnprocessableEntity, "invalid-edit", "the edit is refused: %s", refused.Message)
}

func (a *api) fail(w http.ResponseWriter, r *http.Request, err error) {
	why := refusalFor(err)
	level := slog.LevelInfo
	switch why.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="approvals"`)
		level = slog.LevelWarn
	case http.StatusForbidden, http.StatusServiceUnavailable:
		level = slog.LevelWarn
	}
	if r.Context().Err() == nil { // A client that left was not refused.
		a.Logger.Log(r.Context(), level, "review request refused",
			"status", why.status, "reason", why.Error(), "method", r.Method, "path", r.URL.Path, "remote", r.RemoteAddr)
	}
	body, _ := plainjson.Marshal(map[string]*refusal{"error": why}) // Strings always marshal.
	writeJSON(w, why.status, body)
}
