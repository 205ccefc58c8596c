package sqlquery

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// Values travel to and from PostgreSQL as text, so numbers keep their digits.

// postgresArgument spells an argument for a parameter of the given type. nil is NULL.
func postgresArgument(b binding, value any, t postgresType) ([]byte, error) {
	if b.list {
		value = listItems(value)
	}
	if value == nil {
		return nil, nil
	}
	if text, isString := value.(string); isString && t.isJSON() && isJSONText(b, text) {
		return []byte(text), nil
	}
	text, err := postgresText(value, t)
	return []byte(text), err
}

// isJSONText reports whether a string that is bound to json stands for the JSON
// that it spells. That takes a parameter which could not carry a document in any
// other way, and either a document or a cast: "12" alone stays a string.
func isJSONText(b binding, text string) bool {
	isDocument := strings.IndexAny(strings.TrimSpace(text), "{[") == 0
	return !b.mayBeCollection && (isDocument || b.cast) && json.Valid([]byte(text))
}

func postgresText(value any, t postgresType) (string, error) {
	if t.isJSON() {
		encoded, err := plainjson.Marshal(value)
		return string(encoded), err
	}
	if items, isArray := value.([]any); isArray && !t.isText() {
		return arrayLiteral(items, t)
	}
	if text, isString := value.(string); isString && t.oid == pgtype.ByteaOID {
		return byteaLiteral(text)
	}
	return backend.Text(value), nil
}

// byteaLiteral reads base64, in which a bytea is returned. PostgreSQL's own \x00ff cannot be mistaken for that.
func byteaLiteral(text string) (string, error) {
	if strings.HasPrefix(text, `\x`) {
		return text, nil
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return "", errors.New("binary data must be in base64")
	}
	return `\x` + hex.EncodeToString(data), nil
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func arrayLiteral(items []any, t postgresType) (string, error) {
	var elementType postgresType
	if t.element != nil {
		elementType = *t.element
	}
	elements := make([]string, len(items))
	for i, item := range items {
		var err error
		switch item := item.(type) {
		case nil:
			elements[i] = "NULL"
		case []any:
			elements[i], err = arrayLiteral(item, t)
		default:
			var text string
			text, err = postgresText(item, elementType)
			elements[i] = `"` + arrayEscaper.Replace(text) + `"`
		}
		if err != nil {
			return "", err
		}
	}
	return "{" + strings.Join(elements, ",") + "}", nil
}

// postgresCell turns a cell into JSON. A type that JSON lacks stays text.
func postgresCell(types *pgtype.Map, t postgresType, text []byte) []byte {
	if text == nil {
		return []byte("null")
	}
	switch t.oid {
	case pgtype.BoolOID:
		return strconv.AppendBool(nil, string(text) == "t")
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.Float4OID, pgtype.Float8OID,
		pgtype.NumericOID, pgtype.JSONOID, pgtype.JSONBOID:
		var compact bytes.Buffer
		if json.Compact(&compact, text) == nil { // NaN and Infinity are not JSON.
			return compact.Bytes()
		}
	case pgtype.ByteaOID:
		var data []byte
		if types.Scan(t.oid, pgtype.TextFormatCode, text, &data) == nil {
			encoded, _ := plainjson.Marshal(data)
			return encoded
		}
	}
	if t.element != nil {
		var array pgtype.Array[pgtype.Text]
		if types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &array) == nil {
			return postgresArray(types, *t.element, array)
		}
	}
	return plainjson.Quote(string(text))
}

func postgresArray(types *pgtype.Map, elementType postgresType, array pgtype.Array[pgtype.Text]) []byte {
	if len(array.Elements) == 0 {
		return []byte("[]")
	}
	values := make([][]byte, len(array.Elements))
	for i, element := range array.Elements {
		values[i] = []byte("null")
		if element.Valid {
			values[i] = postgresCell(types, elementType, []byte(element.String))
		}
	}
	for _, dimension := range slices.Backward(array.Dims) {
		var grouped [][]byte
		for group := range slices.Chunk(values, int(dimension.Length)) {
			grouped = append(grouped, slices.Concat([]byte("["), bytes.Join(group, []byte(",")), []byte("]")))
		}
		values = grouped
	}
	return values[0]
}
