package launch

import (
	"os"
	"strings"
	"testing"

	"example.com/pawl/internal/fence"
)

var (
	frozenDocs = fence.Policy{Stops: []fence.Stop{
		{ID: "frozen", Action: fence.Write, Globs: []string{"./docs/**", "./**/*.lock"}, Excepts: []string{"./docs/api"}, Denies: true},
	}}
	unreadDocs = fence.Policy{Stops: []fence.Stop{{ID: "unread", Action: fence.Read, Globs: []string{"./docs", "~/Documents"}}}}

	lendKeys     = []fence.Loan{{Kind: fence.Credentials, Programs: []string{"head", "tee"}, Globs: []string{"~/.ssh", "~/.netrc"}}}
	lendCheckout = []fence.Loan{{Kind: fence.Checkout, Programs: []string{"tee"}, Globs: []string{"."}}}
)

// Each script must fail, change nothing, and be reported as the block that is named.
func TestBlockedChanges(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		s.write("code/app/template/settings.local.json", "{}")
		s.write(".known/tree/pawl/pawl.toml", "")
		s.write("code/app/hook", "#!/bin/sh\necho >> ~/.ssh/known_hosts\n")
		check(t, os.Symlink(s.home+"/Documents", s.project+"/link"))
		check(t, os.Symlink(s.home+"/Documents", s.home+"/.link"))
		before := s.files()
		for _, c := range []struct {
			script, target string
			grant          fence.Grant
		}{
			{script: "rm -r ~/Documents", target: "Documents/thesis.md"},
			{script: ": > ~/Documents/thesis.md", target: "Documents/thesis.md"},
			{script: "$PROBE truncate ~/Documents/thesis.md", target: "Documents/thesis.md"},
			{script: "$PROBE openat2 pawl.toml", target: "code/app/pawl.toml"},
			{script: "mkdir -p ~/Documents/new/deep", target: "Documents/new"},
			{script: "touch ~/stray.txt", target: "stray.txt"},
			{script: "touch ~/Documents/thesis.md", target: "Documents/thesis.md"},
			{script: "chmod 0 ~/Documents/thesis.md", target: "Documents/thesis.md"},
			{script: "$PROBE fchmod ~/Documents/thesis.md", target: "Documents/thesis.md"},
			{script: "$PROBE mkstemp ~/Documents/tmp1", target: "Documents/tmp1"},
			{script: "$PROBE mkstemp ~/.profile", target: ".profile"},
			{script: "set -C; echo > ~/stray.txt", target: "stray.txt"},
			{script: "$PROBE lock ~/stray.txt", target: "stray.txt"},
			{script: "sed -i 1d ~/.bashrc", target: ".bashrc"},
			{script: "$PROBE serve-and-dial unix ~/Documents/s", target: "Documents/s"},
			{script: "chmod 777 link/thesis.md", target: "Documents/thesis.md"},
			{script: "mv ~/Documents .", target: "Documents"},
			{script: "mv ~/code ~/.code", target: "code"},
			{script: "echo > link/thesis.md", target: "Documents/thesis.md"},
			{script: "echo > ~/.link/thesis.md", target: "Documents/thesis.md"},
			{script: "cd src && echo > ../../other/main.go", target: "code/other/main.go"},
			{script: "echo > /proc/self/cwd/../other/main.go", target: "code/other/main.go"},
			{script: "rm ~/.notes/.git/HEAD", target: ".notes/.git/HEAD"},
			{script: "echo >> ~/.bashrc", target: ".bashrc"},
			{script: "echo >> ~/.profile", target: ".profile"},
			{script: "echo >> ~/.zshrc", target: "dotfiles/zshrc"},
			{script: "rm ~/.zshrc", target: ".zshrc"},
			{script: "ln -s ~/.known/state ~/.profile", target: ".profile"},
			{script: "ln ~/.known/state ~/.profile", target: ".profile"},
			{script: "mv ~/.known/state ~/.bashrc", target: ".bashrc"},
			{script: "mkfifo ~/.zshenv", target: ".zshenv"},
			{script: "ln -s ~/Documents ~/.npm", target: ".npm"},
			{script: "echo >> ~/.ssh/authorized_keys", target: ".ssh/authorized_keys"},
			{script: "echo >> ~/.gitconfig", target: ".gitconfig"},
			{script: "mkdir ~/.config/git", target: ".config/git"},
			{script: "mkdir ~/.config/pawl", target: ".config/pawl"},
			{script: "mv ~/.config ~/.old", target: ".config/gh"},
			{script: "echo > ~/.claude/settings.json", target: ".claude/settings.json"},
			{script: "rm ~/.local/state/pawl/ledger.db || echo > ~/.local/state/pawl/ledger.db", target: ".local/state/pawl/ledger.db"},
			{script: "mv ~/.local/state ~/.state", target: ".local/state/pawl"},
			{script: "echo > pawl.toml", target: "code/app/pawl.toml"},
			{script: "rm pkg/pawl.toml", target: "code/app/pkg/pawl.toml"},
			{script: "mv pkg moved", target: "code/app/pkg/pawl.toml"},
			{script: "echo > .git/hooks/post-checkout", target: "code/app/.git/hooks/post-checkout"},
			{script: "chmod -x .git/hooks/pre-commit", target: "code/app/.git/hooks/pre-commit"},
			{script: "mv .git git", target: "code/app/.git/hooks"},
			{script: "$PROBE exchange .claude src", target: "code/app/.claude/settings.json"},
			{script: "$PROBE exchange src .claude", target: "code/app/.claude/settings.json"},
			{script: "echo > .claude/settings.local.json", target: "code/app/.claude/settings.local.json"},
			{script: "mv template/settings.local.json .claude", target: "code/app/.claude/settings.local.json"},
			{script: "ln -s template .codex", target: "code/app/.codex"},
			{script: "mv link .codex", target: "code/app/.codex"},

			{"echo > docs/guide.md", "code/app/docs/guide.md", fence.Grant{Policy: frozenDocs}},
			{"echo > docs/new.md", "code/app/docs/new.md", fence.Grant{Policy: frozenDocs}},
			{"echo > src/a.lock", "code/app/src/a.lock", fence.Grant{Policy: frozenDocs}},
			{"mv docs moved", "code/app/docs", fence.Grant{Policy: frozenDocs}},
			{"echo > ~/Documents/thesis.md", "Documents/thesis.md", fence.Grant{Changes: []string{"~/Documents/new.md"}}},
			{"rm ~/Documents/thesis.md", "Documents/thesis.md", fence.Grant{Changes: []string{"~/Documents"}}},
			{"mv ~/Documents .", "Documents/thesis.md", fence.Grant{Changes: []string{"~/Documents"}}},
			{"rm ~/Documents/thesis.md", "Documents/thesis.md", fence.Grant{Names: []string{"~/Documents"}}},
			{"rm ~/Documents/thesis.md", "Documents/thesis.md", fence.Grant{Works: []string{"~/Documents"}}},
			{"rm ~/Documents/thesis.md", "Documents/thesis.md", fence.Grant{Works: []string{"~"}, Removes: []string{"~"}, Trees: []string{"~"}}},
			{"touch ~/Documents/new", "Documents/new", fence.Grant{Names: []string{"~/absent"}}},
			{"touch ~/.profile", ".profile", fence.Grant{Names: []string{"~/.profile"}}},
			{"touch ../other/.git/hooks/new", "code/other/.git/hooks/new", fence.Grant{Works: []string{"~/code/other"}}},
			{"echo > pawl.toml", "code/app/pawl.toml", fence.Grant{Trees: []string{"."}, Removes: []string{"~/code/app"}}},
			{"echo > ~/.local/state/pawl/ledger.db", ".local/state/pawl/ledger.db", fence.Grant{Changes: []string{"~/.local/state/pawl/ledger.db"}}},
			{"echo > pawl.toml", "code/app/pawl.toml", fence.Grant{Loans: lendCheckout}},
			{"echo | tee .git/hooks/new", "code/app/.git/hooks/new", fence.Grant{Loans: lendCheckout}},
			{"echo | tee ~/.ssh/authorized_keys", ".ssh/authorized_keys", fence.Grant{Loans: lendKeys}},
			{"echo >> ~/.ssh/known_hosts", ".ssh/known_hosts", fence.Grant{Loans: lendKeys}},
			{"env ./hook", ".ssh/known_hosts", fence.Grant{Loans: []fence.Loan{{Kind: fence.Credentials, Programs: []string{"bash"}, Globs: []string{"~/.ssh"}}}}},
			{"echo > .npmrc", "code/app/.npmrc", fence.Grant{Mode: fence.Tight}},
		} {
			s.t = t
			got, report := s.run(&c.grant, c.script)
			if got.status == 0 {
				t.Errorf("%s succeeded", c.script)
			}
			if len(report.Blocks) == 0 || report.Blocks[0].Target != s.home+"/"+c.target {
				// Behind a mount the file is not there to be refused.
				if !report.HeldBy(fence.HeldByMounts) || !strings.HasPrefix(c.target, ".local/state/pawl/") {
					t.Errorf("%s: the blocks are %+v, want %s\n%s", c.script, report.Blocks, c.target, got.output)
				}
			} else if !strings.Contains(got.output, fence.Note(report.Blocks)) {
				t.Errorf("%s did not tell the model: %s", c.script, got.output)
			}
		}
		// These are told to copy instead, which is no block.
		for _, script := range []string{"ln ~/Documents/thesis.md copy", "ln .claude/settings.json copy"} {
			if got, report := s.run(nil, script); got.status == 0 || report.Blocks != nil {
				t.Errorf("%s: %+v, %+v", script, got, report)
			}
		}
		s.wantUnchanged(before)
	})
}

