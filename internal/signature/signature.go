// Package signature signs and sends webhooks by the symmetric scheme of Standard Webhooks.
package signature

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A Key signs messages.
type Key []byte

// ParseSecret returns the key that secret stands for: the base64 after
// "whsec_" or, without that prefix, the secret's own bytes. Its error never
// quotes the secret.
func ParseSecret(secret string) (Key, error) {
	key := Key(secret)
	if encoded, ok := strings.CutPrefix(secret, "whsec_"); ok {
		var err error
		if key, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=")); err != nil {
			return nil, errors.New("a secret that starts with whsec_ must go on in base64; " +
				"make one with `echo whsec_$(openssl rand -base64 32)`")
		}
	}
	if len(key) == 0 {
		return nil, errors.New("the secret is empty; make one with `echo whsec_$(openssl rand -base64 32)`")
	}
	return key, nil
}

// Sign sets the webhook-id, webhook-timestamp and webhook-signature headers of
// a message. id stays the same when the message is sent again; now does not.
func (k Key) Sign(header http.Header, id string, now time.Time, body []byte) {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}
