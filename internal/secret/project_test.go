package secret

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const planted = "Zq8vLm2xPw4k7Hd3"

// process returns the redactor of a new hook process.
func process(root, cache string) Redactor {
	r := ForProject(root)
	r.CacheIn(cache)
	return r
}

// deliver redacts a result for the model, and then for the record.
func deliver(r Redactor, result string) string {
	defer r.Strict().Text(result)
	return r.Text(result)
}

func knows(r Redactor, value string) bool {
	return !strings.Contains(deliver(r, "api-1 | using "+value), value)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("PORT=1\r\nA_TOKEN=@\r\n")
		return strings.Replace(text, "@", strings.Join(strings.Split(planted, ""), "\x00"), 1)
	}
	for _, content := range []string{
		utf16(unicode.LittleEndian), utf16(unicode.BigEndian),
		"A_TOKEN=@ # live", "A_TOKEN=@#live", `A_TOKEN="@" # it's live`, "A_TOKEN='@'#live", "A_TOKEN=@ ; live",
		"  export A_TOKEN = @  ", "a_token=@", "A_TOKEN: @", "not a setting\nB='unclosed\nA_TOKEN=@",
		"# caf\xe9\nA_TOKEN=@", `A_TOKEN="Zq8vLm2x"'Pw4k7Hd3'`, "set A_TOKEN=@", `$env:A_TOKEN = "@"`,
	} {
		root := t.TempDir()
		write(t, root, "services/api/.env", strings.Replace(content, "@", planted, 1))
		if !knows(ForProject(root), planted) {
			t.Errorf("the value in %q is not known", content)
		}
	}
}

func TestAValueIsKnownAsProgramsPrintIt(t *testing.T) {
	root := t.TempDir()
	write(t, root, ".env", `A_PASSWORD="k9\"x\$Lm2/Pw4"`+"\nDB_URL=postgres://app:Tr0ub%40dor3x@db/app")
	for _, value := range []string{`k9"x$Lm2/Pw4`, "k9%22x%24Lm2%2FPw4", "Tr0ub@dor3x"} {
		if !knows(ForProject(root), value) {
			t.Errorf("%s is not known", value)
		}
	}
}

