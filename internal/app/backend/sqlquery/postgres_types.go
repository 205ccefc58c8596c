package sqlquery

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// A postgresType says how the values of a parameter or a column are spelt.
type postgresType struct {
	// oid is that of the underlying type, for a domain.
	oid uint32
	// element is nil unless the type is an array with commas between its elements.
	element *postgresType
}

func (t postgresType) isJSON() bool { return t.oid == pgtype.JSONOID || t.oid == pgtype.JSONBOID }

func (t postgresType) isText() bool { return t.oid == pgtype.TextOID || t.oid == pgtype.VarcharOID }

// A description is what the server says of a statement that it has not run.
type description struct {
	parameterOIDs []uint32
	parameters    []postgresType
	// columns are by the type's oid, because a table may be altered before the statement runs.
	columns map[uint32]postgresType
}

// describe prepares stmt for the given values, and runs nothing.
func describe(ctx context.Context, conn *pgx.Conn, stmt *statement, values map[string]any) (*description, error) {
	prepared, err := settleTypes(ctx, conn, stmt, values)
	if err != nil {
		return nil, err
	}
	d := &description{parameterOIDs: prepared.ParamOIDs, columns: map[uint32]postgresType{}}
	for _, oid := range prepared.ParamOIDs {
		parameter, err := lookUpType(ctx, conn, oid)
		if err != nil {
			return nil, err
		}
		d.parameters = append(d.parameters, parameter)
	}
	for _, field := range prepared.Fields {
		d.columns[field.DataTypeOID], err = lookUpType(ctx, conn, field.DataTypeOID)
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// settleTypes types each parameter as if its value were a literal: a number or
// a boolean has its own type, and any other takes what its place needs. Where
// that fails, a number or a boolean may be JSON instead, which no such literal can.
func settleTypes(
	ctx context.Context, conn *pgx.Conn, stmt *statement, values map[string]any,
) (*pgconn.StatementDescription, error) {
	pg := conn.PgConn()
	types := make([]uint32, len(stmt.bindings))
	var literals []int
	for i, b := range stmt.bindings {
		types[i] = literalType(b, values[b.name])
		if types[i] != inferredType && !b.nullTest {
			literals = append(literals, i)
		}
	}
	prepared, mismatch := prepareWithTypes(ctx, pg, stmt.sql, types)
	if len(literals) == 0 || !strings.HasPrefix(sqlState(mismatch), statementErrorClass) {
		return prepared, mismatch
	}

	// All are inferred together first. That fails if one needs its type, as in :a + :b, so then each is tried alone.
	trials := slices.AppendSeq([][]int{literals}, slices.Chunk(literals, 1))
	for _, inferred := range trials {
		trial := slices.Clone(types)
		for _, i := range inferred {
			trial[i] = inferredType
		}
		prepared, err := prepareWithTypes(ctx, pg, stmt.sql, trial)
		if err != nil {
			continue
		}
		for _, i := range inferred {
			needed, err := lookUpType(ctx, conn, prepared.ParamOIDs[i])
			if err != nil {
				return nil, err
			}
			if needed.isJSON() {
				types[i] = prepared.ParamOIDs[i]
			}
		}
		return prepareWithTypes(ctx, pg, stmt.sql, types)
	}
	return nil, mismatch
}

// inferredType, in place of an oid, has the server infer a parameter's type.
const inferredType = 0

// literalType returns the type that a parameter would have as a literal.
func literalType(b binding, value any) uint32 {
	if b.nullTest {
		return pgtype.TextOID
	}
	if b.list {
		return inferredType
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
	return inferredType
}

var nullTypes = map[string]uint32{"integer": pgtype.Int4OID, "number": pgtype.NumericOID, "boolean": pgtype.BoolOID}

var parameterNumber = regexp.MustCompile(`\$(\d+)`)

// prepareWithTypes makes text of each parameter whose place takes anything, as in concat(:a, :b).
func prepareWithTypes(
	ctx context.Context, pg *pgconn.PgConn, sql string, types []uint32,
) (*pgconn.StatementDescription, error) {
	types = slices.Clone(types)
	for {
		prepared, err := prepareOnce(ctx, pg, sql, types)
		failure, ok := errors.AsType[*pgconn.PgError](err)
		if !ok || failure.Code != indeterminateType && failure.Code != ambiguousParameter {
			return prepared, err
		}
		n, _ := strconv.Atoi(strings.TrimPrefix(parameterNumber.FindString(failure.Message), "$"))
		if n < 1 || n > len(types) || types[n-1] != inferredType {
			return nil, err
		}
		types[n-1] = pgtype.TextOID
	}
}

// prepareOnce keeps a failure from aborting the transaction, if there is one.
func prepareOnce(
	ctx context.Context, pg *pgconn.PgConn, sql string, types []uint32,
) (*pgconn.StatementDescription, error) {
	const idle = 'I'
	if pg.TxStatus() == idle {
		return pg.Prepare(ctx, "", sql, types)
	}
	if err := pg.Exec(ctx, "SAVEPOINT prepare").Close(); err != nil {
		return nil, err
	}
	prepared, err := pg.Prepare(ctx, "", sql, types)
	return prepared, errors.Join(err, pg.Exec(ctx, "ROLLBACK TO prepare; RELEASE prepare").Close())
}

const typeQuery = `SELECT typbasetype,
	CASE WHEN typinput = 'pg_catalog.array_in'::regproc AND typdelim = ',' THEN typelem ELSE 0 END
	FROM pg_catalog.pg_type WHERE oid = $1::oid`

// lookUpType asks the catalogue, once for each connection, about a type that is not a plain built-in one.
func lookUpType(ctx context.Context, conn *pgx.Conn, oid uint32) (postgresType, error) {
	if builtIn, known := conn.TypeMap().TypeForOID(oid); known {
		if _, isArray := builtIn.Codec.(*pgtype.ArrayCodec); !isArray {
			return postgresType{oid: oid}, nil
		}
	}
	cache := conn.PgConn().CustomData()
	key := "type " + strconv.FormatUint(uint64(oid), 10)
	if cached, ok := cache[key].(postgresType); ok {
		return cached, nil
	}

	var baseOID, elementOID uint32
	// This mode names no prepared statement, which a pooler could lose.
	err := conn.QueryRow(ctx, typeQuery, pgx.QueryExecModeExec, int64(oid)).Scan(&baseOID, &elementOID)
	found := postgresType{oid: oid}
	switch {
	case err != nil:
		return found, err
	case baseOID != 0:
		found, err = lookUpType(ctx, conn, baseOID)
	case elementOID != 0:
		found.element = new(postgresType)
		*found.element, err = lookUpType(ctx, conn, elementOID)
	}
	if err == nil {
		cache[key] = found
	}
	return found, err
}
