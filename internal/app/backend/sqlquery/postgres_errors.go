package sqlquery

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/mcptools/mcp-tools/registry"
)

// SQLSTATE codes, and the two characters with which a class of them begins.
const (
	cardinalityClass    = "21"
	dataClass           = "22"
	constraintClass     = "23"
	statementErrorClass = "42"
	checkOptionClass    = "44"
	procedureClass      = "P0"

	indeterminateType  = "42P18"
	ambiguousParameter = "42P08"
)

// raiseRoutine is where in the server a RAISE comes from, whatever code it is given.
const raiseRoutine = "exec_stmt_raise"

// sqlState returns the code of an error that the server reported, or "".
func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// postgresFailure turns the error of a statement that was sent into a tool-error,
// if the model could correct it, or must know that the statement may have taken effect.
func postgresFailure(stmt *statement, err error) error {
	failure, reported := errors.AsType[*pgconn.PgError](err)
	// A FATAL ends the session, and may come after the commit.
	if reported && failure.SeverityUnlocalized == "ERROR" {
		return postgresRefusal(stmt, failure)
	}
	const inDoubt = "the statement may have taken effect; find out before you try it again"
	_, tooLarge := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err)
	switch {
	case tooLarge && stmt.readOnly:
		return errRowTooLarge
	case tooLarge:
		return registry.Errorf("%v. Also, %s", errRowTooLarge, inDoubt)
	case stmt.repeatable || pgconn.SafeToRetry(err):
		return err
	}
	// The cause may name the server's address, so the model does not read it.
	return errors.Join(registry.Errorf("the connection to the database was lost, and %s", inDoubt), err)
}

// postgresRefusal leaves out the error's detail, which quotes the values of other rows.
func postgresRefusal(stmt *statement, failure *pgconn.PgError) error {
	reason := failure.Message
	raised := failure.Routine == raiseRoutine
	if raised && failure.Hint != "" {
		reason += " (" + failure.Hint + ")"
	}
	if !stmt.readOnly && (stmt.verb == "CALL" || stmt.verb == "DO") {
		reason += "; anything that it had committed by then stays"
	}
	inClass := func(class string) bool { return strings.HasPrefix(failure.Code, class) }
	switch {
	case inClass(constraintClass), inClass(checkOptionClass):
		return violation(reason)
	case raised, inClass(dataClass), inClass(cardinalityClass), inClass(procedureClass):
		return refusal(reason)
	}
	return failure
}
