// Package packs holds the built-in rules and the descriptions of programs, as
// TOML files under data/PACK/. A file is parsed only when a call needs it.
// After adding or changing one, run
//
//	go generate ./internal/packs
//
// which rewrites the index and docs/packs.md.
//
// # Rules
//
// A [[rule]] is written as in a user's policy. Its id is PACK.NAME, and it has
// a reason, an instead, and examples that it stops and passes. docs/analysis.md
// lists the attributes that a rule's when can read.
//
// A runs pattern is a command line, read as its program would read it:
//
//	git add --all            any spelling and order of the options; more may be present
//	aws * delete-*           operands match from the first on; * is any text
//	gcloud ** delete         ** is any number of operands
//	fly volume|volumes rm    | separates alternatives, for programs and options too
//	kubectl get -o=yaml|json an option with a value; without one, any value
//	HUSKY=0 git commit       a variable that the call sets
//	statement drops          SQL, Mongo or Redis text from any client or language:
//	                         drops, empties, rewrites or disrupts, and
//	                         --database=NAME where that is known
//
// Help and dry runs match only a pattern that is one itself. A word after an
// option that no description declares may be that option's value, and is tried
// both ways, so many programs need no description. A pattern in except also
// matches through the wrappers of a command, such as "uv run".
//
// A connects pattern is [METHOD|METHOD ]HOST[:PORT][/PATH], where * in a path
// is one segment and ** is any number.
//
// A rule may instead select a call by its tool: one that has no effects, by its
// name, or MCP tools by a word of their own name, as in *delete*.
//
// # Programs
//
// A [[program]] says how a command line is parsed and what it does:
//
//	[[program]]
//	name = "psql"            # a list shares the description between programs
//	aliases = ["pgcli"]      # other spellings of the first name; "mkfs.*" works
//	does = "act"
//	options = "-c|--command= -f|--file= -h|--host= -l|--list --color=?"
//	dialect = "postgres"
//	sql = "-c stdin"
//	sql_files = "-f"
//
//	[[program.command]]      # applies, on top of the program's keys, when it matches
//	name = ["rm", "container rm"]  # a subcommand, then other spellings of it
//	names = ["start", "stop"]      # or several subcommands that share the keys
//	with = "-f --all"        # only with one of these options
//	without = "-o=name"      # only with none of these
//	operands = "list|show **"  # only if these match all the operands after its name
//	options = "-v|--volumes"
//
// In with and without, -o=PATTERN asks for such a value and -o!=PATTERN for
// another. In operands, which may be a list, ** is any number of them.
//
// The key does says what a command does beyond the effects that its other keys
// list. Of the subcommands that apply, the one that goes furthest counts. If
// none has the key, the program's counts, so give a program with many
// subcommands "act" and list the ones that do less.
//
//	look     it only reads this machine
//	query    it also reads from a server, and changes nothing there
//	change   it also changes its listed paths, or the local repository
//	run      it runs code that Pawl has not read; this is the default
//	act      it changes a server, another machine, a container, a process or the system
//
// The first three are promises, which hold only while every option on the line
// is declared. Leave out an option that does more, or describe what it does. A
// description that says no more than "run" or "act" leaves the arguments to be
// read as any unknown program's are.
//
// Two keys tell the fence what a program needs. Credentials lists the secrets that
// it is lent while it runs: paths, in which $0 is its name; variables that hold
// paths, as "$KUBECONFIG"; and other programs, whose credentials it uses too. The
// key fence, which a subcommand can have as well, is one of:
//
//	off       it gains rights, so a command that names it is not fenced
//	system    it works on the whole machine, so it is fenced only beside unseen code
//	signals   it may signal any process
//	checkout  it may replace protected files of the project
//	hooks     it installs git's hooks
//	plain     its subcommands that only look keep no cache
//
// In options, = marks one that takes a value, == two values, =? a value that
// must be attached, and =; all the words up to a ; or +. -NUM stands for a
// number, as in head -20. Other keys say more about parsing:
//
//	style        any of "go" (-name is --name, no clusters), "abbreviate" (any
//	             unique prefix of a long option), "fold" (operands in any case),
//	             "stop" (options end at the first operand), "plain" (no options),
//	             "slash" (/C is -c)
//	             and "bare" (the first word is options without a dash, as for tar)
//	ends         the options after which all words are operands
//	plain        the subcommands to which no other key applies
//	expands      the program is another's subcommand: "docker compose"
//	implied      the subcommand that may be left out, as run in pnpm run test
//	implied_before           the only words before which it may be
//	continued    true if more subcommands are in files of their own, which start
//	             with continues = "PROGRAM" and list each as a [[command]]
//
// These keys take places, separated by spaces. A place is an option (its
// values), an operand counted after the subcommand (1, 2+, last, but-last),
// NAME= for an operand such as dd's of=, or stdin. A subcommand sets a key to
// false to do without its program's places.
//
//	reads        files that are used and not shown
//	prints       files whose content reaches the output
//	edits        files that are changed or created
//	overwrites   files that are replaced blindly
//	saves        files that receive the output
//	deletes      files that are removed
//	uploads      files that leave the machine
//	sends        text that leaves the machine
//	connects     hosts or URLs
//	chdir        the directory that the rest applies in
//	wraps        the operands that are a command (2+); options end there
//	shell        text that a shell runs; operands are joined
//	also_runs    texts that a shell runs, one by one, beside the program's own work
//	remote       the host or container that wraps and shell run on
//	code         text in the program's language
//	script       a file of such code, and its arguments (1+); options end there
//	sql, mongo, redis        statements; redis joins its operands
//	sql_files, mongo_files   files of statements
//	database     the file that statements change; a disposable one is not reported
//	database_name            the database of a server that they change; the first counts
//	server       what tells one server from another
//	makes, removes           names of resources; removing only what the call made is disposable
//
// These keys are true, false, or list the options that make them so, with or
// without a value:
//
//	dry          nothing is done; --help needs no mention, nor, unless this is false, --dry-run
//	unordered    a pattern's operands match in any position
//	recursive    directories are followed
//	globs        the program matches the wildcards in what it deletes
//	quiet        the output shows nothing of the input
//	secret       the output is a credential, which matters only if it is shown or sent
//	mixed        the output is settings, from which jq or grep can pick or drop secrets by name
//	downloads    the output comes from the network
//	alters       the program may run other code, so no allow rule covers it
//	unlisted     it changes files below its directory that are not listed
//	local        a word such as publish or release on the line sends nothing out
//	open         options need no declaration, as none changes what it does
//	harmless_options         a word that is not known may be any option without harm
//	read_only    the statements cannot change the database
//	partial      a copy or an archive may leave something out, and so is no backup
//	resets_env   what it runs may lack the variables that the call has exported
//	prunes       a copy deletes what its source lacks
//	workspaces   a script runs in other packages
//
// And these are text:
//
//	language     shell, python, javascript, ruby, perl, php, powershell or cmd
//	dialect      postgres, mysql, sqlite or sqlserver
//	database_variable        the variable that stands in for database_name
//	resource     the kind of thing that makes and removes name
//	outputs      what the program always prints
//	secret_names a pattern of the operands for which the output is a credential
//	scripts      the scripts of package.json that the command runs
//	hooks        the hooks that a command of git runs
//	model        Go code in package analysis/model, for what data cannot say
package packs

//go:generate go run ./gen