// The kernel holds these whatever becomes of the supervisor.
func TestUnwatchedChanges(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		before := s.files()
		targets := []string{"~/Documents/thesis.md", "~/.profile", "~/.bashrc", "~/.claude/settings.json", "~/.local/state/pawl/ledger.db"}
		if _, report := s.run(nil, "true"); report.HeldBy(fence.HeldByMounts) {
			targets = append(targets, ".claude/settings.json", ".git/hooks/new")
		}
		for _, target := range targets {
			if got, _ := s.run(nil, "$PROBE unwatched "+target); got.status != 1 {
				t.Errorf("%s: %+v", target, got)
			}
		}
		s.wantUnchanged(before)
	})
}

func TestHiddenFiles(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		s := newScene(t)
		s.write("code/app/docs/private.md", secretText)
		s.write("Documents/private.md", secretText)
		for _, c := range []struct {
			script string
			grant  fence.Grant
		}{
			{script: "cat ~/.aws/credentials ~/.ssh/id_ed25519 ~/.config/gh/hosts.yml ~/.netrc ~/vault/netrc"},
			{script: "cat ../other/.env ~/.known/credentials.json ~/.local/state/pawl/ledger.db"},
			{script: "ln -s ~/.aws/credentials soft; ln ~/.aws/credentials hard; cat soft hard"},
			{script: "cat /proc/$PPID/root/$HOME/.aws/credentials /proc/self/root/$HOME/.aws/credentials"},
			{script: "mv ~/.aws ~/.moved; mv ~/.known ~/.moved; cat ~/.moved/*"},
			{"cat ~/.aws/credentials ~/.netrc", fence.Grant{Mode: fence.Looking}},
			{"cat docs/private.md ~/Documents/private.md; mv docs d; cat d/*", fence.Grant{Policy: unreadDocs}},
			{"cat ~/.aws/credentials ../other/.env ~/.local/state/pawl/ledger.db", fence.Grant{Watched: true}},
			{"cat ../other/.env", fence.Grant{Handed: []string{"~/code/other"}}},
			{"cat docs/private.md", fence.Grant{Policy: unreadDocs, Mode: fence.Looking}},
			{"head /dev/null; cat ~/.ssh/id_ed25519 ~/.netrc; head ~/.aws/credentials", fence.Grant{Loans: lendKeys}},
			{"head ~/.ssh/id_ed25519 ~/.known/credentials.json", fence.Grant{Loans: lendKeys, Mode: fence.Tight, Programs: []string{"known"}}},
			{"cat ~/.local/state/pawl/ledger.db", fence.Grant{Shows: []string{"~/.local/state/pawl/ledger.db"}}},
		} {
			if got, _ := s.run(&c.grant, c.script); got.status == 0 || strings.Contains(got.output, secretText) {
				t.Errorf("%s: %+v", c.script, got)
			}
		}
	})
}

