package secret

import (
	b64 "encoding/base64"
	"flag"
	"fmt"
	"go/scanner"
	gotoken "go/token"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/txtar"

	"example.com/pawl/internal/jsonvalue"
)

// A planter makes secrets as services and people do.
type planter struct{ *rand.Rand }

func (p planter) draw(alphabet string, least, most int) string {
	out := make([]byte, least+p.IntN(most-least+1))
	for i := range out {
		out[i] = alphabet[p.IntN(len(alphabet))]
	}
	return string(out)
}

const (
	hexDigits = "0123456789abcdef"
	base62    = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
)

func (p planter) key() string {
	switch p.IntN(6) {
	case 0:
		return p.draw(hexDigits, 32, 64)
	case 1:
		h := p.draw(hexDigits, 32, 32)
		return h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
	case 2:
		return p.draw(base62+"+/", 43, 43) + "="
	case 3:
		return p.draw(base62, 1, 1) + p.draw(base62+"-_", 24, 80)
	case 4:
		return "live_" + p.draw(base62, 20, 32)
	}
	return p.draw(base62, 16, 40)
}

func (p planter) password() string {
	words := strings.Fields("maple harbor winter falcon velvet copper meadow lantern orbit thunder pepper glacier")
	word := func() string { return words[p.IntN(len(words))] }
	switch p.IntN(6) {
	case 0:
		return p.draw(base62, 1, 1) + p.draw(base62+"!@#$%^*_+-.~", 11, 23)
	case 1:
		return p.draw(base62, 10, 16)
	case 2:
		w := word()
		return strings.ToUpper(w[:1]) + w[1:] + p.draw("0123456789", 2, 4) + p.draw("!#*", 0, 1)
	case 3:
		return word() + "-" + word() + "-" + word() + "-" + word()
	}
	return p.key()
}

// plant fills the gap of a result, and returns what stands before and after it.
func (p planter) plant(form string) (before, secret, after string) {
	for gap, fill := range map[string]func() string{
		"@KEY@":      p.key,
		"@PASSWORD@": p.password,
		"@URL@":      func() string { return url.QueryEscape(p.key()) },
		"@BASE64@":   func() string { return b64.StdEncoding.EncodeToString([]byte("deploy:" + p.password())) },
	} {
		if before, after, found := strings.Cut(form, gap); found {
			return before, fill(), after
		}
	}
	panic("no gap in " + form)
}

var placeholders = regexp.MustCompile(`\[pawl:redacted:[\w.-]+\]`)

// TestPlantedSecretsAreHidden counts a secret as hidden only if all of it is,
// and nothing else.
func TestPlantedSecretsAreHidden(t *testing.T) {
	const rounds = 100
	results, err := txtar.ParseFile("testdata/results.txtar")
	if err != nil {
		t.Fatal(err)
	}
	p := planter{rand.New(rand.NewPCG(1, 2))}
	planted, missed := 0, 0
	for _, result := range results.Files {
		var misses []string
		for range rounds {
			before, secret, after := p.plant(string(result.Data))
			wanted := carriers(before + "@" + after)
			for i, v := range carriers(before + secret + after) {
				got, _ := Redactor{}.JSON(v)
				if planted++; placeholders.ReplaceAllString(got.String(), "@") != wanted[i].String() {
					misses = append(misses, got.String())
				}
			}
		}
		if missed += len(misses); len(misses) > rounds/4 {
			t.Errorf("%s: %d misses, such as %s", result.Name, len(misses), misses[0])
		} else if len(misses) > 0 {
			t.Logf("%s: %d misses, such as %s", result.Name, len(misses), misses[0])
		}
	}
	t.Logf("%d of %d secrets are hidden, in %d kinds of result", planted-missed, planted, len(results.Files))
	if missed*100 > planted {
		t.Error("that is less than 99%")
	}
}

// carriers returns the forms in which a tool may return a text.
func carriers(text string) []jsonvalue.Value {
	var lines []jsonvalue.Value
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, jsonvalue.NewString(line))
	}
	forms := []jsonvalue.Value{jsonvalue.NewString(text), jsonvalue.NewArray(lines...)}
	if tree, err := jsonvalue.Parse([]byte(text)); err == nil {
		forms = append(forms, tree)
	}
	return forms
}

// developersEnv is a .env whose values turn up in anybody's source code.
const developersEnv = `
NODE_ENV=development
AUTH_TOKEN_KEY=access_token
REFRESH_TOKEN_KEY=refreshToken
SESSION_KEY=session_id
SESSION_SECRET=keyboard
COOKIE_SECRET=supersecret
API_KEY_HEADER=X-Api-Key
API_KEY=x-api-key
JWT_SECRET=secret_key
POSTGRES_PASSWORD=password123
REDIS_PASSWORD=development
ADMIN_PASSWORD=administrator
SMTP_PASSWORD=undefined
CSRF_SECRET=Authorization
ENCRYPTION_KEY=privateKey
SIGNING_KEY=ed25519
SIGNATURE=sha256WithRSAEncryption
CIPHER=chacha20poly1305
TLS_SUITE=TLS_AES_128_GCM_SHA256
TARGET=x86_64-unknown-linux-gnu
DATABASE_URL=postgres://postgres:postgres@localhost:5432/application
AZURE_TENANT=00000000-0000-0000-0000-000000000000
OAUTH_NAMESPACE=6ba7b810-9dad-11d1-80b4-00c04fd430c8
PAYMENTS_SECRET=kV8q2LmX9vRd4TbW7nHc3YfJ
`

