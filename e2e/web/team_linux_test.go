package web

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"example.com/pawl/e2e/harness"
)

func TestBudgetsAreSearchedAndCorrected(t *testing.T) {
	s := startServer(t)
	s.refund("FULL", 500)
	s.refund("FULL", 500)
	s.refund("SEVEN", 400)
	s.refund("SEVEN", 300)
	for i := range 230 {
		s.refund(fmt.Sprint("order-", i), 1)
	}
	p := s.open("budgets")
	p.shows(".tracked li", "500 frees up in 48 h")
	p.shows(".panel-head", "200 of 232 totals")
	p.click("#older")
	p.has(232, ".tracked li")

	p.click("#search")
	p.keys("seven")
	p.has(1, ".tracked li")
	p.click(".tracked button")
	p.click("#by")
	p.keys("lots" + kb.Enter)
	p.shows("dialog .problem", "is not an amount")
	p.eval(`document.getElementById("by").value = ""`)
	p.click("#by")
	p.keys("-5000" + kb.Enter)
	p.shows("dialog [role=status]", "Changed by -700")
	p.click("#reset")
	p.shows("dialog .problem", "spent nothing")
	if log := s.Pawl("log", "--team", "--kind", "adjustment"); strings.Count(log, "\n") != 1 ||
		!strings.Contains(log, "by -700") {
		t.Errorf("the log says: %s", log)
	}

	// The page shows the terms that are enforced.
	p.visit("budgets?q=full")
	s.Write("team.toml", strings.NewReplacer(`"48h"`, `"72h"`, "max = 1000", "max = 1500").Replace(teamPolicy))
	p.shows(".tracked li", "1000 of 1500")
	p.shows(".tracked li", "in 72 h")
	p.click("#exact")
	p.await(`/\d\d:\d\d:\d\d/.test(document.querySelector(".tracked time")?.innerText)`)
	s.Write("team.toml", strings.Replace(teamPolicy, `"refunds"`, `"renamed"`, 1))
	p.shows("main", "No total matches")

	s.Write("team.toml", "\n[[limit]]\nmaxx = 1\n")
	p.shows("#notices", "team.toml:3")
	p.visit("activity")
	p.shows(".line", "policy broken")
}

func TestMachinesAndSigningOut(t *testing.T) {
	s := startServer(t)
	s.Pawl("approve", "--team", s.refund("A", 750).Approval.ID, "--yes")
	for _, name := range []string{"ann", "bo"} {
		m := harness.New(t)
		m.Env = append(m.Env, "PAWL_TOKEN="+s.token(name, "agent"))
		m.Pawl("install", "claude")
		m.Pawl("join", s.url, "--machine", name+"-laptop")
		if name == "bo" {
			m.Pawl("leave")
		}
	}

	p := open(t, s.url+"/#machines")
	p.await(`document.activeElement.id === "token"`)
	p.keys("wrong" + kb.Enter)
	p.shows("#problem", "token")
	p.keys(strings.Repeat(kb.Backspace, len("wrong")) + s.lead + kb.Enter)
	p.has(3, "tbody tr") // and no approver
	p.shows("main .panel", "Guarded")
	p.shows("main .panel tbody tr", "ann on ann-laptop")
	p.shows(`main .panel td[data-title="Agents"]`, "claude")
	p.shows("main .panel:last-child", "bo on bo-laptop left")
	p.await("sessionStorage.length + localStorage.length + document.cookie.length === 0")

	p.eval("window.before = true")
	p.click("#sign-out")
	p.awaitReload()
	p.await(`document.activeElement.id === "token" && !document.body.innerText.includes("laptop")`)
}

func TestAStoppedDatabaseIsAPlainMessage(t *testing.T) {
	host, address := harness.New(t), freeAddress()
	startDatabase := func() *exec.Cmd {
		db := host.Postgres(host.Path("db"), address)
		check(t, db.Start())
		t.Cleanup(func() { _ = db.Wait() }) // the end of the test has stopped it
		host.Await("the database", func() bool {
			return host.Run(host.Command(harness.Tool(t, "pg_isready"), "-d", harness.PostgresURL(address))).ExitCode == 0
		})
		return db
	}
	db := startDatabase()
	s := startServer(t, "PAWL_DATABASE_URL="+harness.PostgresURL(address))
	s.refund("A", 750)
	p := s.open("approvals")
	p.has(1, ".request")

	// The page asks all the time, so it also meets the second in which its token is still cached.
	p.eval(`window.seen = new Set(), window.realFetch = fetch, window.fetch = async (url, init) => {
		const response = await realFetch(url, init);
		if (!response.ok) seen.add(await response.clone().text());
		return response;
	}, setInterval(() => dispatchEvent(new Event("stale")), 100)`)
	check(t, db.Process.Signal(syscall.SIGQUIT))
	p.shows("body", "cannot use its storage just now")
	_ = db.Wait() // it quit on request
	startDatabase()
	p.await(`!document.body.innerText.includes("cannot use its storage")`)
	p.has(1, ".request")
	if answers := p.eval("[...seen].join('\\n')"); strings.Contains(answers, "\n") {
		t.Errorf("the page was told more than the one plain message:\n%s", answers)
	}
}
