package manifest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/redact"
)

// A Setting is a connection setting with its variables expanded.
//
// Secrets in it come in two grades, and both are masked in all output. A
// credential says who is calling, so it is no part of the setting's identity,
// and rotating it voids no approval. Any other secret might say where the call
// goes, so its digest is.
type Setting struct{ Value, Identity string }

// A Place is where a setting stands, which tells what in it may be secret.
type Place int

// The places of settings.
const (
	InURL Place = iota
	InEnv
	// InRequest is a header or a query parameter.
	InRequest
	InCredential
	// InWebhook is a URL that is itself the right to post.
	InWebhook
)

// Masking a short value would garble results, and hide little.
const (
	shortestCredential = 4
	shortestSecret     = 8
)

// Setting reads a connection setting, and notes its secrets.
func (p *Parser) Setting(n *Node, where Place) Setting {
	p.warnOfUnbraced(n)
	pieces := p.expand(n, p.Text(n))
	var value, identity strings.Builder
	var secrets []string
	fromVariable := false
	for _, piece := range pieces {
		fromVariable = fromVariable || piece.variable != ""
		if piece.isCredential(where) {
			p.hide(piece.text, shortestCredential)
			identity.WriteString("${" + piece.variable + "}")
		} else {
			secrets = append(secrets, piece.secrets(where, strings.Contains(value.String(), "?"))...)
			identity.WriteString(piece.text)
		}
		value.WriteString(piece.text)
	}
	s := Setting{value.String(), withoutCredentials(identity.String())}
	if where == InURL || where == InWebhook {
		s.Value = new(urlJoiner).join(pieces)
	}
	for _, credential := range credentialsIn(s.Value) {
		// One that is written in the file may be a plain word, as in ?key=name.
		if strings.Contains(n.text, credential) {
			p.hide(credential, shortestSecret)
		} else {
			p.hide(credential, shortestCredential)
		}
	}
	switch {
	case where == InWebhook:
		secrets = append(secrets, webhookSecrets(s.Value)...)
	case where == InCredential && !fromVariable && !strings.Contains(s.Value, "{{"):
		// After a space comes the token of "Bearer …".
		p.hide(s.Value[strings.LastIndex(s.Value, " ")+1:], shortestSecret)
		s.Identity = ""
	}
	for _, secret := range secrets {
		if p.hide(secret, shortestSecret) {
			digest := sha256.Sum256([]byte(secret))
			s.Identity = strings.ReplaceAll(s.Identity, secret, "sha256:"+hex.EncodeToString(digest[:]))
		}
	}
	return s
}

// stockPasswords are the defaults of development setups. Everybody knows them,
// and they are ordinary words in a tool's output.
var stockPasswords = strings.Fields(`postgres postgresql mysql mariadb redis mongo mongodb rabbitmq elastic neo4j oracle
	minio minioadmin grafana keycloak airflow docker admin root user guest test testing demo dummy example local
	localhost development default password pass secret token changeme`)

// hide adds value to the secrets, unless it is too ordinary to mask. It reports
// whether an identity holds the value's digest in its place.
func (p *Parser) hide(value string, shortest int) bool {
	value = strings.TrimSpace(value)
	switch strings.ToLower(value) {
	case "true", "false", "none", "null":
		return false
	}
	if len(value) >= shortest && !slices.Contains(stockPasswords, value) {
		p.secrets[value] = true
	}
	return len(value) >= shortest
}

func (v piece) isCredential(where Place) bool {
	return v.variable != "" && !strings.Contains(v.text, "://") &&
		(where == InCredential || redact.SecretName(v.variable))
}

var (
	secretURLName = regexp.MustCompile(`(?i)secret|hook`)
	keyAlphabet   = regexp.MustCompile(`^[\w+=-]{12,}$`)
)

func looksLikeKey(text string) bool {
	return keyAlphabet.MatchString(text) && strings.ContainsAny(text, "0123456789") &&
		strings.ToLower(text) != strings.ToUpper(text)
}

// secrets returns what is secret in a piece that is no credential.
func (v piece) secrets(where Place, inQuery bool) (secrets []string) {
	switch {
	case v.variable == "":
	case strings.Contains(v.text, "://") && (secretURLName.MatchString(v.variable) || redact.SecretName(v.variable)):
		return webhookSecrets(v.text)
	case inQuery, where == InRequest, where == InCredential, where == InEnv && looksLikeKey(v.text):
		return []string{v.text}
	case strings.HasPrefix(v.text, "http"):
		for _, m := range assignment.FindAllStringSubmatch(v.text, -1) {
			secrets = append(secrets, m[3])
		}
	}
	return secrets
}

// webhookSecrets are the URL, and a path long enough to be the secret part of it.
func webhookSecrets(address string) []string {
	if u, err := url.Parse(address); err == nil && len(u.RequestURI()) >= 2*shortestSecret {
		return []string{address, u.RequestURI()}
	}
	return []string{address}
}

var (
	userinfo   = regexp.MustCompile(`://([^\s/:@]*):([^\s/]*)@`)
	assignment = regexp.MustCompile(`([?&; ])([\w.-]+)=([^&;\s#]+)`)
)

// credentialsIn finds those that are part of a URL or a connection string.
func credentialsIn(text string) (found []string) {
	add := func(written string) string {
		decoded, err := url.PathUnescape(written)
		if err != nil {
			decoded = written
		}
		if !strings.Contains(written, "{{") {
			found = append(found, written, decoded)
		}
		return decoded
	}
	for _, m := range userinfo.FindAllStringSubmatch(text, -1) {
		// In postgres:postgres nothing is secret.
		if user, password := m[1], m[2]; password != user {
			password = add(password)
			// This is how the pair travels in an Authorization header.
			found = append(found, base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
		}
	}
	for _, m := range assignment.FindAllStringSubmatch(text, -1) {
		if redact.SecretName(m[2]) {
			add(m[3])
		}
	}
	return found
}

func withoutCredentials(text string) string {
	return assignment.ReplaceAllStringFunc(userinfo.ReplaceAllString(text, "://$1@"), func(pair string) string {
		if name, _, _ := strings.Cut(pair, "="); redact.SecretName(name) && !strings.Contains(pair, "{{") {
			return name
		}
		return pair
	})
}