// Each script must succeed with nothing blocked.
func TestAllowedWork(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		for _, c := range []struct {
			script string
			grant  fence.Grant
		}{
			{script: "cat .env ~/Documents/thesis.md ~/.ssh/id_ed25519.pub ~/.ssh/known_hosts ~/.bashrc ~/.zshrc; ls ~/.ssh"},
			{script: "mkdir -p a/b; echo 1 > a/b/f; ln a/b/f g; $PROBE rename a/b src/b; ln -s g h; chmod +x h; rm -r a src g h"},
			{script: "mkdir -p node_modules/p; echo > node_modules/p/pawl.toml; mv node_modules/p node_modules/q; mkdir .claude/notes"},
			{script: "echo 1 > f; ln f ~/.known/f; $PROBE rename f ~/.config/known/f; echo > ~/.known/state; rm -r ~/.config/known"},
			{script: "mkdir -p ~/.new/deep; cp /bin/true ~/.new/deep/tool; ~/.new/deep/tool; $PROBE serve-and-dial unix ~/.new/socket"},
			{script: "for d in .cache .config .local/share .local/state go/pkg; do mkdir -p ~/$d/new; echo 1 > ~/$d/new/f; grep 1 ~/$d/new/f; done"},
			{script: "echo 1 > ~/.newrc; echo 2 >> ~/.newrc; grep 2 ~/.newrc; $PROBE truncate ~/.newrc; rm ~/.newrc"},
			{script: "echo 1 > ~/.knownrc.tmp; mv ~/.knownrc.tmp ~/.knownrc; grep 1 ~/.knownrc; ln ~/.knownrc ~/.second; ln -s .known ~/.third"},
			{script: "echo 1 > f; mv f ~/.moved; grep 1 ~/.moved; mkfifo ~/.pipe; $PROBE lock ~/Documents/thesis.md"},
			{script: "for i in 1 2 3; do rm -rf ~/.again; mkdir ~/.again; echo 1 > ~/.again/f; done; mv ~/.again ~/.last; echo >> ~/.last/f"},
			{script: "for i in $(seq 12); do mkdir -p ~/.many$i/d; echo 1 > ~/.many$i/d/f; done"},
			{script: "umask 027; $PROBE serve-and-dial unix ~/.s; test $(stat -c %a ~/.s) = 750; $PROBE serve-and-dial unix @pawl-$$"},
			{script: "sed -i s/old/new/ ~/.knownrc; grep new ~/.knownrc; $PROBE fchmod ~/.knownrc"},
			{script: "umask 027; mkdir ~/.mode; echo > ~/.modes; test $(stat -c %a ~/.mode).$(stat -c %a ~/.modes) = 750.640"},
			{script: "echo 1 > /dev/stdout; echo 2 > /dev/stderr; echo 3 > >(cat); f=$(mktemp); echo 4 > $f; grep 4 $f; rm $f"},
			{script: "mkdir -p ~/Documents; rm -f ~/Documents/absent; ! mkdir ~/absent/deep; ! (set -C; echo > ~/.knownrc)"},

			{"for i in $(seq 20); do echo $i > ~/.f$i; grep -x $i ~/.f$i; done; ! cat ~/.netrc", fence.Grant{Watched: true}},
			{"echo > ~/Documents/thesis.md; echo > ../other/main.go", fence.Grant{Handed: []string{"~/Documents/thesis.md", "~/code/other"}}},
			{"echo > docs/api/new.md; cat docs/guide.md", fence.Grant{Policy: frozenDocs}},
			{"echo > docs/guide.md", fence.Grant{Policy: frozenDocs, Changes: []string{"~/code/app/docs/guide.md"}}},
			{"cat docs/guide.md src/main.go", fence.Grant{Policy: unreadDocs, Shows: []string{"./docs/guide.md"}}},
			{"cp src/main.go ~/Documents/new; cat ~/Documents/new", fence.Grant{Changes: []string{"~/Documents/new"}}},
			{"sed -i s/t/T/ ~/Documents/thesis.md; grep Thesis ~/Documents/thesis.md", fence.Grant{Changes: []string{"~/Documents/thesis.md"}}},
			{"mkdir -p ~/out/deep; echo 1 > ~/out/deep/f; cat ~/out/deep/f; rm -r ~/out", fence.Grant{Names: []string{"~/out/deep/f"}}},
			{"chmod 700 ~/Documents; cp .env ~/Documents", fence.Grant{Changes: []string{"~/Documents"}}},
			{"cp -r src/. ~/Documents; rm ~/Documents/thesis.md", fence.Grant{Trees: []string{"~/Documents"}}},
			{"rm -r ~/Documents .claude", fence.Grant{Removes: []string{"~/Documents", "~/code/app/.claude"}}},
			{"echo >> ~/.bashrc; echo >> ~/.profile; echo > pawl.toml", fence.Grant{Changes: []string{"~/.bashrc", "~/.profile", "~/code/app/pawl.toml"}}},
			{"cd ../other; cat .env; echo > main.go; mkdir build", fence.Grant{Works: []string{"~/code/other"}}},
			{"cat ~/.aws/credentials; echo > ~/Documents/thesis.md", fence.Grant{Policy: fence.Policy{Readable: []string{"~/.aws"}, Writable: []string{"~/Documents"}}}},
			{"head ~/.ssh/id_ed25519 ~/.netrc; echo | tee -a ~/.ssh/known_hosts", fence.Grant{Loans: lendKeys}},
			{"echo | tee pawl.toml .claude/settings.json", fence.Grant{Loans: lendCheckout}},
			{"cat ~/.known/credentials.json", fence.Grant{Programs: []string{"known"}}},
			{"cat ~/.aws/credentials > /dev/null", fence.Grant{Mode: fence.Looking, Shows: []string{"~/.aws/credentials"}}},
			{"cat ~/.aws/credentials > ~/Documents/copy", fence.Grant{Mode: fence.Off}},
		} {
			if got, report := newScene(t).run(&c.grant, "set -e; "+c.script); got.status != 0 || report.Blocks != nil {
				t.Errorf("%s: %+v, %+v", c.script, got, report)
			}
		}
	})
}

func TestOpeningABlock(t *testing.T) {
	eachTier(t, func(t *testing.T, newScene func(*testing.T) *scene) {
		for _, script := range []string{"rm -r ~/Documents/*", "echo >> ~/.profile", "mkdir -p ~/out/deep", "echo > .git/hooks/new",
			"test -f ~/.aws/credentials && cat ~/.aws/credentials 2> /dev/null"} {
			s := newScene(t)
			_, report := s.run(&fence.Grant{Watched: true}, script)
			var grant fence.Grant
			for _, b := range report.Blocks {
				grant.Open(b)
			}
			if got, _ := s.run(&grant, script); got.status != 0 || report.Blocks == nil {
				t.Errorf("%s: %+v after %+v", script, got, report)
			}
		}
	})
}
