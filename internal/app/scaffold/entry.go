package scaffold

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An entry is one server of a client's configuration. Reading a key takes it out, so that those
// which are left can be reported. The first value of a wrong type is kept in err.
type entry struct {
	name   string
	fields object
	err    error
}

// take returns the value of the first of the keys that has one. Clients have different names for one thing.
func (e *entry) take(keys ...string) (key string, value any) {
	for _, key := range keys {
		value := e.fields[key]
		delete(e.fields, key)
		if value != nil {
			return key, value
		}
	}
	return "", nil
}

func (e *entry) wrongType(key, want string) {
	if e.err == nil {
		e.err = fmt.Errorf("its %q must be %s", key, want)
	}
}

// scalar also takes a number or a boolean, as in "PORT": 8080.
func (e *entry) scalar(key string, value any) string {
	switch value.(type) {
	case nil:
		return ""
	case object, []any:
		e.wrongType(key, "text")
	}
	return fmt.Sprint(value)
}

func (e *entry) text(keys ...string) string { return strings.TrimSpace(e.scalar(e.take(keys...))) }

// is reports whether a key has the given truth value, with or without quotes.
func (e *entry) is(key string, want bool) bool {
	text := strings.ToLower(e.text(key))
	if text != "" && text != "true" && text != "false" {
		e.wrongType(key, "true or false")
	}
	return text == fmt.Sprint(want)
}

func (e *entry) list(keys ...string) (texts []string) {
	key, value := e.take(keys...)
	items, isList := value.([]any)
	if value != nil && !isList {
		e.wrongType(key, "a list")
	}
	for _, item := range items {
		texts = append(texts, e.scalar(key, item))
	}
	return texts
}

// mapping leaves out what is null, which is how VS Code unsets a variable.
func (e *entry) mapping(key string) map[string]string {
	_, value := e.take(key)
	fields, isObject := value.(object)
	if value != nil && !isObject {
		e.wrongType(key, "an object")
	}
	texts := map[string]string{}
	for name, field := range fields {
		if field != nil {
			texts[name] = e.scalar(key+"."+name, field)
		}
	}
	return texts
}

// unread returns the keys that were not read, less those that say nothing or only describe the server.
func (e *entry) unread() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.fields)), func(key string) bool {
		switch fmt.Sprint(e.fields[key]) {
		case "", "[]", "map[]", "<nil>":
			return true
		}
		return slices.Contains([]string{"name", "description", "gallery", "version"}, key)
	})
}

func newEntry(name string, value any) (*entry, error) {
	fields, isObject := value.(object)
	if !isObject {
		return nil, errors.New("it is not an object")
	}
	if strings.TrimSpace(name) == "" {
		return nil, errors.New("it has no name")
	}
	return &entry{name: name, fields: fields}, nil
}
