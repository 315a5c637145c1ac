package fence

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func fullJob() *Job {
	return &Job{
		Argv: []string{"/bin/sh", "-c", "a \"b\"\n\xff"}, Home: "/h", State: "/s", ReportFile: "/r",
		Grant: Grant{
			Project: "/p", Mode: Tight, Signals: true, Watched: true, Unchecked: true, Installs: []string{"13"},
			Policy: Policy{
				Stops: []Stop{
					{ID: "a", Action: Write, Globs: []string{"./a"}, Excepts: []string{"./a/b"}, Denies: true},
					{ID: "b", Action: Connect, Globs: []string{"*"}},
				},
				Readable: []string{"1"}, Writable: []string{"2"}, Hosts: []string{"3"},
			},
			Works: []string{"4"}, Names: []string{"5"}, Handed: []string{"6"}, Changes: []string{"7", ""},
			Removes: []string{"8"}, Trees: []string{"9"}, Shows: []string{"10"}, Reaches: []string{"11"},
			Programs: []string{"12"}, Loans: []Loan{{Kind: Checkout, Programs: []string{"git"}, Globs: []string{"."}}},
		},
	}
}

func wantSame(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestAJobIsReadWholeOrNotAtAll(t *testing.T) {
	text := fullJob().Encode()
	job, err := DecodeJob(text)
	wantSame(t, nil, err)
	wantSame(t, fullJob(), job)
	for n := range text {
		if _, err := DecodeJob(text[:n]); err == nil {
			t.Errorf("its first %d bytes were taken for a job", n)
		}
	}
	for _, line := range []string{
		`new "a"`, `works`, `works "a`, `except "a"`, `to "a"`, `stop "a"`, `job "a"`, `grant "/p"`,
		`grant "/p" "loose" "true" "true" "true"`,
	} {
		if _, err := DecodeJob([]byte(firstLine + line + "\n" + lastLine)); err == nil {
			t.Errorf("%s was read", line)
		}
	}
}

// The stored formats, version 1.
const (
	storedGrant  = "pawl-fence 1\ngrant \"/p\" \"tight\" \"false\" \"true\" \"false\"\nshows \"~/.aws\"\nend\n"
	storedReport = "pawl-fence 1\nheld \"landlock\"\nblock \"read\" \"/a/b\" \"/a\" \"why\" \"true\"\nend\n"
	storedSurvey = "pawl-fence 1\nsecrets \"/h/a/.env\"\nrepositories \"/h/.b\"\nend\n"
)

func TestStoredFormats(t *testing.T) {
	state := t.TempDir()
	store := OpenStore(state, "s")
	for path, text := range map[string]string{
		store.file("c", waiting): storedGrant, store.ReportFile("c"): storedReport, surveyFile(state): storedSurvey,
	} {
		wantSame(t, nil, WriteFile(path, []byte(text)))
	}
	grant, _ := store.Take(" c\n")
	wantSame(t, &Grant{Project: "/p", Mode: Tight, Online: true, Shows: []string{"~/.aws"}}, grant)
	wantSame(t, grant, store.Used("c"))
	wantSame(t, Report{"landlock", []Block{{Read, "/a/b", "/a", "why", true, false}}}, store.Report("c"))
	s := loadSurvey("/h", state)
	wantSame(t, [][]string{{"/h/a/.env"}, {"/h/.b"}}, [][]string{s.secrets, s.repositories})
}

func TestStore(t *testing.T) {
	state := t.TempDir()
	mine, other, abandoned := OpenStore(state, "mine"), OpenStore(state, "other"), OpenStore(state, "../abandoned")
	for _, s := range []Store{mine, other, abandoned} {
		wantSame(t, nil, s.Put("c", &Grant{}))
	}
	wantSame(t, nil, mine.Put("revoked", &Grant{}))
	mine.Revoke("revoked")
	for _, command := range []string{"revoked", "another"} {
		if g, err := mine.Take(command); g != nil || err != nil {
			t.Errorf("%s has the grant %v, %v", command, g, err)
		}
	}
	if err := mine.Put("huge", &Grant{Shows: []string{strings.Repeat("a", maxText/2)}}); err == nil {
		t.Error("a huge grant was stored")
	}
	wantSame(t, nil, os.Chtimes(abandoned.dir, time.Time{}, time.Now().Add(-2*keepSessions)))
	mine.Close(time.Now())
	left, _ := filepath.Glob(filepath.Join(sessionsDir(state), "*"))
	wantSame(t, []string{other.dir}, left)
}

func TestMessages(t *testing.T) {
	var pipe bytes.Buffer
	wantSame(t, nil, Send(&pipe, []byte("one")))
	pipe.WriteString("\xff\xff\xff\xff")
	first, _ := Receive(&pipe)
	if _, err := Receive(&pipe); string(first) != "one" || err == nil || !strings.Contains(err.Error(), "over 8 MB") {
		t.Errorf("got %q, then %v", first, err)
	}
}

// A job holds a grant, so this covers both.
func FuzzJob(f *testing.F) {
	f.Add(fullJob().Encode())
	f.Add([]byte(storedGrant))
	f.Fuzz(func(t *testing.T, data []byte) {
		if job, err := DecodeJob(data); err == nil {
			again, _ := DecodeJob(job.Encode())
			wantSame(t, job, again)
		}
	})
}

func FuzzReport(f *testing.F) {
	f.Add([]byte(storedReport))
	f.Fuzz(func(t *testing.T, data []byte) {
		if report, err := DecodeReport(data); err == nil {
			again, _ := DecodeReport(report.Encode())
			wantSame(t, report, again)
		}
	})
}

// Whatever has become of the stored survey, a plan still hides what the lists name.
func FuzzSurvey(f *testing.F) {
	f.Add([]byte(storedSurvey))
	f.Add([]byte("pawl-fence 1\nsecrets \"relative\"\nend\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		home := scratchHome(t)
		wantSame(t, nil, WriteFile(surveyFile(home+"/state"), data))
		planAt(t, home, Grant{}).want(Read, "!.aws/credentials")
	})
}
