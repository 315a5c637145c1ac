package fence

import "runtime"

// A Grant is what the guard allows one judged command, beyond the defaults. Its
// paths are absolute and free of symbolic links. Its globs are as in [pathrule.Rule].
type Grant struct {
	Project string
	Mode    Mode
	Policy

	// Works lists the folders outside the project in which the command builds or commits.
	Works []string
	// Names lists the paths that it hands to programs whose use of them is not known.
	// It may make those that do not exist, and add to those that are folders.
	Names []string
	// Handed lists those of Names that a build or a tool may be meant to change: it may
	// change such a file, and work in such a repository or package.
	Handed []string
	// Changes lists the paths that it is seen to write, and Removes those that it is seen to delete.
	Changes, Removes []string
	// Trees holds globs for what it writes with all that is below.
	Trees []string
	// Shows holds globs for what it is seen to read.
	Shows []string
	// Reaches lists the hosts that it is seen to connect to.
	Reaches []string
	// Programs lists the programs that it names. Each may use the credentials in a hidden folder of its own name.
	Programs []string
	Loans    []Loan
	// Installs is set if all its unseen code is the scripts that npm starts through
	// [ScriptShellVariable]. It lists the folders that npm itself changes.
	Installs []string

	// Watched has each of its reads judged, which would cost a build too much. Programs take a
	// file of credentials that they cannot read for a missing one, so nothing else tells of that block.
	Watched bool
	// Unchecked says that it can succeed although its unseen code has failed, as before `| tail`.
	Unchecked bool
	// Signals lets it signal any process.
	Signals bool
	// Online frees it from the policy's rules about hosts, all its connections having been judged.
	Online bool
}

// ScriptShellVariable names the shell with which npm runs the scripts of packages.
const ScriptShellVariable = "npm_config_script_shell"

// A Mode is a kind of fence.
type Mode string

// The modes.
const (
	Ordinary Mode = ""
	// Looking is for a command that only looks. It cannot change the project.
	Looking Mode = "looking"
	// Tight is for unseen code that no person was asked about. It gets no loans, no
	// secrets from the environment, no sockets of containers or agents, and no hosts
	// but the project's package registries and those that the policy lists.
	Tight Mode = "tight"
	// Off is for a command that cannot work in any fence, such as sudo.
	Off Mode = "off"
)

// CanTighten is true on the systems that have a [Tight] fence, and a proxy.
const CanTighten = runtime.GOOS == "linux"

// Policy is the part of a grant that is the same for every command.
type Policy struct {
	Stops []Stop
	// Readable and Writable hold globs for the paths that the policy opens.
	Readable, Writable []string
	// Hosts holds the hosts that a tight fence may reach.
	Hosts []string
}

// A Stop is a rule of the policy that stops reading or writing paths, or connecting to hosts.
type Stop struct {
	ID             string
	Action         Action
	Globs, Excepts []string
	// Denies is set if the rule denies, and clear if it asks.
	Denies bool
}

// A Loan opens paths to certain programs only, as git gets its keys.
type Loan struct {
	Programs []string
	Globs    []string
	Kind     LoanKind
}

// A LoanKind says what a [Loan] is for.
type LoanKind string

// The kinds of loan.
const (
	// Credentials may be read and renewed. A tight fence lends none.
	Credentials LoanKind = "credentials"
	// Inspection is for files that a rule keeps from being read, and that git must compare.
	Inspection LoanKind = "inspection"
	// Checkout is for protected files that git replaces, as when it switches to a branch with another policy.
	Checkout LoanKind = "checkout"
)

// Open widens the grant so that the command gets past a block.
func (g *Grant) Open(b Block) {
	if b.Sealed {
		return
	}
	g.Installs = nil // only a supervisor can open some paths
	switch b.Action {
	case Read:
		g.Shows = append(g.Shows, quote(b.Scope))
	case Write:
		g.Trees = append(g.Trees, quote(b.Scope))
	case Connect:
		g.Reaches = append(g.Reaches, b.Scope)
	case Dial:
		g.Online = true
	case Signal:
		g.Signals = true
	case Escalate:
		g.Mode = Off
	}
	if b.Action == Dial && g.Mode == Tight || g.Mode == Looking {
		g.Mode = Ordinary
	}
}
