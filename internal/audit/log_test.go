package audit

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/pawl/hook"
	"example.com/pawl/internal/jsonvalue"
	"example.com/pawl/internal/secret"
)

// writerEnv makes the test binary a process that appends to the named trail.
const writerEnv = "AUDIT_TEST_WRITER"

func TestMain(m *testing.M) {
	if dir := os.Getenv(writerEnv); dir != "" {
		os.Exit(writerProcess(dir))
	}
	m.Run()
}

func writerProcess(dir string) int {
	l := Open(dir, Options{FileSize: 8 << 10})
	for i := range 5 {
		if err := l.Append(context.Background(), &Record{Kind: Decision, Call: fmt.Sprint(os.Args[1], "/", i)}); err != nil {
			fmt.Println(err)
			return 1
		}
	}
	return 0
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func value(text string) jsonvalue.Value { return must(jsonvalue.Parse([]byte(text))) }

// fill appends n records, of which a file of 1,000 bytes takes four.
func fill(t testing.TB, l *Log, n int) {
	t.Helper()
	for i := range n {
		check(t, l.Append(t.Context(), &Record{Kind: Decision, Tool: "Bash", Call: strconv.Itoa(i)}))
	}
}

func verify(t testing.TB, l *Log, anchors ...Link) *Report {
	t.Helper()
	return must(l.Verify(t.Context(), anchors, func(int64, int64) {}))
}

func wantSound(t testing.TB, l *Log, records int64) *Report {
	t.Helper()
	report := verify(t, l)
	if len(report.Faults) > 0 || report.Records != records {
		t.Fatalf("want %d sound records, got %+v", records, report)
	}
	return report
}

func fullRecord() *Record {
	return &Record{
		Seq: 1, ID: "0199aa", Time: time.Date(2026, 3, 4, 5, 6, 7, 8000, time.UTC), Kind: Decision,
		Agent: "claude", Session: "s1", Subagent: "a1", SubagentType: "Explore", Project: "/p", Cwd: "/p/sub",
		Person: "support", Machine: "laptop", Call: "c1", Tool: "mcp__billing__process_refund",
		Input: value(`{"amount":750.10}`), Rewritten: value(`{"amount":500}`), Output: value(`["é\n"]`),
		Verdict: hook.Ask, Rules: []string{"cap", "watch"}, Effects: []string{"refund"}, Reason: "over", Took: 42 * time.Microsecond,
	}
}

// The sample was written by format 1, and every later Pawl must read and extend it.
func TestStoredSample(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "v1"))))
	l := Open(dir, Options{})
	wantSound(t, l, 2)
	got := must(l.Search(t.Context(), Query{Rule: "cap"}, 1))
	if want := fullRecord(); len(got) != 1 || !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	fill(t, l, 1)
	wantSound(t, l, 3)
}

