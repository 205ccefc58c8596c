package sqlquery

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/mcptools/mcp-tools/internal/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// Values travel to and from PostgreSQL as text, so numbers keep their digits.

// literalType returns the type of a parameter, or 0 to have the server infer it.
func literalType(b binding, value any) uint32 {
	if b.nullTest {
		return pgtype.TextOID
	}
	switch value := value.(type) {
	case nil:
		return nullTypes[b.jsonType]
	case bool:
		return pgtype.BoolOID
	case json.Number:
		switch i, err := value.Int64(); {
		case err != nil || b.jsonType == "number":
			return pgtype.NumericOID
		case i < math.MinInt32 || i > math.MaxInt32:
			return pgtype.Int8OID
		}
		return pgtype.Int4OID
	}
	return 0
}

var nullTypes = map[string]uint32{"integer": pgtype.Int4OID, "number": pgtype.NumericOID, "boolean": pgtype.BoolOID}

// postgresValue spells an argument for a parameter of the given type. nil is NULL.
func postgresValue(value any, oid uint32) []byte {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		if !slices.Contains([]uint32{pgtype.JSONOID, pgtype.JSONBOID, pgtype.TextOID, pgtype.VarcharOID}, oid) {
			return []byte(arrayLiteral(value))
		}
	}
	return []byte(backend.Text(value))
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func arrayLiteral(items []any) string {
	elements := make([]string, len(items))
	for i, item := range items {
		switch item := item.(type) {
		case nil:
			elements[i] = "NULL"
		case []any:
			elements[i] = arrayLiteral(item)
		default:
			elements[i] = `"` + arrayEscaper.Replace(backend.Text(item)) + `"`
		}
	}
	return "{" + strings.Join(elements, ",") + "}"
}

// postgresCell turns a cell into JSON. A type that JSON lacks stays text.
func postgresCell(types *pgtype.Map, oid uint32, text []byte) []byte {
	if text == nil {
		return []byte("null")
	}
	switch oid {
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
		if types.Scan(oid, pgtype.TextFormatCode, text, &data) == nil {
			encoded, _ := plainjson.Marshal(data)
			return encoded
		}
	}
	if t, known := types.TypeForOID(oid); known {
		var array pgtype.Array[pgtype.Text]
		codec, isArray := t.Codec.(*pgtype.ArrayCodec)
		if isArray && types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &array) == nil {
			return postgresArray(types, codec.ElementType.OID, array)
		}
	}
	return plainjson.Quote(string(text))
}

func postgresArray(types *pgtype.Map, elementOID uint32, array pgtype.Array[pgtype.Text]) []byte {
	if len(array.Elements) == 0 {
		return []byte("[]")
	}
	values := make([][]byte, len(array.Elements))
	for i, element := range array.Elements {
		values[i] = []byte("null")
		if element.Valid {
			values[i] = postgresCell(types, elementOID, []byte(element.String))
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
