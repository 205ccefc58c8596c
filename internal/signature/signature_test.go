package signature

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

// The expected value is the published test vector of Standard Webhooks.
func TestSign(t *testing.T) {
	key, err := ParseSecret("whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
	if err != nil {
		t.Fatal(err)
	}
	header := http.Header{}
	key.Sign(header, "msg_p5jXN8AQM9LWM0D4loKWxJek", time.Unix(1614265330, 0), []byte(`{"test": 2432232314}`))
	for name, want := range map[string]string{
		"webhook-id":        "msg_p5jXN8AQM9LWM0D4loKWxJek",
		"webhook-timestamp": "1614265330",
		"webhook-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
	} {
		if got := header.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestParseSecret(t *testing.T) {
	for secret, want := range map[string]string{"whsec_a2V5cw==": "keys", "whsec_a2V5cw": "keys",
		"a2V5cw==": "a2V5cw=="} {
		if key, err := ParseSecret(secret); err != nil || string(key) != want {
			t.Errorf("%q gives %q, %v; want %q", secret, key, err, want)
		}
	}
	for _, secret := range []string{"", "whsec_", "whsec_hunter2!"} {
		if _, err := ParseSecret(secret); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives the error %v", secret, err)
		}
	}
}
