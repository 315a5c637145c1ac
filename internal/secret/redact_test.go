package secret

import (
	"cmp"
	"crypto/rand"
	b64 "encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"example.com/pawl/internal/jsonvalue"
)

// noise returns n characters of a set that look like a token's. Tokens are
// built here so that this file holds none.
func noise(n int, set class) string {
	const alphabet = "q7W2eR9tY4uI1oP8aS3dF6gH5jK0lZcVbNm"
	var out []byte
	for i := 0; len(out) < n; i++ {
		if c := alphabet[i%len(alphabet)]; is(c, set) {
			out = append(out, c)
		}
	}
	return string(out)
}

var token = "ghp_" + noise(36, alnum)

func pem(label, lineBreak string) string {
	line := noise(64, alnum)
	return strings.Join([]string{"-----BEGIN " + label + "-----", line, line, "aB3d5g==",
		"-----END " + label + "-----"}, lineBreak)
}

func TestEveryShape(t *testing.T) {
	for _, sh := range shapes {
		text := "key " + sh.prefix + noise(sh.min, sh.body) + " end"
		if got, want := (Redactor{}).Text(text), "key "+placeholder(sh.label)+" end"; got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestText(t *testing.T) {
	const hidden, key = "[pawl:redacted:github-token]", "[pawl:redacted:private-key]"
	jwt := "eyJ" + noise(20, alnum) + ".eyJ" + noise(30, alnum) + "." + noise(43, alnum)
	for _, tt := range []struct{ text, want string }{
		{token, hidden},
		{"-" + token + "\n+" + token + ".", "-" + hidden + "\n+" + hidden + "."},
		{`"a\n` + token + `"`, `"a\n` + hidden + `"`},
		{"q=x%3D" + token, "q=x%3D" + hidden},
		{"\x1b[01;31m\x1b[K" + token, "\x1b[01;31m\x1b[K" + hidden},
		{"\x1b[31m" + token[:4] + "\x1b[m" + token[4:] + "\x1b[0m", "\x1b[31m" + hidden + "\x1b[0m"},
		{"\x1b[34m\"token\"\x1b[0m: \"" + noise(20, alnum) + `"`,
			"\x1b[34m\"token\"\x1b[0m: \"[pawl:redacted:token]\""},
		{"https://" + token + "@host/repo", "https://" + hidden + "@host/repo"},
		{"Bearer " + jwt, "Bearer [pawl:redacted:jwt]"},
		{"postgres://app:s3cr3t-pw9@db:5432/app", "postgres://app:[pawl:redacted:password]@db:5432/app"},
		{"redis://:p@ss4word9@db", "redis://:[pawl:redacted:password]@db"},
		{"AWS_SECRET_ACCESS_KEY=" + noise(40, alnum), "AWS_SECRET_ACCESS_KEY=[pawl:redacted:AWS_SECRET_ACCESS_KEY]"},
		{pem("RSA PRIVATE KEY", "\n"), "-----BEGIN RSA PRIVATE KEY-----\n" + key + "\n-----END RSA PRIVATE KEY-----"},
		{pem("PRIVATE KEY", `\n`), `-----BEGIN PRIVATE KEY-----\n` + key + `\n-----END PRIVATE KEY-----`},
		{pem("PGP PRIVATE KEY BLOCK", "\r\nid:12:"),
			"-----BEGIN PGP PRIVATE KEY BLOCK-----\r\nid:12:" + key + "\r\nid:12:-----END PGP PRIVATE KEY BLOCK-----"},
		{pem("PRIVATE KEY", "\n")[:80], "-----BEGIN PRIVATE KEY-----\n" + key},
		{"-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("MIIEpqxz", 4), "-----BEGIN PRIVATE KEY-----\n" + key},
	} {
		if got := (Redactor{}).Text(tt.text); got != tt.want {
			t.Errorf("Text(%q)\n got %q\nwant %q", tt.text, got, tt.want)
		}
	}
}

func TestCredentialsInTheOutputOfTools(t *testing.T) {
	for _, form := range []string{
		`  "SecretAccessKey": "@",`, `{"access_token":"@"}`, "> Authorization: Bearer @\r\n", "X-Api-Key: @",
		"    DB_PASSWORD: @",
		"environ({'API_KEY': '@'})", "    client-key-data: @", "jdbc:mysql://db/x?password=@&a=b",
		"User Id=sa;Password=@;",
		"PrivateKey = @", "BOT_TOKEN=70123:@", "APP_SECRET=a8Q~@.x1", "DB_PASSWORD=k9#$@!",
		"https://@Zq8vLm2xPw4k7Hd3@@host/repo",
	} {
		value := noise(24, alnum)
		if got := (Redactor{}).Text(strings.Replace(form, "@", value, 1)); strings.Contains(got, value) {
			t.Errorf("%q is shown", got)
		}
	}
}

func TestAFieldsNameDecidesNoVerdict(t *testing.T) {
	if label, found := (Redactor{}).Find("X-Api-Key: " + noise(32, alnum)); found {
		t.Errorf("found a %s", label)
	}
}

func TestASearchShowsNoSecretFileWhereverItLies(t *testing.T) {
	for text, want := range map[string]string{
		"a.go:1:x\n../other/.env:DB_PASSWORD=plain-words-here\n": "" +
			"a.go:1:x\n../other/.env:DB_PASSWORD=[pawl:redacted:DB_PASSWORD]\n",
		"/srv/my app/secrets.yml:12:  token: swordfish": "" +
			"/srv/my app/secrets.yml:12:  token: [pawl:redacted:token]",
		"x/.env:1:PORT=3000\nx/.env-2-A_TOKEN=swordfish": "" +
			"x/.env:1:PORT=3000\nx/.env-2-A_TOKEN=[pawl:redacted:A_TOKEN]",
		"x/.env.example:DB_PASSWORD=plain-words-here": "",
		"credentials: { password: chosenPassword }":   "",
		"  return a ? e.key:password=chosenPassword":  "",
	} {
		if got := (Redactor{}).Text(text); got != cmp.Or(want, text) {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestASecretInsideAValue(t *testing.T) {
	const value = "Zq8vLm2xPw4k7Hd3"
	for _, line := range []string{
		"A_TOKEN=@\t# live", "A_TOKEN=${A_TOKEN:-@}", "A_PASSWORD=$@", "API_KEYS=first-key,@", `A_AUTH="Bearer @"`,
		"A_DSN=me:@@tcp(db)/app",
		"DB=Server=db;Password=@;", `OPTS="-Ddb.password=@ -Xmx1g"`, `DB={"password":"@"}`,
		"DB_URL=postgres://me:a/@@db/app",
	} {
		root := t.TempDir()
		write(t, root, ".env", strings.Replace(line, "@", value, 1))
		if got := ForProject(root).Text("login " + value); strings.Contains(got, value) {
			t.Errorf("with %s: %s", line, got)
		}
	}
}

func TestSettingsAreNotHiddenInCode(t *testing.T) {
	for _, lines := range []string{
		"DB_PASSWORD=marketplace\nDB_NAME=marketplace", "LLM=large-model-4-20250514", "GCP=acme-shop-482913",
		"SESSION_COOKIE=user_session_id",
		"TOKEN_STORAGE=localStorage", "TLS_KEY=/etc/ssl/private/server", "JWT_PRIVATE_KEY=config/jwt/private.pem",
		"GIT_SHA=" + noise(40, alnum),
		"# secret=generate with openssl", "API_KEY=your-key-goes-here", "API_KEY=XXXX.0000.****",
		"CACHE_KEY=shop-products", "PAYEE=Acme 2b4c6d8e",
		"A_URL=https://example.com/documentation-pages?view=collapsed",
	} {
		root := t.TempDir()
		write(t, root, ".env", lines)
		if label, found := ForProject(root).Find(lines[strings.LastIndex(lines, "=")+1:]); found {
			t.Errorf("the value of %s is hidden", label)
		}
	}
}

func TestLookAlikesAreKept(t *testing.T) {
	for _, text := range []string{
		"ghp_" + strings.Repeat("x", 36),
		"sk-your-openai-api-key-goes-right-here-please",
		"task-" + noise(40, alnum),
		`class="sk-fading-circle-child-with-a-long-name"`,
		"postgres://postgres:postgres@localhost/app",
		"https://user:${TOKEN}@host http://u:%s@host http://[::1]:80/@x https://host:8080/@me",
		`if strings.HasPrefix(s, "-----BEGIN PRIVATE KEY-----") { return parse(s) }`,
		"const header = `-----BEGIN PRIVATE KEY-----`\n\nfunc ParseUncheckedPrivateKeyFromTheText() {",
		pem("PUBLIC KEY", "\n"),
		`env = append(env, "DB_PASSWORD="+c.Pw1, "PWD="+cmd.Dir)`,
		`password = request.form["password"]; API_KEY = os.environ["API_KEY"]`,
		"password: s3v2Config.oauth2Pw1.v1, API_KEY = b64v2Of3Key1s(x), csrf_token: " + noise(32, alnum),
		`PrivateKey: "` + noise(64, alnum) + `", // a test vector`,
		"https://user:swordfish@host ghp_" + noise(20, alnum) + " A_TOKEN=a1b2c3d4e5 storage_key=" + noise(32, alnum),
		"public_api_key: " + noise(32, alnum) + " // a PRIVATE KEY has a hash: " + noise(64, alnum),
		"https://" + noise(32, alnum) + "@errors.example.com/1",
		"commit " + noise(40, digit) + " integrity sha512-" + noise(86, alnum),
	} {
		if got := (Redactor{}).Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestStrict(t *testing.T) {
	strict := Redactor{}.Strict()
	for _, text := range []string{
		"PGPASSWORD=hunter2 psql", "export API_TOKEN='a hunter2'", "tool --password hunter2 x",
		"tool --api-key=hunter2",
		`curl -H "Authorization: Bearer hunter2" host`, "curl -H 'X-Api-Key: hunter2'", "curl -s -u me:hunter2 host",
		"curl -H 'Cookie: a=b; sid=hunter2'", "curl 'https://host/?a=1&access_token=hunter2&b=2'",
		`{"clientSecret": "hunter2"}`, `-d "{\"password\":\"hunter2\"}"`, "db:\n  password: hunter2\n",
		`secret := "hunter2"`,
		"mysql -uroot -phunter2 app", "sshpass -p hunter2 ssh host", "docker login -u me -p hunter2",
		"ftp://me:hunter2@host",
		"aws configure set aws_secret_access_key hunter2", "gh secret set API_TOKEN --body hunter2",
		`psql -c "ALTER USER me WITH PASSWORD 'hunter2'"`, "tool --password \\\n  hunter2",
		"openssl enc -pass pass:hunter2",
		"ftp://me:hunter@host", "curl --user me:hunter2 host", "tool --password='$hunter2!'", "dbPass=hunter2",
		"connectionString=hunter2",
	} {
		got := strict.Text(text)
		if strings.Contains(got, "hunter") || !HasPlaceholder(got) {
			t.Errorf("Text(%q) = %q", text, got)
		}
		if again := strict.Text(got); again != got {
			t.Errorf("a second pass made %q of %q", again, got)
		}
	}
	for _, text := range []string{
		`curl -H "Authorization: Bearer $TOKEN" host`, `TOKEN=$(cat f) API_KEY=${KEY} SECRET= run`, "mkdir -p build",
		"docker login --password-stdin host", "mysql -p app", "if token == other", "max_tokens=100",
		"tool --token --verbose",
		"git commit -m 'auth: check the session'", "docker run -p 80:80 image", "grep -rn password src",
		"token = true, password=%s, secret=%SECRET%, token=%(t)s", "token::parse", "password: [a, b]", "ORDER BY 'x'",
		"a Bearer token",
	} {
		if got := strict.Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestIsName(t *testing.T) {
	for name := range strings.FieldsSeq(`GITHUB_TOKEN dbPassword X-Api-Key APIKey PGPASSWORD
		SECRET_KEY_BASE STRIPE_KEY DB_PASS
		MYSQL_PWD Authorization client_secret AWS_SECRET_ACCESS_KEY _authToken API_KEY_2 TOKEN_PROD GH_PAT`) {
		if !IsName(name) {
			t.Errorf("IsName(%q) = false", name)
		}
	}
	for name := range strings.FieldsSeq(`PATH PWD OLDPWD HOME key sort_key TOKEN_URL max_tokens
		PUBLIC_KEY SSH_AUTH_SOCK KEYBOARD author
		PASSWORD_FILE AWS_ACCESS_KEY_ID next_page_token hasPassword tokenizer NEXT_PUBLIC_API_KEY
		GOOGLE_APPLICATION_CREDENTIALS`) {
		if IsName(name) {
			t.Errorf("IsName(%q) = true", name)
		}
	}
}

func write(t testing.TB, root, name, content string) {
	t.Helper()
	path := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestProjectValues(t *testing.T) {
	const env = `PAY_KEY=zq81-plain-value # live
export MAIL_PASSWORD="two words #1"
# OLD_TOKEN='retired-token-77'
DB_PASS=swordfish
DATABASE_URL=postgres://app:Tr0ub4dor3@localhost:5432/app_development
HOOK=https://host/in/f3a9c1d27be04586aa10
WIDGET=k3J9x0Qm2Lp7
CACHE_AUTH=only-plain-words
SIGNING_KEY="first-line-of-the-signing-key
second-line-of-the-signing-key"

NODE_ENV=development
PORT=3000
API_TOKEN=changeme
POSTGRES_PASSWORD=postgres
MODEL=gpt-4o-mini-2024-07-18
NEXT_PUBLIC_KEY=pk9f8e7d6c5b4a3
APP_TITLE=Shopping Basket`
	for variant, content := range map[string]string{"plain": env, "CR": strings.ReplaceAll(env, "\n", "\r"),
		"saved on Windows": "\uFEFF" + strings.ReplaceAll(env, "\n", "\r\n")} {
		root := t.TempDir()
		write(t, root, ".env", content)
		write(t, root, ".env.example", "PAY_KEY=sample-value-1234")
		write(t, root, "apps/web/.env.local", "WEB_SECRET=nested-value-42")
		write(t, root, "terraform.tfvars", `ami = "ami-0c55b159cbfafe1f0"`)
		write(t, root, "node_modules/x/.env", "X_SECRET=foreign-value-42")
		r := ForProject(root)
		if got := r.Strict().Text("login swordfish"); got != "login [pawl:redacted:DB_PASS]" {
			t.Errorf("%s: a record would hold %q", variant, got)
		}
		for text, want := range map[string]string{
			"got zq81-plain-value.":           "got [pawl:redacted:PAY_KEY].",
			"two words #1":                    "[pawl:redacted:MAIL_PASSWORD]",
			"retired-token-77":                "[pawl:redacted:OLD_TOKEN]",
			".env:DB_PASS=swordfish":          ".env:DB_PASS=[pawl:redacted:DB_PASS]",
			"login Tr0ub4dor3":                "login [pawl:redacted:DATABASE_URL]",
			"/in/f3a9c1d27be04586aa10":        "/in/[pawl:redacted:HOOK]",
			"only-plain-words":                "[pawl:redacted:CACHE_AUTH]",
			"k3J9x0Qm2Lp7":                    "[pawl:redacted:WIDGET]",
			"second-line-of-the-signing-key":  "[pawl:redacted:SIGNING_KEY]",
			"WEB_SECRET=nested-value-42":      "WEB_SECRET=[pawl:redacted:WEB_SECRET]",
			"a swordfish in app_development":  "",
			"localhost:5432 changeme":         "",
			"POSTGRES_PASSWORD=postgres":      "",
			"gpt-4o-mini-2024-07-18":          "",
			"ami-0c55b159cbfafe1f0":           "",
			"pk9f8e7d6c5b4a3 Shopping Basket": "",
			".env sample-value-1234":          "",
			".env foreign-value-42":           "",
		} {
			if want == "" {
				want = text
			}
			for pad := range stride {
				lead := strings.Repeat(" ", pad)
				if got := r.Text(lead + text); got != lead+want {
					t.Errorf("%s: Text(%q) = %q, want %q", variant, lead+text, got, lead+want)
				}
			}
		}
	}
}

func TestEachKindOfSecretFile(t *testing.T) {
	const value = "Zq8vLm2xPw4k7Hd3"
	for name, content := range map[string]string{
		"config/secrets.yml":      "production:\n  db_password: \"" + value + "\"\n  host: db.example.com\n",
		"config/secrets.yaml":     "api_key: " + value + "=\n",
		"config/master.key":       value + "\n",
		"deploy/id_ed25519":       "-----BEGIN OPENSSH PRIVATE KEY-----\n" + value + "\n",
		"gcp/credentials.json":    `{"web":{"host":"db.example.com","client_secret":"` + value + `"}}`,
		"api/local.settings.json": "\ufeff{\r\n// no JSON\r\n\"DB_PASSWORD\": \"" + value + "\",\r\n}",
		"config/secrets.json":     `{"token":["` + value + `"],"b":1}`,
		"ci/.netrc":               "machine db.example.com login dev password " + value,
		"db/.pgpass":              "db.example.com:5432:app:app:" + value,
		"site/wp-config.php":      "define('DB_HOST', 'db.example.com');\ndefine('DB_PASSWORD', '" + value + "');",
		"infra/prod.auto.tfvars":  `db_password = "` + value + `"`,
	} {
		root := t.TempDir()
		write(t, root, name, content)
		for line := range strings.Lines(content) {
			got := ForProject(root).Text("./" + name + ":" + line)
			if strings.Contains(got, value) ||
				strings.Contains(got, "db.example.com") != strings.Contains(line, "db.example.com") {
				t.Errorf("a search shows %q", got)
			}
		}
	}
}

func TestValuesAreReadAgainOnceStale(t *testing.T) {
	root := t.TempDir()
	r := ForProject(root)
	r.Text("an earlier call")
	write(t, root, ".env", "A_TOKEN=later-value-42")
	r.project.stale = time.Time{}
	if _, found := r.Find("later-value-42"); !found {
		t.Error("a new value is not found")
	}
}

func TestFieldsOfARecord(t *testing.T) {
	for text, want := range map[string]bool{
		`{"pin":1234}`: true, `{"pwd":"x1"}`: true, `{"secrets":{"a":["x1"]}}`: true,
		`["tool","--password","x1"]`:      true,
		`{"name":"API_KEY","value":"x1"}`: true,
		`{"pwd":"/src"}`:                  false, `{"token":"$TOKEN"}`: false, `{"id":"x1"}`: false,
	} {
		if _, hidden := (Redactor{}).Strict().Fields(parse(t, text)); len(hidden) > 0 != want {
			t.Errorf("%s: hidden = %v", text, hidden)
		}
	}
}

func parse(t testing.TB, text string) jsonvalue.Value {
	t.Helper()
	v, err := jsonvalue.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func TestJSONKeepsItsShape(t *testing.T) {
	v, err := jsonvalue.Parse([]byte(`{"z":1.50,"out":["ok","` + token + `"],"a":null}`))
	if err != nil {
		t.Fatal(err)
	}
	got, changed := Redactor{}.JSON(v)
	if want := `{"z":1.50,"out":["ok","[pawl:redacted:github-token]"],"a":null}`; !changed || got.String() != want {
		t.Errorf("JSON = %s, %v", got, changed)
	}
	if !strings.Contains(v.String(), token) {
		t.Error("the original was modified")
	}
	if _, changed := (Redactor{}).JSON(got); changed {
		t.Error("a clean value is reported as changed")
	}
}

func TestASecretAsAKey(t *testing.T) {
	v := jsonvalue.NewObject(jsonvalue.Member{Key: token, Value: jsonvalue.NewNumber("1")},
		jsonvalue.Member{Key: token + "b", Value: jsonvalue.NewNumber("2")})
	if got, changed := (Redactor{}).JSON(v); !changed ||
		got.String() != `{"[pawl:redacted:github-token]#0":1,"[pawl:redacted:github-token]#1":2}` {
		t.Errorf("JSON = %s, %v", got, changed)
	}
}

func TestHeadHidesASecretThatItCuts(t *testing.T) {
	if got, want := (Redactor{}).Head("a "+token+" b", 20), "a [pawl:redacted:github-token]"; got != want {
		t.Errorf("Head = %q, want %q", got, want)
	}
	root, long := t.TempDir(), strings.Repeat("x7Kq", 2000)
	write(t, root, ".env", "A_TOKEN="+long)
	if got := ForProject(root).Head("a "+long+" b", 20); got != "a [pawl:redacted:A_TOKEN]" {
		t.Errorf("Head = %q", got)
	}
	if got := (Redactor{}).Head("aé", 2); got != "a" {
		t.Errorf("Head split a character: %q", got)
	}
}

func TestHasPlaceholder(t *testing.T) {
	for text, want := range map[string]bool{
		"KEY=" + placeholder("odd name!"): true,
		placeholderStart + "]":            false,
		placeholderStart + `" + x + "]`:   false,
		"[redacted]":                      false,
	} {
		if HasPlaceholder(text) != want {
			t.Errorf("HasPlaceholder(%q) = %v", text, !want)
		}
	}
}

func goRoot(t testing.TB) string {
	t.Helper()
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(root))
}

// goSource returns the files of some of the standard library, tests aside.
func goSource(t testing.TB, dirs ...string) map[string]string {
	t.Helper()
	files, src := make(map[string]string), os.DirFS(filepath.Join(goRoot(t), "src"))
	for _, dir := range dirs {
		err := fs.WalkDir(src, dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			data, err := fs.ReadFile(src, path)
			files[path] = string(data)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func TestSourceCodeIsUnchanged(t *testing.T) {
	for path, text := range goSource(t, "crypto", "net", "go", "encoding", "database") {
		if label, found := (Redactor{}).Find(text); found {
			t.Errorf("%s: found a %s", path, label)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add(token+" a://b:c@d", "A_KEY=\"x y z 123\"\nB=a://u:p@h/?token=1")
	f.Add(pem("PRIVATE KEY", "\n")+` curl -u a:b --token "x\" PASSWORD='`, "PASSWORD=abc")
	f.Add("a/.env-2-A_TOKEN=a,b1c2d3e4f5\nsecrets.yml:3: api_key: 'x'", "# A_KEY=/a/b\nDB=a;Password=b\r")
	f.Add(`<key>API key</key>\n<td>Some("q7W2eR9tY4uI1oP8") {"kty":"a","d":"b"} %3Ftoken%3Da u:p@tcp( key=1`,
		"\xff\xfeA\x00=\x00")
	f.Fuzz(func(t *testing.T, text, env string) {
		Keys(env)
		s := scan{text: text}
		var n needles
		n.read(".env", env)
		n.search(&s)
		for _, r := range []Redactor{{}, {strict: true}} {
			got := r.Text(text)
			if got != text && !HasPlaceholder(got) || utf8.ValidString(text) && !utf8.ValidString(got) {
				t.Errorf("Text(%q) = %q", text, got)
			}
		}
		if got := (Redactor{}).Text(text + " " + token); strings.Contains(got, " "+token) {
			t.Errorf("the token survived after %q", text)
		}
	})
}

func BenchmarkMegabyte(b *testing.B) {
	const size = 1 << 20
	root, env, source := b.TempDir(), "", ""
	for i := range 50 {
		env += fmt.Sprintf("KEY_%d_SECRET=%s%d\n", i, noise(24, alnum), i)
	}
	write(b, root, ".env", env)
	image := make([]byte, size)
	rand.Read(image)
	for _, text := range goSource(b, "net/http") {
		source += text
	}
	for _, input := range []struct{ name, unit string }{
		{"source", source}, {"tokens", token + "\n"}, {"base64", b64.StdEncoding.EncodeToString(image)},
		{"one-word", "a"},
		{"prefixes", "sk-"}, {"headers", "-----BEGIN PRIVATE KEY-----"}, {"urls", "a://"}, {"signs", "A_KEY="},
		{"flags", "--token "}, {"colons", "name: "},
		{"pairs", "name: A_KEY "}, {"tables", "id,password\n"}, {"options", " -p"}, {"digits", "4242 "},
		{"lists", `token:["`},
		{"search", "src/app/main.go:12:\ttoken: next(),\n"}, {"secret-search", "a/.env:A_TOKEN=plain-words\n"},
	} {
		text := strings.Repeat(input.unit, size/len(input.unit)+1)[:size]
		for _, r := range []Redactor{ForProject(root), ForProject(root).Strict()} {
			b.Run(fmt.Sprintf("%s/strict=%v", input.name, r.strict), func(b *testing.B) {
				b.SetBytes(size)
				for b.Loop() {
					r.Text(text)
				}
			})
		}
	}
}

func TestAKeyIsHiddenWhateverStandsBeforeItsLines(t *testing.T) {
	for _, name := range []string{
		"SigningKeyForTheStagingEnvironmentOnly.pem:2:", "/srv/deploy/certificates/staging/signing.pem-2-",
		"3f786850e387550fdab836ed7e6dc881de23001b (dev 2) ",
	} {
		text := pem("PRIVATE KEY", "\n"+name)
		line := strings.TrimPrefix(strings.Split(text, "\n")[1], name)
		if got := (Redactor{}).Text(text); strings.Contains(got, line) {
			t.Errorf("the key is shown in %q", got)
		}
	}
}
