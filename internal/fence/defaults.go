package fence

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pawl/internal/packs"
	"example.com/pawl/internal/paths"
	"example.com/pawl/internal/secret"
)

// The places that no other part of Pawl names. Which files are secrets is package
// paths' to say, and the built-in rules say which files keep the guard in force.
const (
	// scratch is open to every command.
	scratch = `/tmp /var/tmp /dev /proc /run/user /run/lock /var/cache
		/private/tmp /private/var/tmp /private/var/folders`

	// toolFolders hold the caches, state and installed packages of tools. So does
	// every hidden entry of the home, which is how tools never heard of get theirs.
	toolFolders = `~/{go,sdk,snap,tmp,R,perl5,node_modules,Android,fvm,nltk_data,scikit_learn_data,tensorflow_datasets}
		~/{miniconda,anaconda,miniforge,mambaforge,micromamba}{,3}
		~/Library/{Caches,Logs,Developer,pnpm,Python,Android,Application?Support,org.swift.swiftpm}
		/usr/local /opt/{homebrew,conda} /home/linuxbrew`

	// anchors are the tools' folders that people move to another disk, leaving a link.
	anchors = `.cache .config .local .local/share .npm .cargo .rustup .gradle .m2 go`

	// toolVariables move a tool's folder.
	toolVariables = `TMPDIR CLAUDE_CODE_TMPDIR XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_RUNTIME_DIR
		GOPATH GOCACHE GOMODCACHE GOBIN GOTMPDIR CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME GRADLE_USER_HOME
		NPM_CONFIG_CACHE npm_config_cache NPM_CONFIG_PREFIX npm_config_prefix PNPM_HOME YARN_CACHE_FOLDER BUN_INSTALL
		PIP_CACHE_DIR UV_CACHE_DIR VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT GEM_HOME CCACHE_DIR HF_HOME`

	// personal are the person's own files among those of tools.
	personal = `~/go/src ~/.{dotfiles,cfg,mozilla,thunderbird,Trash} ~/.local/share/{Trash,chezmoi,yadm}
		~/.config/{google-chrome,chromium,BraveSoftware,microsoft-edge}/{Default,Profile*} /usr/local/{src,etc}`

	// toolClones are the hidden repositories that belong to a tool, which installs into them.
	toolClones = `.nvm .pyenv .rbenv .nodenv .goenv .jenv .tfenv .asdf .rvm .plenv .phpenv .fzf .vcpkg .flutter .emsdk`

	// startUp are the files that run, or say what runs, long after the command.
	startUp = `~/.{bash_aliases,bash_logout,bash_completion,bashrc.d,zlogout,zsh,oh-my-zsh}
		~/.{kshrc,mkshrc,cshrc,tcshrc,login}
		~/.{xprofile,xinitrc,xsession,xsessionrc,pam_environment,inputrc,envrc,forward,gdbinit,screenrc,tmux.conf}
		~/.{curlrc,wgetrc,pythonrc,pythonrc.py,psqlrc,sqliterc,irbrc,Rprofile,lldbinit}
		~/.{vimrc,vim,emacs,emacs.d,cargo/env,local/bin/env}
		~/.config/{fish,zsh,nushell,environment.d,direnv,tmux,nvim,Code/User} ~/.local/share/{systemd,applications}`

	// gitSettings are git's global settings, and gitHooks a repository's hooks.
	gitSettings = `~/.gitconfig* ~/.config/git ~/.{githooks,git-hooks,git-templates,git-template,gitattributes}`
	gitHooks    = `./.git/hooks ./.git/modules/*/hooks`

	// agentFolders hold agents' settings, instructions, plugins and transcripts.
	agentFolders = `~/.{claude,codex,gemini,cursor,copilot} ~/.claude.json* ~/.config/opencode ~/.local/share/claude
		./.mcp.json ./.claude/skills/*/{hooks,.claude-plugin}`

	// shadows would be found on the PATH ahead of programs that people, and Pawl, rely on.
	shadows = `{~/.local,~/go,~/.cargo,/usr/local}/bin/{sudo,su,ssh,git,sh,bash,zsh,env,ls,cat,pawl,pawl-hook,claude}`

	// kernelSettings are open to root alone.
	kernelSettings = `/proc/sys`

	// engineSockets lead to a daemon that acts with more rights than the command has.
	engineSockets = `{/run,/var/run}/{docker.sock,podman/podman.sock,containerd/containerd.sock,buildkit/buildkitd.sock}
		/run/{crio/crio.sock,k3s/containerd/containerd.sock,libvirt/libvirt-sock,snapd.socket}
		/run/{dbus/system_bus_socket,systemd/private} /var/{snap/lxd/common/lxd,lib/lxd,lib/incus}/unix.socket
		/run/user/*/{docker.sock,podman/podman.sock,bus,systemd/private}`

	// agentSockets lead to a program that holds keys, or that runs commands outside the fence.
	agentSockets = `/**/{docker,podman,containerd}*.sock /**/S.{gpg-agent,scdaemon}* /**/{agent,ssh-agent}.*
		/tmp/{ssh-*,tmux-*,.X11-unix,cc-socks*,vscode-*} /run/{user,screen}
		~/.{ssh,docker,1password,colima,lima,orbstack}`

	// RegistryFiles say where a project's packages come from.
	RegistryFiles = `.npmrc .yarnrc .yarnrc.yml bunfig.toml pip.conf uv.toml .cargo/config.toml`

	// manifests mark a folder as something that is built.
	manifests = `.git package.json go.mod Cargo.toml pyproject.toml setup.py Makefile CMakeLists.txt pom.xml
		build.gradle build.gradle.kts Gemfile composer.json mix.exs meson.build`
)

