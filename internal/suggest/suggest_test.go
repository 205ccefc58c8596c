package suggest

import "testing"

func TestNearest(t *testing.T) {
	valid := []string{"amount", "read_only", "description", "id", "timeout"}
	for typed, want := range map[string]string{
		"amuont": "amount", "readOnly": "read_only", "descripton": "description",
		"ID": "id", "timout": "timeout", "customer": "", "zz": "", "": "",
	} {
		if got := Nearest(typed, valid); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", typed, got, want)
		}
	}
}