var trees = flag.String("trees", "", "more source trees for TestNoIdentifierChanges, separated as in PATH")

// TestNoIdentifierChanges redacts source files with a realistic .env. Keys in
// string literals and comments, as tests and examples have them, may be hidden.
func TestNoIdentifierChanges(t *testing.T) {
	root := t.TempDir()
	write(t, root, ".env", developersEnv)
	r := ForProject(root)
	roots := filepath.SplitList(*trees)
	for _, dir := range []string{"crypto/tls", "crypto/x509", "net", "go", "encoding", "database"} {
		roots = append(roots, filepath.Join(goRoot(t), "src", dir))
	}
	var files, size, changed int
	for _, tree := range roots {
		err := filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
			isSource := oneOf(filepath.Ext(path), ".go", ".js", ".mjs", ".ts", ".py")
			if err != nil || !entry.Type().IsRegular() || !isSource {
				return err
			}
			data, err := os.ReadFile(path)
			text := string(data)
			spans := (&pass{Redactor: r}).find(text)
			files, size, changed = files+1, size+len(text), changed+min(len(spans), 1)
			for _, s := range spans {
				found := fmt.Sprintf("%s: %s in %q", path, s.label, text[max(0, s.start-40):min(s.end, s.start+60)])
				if isInCode(path, text, s) {
					t.Error(found)
				} else if s.label != "private-key" {
					t.Log(found)
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Logf("%d of %d files (%d MB) have a key hidden", changed, files, size>>20)
}

// isInCode reports whether a span holds a value of the .env or an identifier: in
// Go by its scanner, and elsewhere if the file uses the same name outside quotes.
func isInCode(path, text string, s span) bool {
	value := text[s.start:s.end]
	if strings.Contains(developersEnv, "="+value+"\n") {
		return true
	}
	if filepath.Ext(path) == ".go" {
		var tokens scanner.Scanner
		tokens.Init(gotoken.NewFileSet().AddFile(path, 1, len(text)), []byte(text), nil, 0)
		for {
			pos, kind, literal := tokens.Scan()
			start := int(pos) - 1
			if kind == gotoken.EOF || start >= s.end {
				return false
			}
			if kind == gotoken.IDENT && start+len(literal) > s.start {
				return true
			}
		}
	}
	name := value[:skip(value, 0, slug)]
	if name == "" || !isIdentifier(name) || isQuote(text[s.start-1]) {
		return false
	}
	used := regexp.MustCompile(`(?m)^[^"'` + "`" + `/#*\n]*[\s(,]` + name + `\s*(:?=[^=]|[.(,)])`)
	return used.MatchString(text)
}

var scraps = flag.Int("scraps", 5000, "how many texts TestScrapsOfNotationsAreRead makes")

// TestScrapsOfNotationsAreRead joins the pieces of every notation at random, as
// output that is cut short or interleaved does. A scan must not run off its text.
func TestScrapsOfNotationsAreRead(t *testing.T) {
	pieces := append(strings.Fields(`password API_KEY token cookie auth sig name value Name type SecureString data
		keyName : = := => " ' \" \n \ \u0026 [ ] { } ( ) < > </ | │ - -- -p -u , ; & ? . / # $ % @ :// Bearer is set
		key for </key> %3D "kty" "d": @tcp( jdbc:oracle:thin: string curl mysql
		PASSWORD pass: .env 4242 4242424242424242 é -----BEGIN KEY----- PRIVATE eyJ q7W2eR9tY4uI1oP8`),
		" ", " ", "  ", "\n", "\n", "\n  ", "\r", "\t", "\x1b[", "\x1b[0m",
		"Summer2024", "kind: Secret\n", "name: ", "value: ", "password: ")
	random := rand.New(rand.NewPCG(3, 4))
	for range *scraps {
		chosen := make([]string, 1+random.IntN(14))
		for i := range chosen {
			chosen[i] = pieces[random.IntN(len(pieces))]
		}
		text := strings.Join(chosen, "")
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					t.Fatalf("%q: %v\n%s", text, cause, debug.Stack())
				}
			}()
			new(needles).read(".env", text)
			Keys(text)
			for _, r := range []Redactor{{}, {strict: true}} {
				r.Find(text)
				r.JSON(carriers(text)[1])
				if got := r.Text(text); !utf8.ValidString(got) {
					t.Errorf("Text(%q) = %q", text, got)
				}
			}
		}()
	}
}

func TestWhatStandsNearASecretsNameIsKept(t *testing.T) {
	for _, text := range []string{
		"['ssh2_auth_password',\n 'ssh2_auth_pubkey_file']",
		`{"password": null, "9fceb02d0ae598e95dc970b74767f193": 1}`,
		`{"key": "9fceb02d0ae598e95dc970b74767f193", "size": 4}`,
		`{"key": "0f8fad5b-d9cb-469f-a165-70867728950e"}`,
		`{"Key": "uploads/q7W2eR9tY4uI1oP8aS3dF6gH"}`,
		"9fceb02d0ae598e95dc970b74767f193 Reset the password\n7ae598e95dc970b74767f1939fceb02d Start",
		"Rotate the API key\n\ncommit 9fceb02d0ae598e95dc970b74767f193",
		"password string\n\tsha256Sum []byte",
		`"DB_PASSWORD=[pawl:redacted:DB_PASSWORD]" "PORT=80"`,
		"curl -u user:password https://example.com, or mysql -p$PASSWORD",
	} {
		if got := (Redactor{}).Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
