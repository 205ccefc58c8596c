package confine

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAKernelThatLacksAPartIsRefusedWithItsName(t *testing.T) {
	for _, c := range []struct {
		version int
		err     error
		want    string
	}{
		{0, unix.ENOSYS, "offers no Landlock"},
		{0, unix.EOPNOTSUPP, "switched off"},
		{2, nil, "has Landlock 2, which cannot keep a program from signalling the server, or from emptying any file"},
		{5, nil, "has Landlock 5, which cannot keep a program from signalling the server"},
		{6, nil, "<nil>"},
	} {
		if got := fmt.Sprint(checkLandlock(c.version, c.err)); !strings.Contains(got, c.want) {
			t.Errorf("Landlock %d, %v: got %q, want %q", c.version, c.err, got, c.want)
		}
	}
}
