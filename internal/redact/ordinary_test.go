package redact_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/redact"
)

func allKinds(field, text string) string {
	for _, kind := range []string{"secret", "email", "card"} {
		text = redact.Kinds[kind](field, text)
	}
	return strings.ReplaceAll(text, redact.Mask, "#")
}

func TestOrdinaryTextStaysWhole(t *testing.T) {
	for _, text := range []string{
		// Prose.
		"Forgot password: the reset link returns a 404",
		"Password: must have eight characters",
		"Reset password: doesn't work on Safari",
		"Unexpected token: comma in line 4",
		"Unexpected token: comma",
		"SyntaxError: Unexpected token: '}'",
		"Invalid token: expired.",
		"The secret: nobody reads the manual",
		"Prior authorization: required for this drug",
		"Use bearer token-based-authentication, with bearer responsibilities",
		"Enter password:\nWelcome",
		// Names.
		"sk-1042-fix-login-redirect", "feature/sk-learn-pipeline-refactoring",
		"SK-12 sk-77-Fix-The-Login-Redirect-On-Safari",
		"logo@2x.png", "icon@1.5x.webp", "chart@dark.svg", "getty@tty1.service", "git@github.com:acme/shop.git",
		// Code.
		"token = make_token(user)", "token = b64encode(raw)", "token := lexer.Next()", "token = tokens[0]",
		"connect(password=password)", "connect(user=user, password=db_password, port=5432)",
		"login(password=args.password)", "self.token = token", "api_key = settings.API_KEY",
		`password = os.environ["DB_PASSWORD"]`, "const token = await getToken();", "password = None",
		"if password == other:", "if token === undefined", "Token::Comma", "token => token.trim()",
		"def login(password: str, token: Optional[str] = None):", "  password: string;", "{password: password}",
		"password: ${DB_PASSWORD}", `api_key: "{{ vault_key }}"`, "export TOKEN=$GITHUB_TOKEN", "API_KEY=<your key>",
		"Authorization: Bearer ${TOKEN}", "postgres://app:${PASSWORD}@db/shop",
		"token = get_token(\n  user,\n)", "token = jwt.encode(claims, key)", `token = headers.get("X-Token", "")`,
		"token = secrets.token_hex(32)", "password = input('Your PIN? ').strip()", "token = response.data",
		"secret = getAPIKeyById(id);", "token = sign(a + b)", "if token==other:", "token=>token.trim()",
		"token = fetch(**options)", "Client(token=load(path))", "token = issue({user: 1})", "token = parts[-1]",
		"TOKEN=$(cat /run/token)", "password=%s", "user=%s&password=%s&next=1", `"password=%s"`, "token: ${{ x }}",
		"PASSWORD=${PW:-}", "postgres://app:%s@db", "postgres://app:$PASSWORD@db", "(token=$TOKEN)",
		"token_counter: BaseTokenCounter", "token = Counter(Model.GPT_4O)", "token = client.getToken(\n",
		// Data.
		"PASSWORD_MIN_LENGTH=12 TOKEN_URL=https://x.test/v2 AUTH_PROVIDER=google PUBLIC_KEY_PROD=abc",
		"token_budget: 4000, secret_santa: Bob", "password_last_rotation: 2024-05-01T10:00:00Z",
		"translation_key: checkout.button.submitOrder", "object_key=550e8400-e29b-41d4-a716-446655440000.png",
		"api_key_id=550e8400-e29b-41d4-a716-446655440000", `"forgot_password_heading": "Forgot it?"`,
		"password_min_length=12 token_expires_in: 3600 has_password=yes", `{"secret": false, "token": null}`,
		"object_key=reports/2024.csv", "signature: Best regards",
	} {
		if got := allKinds("", text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	for field := range strings.FieldsSeq(`password_changed_at passwordPolicy token_usage secret_santa cookie_consent
		auth_provider key_points has_password is_secret email_signature object_key translation_key boarding_pass
		authorization_status prior_authorization fortune_cookie eos_token next_page_token tokens pass_rate`) {
		if got := allKinds(field, "2024-05-01"); got != "2024-05-01" {
			t.Errorf("the field %s is masked", field)
		}
	}
}

func TestEachKnownKeyFormatIsMasked(t *testing.T) {
	keys := []string{"AKIA" + strings.Repeat("A", 16), "ASIA" + strings.Repeat("A", 16)}
	for prefix := range strings.FieldsSeq(`eyJaaaaaaaa.bb. sk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_
		hf_ npm_ xoxb- glpat- AIza sk- SG.aaaaaaaaaaaaaaaa.`) {
		keys = append(keys, prefix+strings.Repeat("aB3cd", 7))
	}
	for _, key := range keys {
		if got := allKinds("", key); got != "#" {
			t.Errorf("%s became %s", key, got)
		}
	}
}

func TestSecretsAreMasked(t *testing.T) {
	key := strings.Repeat("aB3", 8)
	for text, want := range map[string]string{
		"password=made-up-8842":                        "password=#",
		"password=swordfish and more":                  "password=# and more",
		"PASSWORD=my_secret":                           "PASSWORD=#",
		"password=Summer(2024)":                        "password=#",
		"password=first.second":                        "password=#",
		"password=Passw0rd(1)":                         "password=#",
		"password=$2b$12$abcdef":                       "password=#",
		"password = swordfish":                         "password = #",
		"db:\n  password: swordfish\n  port: 1":        "db:\n  password: #\n  port: 1",
		"  password: swordfish # rotate":               "  password: # # rotate",
		"log in with password: swordfish":              "log in with password: #",
		"user: bob password: swordfish host: db":       "user: bob password: # host: db",
		"your password: made-up-8842 works now":        "your password: # works now",
		"Invalid token: " + key + " was sent":          "Invalid token: # was sent",
		"User(name=bob, password=swordfish)":           "User(name=bob, password=#",
		`connect(password="two words")`:                `connect(password="#")`,
		`token := "made-up"`:                           `token := "#"`,
		`'password' => 'made-up'`:                      `'password' => '#'`,
		`password: str = "made-up"`:                    `password: str = "#"`,
		`{\"api_key\": \"made-up\"}`:                   `{\"api_key\": \"#\"}`,
		"--password=made-up ?access_token=abc&a=1":     "--password=# ?access_token=#&a=1",
		"url=https://x.test/?token=abc":                "url=https://x.test/?token=#",
		"STRIPE_KEY=abc DB_PASS=abc stripe_key=" + key: "STRIPE_KEY=# DB_PASS=# stripe_key=#",
		"SECRET_KEY_BASE=abc":                          "SECRET_KEY_BASE=#",
		"Authorization: Basic dXNlcjpwYXNz":            "Authorization: #",
		"Cookie: session=abc":                          "Cookie: #",
		"sk-proj-" + key + " sk-ant-api03-" + key:      "# #",
		"ann@2x.com, git@example.com, bob@mail.zip":    "#, #, #",
	} {
		if got := allKinds("", text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	for field := range strings.FieldsSeq(`password dbPassword PGPASSWORD password_hash password2 client_secret token
		access_token apiKey X-Api-Key aws_secret_access_key private_key SecretString
		Authorization Set-Cookie db_pass`) {
		if got := allKinds(field, "plain"); got != "#" {
			t.Errorf("the field %s is not masked", field)
		}
	}
}

func TestASecretWordCountsAnywhereInAName(t *testing.T) {
	const key = "q8Zr2LmX0pTb7Vn4Kd"
	for name, value := range map[string]string{
		"DB_PASSWORD_PROD": "made-up-8842", "API_KEY_STAGING": key, "SLACK_TOKEN_BOT": "abc", "KEY_BILLING": "abc",
		"client_secret_prod": "swordfish", "db_password_prod": "made-up-8842", "token_secret_prod": "x1",
		"dbPasswordBilling": "swordfish", "password_for_bob": "made-up-8842", "slack_token_bot": key,
		"stripe_key_eu": key, "sendgrid_key": "SG.q8Zr2LmX0pTb.7Vn4KdAAq8Zr", "mailer_key": "q8Zr!2LmX#0pTb7Vn4",
	} {
		if got := allKinds(name, value); got != "#" {
			t.Errorf("the field %s became %q", name, got)
		}
		for _, label := range []string{name + "=", name + ": "} {
			if got := allKinds("", label+value); got != label+"#" {
				t.Errorf("%s%s became %q", label, value, got)
			}
		}
	}
}

func TestAPasswordIsNotTakenForCode(t *testing.T) {
	passwords := strings.Fields(`xk(9Lm2!pQ7 aB3x(9!kLm2 %sW8k2Lm9 $KD#92lsmq correct.horse.battery $(9xLm2!p
		=x8Kd!2mQ :x8Kd!2mQ <ab>9!xK pass(word)1 open(sesame qzYGTIO( lpMNNKqntfq( pfEnsa(pPBO(`)
	// These are all the symbols that do not end a value without quotes.
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!@#$%^*()-_+=:.<>/?|~"
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		password := make([]byte, 12+random.IntN(13))
		for i := range password {
			password[i] = alphabet[random.IntN(len(alphabet))]
		}
		passwords = append(passwords, string(password))
	}
	for _, form := range []string{"DB_PASSWORD=%s", "password=%s", "password = %s", "password: %s", `password="%s"`} {
		var leaked []string
		for _, password := range passwords {
			got := redact.Kinds["secret"]("", fmt.Sprintf(form, password))
			// A first character such as > may be read as part of the operator.
			if !strings.HasSuffix(strings.TrimSuffix(got, `"`), redact.Mask) || strings.Contains(got, password[1:]) {
				leaked = append(leaked, password)
			}
		}
		if len(leaked) > 0 {
			t.Errorf("%s leaks %d passwords, such as %q", form, len(leaked), leaked[:min(len(leaked), 5)])
		}
	}
}