// guardedByRule returns the paths of the built-in rules with these ids, as globs of a plan.
// A glob that may stand anywhere is left out: packages and fixtures hold such files too.
func guardedByRule(file string, ids ...string) (globs []string) {
	for _, rule := range packs.Open(file).Tree.Get("rule").Items {
		if !slices.Contains(ids, rule.Table.Get("id").Text) {
			continue
		}
		for _, glob := range rule.Table.Get("writes").Strings() {
			if strings.ContainsAny(glob[:1], "/~.") {
				globs = append(globs, glob)
			}
		}
	}
	return globs
}

// rooted returns those globs of a list that can be placed without searching the disk.
func rooted(list iter.Seq[string]) (globs []string) {
	for glob := range list {
		switch {
		case strings.HasPrefix(glob, "/proc/"), strings.HasPrefix(glob, "/?:"), strings.HasPrefix(glob, "~/appdata/"):
			// Landlock keeps a command from other processes' files, and there is no fence on Windows.
		case strings.HasPrefix(glob, "/var/run/"): // a link to /run, for which there is a glob too
		case glob[0] == '/' || glob[0] == '~':
			globs = append(globs, glob)
		case glob[0] == '.':
			globs = append(globs, "~/"+glob)
		}
	}
	return globs
}

// harmless returns the globs of the files among credentials that hold none.
func harmless(home string) []string {
	globs := append(rooted(paths.Public.Globs()), "~/.ssh/*.pub")
	for name := range paths.Doubtful.Globs() {
		if _, err := os.Stat(filepath.Join(home, name)); err == nil && !hasSecretText(filepath.Join(home, name)) {
			globs = append(globs, "~/"+name)
		}
	}
	return globs
}

// hasSecretText reports whether a file whose name leaves doubt holds a credential.
func hasSecretText(path string) bool {
	text, readable := ReadSmall(path)
	_, found := secret.Redactor{}.Strict().Find(text)
	return !readable || found || strings.Contains(text, "PRIVATE KEY")
}

// ReadSmall returns the text of a regular file of modest size.
func ReadSmall(path string) (text string, ok bool) {
	const limit = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return "", false
	}
	data, err := os.ReadFile(path)
	return string(data), err == nil
}