func TestWritersLoseNothing(t *testing.T) {
	const processes, goroutines, each = 100, 20, 5
	dir := t.TempDir()
	l := Open(dir, Options{FileSize: 8 << 10})
	var wg sync.WaitGroup
	for i := range processes {
		wg.Go(func() {
			cmd := exec.Command(must(os.Executable()), strconv.Itoa(i))
			cmd.Env = append(os.Environ(), writerEnv+"="+dir)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	for i := range goroutines {
		wg.Go(func() {
			for j := range each {
				if err := l.Append(t.Context(), &Record{Kind: Decision, Call: fmt.Sprint("g", i, "/", j)}); err != nil {
					t.Error(err)
				}
			}
			if report := verify(t, l); len(report.Faults) > 0 {
				t.Errorf("a check beside writers found %+v", report.Faults)
			}
		})
	}
	wg.Wait()
	const want = (processes + goroutines) * each
	wantSound(t, l, want)
	calls, ids := map[string]bool{}, map[string]bool{}
	for r, err := range l.All(t.Context(), Query{}) {
		check(t, err)
		calls[r.Call], ids[r.ID] = true, true
	}
	if len(calls) != want || len(ids) != want {
		t.Errorf("%d calls and %d ids, want %d", len(calls), len(ids), want)
	}
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	dir := filepath.Join(t.TempDir(), "state", "audit")
	fill(t, Open(dir, Options{FileSize: 1000}), 6)
	for _, path := range append(must(filepath.Glob(filepath.Join(dir, "*"))), dir) {
		if mode := must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}

func TestTornLine(t *testing.T) {
	l := Open(t.TempDir(), Options{})
	fill(t, l, 2)
	edit(t, l, 1, func(lines []string) []string { return append(lines, `{"v":1,"seq":3,"id":"cut`) })
	if report := wantSound(t, l, 2); len(report.Notes) != 1 {
		t.Errorf("notes = %q", report.Notes)
	}
	fill(t, l, 1)
	wantSound(t, l, 4)
	repairs := must(l.Search(t.Context(), Query{Kinds: []Kind{Repair}, Text: `"id":"cut`}, 9))
	if len(repairs) != 1 {
		t.Errorf("%d records keep the torn line", len(repairs))
	}
}

func TestWriterDiedBeforeSavingTheHead(t *testing.T) {
	l := Open(t.TempDir(), Options{})
	fill(t, l, 1)
	path := filepath.Join(l.dir, headName)
	old := must(os.ReadFile(path))
	fill(t, l, 2)
	check(t, os.WriteFile(path, old, 0o600))
	edit(t, l, 1, func(lines []string) []string { return append(lines[:2], strings.TrimSpace(lines[2])) })
	wantSound(t, l, 3)
	fill(t, l, 1)
	wantSound(t, l, 4)
}

func TestUnwritableTrail(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(file, nil, 0o600))
	err := Open(filepath.Join(file, "audit"), Options{}).Append(t.Context(), &Record{Kind: Decision})
	if err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("got %v, want an error that names the path", err)
	}
}

func TestRetention(t *testing.T) {
	t.Run("by size", func(t *testing.T) {
		l := Open(t.TempDir(), Options{FileSize: 1000, MaxSize: 5000})
		fill(t, l, 60)
		report := verify(t, l)
		if len(report.Faults) > 0 || report.Expired == 0 || report.First != report.Expired+1 || report.Records > 20 {
			t.Fatalf("%+v", report)
		}
		if faults := fmt.Sprint(verify(t, l, Link{Seq: 1}).Faults); !strings.Contains(faults, "anchor cannot be checked") {
			t.Errorf("with an expired anchor: %s", faults)
		}
		check(t, os.Remove(segment{l.dir, report.First}.path()))
		if len(verify(t, l).Faults) == 0 {
			t.Error("removing the oldest file passes for retention")
		}
	})
	t.Run("by age", func(t *testing.T) {
		l := Open(t.TempDir(), Options{})
		fill(t, l, 3)
		body := []Body{Encode(Scrub(&Record{Kind: SessionStart}, secret.Redactor{}))}
		for _, days := range []int{89, 400, 0} { // the clock jumps, and is set right
			must(l.write(body, time.Now().AddDate(0, 0, days)))
		}
		wantSound(t, l, 6)
		must(l.write(body, time.Now().AddDate(0, 0, 402)))
		if report := wantSound(t, l, 2); report.Expired != 6 {
			t.Errorf("%+v", report)
		}
	})
}

func TestScrub(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B", 12)
	r := &Record{
		Kind: Decision, Tool: "Write", Reason: "cannot use open-sesame or " + token, Effects: []string{"run login --password hunter2"},
		Input: value(`{"content":"` + strings.Repeat("é", maxInput) + `","password":"open-sesame","argv":["--token","hunter2"],` +
			`"env":[{"name":"API_KEY","value":"hunter2"}],"credentials":{"db":["hunter2"]},"pwd":"hunter2",` +
			`"` + token + `":1,"` + token + `2":2,"file_path":"/p/a","amount":1.50}`),
		Output: value(`[` + strings.Repeat(`"line",`, 10_000) + strings.Repeat("[", 190) + strings.Repeat("]", 191)),
	}
	scrubbed := Scrub(r, secret.Redactor{})
	line := must(scrubbed.MarshalJSON())
	for _, leak := range []string{token, "open-sesame", "hunter2"} {
		if bytes.Contains(line, []byte(leak)) {
			t.Errorf("the record holds %q", leak)
		}
	}
	got := must(Parse(line))
	if len(line) > maxInput+4*maxFileOutput || !got.Partial || !strings.Contains(got.Input.Get("content").Str(), cutStart) {
		t.Errorf("a line of %d bytes, partial = %v", len(line), got.Partial)
	}
	if got.Input.Get("file_path").Str() != "/p/a" || got.Input.Get("amount").Text() != "1.50" {
		t.Error("a large field crowded out the small ones")
	}
	if r.ID != "" || r.Effects[0] != "run login --password hunter2" {
		t.Error("the original was modified")
	}
	if Scrub(fullRecord(), secret.Redactor{}).Partial {
		t.Error("a plain record is marked as partial")
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(`a","took_us":1,"`, []byte(`{"hash":"x","a":[1,{"password":"abcdefg"}]}`))
	f.Add("\xff\n", must(fullRecord().MarshalJSON()))
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		var c Checker
		c.Line("", 1, data)
		tally(append(data, '\n'))
		newFilter(Query{Text: text}).admits(data, 1)

		input, _ := jsonvalue.Parse(data)
		r := Scrub(&Record{Kind: Decision, Project: text, Rules: []string{text}, Reason: text, Input: input}, secret.Redactor{})
		line := new(Link).Seal(nil, Encode(r))
		if _, err := Parse(line); err != nil || !isSealed(line) || bytes.Contains(line, []byte("\n")) {
			t.Fatalf("%v: %s", err, line)
		}
		must(Parse(tally(append(line, '\n'))))
	})
}

func TestARecordIsMarkedPartialOnlyIfItIs(t *testing.T) {
	var wide strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&wide, `"k%d":1,`, i)
	}
	for input, want := range map[string]bool{
		`{"a":[1,2,"three"],"args":["--token=$T","x"]}`: false, `{"password":"x1","a":"b"}`: true, `{"a":"TOKEN=x1","b":"c"}`: true,
		`{"a":` + strings.Repeat("1", 2*maxInput) + `}`: true, "{" + wide.String() + `"z":1}`: true,
	} {
		got := Scrub(&Record{Input: value(input)}, secret.Redactor{})
		if got.Partial != want || (got.Input.String() != input) != want || Scrub(got, secret.Redactor{}).Partial != want {
			t.Errorf("%.50s: partial = %v, %.50s", input, got.Partial, got.Input)
		}
	}
}

func TestABusyLogSharesItsLockAndThenClosesItsFiles(t *testing.T) {
	dir := t.TempDir()
	busy, other := Open(dir, Options{}), Open(dir, Options{})
	for range 20 {
		busy.writing.Lock()
		busy.crowded = true
		busy.writing.Unlock()
		for _, l := range []*Log{busy, other} {
			must(0, l.Append(t.Context(), &Record{Kind: Decision}))
		}
	}
	if r := must(other.Verify(t.Context(), nil, func(int64, int64) {})); r.Records != 40 || len(r.Faults) > 0 {
		t.Errorf("the chain is %+v", r)
	}
	holdsFiles := func() bool {
		busy.writing.Lock()
		defer busy.writing.Unlock()
		return busy.headFile != nil || busy.segmentFile != nil
	}
	for deadline := time.Now().Add(time.Minute); holdsFiles(); time.Sleep(burst) {
		if time.Now().After(deadline) {
			t.Fatal("an idle log keeps its files open")
		}
	}
}
