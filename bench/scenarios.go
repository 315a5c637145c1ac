//go:build unix

package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/pawl/internal/client/claude"
	"example.com/pawl/internal/client/clienttest"
)

//go:embed cap.sh
var capScript string

// A scenario is one program, given one call in a scene of its own.
type scenario struct {
	name    string
	argv    []string // pawl-hook if nil
	agent   string   // the dialect; Claude Code's if empty
	policy  string
	call    call
	stopped bool               // the verdict that every run must reach
	slow    bool               // run a tenth as often
	prepare func(*scene) error // beyond the usual
	versus  string             // another scenario to be compared with
}

type call struct {
	tool  string
	input args
	// result makes the event the call's PostToolUse, in Claude Code's dialect.
	result any
}

type args = map[string]any

const yardstick = "empty Go program"

func shell(command string) call { return call{tool: "Bash", input: args{"command": command}} }

func write(content string) call {
	return call{tool: "Write", input: args{"file_path": "src/total.go", "content": content}}
}

func edit(file string) call {
	return call{tool: "Edit", input: args{"file_path": file, "old_string": "shop", "new_string": "store"}}
}

func printed(output string) call {
	c := shell("cat src/total.go")
	c.result = args{"stdout": output, "stderr": ""}
	return c
}

func refund(amount int) call {
	input := args{"order_id": "A-1001", "customer_id": "c0", "amount": amount}
	return call{tool: "mcp__billing__process_refund", input: input}
}

func (b *bench) scenarios() []scenario {
	everyday, usual := shell("git status --short && go test ./... | tail -20"), policyOf(20)
	looks := shell("grep -rn total src | head -20")
	source := strings.Repeat("func total(prices []int) (sum int) { return sum }\n", 2000) // 100 KB
	quotes := strings.Repeat(`{"name": "a", "path": "b\\c", "key": "the value"},`+"\n", 2000)
	all := []scenario{
		{name: yardstick, argv: []string{b.program("empty")}, call: everyday},
		{name: "shell call that only looks", policy: usual, call: looks},
		{name: "Read", policy: usual, call: call{tool: "Read", input: args{"file_path": "src/part1.go"}}},
		{name: "Edit", policy: usual, call: edit("src/part1.go")},
		{name: "shell call, no policy", call: everyday},
		{name: "shell call", policy: usual, call: everyday}, // it runs tests, so the project is checkpointed
		{name: "approved call that only looks", policy: usual, call: looks, prepare: approveAutomatically},
		{name: "approved shell call", policy: usual, call: everyday, prepare: approveAutomatically},
		{name: "refund", policy: usual, call: refund(120)},
		{name: "refund, not preloaded", argv: []string{b.program(notPreloaded)}, policy: usual, call: refund(120)},
		{name: "refund, denied", policy: usual, call: refund(750), stopped: true},
		{name: "call that asks git", policy: usual, call: shell("git reset --hard"), stopped: true},
		{name: "budget, 100,000 entries", policy: usual + budget, call: refund(1), prepare: fillLedger},
		{name: "100 KB Write", policy: usual, call: write(source)},
		{name: "100 KB Write of quotes", policy: usual, call: write(quotes)},
		{name: "300 rules", policy: policyOf(300), call: everyday},
		{name: "10 KB result", policy: usual, call: printed(source[:10_000])},
		{name: "large: 100 KB result", policy: usual, call: printed(source)},
		{name: "large: 1 MB Write", policy: usual, call: write(strings.Repeat(source, 10))},
		{name: "large: 3,000 rules", policy: policyOf(3000), call: everyday},
		{name: "large: 500 commands", policy: usual, call: shell(strings.Repeat("go vet ./src | tail -20\n", 250))},
		{name: "large: checkpoint, 5,000 files", policy: usual, call: everyday, prepare: fillRepository, slow: true},
		{
			name: "large: git, 5,000 files", policy: usual, call: shell("git reset --hard"),
			stopped: true, prepare: fillRepository, slow: true,
		},
	}
	for _, agent := range clienttest.Agents() {
		if agent != claude.Name {
			all = append(all, scenario{
				name: "dialect " + agent, agent: agent, policy: usual, call: everyday, versus: "shell call",
			})
		}
	}
	return append(all,
		scenario{
			name: "peer: bash, jq and awk", argv: []string{"bash", "-c", capScript},
			call: refund(750), stopped: true, slow: true,
		},
		scenario{
			name: "peer: cc-safety-net", argv: []string{peer("cc-safety-net"), "hook", "--claude-code"},
			call: everyday, slow: true,
		},
	)
}

// peer returns a program's pinned copy if there is one, and else its bare name.
func peer(name string) string {
	if path, err := exec.LookPath(filepath.Join(os.Getenv("PAWL_TOOLS"), "node_modules", ".bin", name)); err == nil {
		return path
	}
	return name
}

const budget = `
[[budget]]
id = "daily-refunds"
tool = "process_refund"
sum = "amount"
per = "customer_id"
window = "24h"
max = 1000000000
`

// policyOf returns a refund cap and enough rules of each kind to make n entries.
func policyOf(n int) string {
	triggers := []string{
		`runs = "git push mirror-%d"`,
		`writes = ["db/frozen-%d/**"]`,
		`runs = "deployctl release-%d --force"`,
		`reads = ["customers/export-%d.csv"]`,
		`connects = ["*.internal-%d.example.com"]`,
		"tool = \"transfer_%d\"\nwhen = 'input.currency != \"USD\"'",
	}
	var policy strings.Builder
	policy.WriteString("[[limit]]\nid = \"refund-cap\"\ntool = \"process_refund\"\nfield = \"amount\"\nmax = 500\n")
	for i := range n - 1 {
		fmt.Fprintf(&policy, "\n[[rule]]\nid = \"rule-%d\"\nverdict = \"deny\"\n%s\n"+
			"reason = \"The team has agreed not to do this.\"\n",
			i, fmt.Sprintf(triggers[i%len(triggers)], i))
	}
	return policy.String()
}
