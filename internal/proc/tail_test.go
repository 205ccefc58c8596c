package proc

import (
	"io"
	"strings"
	"testing"
)

func TestTailBeginsAfterASecretThatItWouldSplit(t *testing.T) {
	var tail Tail
	for range 100 {
		_, _ = io.WriteString(&tail, strings.Repeat("noise\n", 1000))
	}
	_, _ = io.WriteString(&tail, "-----BEGIN PRIVATE KEY-----\n"+strings.Repeat("MIIE\n", 1000))
	_, _ = io.WriteString(&tail, "-----END PRIVATE KEY-----\nthe cause\n")
	if got := tail.String(); got != "… the cause" {
		t.Errorf("got %.80q", got)
	}
}
