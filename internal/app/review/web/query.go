package web

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/internal/glob"
)

// parameters holds a reader for each parameter that an address takes. A reader's
// error is what the value must be.
type parameters map[string]func(string) error

// readQuery refuses a parameter that it does not know, since an ignored filter misleads.
func readQuery(u *url.URL, known parameters) error {
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return badRequest("the query cannot be read: %v", err)
	}
	for name := range query {
		read, ok := known[name]
		if !ok {
			return badRequest("unknown parameter %q; this address takes %s",
				name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
		if err := read(query.Get(name)); err != nil {
			return badRequest("%s must be %v", name, err)
		}
	}
	return nil
}

// isText is false for what PostgreSQL would refuse, so that bad input is not taken for an outage.
func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

func text(into *string) func(string) error {
	return func(s string) error {
		if !isText(s) {
			return errors.New("UTF-8 text without NUL")
		}
		*into = s
		return nil
	}
}

func toolPattern(into *string) func(string) error {
	return func(s string) error {
		if _, err := glob.Regexp(s); err != nil {
			return err
		}
		return text(into)(s)
	}
}

func choice(into *string, allowed ...string) func(string) error {
	return func(s string) error {
		if !slices.Contains(allowed, s) {
			return errors.New(strings.Join(allowed, " or "))
		}
		*into = s
		return nil
	}
}

func boolean(into *bool) func(string) error {
	return func(s string) (err error) {
		if *into, err = strconv.ParseBool(s); err != nil {
			return errors.New("true or false")
		}
		return nil
	}
}

func count[N int | int64](into *N) func(string) error {
	return func(s string) error {
		n, err := strconv.ParseInt(s, 10, 64)
		if err != nil || n < 0 {
			return errors.New("a whole number, zero or more")
		}
		*into = N(n)
		return nil
	}
}

func instant(into *time.Time) func(string) error {
	return func(s string) (err error) {
		if *into, err = time.Parse(time.RFC3339, s); err != nil {
			return errors.New("a time such as 2026-01-31T09:00:00Z")
		}
		return nil
	}
}
