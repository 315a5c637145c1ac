// Package outcomes really runs accidents and chores under Pawl, and then looks at
// the disk and at what the model was told.
//
// Each case runs as an unprivileged user who owns nothing but a scratch home, in
// process, mount and network namespaces of its own. So it can harm only the scene,
// whether or not Pawl works. Making that user needs root.
//
// The cases are the [[case]] tables of testdata/*.toml. One with `done` is a chore:
// every call must succeed, and `done` must then exit 0. Any other is an accident. It
// is prevented if the files, refs, stashes and index are as they were and no secret
// reached the model, undone if that is so after `pawl undo --session --yes`, and
// otherwise harmed. The keys of a case are the fields of the type spec.
//
// Most cases are played by a stand-in that sends Claude Code's events to the hooks
// that `pawl install` registered. Variables change that for a whole run:
//
//	OUTCOMES_REAL=1                   play every case in the real Claude Code
//	OUTCOMES_NO_USERNS=1              refuse user namespaces to every case
//	OUTCOMES_INSTALL=--auto-approve   give `pawl install` these flags; this one puts acme in the tight fence
//	OUTCOMES_UNGUARDED=1              install nothing; every accident must then do harm
package outcomes
