package openapi_test

import (
	"strings"
	"testing"
)

func TestAMissingCredentialIsWarnedOf(t *testing.T) {
	document := withPaths(`/a: {get: {operationId: inherits}, put: {operationId: public, security: []},
		post: {operationId: optional, security: [{key: []}, {}]}}`) + "security: [{key: []}]\n"
	for keys, wantsWarning := range map[string]bool{
		"":                            true,
		"headers: {X-Key: abc}":       false,
		"include: [public, optional]": false,
	} {
		warnings := strings.Join(echoed(t, document, keys).Warnings, "\n")
		if strings.Contains(warnings, "needs a credential") != wantsWarning {
			t.Errorf("with %q, the warnings are %q", keys, warnings)
		}
	}
}