// settle makes every folder look an hour old, so that only a later change can make it stale.
func settle(t testing.TB, root string) {
	then := time.Now().Add(-time.Hour)
	err := filepath.WalkDir(root, func(path string, _ os.DirEntry,
		_ error) error {
		return os.Chtimes(path, then, then)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestNewFilesAreKnownAtOnce(t *testing.T) {
	for _, folders := range []int{3, 700} {
		root, cache := t.TempDir(), t.TempDir()
		for i := range folders {
			write(t, root, fmt.Sprintf("src/p%d/deep/main.go", i), "")
		}
		write(t, root, "z/far/down/.hidden/old/.env", "A_TOKEN="+planted)
		settle(t, root)
		if !knows(process(root, cache), planted) {
			t.Errorf("%d folders: a deep file is not read", folders)
		}
		last := fmt.Sprintf("src/p%d/deep/", folders-1)
		for i, file := range []string{last + ".env", "src/p1/.env.local", last + "new/odd name/secrets.yml"} {
			value := noise(20+i, alnum)[i:]
			write(t, root, file, "A_TOKEN="+value)
			if !knows(process(root, cache), value) || !knows(process(root, cache), planted) {
				t.Errorf("%d folders: the new %s is not read, or an old file is forgotten", folders, file)
			}
			if record := process(root, cache).Strict().Text("login " + value); strings.Contains(record, value) {
				t.Errorf("%d folders: the next record holds the value of %s", folders, file)
			}
		}
		if err := os.Rename(filepath.Join(root, "z"), filepath.Join(root, last, "z")); err != nil {
			t.Fatal(err)
		}
		if !knows(process(root, cache), planted) {
			t.Errorf("%d folders: a file is lost when its folder moves", folders)
		}
		stored, err := os.ReadFile(filepath.Join(cache, digest(root)))
		if err != nil || strings.Contains(string(stored), planted) || strings.Contains(string(stored), " z/far") {
			t.Errorf("%d folders: the catalog holds a value or a folder that is gone, or %v", folders, err)
		}
	}
}

func TestACatalogThatIsOldOrDamagedIsMadeAgain(t *testing.T) {
	root, cache := t.TempDir(), t.TempDir()
	write(t, root, "a/.env", "A_TOKEN="+planted)
	settle(t, root)
	blind := &catalog{root: root, made: time.Now()}
	blind.folders = []folder{{".", blind.stamp(".")}}
	stored := string(blind.encode())
	for n := range len(stored) + 1 {
		write(t, cache, digest(root), stored[:n])
		if whole := n == len(stored); knows(process(root, cache), planted) == whole {
			t.Errorf("a catalog was used, or passed over, with %d of its %d bytes", n, len(stored))
		}
	}
	blind.made = time.Now().Add(-time.Hour)
	blind.save(cache)
	if !knows(process(root, cache), planted) {
		t.Error("an expired catalog was used")
	}
}

func FuzzCatalog(f *testing.F) {
	f.Add((&catalog{"/p", time.Now(), []string{"a/.env"}, []string{"00"}, []folder{{".", 7}, {"a", 0}}}).encode())
	decode := func(data []byte) *catalog { return decodeCatalog(bufio.NewReader(bytes.NewReader(data)), "/p", true) }
	f.Fuzz(func(t *testing.T, data []byte) {
		if c := decode(data); c != nil && !reflect.DeepEqual(c, decode(c.encode())) {
			t.Errorf("%+v did not come back", c)
		}
	})
}

func TestWhatTrackedFilesHoldIsNoSecret(t *testing.T) {
	const shared, logged, committed = "Harbor2024x", "Falcon2025y", "Meadow2026z"
	root, cache := t.TempDir(), t.TempDir()
	write(t, root, ".env", "DB_PASSWORD="+shared+"\nMAIL_PASSWORD="+logged+"\nA_PASSWORD="+committed)
	write(t, root, "compose.yml", "DB_PASSWORD: "+shared+"\nother: "+committed+"z")
	write(t, root, "login_test.py", `form = {"password": "`+planted+`"}`)
	write(t, root, "run.log", "")
	for _, args := range [][]string{{"init", "-q"}, {"add", "-f", "."}} {
		if out, err := exec.Command("git", slices.Concat([]string{"-C", root}, args)...).CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
	}
	write(t, root, "run.log", logged)
	text := fmt.Sprintf(`%s %s %s {"password": "%s"}`, shared, logged, committed, planted)
	want := shared + ` [pawl:redacted:MAIL_PASSWORD] [pawl:redacted:A_PASSWORD] {"password": "` + planted + `"}`
	if got := deliver(process(root, cache), text); got != want {
		t.Errorf("got %s", got)
	}
	if got := process(root, cache).Strict().Text(shared); got == shared {
		t.Error("a record holds the password")
	}
	t.Setenv("PATH", "")
	if got := deliver(process(root, cache), text); got != want {
		t.Errorf("git's answer was not kept: %s", got)
	}
	if !knows(ForProject(root), shared) {
		t.Error("without git's answer, the password is shown")
	}
}

func TestPublicIDsAreKept(t *testing.T) {
	for line := range strings.FieldsSeq(`STRIPE_KEY=pk_live_51Hq8vLm2xPw4k7Hd3Zr5t PRO_MONTHLY=price_1Mq8vLm2xPw4k7Hd3
		SLACK_CHANNEL=C024BE91L7Q GA=G-7XQ2M4K9ZB AUTH_TENANT=0f8fad5b-d9cb-469f-a165-70867728950e
		APP=0f8fad5b-d9cb-469f-a165-70867728950e VITE_MAP=k3J9x0Qm2Lp7 CDN=d111q8v2m4k7x9.cloudfront.net
		USDC_TOKEN=0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48 GOOGLE_CLIENT=81-q8v2m4k7x9.apps.googleusercontent.com`) {
		root := t.TempDir()
		write(t, root, ".env", line)
		if got := ForProject(root).Text(line); got != line {
			t.Errorf("got %s", got)
		}
	}
}

func TestATranslationHoldsNoSecrets(t *testing.T) {
	const words = `{"password": "Mot de passe", "api_key": "Clé secrète", "token": "Enter your access token"}`
	for _, file := range []string{"locales/fr/credentials.json", "web/fr/credentials.json"} {
		root := t.TempDir()
		write(t, root, file, words)
		if got, changed := ForProject(root).JSON(parse(t, words)); changed {
			t.Errorf("with %s: %s", file, got)
		}
	}
}

func TestKeys(t *testing.T) {
	set, empty := Keys("\ufeffPORT=1\r\n# OLD=x\nexport A_TOKEN='x'\nUNSET=\nB=\"\" # later\nC= # later\n" +
		"KEY=\"first\nSECOND_LINE=x\"\nPEM=-----BEGIN\n" + noise(42, alnum) + "==\nq7W2eR9tY4uI1oP8=x\n")
	if got := fmt.Sprint(set, empty); got != "[PORT A_TOKEN KEY PEM] [UNSET B C]" {
		t.Errorf("Keys = %s", got)
	}
}

func TestCardsStayOutOfRecords(t *testing.T) {
	strict := Redactor{}.Strict()
	for _, number := range []string{
		"4242424242424242", "4242 4242 4242 4242", "5555-5555-5555-4444", "3782 822463 10005",
	} {
		for pad := range minCard {
			lead, label := strings.Repeat("x", pad)+" 12 ", placeholder(cardLabel(number))
			if got := strict.Text(lead + number + " 12/30"); got != lead+label+" 12/30" {
				t.Errorf("got %s", got)
			}
		}
		if got := (Redactor{}).Text(number); got != number {
			t.Errorf("a tool's result became %s", got)
		}
	}
	got, _ := strict.Fields(parse(t, `{"n":4242424242424242}`))
	if got.String() != `{"n":"[pawl:redacted:card-4242]"}` {
		t.Errorf("got %s", got)
	}
	for _, text := range []string{
		"4242424242424241", "1767225600000008", "0.4242424242424242", "ord_4242424242424242", "42424242424242424242",
		"4 2 4 2 4 2 4 2 4 2 4 2 4 2 4 2",
	} {
		if got := strict.Text(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestAPrivateKeyAsAListOfLines(t *testing.T) {
	lines := carriers(pem("PRIVATE KEY", "\n"))[1]
	for _, r := range []Redactor{{}, {strict: true}} {
		got, _ := r.Fields(lines)
		text := got.String()
		if strings.Contains(text, "q7W2") || strings.Contains(text, "aB3d") || len(got.Items()) != 5 {
			t.Errorf("got %s", text)
		}
		if !r.Holds(lines) || r.Holds(got) {
			t.Error("Holds disagrees")
		}
	}
}

// BenchmarkNewProcess times what a hook pays to know a project's secrets, once the catalog is stored.
func BenchmarkNewProcess(b *testing.B) {
	for _, size := range []struct{ folders, files int }{{10, 1}, {100, 1}, {5000, 1}, {5000, 20}} {
		b.Run(fmt.Sprintf("folders=%d/files=%d", size.folders, size.files), func(b *testing.B) {
			root, cache := b.TempDir(), b.TempDir()
			for i := range size.folders {
				write(b, root, fmt.Sprintf("src/%d/%d/main.go", i/50, i), "")
			}
			for i := range size.files {
				write(b, root, fmt.Sprintf("services/%d/.env", i), developersEnv)
			}
			settle(b, root)
			deliver(process(root, cache), "a first result")
			for b.Loop() {
				process(root, cache).Text("a later result")
			}
		})
	}
}

func TestARecordHoldsNoValueOfANestedFile(t *testing.T) {
	for _, value := range []string{planted, "Harbor2024", "maple-harbor-falcon", "Harbor!Falcon", "qzkwvjxmplfh"} {
		root := t.TempDir()
		write(t, root, "services/api/.env", "DB_PASSWORD="+value)
		if got := ForProject(root).Strict().Text("login " + value); strings.Contains(got, value) {
			t.Errorf("got %s", got)
		}
	}
	r := ForProject(t.TempDir())
	if r.Strict().Text("git status --short && go test ./internal/... | tail -20"); r.project.catalog != nil {
		t.Error("a plain command paid for the search")
	}
}
