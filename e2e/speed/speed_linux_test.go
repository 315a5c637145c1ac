// Package speed_test times a tool call in the real Claude Code, under each guard:
//
//	go -C e2e test -run '^$' -bench . -benchtime 1x ./speed
//
// For a short run, name one benchmark, such as Call/script, and add -rounds 20 after ./speed.
package speed_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/pawl/e2e/harness"
	"example.com/pawl/internal/scripted"
)

func TestMain(m *testing.M) { harness.Main(m) }

// A guard is one way to set a machine up. The first is the yardstick.
type guard struct {
	name    string
	install func(testing.TB, *harness.Machine)
}

var guards = []guard{
	{"none", func(testing.TB, *harness.Machine) {}},
	{"pawl", func(_ testing.TB, m *harness.Machine) { m.Pawl("install", "claude") }},
	{"released", func(tb testing.TB, m *harness.Machine) {
		m.Must(harness.Released(tb, "bin/pawl"), "install", "claude")
	}},
	{"sandbox", func(_ testing.TB, m *harness.Machine) {
		m.Write(filepath.Join(m.Home, ".claude/settings.json"), `{"sandbox": {"enabled": true, "failIfUnavailable": true}}`)
	}},
}

var roundsFlag = flag.Int("rounds", 0, "time each thing this often, and not as often as its benchmark would")

// warmUp is the number of calls that are not timed.
const warmUp = 20

func timed() int { return cmp.Or(*roundsFlag, 100) }

// BenchmarkCall reports the median time of a call with no guard, and what each guard adds to it.
func BenchmarkCall(b *testing.B) {
	for _, kind := range []struct {
		name string
		call func(n int) scripted.Turn
	}{
		{"refund", func(n int) scripted.Turn { return harness.Refund(fmt.Sprint("A", n), 5) }},
		{"look", func(n int) scripted.Turn { return scripted.Bash(fmt.Sprint("ls # ", n)) }},
		{"script", func(n int) scripted.Turn { return scripted.Bash(fmt.Sprint("./build ", n)) }},
	} {
		b.Run(kind.name, func(b *testing.B) {
			medians := compare(b, kind.call)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medians[0].Seconds()*1000, guards[0].name+"-ms")
			for i, g := range guards[1:] {
				b.ReportMetric((medians[i+1]-medians[0]).Seconds()*1000, g.name+"-adds-ms")
			}
		})
	}
}

// A client is a running session whose model answers only when told to.
type client struct {
	asked  chan time.Time // when each request arrived; closed when the session ends
	answer chan struct{}
	times  []time.Duration
}

// compare keeps one session open for each guard, and gives them one call at a time
// in a shuffled order, so that a change in the machine's load falls on all alike.
// A call's time runs from the model's answer to its next request.
func compare(b *testing.B, call func(int) scripted.Turn) (medians []time.Duration) {
	var sessions sync.WaitGroup
	defer sessions.Wait()
	clients := make([]*client, len(guards))
	for i, g := range guards {
		c := &client{asked: make(chan time.Time, warmUp+timed()+1), answer: make(chan struct{})}
		defer close(c.answer)
		m := newShop(b)
		g.install(b, m)
		sessions.Go(func() { c.play(b, m, call) })
		<-c.asked
		clients[i] = c
	}
	for range warmUp + timed() {
		for _, i := range rand.Perm(len(clients)) {
			time.Sleep(5 * time.Millisecond) // for the last client to fall quiet
			if !clients[i].timeCall() {
				b.Fatalf("the session of %s ended early", guards[i].name)
			}
		}
	}
	for _, c := range clients {
		medians = append(medians, slices.Sorted(slices.Values(c.times[warmUp:]))[timed()/2])
	}
	return medians
}

func newShop(tb testing.TB) *harness.Machine {
	m := harness.New(tb)
	m.AddBilling()
	m.Write("pawl.toml", `limit = [{ id = "cap", tool = "process_refund", field = "amount", max = 500 }]`+"\n")
	addProgram(tb, m)
	m.Must("git", "add", ".")
	m.Must("git", "commit", "--quiet", "--message", "Start")
	return m
}

// addProgram puts ./build in the project: code that the guard cannot read, and that does nothing.
func addProgram(tb testing.TB, m *harness.Machine) {
	program, err := os.ReadFile("/usr/bin/true")
	if err == nil {
		err = os.WriteFile(m.Path("build"), program, 0o755)
	}
	if err != nil {
		tb.Fatal(err)
	}
}

func (c *client) play(tb testing.TB, m *harness.Machine, call func(int) scripted.Turn) {
	defer close(c.asked)
	turns := make([]scripted.Turn, warmUp+timed()+1)
	for n := range turns {
		turns[n] = call(n)
		turns[n].Before = func() {
			c.asked <- time.Now()
			<-c.answer
		}
	}
	run := m.Claude(harness.Session{Turns: turns})
	if i := slices.IndexFunc(run.Results, func(r scripted.Result) bool { return r.IsError }); i >= 0 {
		tb.Errorf("a call failed: %s", run.Results[i].Content)
	} else if len(run.Results) != len(turns) {
		tb.Errorf("%d calls ran: %s", len(run.Results), strings.TrimSpace(run.Stderr))
	}
}

func (c *client) timeCall() (ok bool) {
	start := time.Now()
	select {
	case c.answer <- struct{}{}:
	case <-c.asked:
		return false
	}
	end, ok := <-c.asked
	c.times = append(c.times, end.Sub(start))
	return ok
}
